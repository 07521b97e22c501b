"""A chart's line that was at fault already is no news when one more pod or container takes it."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property

from bot.review.occurrence import Occurrence
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.yaml.fields import dig

_MOST_PLACED = 12  # Old findings, for one new one. Each set of values among them costs a render.


class Spreading:
    def __init__(self, old_findings: Callable[[], Iterable[Occurrence]]) -> None:
        """For one rule, which is run on the old tree only if need be."""
        self._old_findings = old_findings

    def explains(self, new: Occurrence) -> bool:
        unit = new.unit
        if not (unit and unit.kind == "chart" and new.rule.id.startswith("security/")):
            return False
        olds = [old for old in self._by_chart[unit.path] if unit.invented or (old.unit and old.unit.key == unit.key)]
        if new.severity != "error" and any(_is_printed_once_more(old, new) for old in olds):
            return True
        if not (unit.invented or new.rule.id.startswith("security/fixed-")):
            # What a new pod lacks is news, and so is an error. A renamed template is no new pod.
            olds = [old for old in olds if new.severity != "error" and (_value(new) or _is_gone(old.path, new))]
        return any(_is_on_its_line(old, new) for old in _likeliest(olds, new, unit))

    @cached_property
    def _by_chart(self) -> defaultdict[str, list[Occurrence]]:
        found = defaultdict(list)
        for old in self._old_findings():
            if old.unit and old.unit.kind == "chart":
                found[old.unit.path].append(old)
        return found


def _is_printed_once_more(old: Occurrence, new: Occurrence) -> bool:
    """By a loop in its template, as for a further entry in a map of workers."""
    if not (old.resource and new.resource) or new.snapshot.change.ancestors(new.resource):
        return False
    if (old.path, old.resource.kind, old.finding.field) != (new.path, new.resource.kind, new.finding.field):
        return False
    is_alike = dig(old.resource.data, *old.finding.field) == dig(new.resource.data, *new.finding.field)
    return is_alike and _objects_written(new.snapshot, new.path) <= _objects_written(old.snapshot, old.path)


def _objects_written(snapshot: Snapshot, path: str) -> int:
    return sum(len(re.findall(r"(?m)^kind:", file.text)) for file in snapshot.repository.files([path]))


def _likeliest(olds: list[Occurrence], new: Occurrence, unit: Unit) -> list[Occurrence]:
    """One for each place and value. The chart's defaults come first, since they are mapped back as a rule anyway."""
    distinct: dict[Hashable, Occurrence] = {}
    for old in sorted(olds, key=lambda it: (bool(it.unit and it.unit.variant), it.unit and it.unit.key != unit.key)):
        if (value := _value(old)) == _value(new):
            distinct.setdefault((old.path, old.key, value), old)
    return sorted(distinct.values(), key=lambda old: old.path != new.path)[:_MOST_PLACED]


def _value(occurrence: Occurrence) -> str:
    value = dig(occurrence.resource.data, *occurrence.finding.field) if occurrence.resource else None
    return "" if isinstance(value, dict | None) else repr(value)


def _is_gone(path: str, new: Occurrence) -> bool:
    return path not in new.snapshot.repository.paths


def _is_on_its_line(old: Occurrence, new: Occurrence) -> bool:
    path = old.location.path
    return (path == new.location.path or _is_gone(path, new)) and _line_of(old) == _line_of(new)


def _line_of(occurrence: Occurrence) -> list[str]:
    """Its text, with the lines that it is indented under, since numbers move."""
    path, number, _ = occurrence.location
    texts = (file.lines(1, number) for file in occurrence.snapshot.repository.files([path]))
    found: list[str] = []
    for line in (line for text in texts for line in reversed(text.splitlines()) if line.strip()[:1] not in "#{"):
        if not found or len(line) - len(line.lstrip()) < len(found[-1]) - len(found[-1].lstrip()):
            found.append(line)
    return found
