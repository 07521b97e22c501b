"""Bounds what the server's jobs and requests keep in memory, together.

Whatever grows with the input, and is kept while others run, is declared with `hold`. Outside an account that does
nothing. Nobody waits for memory while holding any, so nobody can block another for good.
"""

import asyncio
import gc
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import msgspec

from bot.errors import UserError

MIB = 1024 * 1024
_BYTES_PER_VALUE = 100
_WIDEST_CHARACTER = re.compile(rb"[\xf0-\xf4]")
_WORTH_COLLECTING = 16 * MIB

T = TypeVar("T")


class TooMuch(UserError):
    """It would not fit even if it were alone."""


class Crowded(Exception):
    """It would fit if others held less."""

    def __init__(self, needed: int) -> None:
        super().__init__(needed)
        self.needed = needed


class Pool:
    """Each account has `own` bytes for itself, so a small one is never crowded out. All share `shared` more."""

    def __init__(self, shared: int, own: int) -> None:
        self.shared = self.free = shared
        self.own = own
        self._freed = asyncio.Event()
        self._in_line = asyncio.Lock()

    @contextmanager
    def account(self, reserved: int = 0) -> Iterator[None]:
        account = _Account(self, reserved, may_grow=bool(reserved) or not self._in_line.locked())
        token = _CURRENT.set(account)
        try:
            yield
        finally:
            _CURRENT.reset(token)
            if account.close() >= _WORTH_COLLECTING:
                # Once the caller is done with any exception. It and the frames that it passed keep each other alive.
                asyncio.get_running_loop().call_soon(gc.collect)
            self._freed.set()

    async def run(self, work: Callable[[], Awaitable[T]], on_wait: Callable[[int], None] = lambda needed: None) -> T:
        """Work that is crowded out waits in line for twice what it needed, and begins again: three times at most.

        Meanwhile new work joins the line rather than take shared memory, or the largest might never get its turn.
        """
        reserved = 0
        while True:
            if reserved:
                await self._until_free(reserved)
            try:
                with self.account(reserved):
                    return await work()
            except Crowded as crowded:
                reserved = min(max(2 * crowded.needed, self.shared // 4), self.shared)
                on_wait(reserved)

    async def _until_free(self, size: int) -> None:
        async with self._in_line:
            while self.free < size:
                self._freed.clear()
                await self._freed.wait()


class _Account:
    def __init__(self, pool: Pool, reserved: int, *, may_grow: bool) -> None:
        self._pool = pool
        self._may_grow = may_grow
        self._reserved = self._taken = reserved
        self._held: dict[tuple[str, Hashable], int] = {}
        self._total = 0
        self._is_open = True
        pool.free -= reserved

    def hold(self, what: str, size: int, which: Hashable) -> None:
        if not self._is_open:
            return  # A task that was cancelled may end after its job.
        total = self._total + size - self._held.get((what, which), 0)
        needed = max(total - self._pool.own, self._reserved)
        if needed > self._pool.shared:
            raise TooMuch(
                f"the review needs more of the server's memory than the limit of {self._pool.shared // MIB} MiB, "
                f"most of all for {self._largest({**self._held, (what, which): size})}"
            )
        if needed - self._taken > (self._pool.free if self._may_grow else 0):
            raise Crowded(needed)
        self._pool.free -= needed - self._taken
        self._held[what, which], self._total, self._taken = size, total, needed

    def close(self) -> int:
        """Gives what it had taken."""
        self._pool.free += self._taken
        self._is_open = False
        return self._taken

    @staticmethod
    def _largest(held: dict[tuple[str, Hashable], int]) -> str:
        totals = Counter[str]()
        for (what, _), size in held.items():
            totals[what] += size
        return totals.most_common(1)[0][0]


_CURRENT: ContextVar[_Account | None] = ContextVar("account", default=None)


def hold(what: str, size: int, which: Hashable = None) -> None:
    """Replaces what was last said of the same `what` and `which`. Raises `TooMuch`, naming `what`, or `Crowded`."""
    if account := _CURRENT.get():
        account.hold(what, size, which)


def parsed_size(json: bytes | bytearray) -> int:
    """The memory that it takes once parsed, erring upwards. One emoji makes each character of its string 4 bytes."""
    if json.isascii():
        width = 4 if b"\\ud8" in json else 2 if b"\\u" in json else 1
    else:
        width = 4 if b"\\ud8" in json or _WIDEST_CHARACTER.search(json) else 2
    return width * len(json) + _BYTES_PER_VALUE * sum(map(json.count, (b",", b":", b"[", b"{")))


def size_of(data: object) -> int:
    return parsed_size(msgspec.json.encode(data))
