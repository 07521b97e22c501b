"""Decisions made on demand, and taken back in the order that a failure calls for."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")
_NONE_LEFT: Any = object()


class DeadEnd(Exception):
    """The decisions that were just read cannot all stand."""


class OutOfSteps(Exception):
    """The search is past its limit."""


class Decision:
    def __init__(self, key: Hashable, options: Iterator[Any], reasons: set[int]) -> None:
        self.key = key
        self.options = options
        self.reasons = reasons  # The earlier decisions that ruled out its other options.
        self.value: Any = _NONE_LEFT

    def advance(self) -> bool:
        self.value = next(self.options, _NONE_LEFT)
        return self.value is not _NONE_LEFT


class Backtracker:
    """A depth-first search with backjumping: a failure revises only decisions that the failing check has read."""

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.decisions: list[Decision] = []
        self.read: set[int] = set()
        self._positions: dict[Hashable, int] = {}

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps

    def decide(self, key: Hashable, options: Callable[[], Iterable[T]]) -> T:
        """The decision under this key. A new one takes its first option."""
        self.spend(1)
        if key not in self._positions:
            outer, self.read = self.read, set()
            try:
                decision = Decision(key, iter(options()), set(self.read))
            finally:
                self.read |= outer
            if not decision.advance():
                raise DeadEnd
            self._positions[key] = len(self.decisions)
            self.decisions.append(decision)
        position = self._positions[key]
        self.read.add(position)
        value: T = self.decisions[position].value
        return value

    def __contains__(self, key: Hashable) -> bool:
        return key in self._positions

    def recall(self, key: Hashable) -> Any:
        self.read.add(self._positions[key])
        return self.decisions[self._positions[key]].value

    def revise(self, culprits: set[int]) -> bool:
        """Moves the last of the culprits to its next option and forgets all after it. False if nothing is left."""
        while culprits:
            last = max(culprits)
            for decision in self.decisions[last + 1 :]:
                del self._positions[decision.key]
            del self.decisions[last + 1 :]
            decision = self.decisions[last]
            decision.reasons |= culprits - {last}
            if decision.advance():
                return True
            culprits = decision.reasons
        return False
