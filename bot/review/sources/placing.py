"""Moves comments from generated files to the lines behind them."""

from collections.abc import Callable, Hashable, Sequence

from bot.review.occurrence import Occurrence
from bot.review.result import Comment, Reported
from bot.review.sources.echoes import with_their_echoes
from bot.review.sources.samples import with_their_samples
from rules.lib.quoting import code

_LONGEST_EXCERPT = 2_000
_GUESSED_MARKER = "The marker concerned is"  # Ends the advice of a `crd/` rule. The line itself says it better.


def at_sources(comments: Sequence[Comment], findings: Sequence[Occurrence]) -> tuple[Comment, ...]:
    """Copies stay where they are. So does all of a comment about lines that an earlier one tells of already."""
    traced = {(it.rule.id, it.location, it.finding.message): it for it in findings if it.source}

    def moved(finding: Reported) -> Reported:
        occurrence = traced.get((finding.rule, finding.location, finding.message))
        return _at_source(finding, occurrence) if occurrence else finding

    kept: dict[Hashable, Comment] = {}
    for index, comment in enumerate(with_their_samples(comments, findings) if traced else ()):
        comment = _without_repeats(_led_from_go(comment, moved), moved)
        told = tuple(map(moved, comment.findings))
        is_moved = all(new.location != old.location for new, old in zip(told, comment.findings, strict=True))
        key = (frozenset((it.rule, it.location, it.side) for it in told), comment.is_quiet) if is_moved else index
        if (first := kept.get(key)) is None:
            kept[key] = comment._replace(findings=told)
        elif (first.lead.kind, first.lead.name) == (comment.lead.kind, comment.lead.name) and _is_role(first.lead):
            kept[key] = first._replace(findings=first.findings + told, copies=first.copies + comment.copies)
        else:
            kept[key] = first._replace(copies=first.copies + comment.findings + comment.copies)
    return with_their_echoes(list(kept.values()) if traced else comments, findings)


def _led_from_go(comment: Comment, moved: Callable[[Reported], Reported]) -> Comment:
    """A chart's role, which nothing shows to be generated, may lead the copy that has a marker behind it."""
    lead, *others = comment.findings
    alike = (it for it in comment.copies if (it.rule, it.severity) == (lead.rule, lead.severity))
    first = next((it for it in (lead, *alike) if moved(it).location != it.location), lead)
    if others or first is lead:
        return comment
    copies = (lead, *(it for it in comment.copies if it is not first))
    return comment._replace(findings=(first,), copies=copies, fix=first.fix)


def _without_repeats(comment: Comment, moved: Callable[[Reported], Reported]) -> Comment:
    """A break that several CRDs or fields have from one Go line is told for the first."""
    first: dict[Hashable, Reported] = {}
    repeats = []
    for index, finding in enumerate(comment.findings):
        location = moved(finding).location
        is_own = location == finding.location or _is_role(finding)
        if first.setdefault(index if is_own else (finding.rule, location), finding) is not finding:
            repeats.append(finding)
    roundup = comment.roundup if len(first) > 1 else ""
    return comment._replace(findings=tuple(first.values()), copies=(*repeats, *comment.copies), roundup=roundup)


def _is_role(finding: Reported) -> bool:
    """One marker may have several faults. A type that a CRD holds twice has the same fault twice."""
    return finding.kind != "CustomResourceDefinition"


def _at_source(finding: Reported, occurrence: Occurrence) -> Reported:
    if not (source := occurrence.source):
        return finding
    path, line, end_line = source.location
    if source.is_touched:
        where = f"{code(finding.location.path)} is generated from this: run {code(source.command)} after you mend it."
    else:
        where = f"{code(source.command)} writes this from {code(f'{path}:{line}')}, so make the change there."
    patch = finding.fix or (finding.unsafe_fix.edits if finding.unsafe_fix else ())
    finding = finding._replace(
        advice=f"{occurrence.finding.advice.partition(_GUESSED_MARKER)[0].strip()} {where}".strip(),
        source_line=""
        if source.is_deleted or any(edit.path.endswith(".go") for edit in patch)
        else finding.source_line,
    )
    if not source.is_touched:
        return finding
    snapshot = (source.is_deleted and occurrence.snapshot.before) or occurrence.snapshot
    excerpt = "".join(file.lines(line, end_line) for file in snapshot.repository.files([path]))
    side = "base" if source.is_deleted else finding.side
    return finding._replace(location=source.location, side=side, excerpt=excerpt[:_LONGEST_EXCERPT])
