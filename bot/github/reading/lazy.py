"""A mapping whose values are made when they are asked for, so that only one need be in memory."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

Source = TypeVar("Source")
Value = TypeVar("Value")


class LazyValues(Mapping[str, Value], Generic[Source, Value]):
    def __init__(self, sources: Mapping[str, Source], make: Callable[[Source], Value]) -> None:
        self._sources = sources
        self._make = make

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __getitem__(self, key: str) -> Value:
        return self._make(self._sources[key])
