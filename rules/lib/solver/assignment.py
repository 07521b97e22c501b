"""A resource that is decided only as far as someone has looked at it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from rules.lib.openapi.schema import ABSENT
from rules.lib.solver.backtracking import Backtracker, DeadEnd
from rules.lib.solver.conditions import NUMBERS, Condition, Fact, Kind, among, answer, arguments, fits, kind_of, longer
from rules.lib.solver.examples import examples
from rules.lib.solver.shape import MAP_KEY, Shape
from rules.lib.yaml.fields import FieldPath

T = TypeVar("T")

# A path starts with one of these. A number in it is an item of a list, or an entry of a map under any key.
SELF, OLD_SELF = "self", "oldSelf"
KEY = "\0key"  # After an entry's number: its key.

MEMBERS = 3  # Of a list or map that is being built. Further ones are variations of the last.
VALUES_TRIED = 4


class Assignment:
    """Stands for the resources that `root` admits, as stored. Each question about it is a decision of the backtracker.

    A `concrete` assignment is built into one resource, and may overlook others. Any other covers them all, and
    perhaps some that cannot exist. Where a search finds no solution and is not partial, no resource meets the goal.
    """

    def __init__(self, root: Shape, backtracker: Backtracker, *, concrete: bool) -> None:
        self.backtracker = backtracker
        self.concrete = concrete
        self.goal_length: int | None = None  # The decisions before this position were made for the goal.
        self.ceilings: list[tuple[FieldPath, Callable[[int], bool]]] = []  # The goal's tests for members by number.
        self.is_partial = False  # Whether it has passed over resources that may exist.
        self._shapes: dict[FieldPath, Shape] = {(SELF,): root, (OLD_SELF,): root}
        self._asked: dict[Hashable, dict[Condition, None]] = {}
        self._stand_ins: dict[FieldPath, dict[Hashable, int]] = {}
        self._charged: set[Hashable] = set()

    def shape(self, path: FieldPath) -> Shape:
        """Of a path that is present."""
        return self._shapes[path]

    def paths(self, end: int | None = None) -> list[FieldPath]:
        """Those that were looked at and are present, each after its parent."""
        keys = (decision.key for decision in self.backtracker.decisions[:end])
        return [key[1] for key in keys if isinstance(key, tuple) and key[0] == "kind"]

    @property
    def is_guessed(self) -> bool:
        return any(isinstance(d.key, tuple) and d.key[0] == "guess" for d in self.backtracker.decisions)

    def guess(self, about: Hashable, options: Sequence[T]) -> T:
        """Decides something that is not modelled. The same question always gets the same answer."""
        self.is_partial |= self.concrete
        return self.backtracker.decide(("guess", about), lambda: options)

    def kind(self, path: FieldPath) -> Kind:
        shape = self.shape(path)
        return self.backtracker.decide(
            ("kind", path), lambda: (k for k in shape.kinds if self._may_exist(k, shape.facts(k)))
        )

    def reaches(self, path: FieldPath) -> bool:
        return all(self.has(path[:end], path[end]) for end in range(1, len(path)))

    def has(self, parent: FieldPath, step: str | int) -> bool:
        """`parent` is present."""
        shape, kind, path = self.shape(parent), self.kind(parent), (*parent, step)
        if step == KEY:
            child: Shape | None = MAP_KEY
        elif kind == "object":
            child = shape.entries if isinstance(step, int) else shape.held(step)
        else:
            child = shape.items if kind == "array" and isinstance(step, int) else None
        if child is None:
            return False
        if isinstance(step, int):
            is_present = self.ask(parent, longer(max(step, 0)))
        else:
            is_certain = (
                step == KEY or step in shape.required or (step in shape.properties and child.default is not ABSENT)
            )
            is_present = is_certain or self.backtracker.decide(("has", path), lambda: (False, True))
        if is_present:
            # Members past the last one, and named keys of a map, are left out of loops over a concrete assignment.
            is_named_key = isinstance(step, str) and step != KEY and step not in shape.properties
            self.is_partial |= self.concrete and (step == MEMBERS - 1 or is_named_key)
            self._shapes[path] = child
            self.kind(path)
        return is_present

    def is_left_out(self, path: FieldPath) -> bool:
        """Whether a field with a default was filled in rather than written. What is stored before an update is kept."""
        if path[0] != SELF or not self.backtracker.decide(("left out", path), lambda: (False, True)):
            return False
        default = self.shape(path).default
        kind = self.kind(path)
        if kind != kind_of(default) or not (kind in ("object", "array") or self.ask(path, among([default]))):
            raise DeadEnd
        return True

    def left_out(self) -> list[FieldPath]:
        decided = (decision.key for decision in self.backtracker.decisions if decision.value is True)
        return [key[1] for key in decided if isinstance(key, tuple) and key[0] == "left out"]

    def stand_in(self, parent: FieldPath, question: Hashable) -> int:
        """The number of whichever member settles a question about a list or map. It may be any other member too."""
        known = self._stand_ins.setdefault(parent, {})
        return known.setdefault(question, -1 - len(known))

    def ask(self, path: FieldPath, condition: Condition) -> bool:
        """The condition applies to the path's kind. The length of an object counts its undeclared keys only."""
        kind = self.kind(path)
        if (value := self.settled(path)) is not ABSENT:
            return bool(answer(condition, value))
        return self._ask(path, condition, (kind,), lambda: self.facts(path))

    def ask_number(self, subject: Hashable, condition: Condition, *, whole: bool) -> bool:
        """For a number that is computed in a way that is not modelled."""
        return self._ask(subject, condition, NUMBERS[: 2 - whole], lambda: self._answers(subject))

    def is_longer(self, path: FieldPath, length: int) -> bool:
        if self.kind(path) == "object":
            shape = self.shape(path)
            for left, name in zip(range(len(shape.properties), 0, -1), shape.properties, strict=True):
                if length < 0 or (length >= left and shape.entries is None):
                    break
                length -= self.has(path, name)
            if shape.entries is None:
                return length < 0
        return length < 0 or self.ask(path, longer(length))

    def facts(self, path: FieldPath) -> tuple[Fact, ...]:
        return self.shape(path).facts(self.kind(path)) + self._answers(path)

    def settled(self, path: FieldPath) -> Any:
        return self.backtracker.recall(("value", path)) if ("value", path) in self.backtracker else ABSENT

    def value(self, path: FieldPath, hints: Callable[[], Iterable[Any]] = tuple) -> Any:
        """Settles a scalar of a concrete assignment."""

        def options() -> list[Any]:
            kind, facts = self.kind(path), self.facts(path)
            simplest = examples(kind, facts, VALUES_TRIED).values
            self.is_partial |= kind != "boolean" and not arguments(facts, "among", True)
            hinted = [hint for hint in hints() if kind_of(hint) == kind and fits(hint, facts)]
            return list(dict.fromkeys([*simplest, *hinted]))

        return self.backtracker.decide(("value", path), options)

    def _ask(
        self, subject: Hashable, condition: Condition, kinds: Sequence[Kind], known: Callable[[], tuple[Fact, ...]]
    ) -> bool:
        def options() -> Iterable[bool]:
            facts = known()
            self._asked.setdefault(subject, {})[condition] = None
            if settled := [outcome for other, outcome in facts if other == condition]:
                return settled[:1]
            # The simplest value is tried first. For a length, that is the shortest.
            simplest = () if condition.name == "longer" else examples(kinds[0], facts).values[:1]
            first = any(answer(condition, value) for value in simplest)
            return (
                outcome
                for outcome in (first, not first)
                if any(self._may_exist(kind, (*facts, (condition, outcome))) for kind in kinds)
            )

        return self.backtracker.decide(("ask", subject, condition), options)

    def _answers(self, subject: Hashable) -> tuple[Fact, ...]:
        keys = [("ask", subject, condition) for condition in self._asked.get(subject, ())]
        self.backtracker.spend(len(keys) // 4)
        return tuple((key[2], self.backtracker.recall(key)) for key in keys if key in self.backtracker)

    def _may_exist(self, kind: Kind, facts: tuple[Fact, ...]) -> bool:
        fitting = examples(kind, facts)
        if (kind, facts) not in self._charged:
            self._charged.add((kind, facts))
            self.backtracker.spend(20 + len(facts) + fitting.work // 10)
        self.is_partial |= self.concrete and fitting.exist is None
        return fitting.exist is True or (fitting.exist is None and not self.concrete)
