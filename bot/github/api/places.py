"""A limit on how much of one kind of work goes on at once, which no single installation can use up."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


class Places:
    def __init__(self, in_all: int, for_each: int) -> None:
        self._shared = asyncio.Semaphore(in_all)
        self._for_each = for_each
        self._own: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def one_for(self, owner: Hashable) -> AsyncIterator[None]:
        async with self._own.setdefault(owner, asyncio.Semaphore(self._for_each)), self._shared:
            yield
