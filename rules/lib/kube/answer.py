"""What a search for context gives: found, absent or unknown. Only absent can ground an error or excuse one."""

from collections.abc import Callable, Iterable, Iterator
from typing import Generic, Literal, TypeVar

T = TypeVar("T")
U = TypeVar("U")

# The nearest files; also all those with a hint in their path, or all in a small project; all.
Reach = Literal["near", "hinted", "all"]


class Answer(Generic[T]):
    """Iterating gives what was found. That nothing was found means absent only where there is no `gap`."""

    def __init__(
        self, look: Callable[[Reach], tuple[list[T], str]], skip: Callable[[str], None], reach: Reach = "near"
    ) -> None:
        self._look, self._skip, self._reach = look, skip, reach
        self.found, self.gap = look(reach)  # The gap says what was left unread, in words for the user.

    def __iter__(self) -> Iterator[T]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    def widened(self, reach: Reach = "all") -> "Answer[T]":
        """It may take many API calls, so ask only when a verdict hangs on it."""
        return Answer(self._look, self._skip, reach) if self.gap else self

    def has(self, test: Callable[[T], object], question: str, reach: Reach = "all") -> bool | None:
        """True for found, False for absent, None for unknown. Widens the search if the near files do not tell.

        Unknown is listed under `skipped`, with the question: "whether the CRD has a webhook".
        """
        if any(map(test, self.found)):
            return True
        wider = self.widened(reach)
        if wider is not self and any(map(test, wider.found)):
            return True
        wider.leaves_open(question)
        return None if wider.gap else False

    def leaves_open(self, question: str) -> None:
        """If there is a gap, lists the file that the search was near under `skipped`."""
        if self.gap:
            self._skip(f"cannot tell {question}: {self.gap}")

    def each(self, pick: Callable[[T], Iterable[U]]) -> "Answer[U]":
        """The same search, for what is in the things found."""

        def look(reach: Reach) -> tuple[list[U], str]:
            found, gap = self._look(reach)
            return [picked for one in found for picked in pick(one)], gap

        return Answer(look, self._skip, self._reach)
