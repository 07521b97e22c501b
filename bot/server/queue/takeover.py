"""Hands the jobs of a dead process to the living. DBOS would leave them, and their pull requests, for ever."""

import asyncio
import time
from collections import defaultdict
from itertools import count

import structlog
from dbos import DBOS, WorkflowStatus

from bot.server.queue.consumer import Consumer
from bot.server.queue.store import Store

_RENEWALS_PER_LEASE = 8
_SAFE_PART_OF_LEASE = 0.75
_BEAT = "beat"  # An attribute of a stored job.

log = structlog.get_logger()


class Leases:
    """A process keeps counting on one of its jobs. Others time its silence by their own clocks, so skew is harmless."""

    def __init__(self, store: Store, consumer: Consumer, seconds: float) -> None:
        self._store = store
        self._consumer = consumer
        self._seconds = seconds
        self._last_signs: dict[str, tuple[object, float]] = {}  # By process: its last sign, and when we first saw it.
        self._beats = count(1)
        self._fence: asyncio.TimerHandle | None = None
        self.interval = seconds / _RENEWALS_PER_LEASE

    async def tend(self) -> None:
        # Forgotten if this round fails: while the database is away, nobody can show a sign of life.
        last_signs, self._last_signs = self._last_signs, {}
        running: dict[str, list[WorkflowStatus]] = defaultdict(list)
        for row in await self._store.running():
            running[str(row.executor_id)].append(row)
        await self._renew(running.pop(self._consumer.id, []))
        now = time.monotonic()
        for process, rows in running.items():
            newest = _sign_of_life(rows)
            sign, since = last_signs.get(process, (newest, now))
            if sign != newest or now - since < self._seconds:
                self._last_signs[process] = newest, since if sign == newest else now
            else:
                log.warning("taking over from a silent process", process=process, jobs=len(rows))
                await DBOS.recover_workflows_async([process])

    async def _renew(self, own: list[WorkflowStatus]) -> None:
        if own:
            await self._store.annotate(own[0].workflow_id, **{_BEAT: next(self._beats)})
        # A process that was frozen or cut off must stop its jobs before another one starts them.
        if self._fence:
            self._fence.cancel()
        safe_seconds = self._seconds * _SAFE_PART_OF_LEASE
        self._fence = asyncio.get_running_loop().call_later(safe_seconds, self._consumer.interrupt)


def _sign_of_life(rows: list[WorkflowStatus]) -> object:
    """Changes while their process lives. One of the first release does not count, and moves only `updated_at`."""
    beats = {row.workflow_id: (row.attributes or {}).get(_BEAT) for row in rows}
    return beats if any(beats.values()) else {row.workflow_id: row.updated_at for row in rows}
