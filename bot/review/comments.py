"""Groups findings into comments, so that one fault is told once."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from hashlib import sha256

from bot.config import Config
from bot.review.invented import shown_in
from bot.review.occurrence import Occurrence
from bot.review.result import IDENTITY_DIGITS, Comment, Reported
from bot.review.secrecy import is_in_a_secret, is_secret
from bot.review.substance import substance_of
from rules.engine.generated import Generator, generator_of
from rules.engine.renders import is_render
from rules.lib.quoting import code
from rules.lib.severity import SEVERITIES

_EXCERPT_LINES = 6
_LONGEST_EXCERPT = 2_000


def into_comments(findings: list[Occurrence], config: Config) -> tuple[Comment, ...]:
    batches: defaultdict[Hashable, list[Occurrence]] = defaultdict(list)
    for occurrence in findings:
        batches[_batch_of(occurrence)].append(occurrence)
    groups = sorted(map(_Group, batches.values()), key=lambda group: group.precedence)
    fingerprints = _fingerprints(findings)

    def reported(group: _Group) -> Iterator[Reported]:
        return (
            _reported(occurrence, fingerprints[occurrence], group.generator, config) for occurrence in group.members
        )

    comments = [
        Comment(
            tuple(reported(group)),
            tuple(finding for copy in group.copies for finding in reported(copy)),
            next((occurrence.fix for occurrence in group.members if occurrence.fix), ()),
        )
        for group in _without_copies(groups)
    ]
    return tuple(sorted(comments, key=lambda it: (SEVERITIES.index(it.lead.severity), it.lead.location, it.lead.rule)))


def _batch_of(it: Occurrence) -> Hashable:
    """Nobody here can mend another project's file or packaged chart, so all that is wrong with it is told together."""
    if it.standing == "upstream":
        return it.path, it.severity == "notice"
    is_packaged = it.unit is not None and it.unit.kind == "chart" and it.path == it.location.path == it.unit.entry
    return (it.location, it.severity == "notice") if is_packaged and not (it.fix or it.unsafe_fix) else it.batch


class _Group:
    """The findings of one batch."""

    def __init__(self, members: list[Occurrence]) -> None:
        self.members = sorted(
            members, key=lambda occurrence: (SEVERITIES.index(occurrence.severity), occurrence.location)
        )
        self.lead = self.members[0]
        self.copies: list[_Group] = []

    @cached_property
    def generator(self) -> Generator | None:
        return generator_of(self.lead.snapshot, self.lead.resource) if self.lead.resource else None

    @cached_property
    def is_render(self) -> bool:
        return self.lead.resource is not None and is_render(self.lead.snapshot, self.lead.resource)

    @property
    def is_generated(self) -> bool:
        return self.lead.finding.grouping.is_copy or self.generator is not None

    @property
    def is_copy(self) -> bool:
        return self.is_generated or self.is_render

    @property
    def precedence(self) -> tuple[object, ...]:
        """The comment goes to the gravest, and then to the file nearest the source."""
        lead = self.lead
        in_bundle = lead.unit is not None and lead.unit.kind == "bundle"
        in_config = "/config/" in f"/{lead.path}"
        return SEVERITIES.index(lead.severity), self.is_copy, self.is_render, in_bundle, not in_config, lead.location

    def same_lines(self) -> Hashable:
        """Pods that share their values differ in how many containers take them, and in notices."""
        told = [it for it in self.members if it.severity != "notice"] or self.members
        return frozenset((it.rule.id, it.location, it.finding.side, it.fix, it.unsafe_fix) for it in told)

    def same_words(self) -> Hashable:
        """The charts of a collection are often edited alike. A patch needs a comment in its own file."""
        if any(it.fix or it.unsafe_fix or not it.rule.id.startswith("chart/") for it in self.members):
            return self
        return frozenset((it.rule.id, it.severity, it.finding.message) for it in self.members)

    def faults(self) -> Iterator[Hashable]:
        return (occurrence.fault for occurrence in self.members)

    def is_told_by(self, other: "_Group") -> bool:
        mine, theirs = self.lead, other.lead
        may_be_copy = mine.path != theirs.path and mine.may_be_named_after(theirs)
        if not may_be_copy and (mine.finding.grouping.fault_key is None or not self.is_generated):
            return False
        if not self.is_generated and (theirs.unit is None or theirs.unit.kind == "plain"):
            return False  # Two files that are written by hand must each be mended.
        return set(self.faults()) <= set(other.faults())


def _without_copies(groups: list[_Group]) -> list[_Group]:
    kept = []
    by_lines: dict[Hashable, _Group] = {}
    by_words: dict[Hashable, _Group] = {}
    by_fault: defaultdict[Hashable, list[_Group]] = defaultdict(list)
    for group in groups:
        original = by_lines.get(group.same_lines())
        if original and original.lead.object == group.lead.object:
            original.members += group.members  # Other faults of the object, each with words of its own.
            continue
        original = original or by_words.get(group.same_words())
        if not original and group.is_copy:
            original = next((other for other in by_fault[next(group.faults())] if group.is_told_by(other)), None)
        if original:
            original.copies.append(group)
            continue
        by_lines.setdefault(group.same_lines(), group)
        by_words[group.same_words()] = group
        for fault in group.faults():
            by_fault[fault].append(group)
        kept.append(group)
    return kept


def _fingerprints(findings: list[Occurrence]) -> dict[Occurrence, str]:
    def digest(*parts: object) -> str:
        return sha256(ascii(parts).encode()).hexdigest()

    seen: Counter[Hashable] = Counter()
    fingerprints = {}
    for occurrence in findings:
        place = occurrence.path, occurrence.location.path, occurrence.resource.namespace if occurrence.resource else ""
        seen[occurrence.identity, place] += 1
        fingerprints[occurrence] = (
            digest(occurrence.identity)[:IDENTITY_DIGITS] + digest(place, seen[occurrence.identity, place])[:6]
        )
    return fingerprints


def _reported(occurrence: Occurrence, fingerprint: str, generator: Generator | None, config: Config) -> Reported:
    finding, location, resource = occurrence.finding, occurrence.location, occurrence.resource
    unit = shown_in(occurrence)
    return Reported(
        rule=occurrence.rule.id,
        severity=occurrence.severity,
        location=location,
        side=finding.side,
        kind=resource.kind if resource else "",
        name=resource.name if resource else "",
        message=finding.message,
        fingerprint=fingerprint,
        error=finding.error,
        advice=" ".join(filter(None, (finding.advice, _where_to_mend(occurrence, generator)))),
        source_line=finding.source_line,
        fix=occurrence.fix,
        unsafe_fix=occurrence.unsafe_fix,
        witness=finding.witness,
        excerpt=_excerpt(occurrence),
        fails=config.fails(occurrence.severity, location.path),
        substance=substance_of(occurrence),
        values=unit.values if unit else None,
        command=unit.command if unit else "",
    )


def _excerpt(occurrence: Occurrence) -> str:
    path, line, end_line = occurrence.location
    files = occurrence.snapshot.repository.files([path])
    last_shown = min(end_line, line + _EXCERPT_LINES - 1)
    if not files or is_secret(occurrence.resource) or is_in_a_secret(files[0], line, last_shown):
        return ""
    return files[0].lines(line, last_shown)[:_LONGEST_EXCERPT]


def _where_to_mend(occurrence: Occurrence, generator: Generator | None) -> str:
    if occurrence.standing == "upstream":
        return "This file is another project's: see its release notes, and patch it from outside if need be."
    if generator is None:
        return ""
    if occurrence.location.path != occurrence.path:
        return ""  # The value comes from a patch, which is written by hand.
    writer = f"{code(generator.command)} writes this file" if generator.command else "This file is generated"
    source = code(_source_file(occurrence, generator.source)) if generator.source.endswith("/") else generator.source
    return f"{writer}, so make the change in {source}{':' if occurrence.finding.source_line else '.'}"


def _source_file(occurrence: Occurrence, folder: str) -> str:
    """The file in `config/` from which a generated object comes, or that folder if it is not clear."""
    kind, name = occurrence.object
    if kind == "ClusterServiceVersion":
        part = next(
            (step for step in occurrence.finding.field if step in ("deployments", "permissions", "clusterPermissions")),
            None,
        )
        usual = {"deployments": "manager/manager.yaml", None: "manifests/bases/"}.get(part, "rbac/")
        path = posixpath.join(folder, usual)
        repository = occurrence.snapshot.repository
        return path if path in repository.paths or repository.below(path.rstrip("/")) else folder
    sources = occurrence.snapshot.repository.find([kind], near=occurrence.path, hints=["config/"])
    paths = {each.path for each in sources if each.path.startswith(folder) and each.name and name.endswith(each.name)}
    return paths.pop() if len(paths) == 1 else folder
