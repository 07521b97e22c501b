"""What one review has worked out from parsed data, which is never changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

T = TypeVar("T")
_MOST_COMPARED = 8


class Memo:
    """A review meets the same data in every copy, set of values and round of patches, each time in a new object."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}
        self._numbers: dict[int, tuple[object, int]] = {}  # Holding the data keeps its id from being used again.
        self._namesakes: defaultdict[Hashable, list[object]] = defaultdict(list)

    def kept(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._kept:
            self._kept[key] = compute()
        return cast(T, self._kept[key])

    def number(self, data: object, name: Hashable = None) -> int:
        """Stands for the data in a key. Equal data that was last seen under the same `name` has the same number."""
        if id(data) not in self._numbers:
            namesakes = [] if name is None else self._namesakes[name]
            equal = next((it for it in namesakes[-_MOST_COMPARED:] if it == data), data)
            namesakes += [data] * (equal is data)
            self._numbers[id(data)] = data, id(equal)
        return self._numbers[id(data)][1]
