"""Finds the changed line behind a fault that shows somewhere else: a version in `Chart.yaml`, a renamed Service."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from bot.trees.workspace import has_manifest_suffix
from rules.engine.finding import Cause
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location, split_lines

_LONGEST_COMPARED = 3000  # Lines between a file's first and last change. Beyond it, all of them count as changed.
_LONGEST_STRETCH = 10


class _Line(NamedTuple):
    number: int
    text: str
    replaced: str  # The old lines in whose place it stands.


def cause_of(cause: Cause, subject: Resource, field: FieldPath, snapshot: Snapshot) -> Location:
    """A changed place that takes part; else the line that brings the new text, or that includes the field."""
    places = [resource.origin.locate(at) for resource, at in ((subject, field), *cause.places)]
    return (
        _first_changed(places, snapshot)
        or _bringing_text(cause, places, snapshot.unit_of(subject), snapshot)
        or _first_changed([subject.origin.locate(field[:-1])] if len(field) > 2 else [], snapshot)
        or (None if places[0].path in snapshot.touched else _sole_change(snapshot.unit_of(subject), snapshot))
        or places[0]
    )


def _first_changed(places: list[Location], snapshot: Snapshot) -> Location | None:
    for path, first, last in places:
        if numbers := [it.number for it in _changed_lines(snapshot, path) if first <= it.number <= last]:
            return Location(path, numbers[0], numbers[-1])
    return None


def _bringing_text(cause: Cause, places: list[Location], unit: Unit | None, snapshot: Snapshot) -> Location | None:
    files = snapshot.repository.files
    wording = "".join(file.lines(first, last) for path, first, last in places for file in files([path])).lower()
    suspects = [
        (len(word), _names_its_key(wording, line.text), -line.number, path)
        for path in (_inputs(unit, snapshot) if unit and cause.now else ())
        if "/crds/" not in f"/{path}" or path == places[0].path  # No other object takes a value from there.
        for line in _changed_lines(snapshot, path)
        for word in _words(line.text) - _words(line.replaced)
        if word == cause.now or (_holds(cause.now, word) and not _holds(cause.was, word))
    ]
    if not suspects:
        return None
    *_, number, path = max(suspects)
    return Location(path, -number, -number)


def _sole_change(unit: Unit | None, snapshot: Snapshot) -> Location | None:
    """Where all that changes of a kustomization is a few lines of one file."""
    paths = list(_inputs(unit, snapshot)) if unit and unit.kind == "kustomization" else []
    numbers = [line.number for line in _changed_lines(snapshot, paths[0])] if len(paths) == 1 else []
    is_one_stretch = numbers and numbers[-1] - numbers[0] < len(numbers) <= _LONGEST_STRETCH
    return Location(paths[0], numbers[0], numbers[-1]) if is_one_stretch else None


def _inputs(unit: Unit, snapshot: Snapshot) -> Iterator[str]:
    for path in snapshot.touched:
        is_in_chart = unit.kind == "chart" and (path == unit.variant or path.startswith(unit.path and f"{unit.path}/"))
        if path in unit.inputs or (is_in_chart and (has_manifest_suffix(path) or path.endswith(".tpl"))):
            yield path


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_][\w.-]*[^\W_]", re.sub(r"(^|\s)#.*", "", text)))


def _holds(value: str, word: str) -> bool:
    return re.search(rf"(?<![^\W_v]){re.escape(word)}(?![^\W_])", value) is not None


def _names_its_key(wording: str, line: str) -> bool:
    """Tells `appVersion` from `version` where both are bumped alike."""
    return f".{line.partition(':')[0].strip().lower()}" in wording


def _changed_lines(snapshot: Snapshot, path: str) -> list[_Line]:
    known = snapshot.shared(_changed_by_path)
    if path not in known and path in snapshot.touched and snapshot.before:
        old, new = (
            [line for file in side.repository.files([path]) for line in split_lines(file.text)]
            for side in (snapshot.before, snapshot)
        )
        known[path] = list(_compared(old, new))
    return known.get(path, [])


def _compared(old: list[str], new: list[str]) -> Iterator[_Line]:
    start = _alike(old, new)
    end = _alike(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    is_small = max(len(old), len(new)) <= _LONGEST_COMPARED
    blocks = SequenceMatcher(None, old, new).get_opcodes() if is_small else [("replace", 0, 0, 0, len(new))]
    for action, old_start, old_end, new_start, new_end in blocks:
        if action != "equal":
            replaced = "\n".join(old[old_start:old_end])
            yield from (_Line(start + index + 1, new[index], replaced) for index in range(new_start, new_end))


def _alike(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _changed_by_path(_: Snapshot) -> dict[str, list[_Line]]:
    return {}
