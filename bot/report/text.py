"""`--format text`: for a person at a terminal."""

from collections.abc import Iterator
from itertools import islice

from bot.report.folding import MOST_LINES, Line, folded
from bot.report.wording import (
    SHOWN_BY,
    distinct,
    edit_as_diff,
    other_places,
    place,
    roundup_lines,
    totals,
    witness_as_yaml,
)
from bot.review.result import Comment, Report, Reported
from rules.lib.yaml.text import Patch, split_lines

_STYLES = {"error": "1;31", "warning": "1;33", "notice": "1;34", "bold": "1", "dim": "2", "-": "31", "+": "32"}
_LONGEST_PATCH = 40
_WIDEST_SOURCE = 200
_CONTROLS = *range(0x09), *range(0x0A, 0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)
_SPELT_OUT = {point: ascii(chr(point))[1:-1] for point in _CONTROLS}


def printable(text: str) -> str:
    """Nothing from a reviewed file may steer the terminal, or a CI runner that reads the log."""
    text = text.translate(_SPELT_OUT).replace("##[", "#\\#[")
    return text.replace(":", "\\:", 1) if text.lstrip().startswith("::") else text


def as_text(report: Report, colour: bool = False, *, brief: bool = False) -> str:
    """With `brief`, a notice has only its place and its message, and a roundup lists only a few findings.

    A long report that compares nothing is then folded too: it tells of a whole repository.
    """

    def painted(style: str, text: str) -> str:
        return f"\x1b[{_STYLES[style]}m{printable(text)}\x1b[0m" if colour and style in _STYLES else printable(text)

    return "".join("".join(painted(*piece) for piece in line).rstrip() + "\n" for line in _lines(report, brief))


def _lines(report: Report, brief: bool) -> Iterator[Line]:
    is_folded = brief and report.changes is None and any(islice(_in_turn(report, brief), MOST_LINES, None))
    yield from folded(report) if is_folded else _in_turn(report, brief)
    yield from _closing(report, brief, is_folded)


def _in_turn(report: Report, brief: bool) -> Iterator[Line]:
    for comment in report.comments:
        in_full = comment._replace(findings=comment.findings[:1]) if comment.roundup else comment
        yield from _headlines(in_full)
        if not (brief and comment.lead.severity == "notice"):
            yield from _details(in_full)
        if comment.roundup:
            every = (f"{place(finding)}: {finding.message}" for finding in comment.findings[1:])
            yield from _labelled(comment.roundup, roundup_lines(comment) if brief else list(every))
        if places := other_places(comment):
            yield [("", f"  Also in {', '.join(places)}.")]
        yield []
    for entry in report.skipped:
        yield [("warning", "not reviewed"), ("", f" {entry.path}: {' '.join(entry.reason.split())}")]


def _closing(report: Report, brief: bool, is_folded: bool) -> Iterator[Line]:
    yield from ([("dim", note)] for note in report.notes)
    if report.config_problem:
        yield [("error", "invalid configuration"), ("", f" {report.config_problem}")]
    summary = [totals(report).capitalize()]
    if safe := sum(bool(finding.fix) for finding in report.to_fix):
        summary.append(f"{safe} with a patch, which --fix applies")
    if unsafe := sum(bool(finding.unsafe_fix) for finding in report.to_fix):
        summary.append(f"{unsafe} with an unsafe patch, which --fix --unsafe-fixes applies")
    if is_folded:
        summary.append("--verbose shows each finding in full, and --select RULE narrows them")
    elif brief and any(comment.lead.severity == "notice" for comment in report.comments):
        summary.append("--verbose shows notices in full")
    yield [("bold", "; ".join(summary) + ".")]


def _headlines(comment: Comment) -> Iterator[Line]:
    for finding in comment.findings:
        yield [("bold", f"{place(finding)}: "), (finding.severity, finding.severity), ("", f" {finding.rule}")]
        yield [("", f"  {finding.message}")]


def _details(comment: Comment) -> Iterator[Line]:
    findings, lead = comment.findings, comment.lead
    source = split_lines(lead.excerpt)
    for number, text in enumerate(source, lead.location.line):
        yield [("dim", f"  {number:>5} | "), ("", text.rstrip()[:_WIDEST_SOURCE])]
    if source and lead.location.line + len(source) <= lead.location.end_line:
        yield [("dim", "      … |")]
    yield from _labelled("Users see", distinct(finding.error for finding in findings))
    yield from _labelled(SHOWN_BY, distinct(finding.command for finding in findings))
    for advice in distinct(finding.advice for finding in findings):
        yield [("", f"  {advice}")]
    for source_line in distinct(finding.source_line for finding in findings):
        yield from _indented(source_line)
    yield from _patch("Patch", comment.fix, lead)
    for unsafe in comment.unsafe_fixes:
        yield from _patch("Unsafe patch", unsafe.edits, lead)
        yield [("warning", f"  {unsafe.condition}")]
    if witness := next((finding.witness for finding in findings if finding.witness), None):
        yield from _labelled("A resource that shows it", [witness_as_yaml(witness)])
        yield from _labelled("Try", [witness.command])


def _patch(label: str, patch: Patch, finding: Reported) -> Iterator[Line]:
    for edit in patch:
        yield [("bold", f"  {label} for {place(finding, edit)}:")]
        diff = edit_as_diff(edit)
        yield from ([(line[0], f"    {line[:_WIDEST_SOURCE]}")] for line in diff[:_LONGEST_PATCH])
        if len(diff) > _LONGEST_PATCH:
            yield [("dim", f"    … {len(diff) - _LONGEST_PATCH} more lines")]


def _labelled(label: str, texts: list[str]) -> Iterator[Line]:
    if texts:
        yield [("bold", f"  {label}:")]
    for text in texts:
        yield from _indented(text)


def _indented(text: str) -> Iterator[Line]:
    return ([("", f"    {line.rstrip()}")] for line in split_lines(text))
