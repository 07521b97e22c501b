"""Blobs and tree listings by their git id, within one limit on memory."""

import asyncio
from collections.abc import Hashable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from bot.github.api.places import Places

MAX_CACHE_BYTES = 64 * 1024 * 1024
_BYTES_PER_ITEM = 400  # Its key and the cache's own bookkeeping.


class _Item(NamedTuple):
    value: Any
    size: int


class ObjectCache:
    """Every key is within a scope, so that knowing an id gives no access to another installation's files."""

    def __init__(self, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self._items: LRUCache[tuple[Hashable, str], _Item] = LRUCache(max_bytes, getsizeof=lambda item: item.size)
        self._locks: WeakValueDictionary[tuple[Hashable, str], asyncio.Lock] = WeakValueDictionary()
        # Held while a listing that GitHub cut short is put together: its parts take as much memory again.
        self.assembling = Places(in_all=2, for_each=1)

    def get(self, scope: Hashable, key: str) -> Any:
        item = self._items.get((scope, key))
        return item and item.value

    def put(self, scope: Hashable, key: str, value: Any, size: int) -> None:
        size += _BYTES_PER_ITEM
        if size <= self._items.maxsize:
            self._items[scope, key] = _Item(value, size)

    def lock(self, scope: Hashable, key: str) -> asyncio.Lock:
        """Held while a value is fetched, so that reviews which run at the same time fetch it once."""
        return self._locks.setdefault((scope, key), asyncio.Lock())
