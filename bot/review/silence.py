"""Finds the findings that ignored paths and ignore comments silence."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property

from bot.config import Config
from bot.review.go_ignores import enclosing_now
from bot.review.ignores import Coverage, ignores_in
from bot.review.journal import OFF, Journal
from bot.review.occurrence import Occurrence
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, dig, list_at
from rules.lib.yaml.text import Location


def silenced_among(
    findings: Iterable[Occurrence], new: Snapshot, config: Config, journal: Journal = OFF
) -> Iterator[Occurrence]:
    def turned_off(occurrence: Occurrence, path: str) -> str:
        if config.ignores(path):
            return f"the configuration ignores {path}"
        if not config.severity(occurrence.rule.id, occurrence.severity, path):
            return f"the configuration turns the rule off for {path}"
        return ""

    def fault(occurrence: Occurrence) -> Hashable:
        return occurrence.rule.id, occurrence.finding.grouping.fault_key, new.repository.project(occurrence.path)

    def as_a_copy(occurrence: Occurrence) -> str:
        """Nothing shows that a chart's role is generated, but it has the fault that is excused on a marker."""
        return in_go.get(fault(occurrence), "") if in_go and occurrence.unit and occurrence.unit.kind == "chart" else ""

    comments, findings = _Comments(new), list(findings)
    marked = (it for it in findings if it.source and it.rule.id.startswith("rbac/") and it.finding.grouping.fault_key)
    in_go = {
        fault(it): reason
        for it in marked
        if (reason := comments.covering(it, it.source.covered_at if it.source else ()))
    }
    for it in findings:
        if (
            reason := turned_off(it, it.path)
            or turned_off(it, it.location.path)
            or comments.silencing(it)
            or as_a_copy(it)
        ):
            journal.note("finding dropped", [it], reason)
            yield it


class _Comments:
    """Only the new tree's comments count."""

    def __init__(self, new: Snapshot) -> None:
        self._new = new
        self._in_file = cache(self._read)

    def silencing(self, occurrence: Occurrence) -> str:
        """Which comment covers it, in words. Empty if none does."""
        return self.covering(occurrence, self._places(occurrence))

    def covering(self, occurrence: Occurrence, places: Iterable[Location]) -> str:
        for path, line, _ in places:
            if ignore := self._in_file(path).comment_over(occurrence.rule.id, line):
                return f"the ignore comment at {path}:{ignore.line} covers it: {ignore.reason or 'no reason given'}"
        return ""

    def _read(self, path: str) -> Coverage:
        return Coverage(ignore for file in self._new.repository.files([path]) for ignore in ignores_in(file))

    def _places(self, occurrence: Occurrence) -> Iterator[Location]:
        field = occurrence.finding.field
        if occurrence.source:
            yield from occurrence.source.covered_at
        if occurrence.finding.side == "base" and occurrence.path.endswith(".go"):
            files = [
                file for side in (occurrence.snapshot, self._new) for file in side.repository.files([occurrence.path])
            ]
            if len(files) == 2 and (line := enclosing_now(files[0], files[1], occurrence.location.line)):
                yield Location(occurrence.path, line, line)
        if occurrence.finding.side == "base":
            # What is gone can be excused only on the node that held it.
            successors = self._by_identity.get(occurrence.object, [])
            yield from (it.origin.locate(_same_field(occurrence, it)) for it in successors if self._in_file(it.path))
            return
        yield occurrence.location
        if occurrence.resource and self._in_file(occurrence.path):
            # A value from an anchor, values.yaml or a patch also lies under the nodes that take it in.
            yield from (occurrence.resource.origin.locate(field[:length]) for length in range(1, len(field)))

    @cached_property
    def _by_identity(self) -> dict[tuple[str, str], list[Resource]]:
        resources: dict[tuple[str, str], list[Resource]] = {}
        for resource in self._new.resources:
            resources.setdefault(resource.identity, []).append(resource)
        return resources


def _same_field(occurrence: Occurrence, successor: Resource) -> FieldPath:
    """As much of an old finding's path as the new object has, with list items matched by name."""
    old, new = occurrence.resource and occurrence.resource.data, successor.data
    steps: list[str | int] = []
    for step in occurrence.finding.field:
        old = dig(old, step)
        if isinstance(step, int):
            names = [dig(item, "name") for item in list_at(new)]
            if dig(old, "name") not in names:
                break
            step = names.index(dig(old, "name"))
        steps.append(step)
        new = dig(new, step)
    return tuple(steps)
