"""Decides which reviews run: no more than there are cores, and shared out evenly among their owners.

A review may take minutes, so one that has to give way is paused where it stands.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

MOST_STARTED = 16  # A paused review keeps its memory.
_KEPT_FOR_NEWCOMERS = 4
_SPARE_PER_OWNER = 2  # Beyond the cores: so many may wait for files, or pass the heavy ones.
_HEAVY_SECONDS = 2
_SLICE_SECONDS = 0.25
_HALF_LIFE_SECONDS = 5  # Of the time that an owner has had.


class Turn:
    """One review's claim on a core."""

    def __init__(self, owner: Hashable, reconsider: Callable[[], None]) -> None:
        self.owner = owner
        self.is_started = self.is_wanted = False
        self.seconds = 0.0  # For which it has had a core.
        self.on_change: Callable[[bool], None] = lambda is_paused: None
        self.granted = asyncio.Event()
        self._is_paused = False
        self._reconsider = reconsider

    async def take(self) -> None:
        self.is_wanted = True
        self._reconsider()
        await self.granted.wait()

    def leave(self) -> None:
        """While it waits for files. It must be awake to receive them."""
        self.is_wanted = False
        self.granted.clear()
        self._pause(False)
        self._reconsider()

    def grant(self) -> None:
        self.is_started = True
        self.granted.set()
        self._pause(False)

    def revoke(self) -> None:
        if self.granted.is_set():
            self.granted.clear()
            self._pause(True)

    def watch(self, on_change: Callable[[bool], None]) -> None:
        self.on_change = on_change
        if self._is_paused:
            on_change(True)

    def _pause(self, is_paused: bool) -> None:
        if is_paused != self._is_paused:
            self._is_paused = is_paused
            self.on_change(is_paused)


class Cores:
    def __init__(self, count: int) -> None:
        self._count = count
        self._turns: list[Turn] = []  # Oldest first.
        self._had: dict[Hashable, float] = {}  # By owner: seconds on a core, of late.
        self._settled_at = time.monotonic()
        self._timer: asyncio.TimerHandle | None = None

    @property
    def share(self) -> int:
        """How many programs a review may run at once."""
        return max(self._count // max(len(self._turns), 1), 1)

    @contextmanager
    def turn(self, owner: Hashable) -> Iterator[Turn]:
        self._turns.append(turn := Turn(owner, self._reconsider))
        try:
            yield turn
        finally:
            self._turns.remove(turn)
            self._reconsider()

    def _reconsider(self) -> None:
        self._settle()
        chosen: list[Turn] = []
        for turn in self._in_order():
            if len(chosen) < self._count and (turn.is_started or self._may_start(turn.owner)):
                turn.is_started = True
                chosen.append(turn)
            else:
                turn.revoke()
        for turn in chosen:
            turn.grant()
        if self._timer:
            self._timer.cancel()
        if self._turns:
            self._timer = asyncio.get_running_loop().call_later(_SLICE_SECONDS, self._reconsider)

    def _settle(self) -> None:
        now = time.monotonic()
        passed, self._settled_at = now - self._settled_at, now
        kept = 0.5 ** (passed / _HALF_LIFE_SECONDS)
        self._had = {turn.owner: self._had.get(turn.owner, 0) * kept for turn in self._turns}
        for turn in self._turns:
            if turn.granted.is_set():
                turn.seconds += passed
                self._had[turn.owner] += passed

    def _in_order(self) -> list[Turn]:
        """Every owner's first, then every owner's second, each time beginning with the owner who has had least.

        An owner's heavy ones come last, and finish one by one.
        """
        places = Counter[Hashable]()
        ranks = {}
        for turn in sorted(self._turns, key=lambda turn: turn.seconds >= _HEAVY_SECONDS):
            if turn.is_wanted and (turn.is_started or self._may_start(turn.owner)):
                places[turn.owner] += 1
                ranks[turn] = places[turn.owner], self._had[turn.owner] // _SLICE_SECONDS
        return sorted(ranks, key=ranks.__getitem__)

    def _may_start(self, owner: Hashable) -> bool:
        started = [turn.owner for turn in self._turns if turn.is_started]
        if owner not in started:
            return len(started) < MOST_STARTED
        has_room = len(started) < MOST_STARTED - _KEPT_FOR_NEWCOMERS
        return has_room and started.count(owner) < self._count + _SPARE_PER_OWNER
