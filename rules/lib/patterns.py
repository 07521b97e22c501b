"""Regular expressions that are compiled when first used. A run uses few of those that its modules define."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, AnyStr, cast

_compile = re.compile


class _Uncompiled:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        """Asked once for each name, so later calls cost no more than those of a compiled pattern."""
        value = getattr(_compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """For a module's constant. Call its own methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Uncompiled(source, flags))


@contextmanager
def lazy_patterns() -> Iterator[None]:
    """Around the import of a library that compiles patterns which we never use."""
    re.compile = lazy_pattern  # type: ignore[assignment]
    try:
        yield
    finally:
        re.compile = _compile
