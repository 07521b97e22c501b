"""Writes out the smallest resource that a solved assignment describes."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from rules.lib.openapi.schema import ABSENT
from rules.lib.solver.assignment import KEY, MEMBERS, Assignment
from rules.lib.solver.conditions import length_range
from rules.lib.solver.examples import examples
from rules.lib.yaml.fields import FieldPath

MAX_VALUES = 3_000
MAX_CHARACTERS = 100_000


class Unbuildable(Exception):
    """It would be too large, or it needs a value that could not be found."""


def build(assignment: Assignment, root: str, without: Collection[FieldPath] = ()) -> dict[str, Any]:
    resource: dict[str, Any] = _Builder(assignment, without).value((root,), is_variation=False)
    return resource


class _Builder:
    def __init__(self, assignment: Assignment, without: Collection[FieldPath]) -> None:
        self._assignment = assignment
        self._present = set(assignment.paths()).difference(without, assignment.left_out())
        self._names: defaultdict[FieldPath, list[str]] = defaultdict(list)
        for *parent, step in assignment.paths():
            if isinstance(step, str) and (*parent, step) in self._present:
                self._names[tuple(parent)].append(step)
        self._used: defaultdict[FieldPath, set[Any]] = defaultdict(set)
        self._values = self._characters = 0

    def value(self, path: FieldPath, is_variation: bool) -> Any:
        self._values += 1
        if path not in self._present or self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise Unbuildable
        kind, facts = self._assignment.kind(path), self._assignment.facts(path)
        if kind not in ("object", "array"):
            return self._scalar(path, is_variation)
        if listed := examples(kind, facts).values:
            return listed[0]
        members = (
            ((*path, min(number, MEMBERS - 1)), is_variation or number >= MEMBERS)
            for number in range(length_range(facts)[0])
        )
        if kind == "array":
            return [self.value(member, varies) for member, varies in members]
        declared = {name: position for position, name in enumerate(self._assignment.shape(path).properties)}
        names = sorted((name for name in self._names[path] if name != KEY), key=lambda name: declared.get(name, -1))
        fields = {name: self.value((*path, name), is_variation) for name in names}
        return fields | {self.value((*member, KEY), varies): self.value(member, varies) for member, varies in members}

    def _scalar(self, path: FieldPath, is_variation: bool) -> Any:
        """Differs from the same field of other members where it can, as sets and many rules demand."""
        used = self._used[tuple(step for step in path if isinstance(step, str))]
        value = ABSENT if is_variation else self._assignment.settled(path)
        if value is ABSENT:
            found = examples(
                self._assignment.kind(path), self._assignment.facts(path), 1 << len(used).bit_length()
            ).values
            if not found:
                raise Unbuildable
            value = next((other for other in found if other not in used), found[-1])
        used.add(value)
        self._characters += len(str(value))
        return value
