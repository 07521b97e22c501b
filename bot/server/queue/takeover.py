"""Hands the jobs of a dead process to the living. DBOS would leave them, and their pull requests, for ever."""

import asyncio
import time
from collections import defaultdict

import structlog
from dbos import DBOS, WorkflowStatus

from bot.server.queue.consumer import Consumer
from bot.server.queue.store import Store

_RENEWALS_PER_LEASE = 8
_SAFE_PART_OF_LEASE = 0.75

log = structlog.get_logger()


class Leases:
    """A process keeps touching one of its jobs. Others time its silence by their own clocks, so skew is harmless."""

    def __init__(self, store: Store, consumer: Consumer, seconds: float) -> None:
        self._store = store
        self._consumer = consumer
        self._seconds = seconds
        self._last_signs: dict[str, tuple[int, float]] = {}  # By process: its newest touch, and when we first saw it.
        self._fence: asyncio.TimerHandle | None = None
        self.interval = seconds / _RENEWALS_PER_LEASE

    async def tend(self) -> None:
        # Forgotten if this round fails: while the database is away, nobody can show a sign of life.
        last_signs, self._last_signs = self._last_signs, {}
        running: dict[str, list[WorkflowStatus]] = defaultdict(list)
        for row in await self._store.unfinished():
            if row.status == "PENDING":
                running[str(row.executor_id)].append(row)
        await self._renew(running.pop(self._consumer.id, []))
        now = time.monotonic()
        for process, rows in running.items():
            newest = max(row.updated_at or 0 for row in rows)
            touch, since = last_signs.get(process, (newest, now))
            if touch != newest or now - since < self._seconds:
                self._last_signs[process] = newest, since if touch == newest else now
            else:
                log.warning("taking over from a silent process", process=process, jobs=len(rows))
                await DBOS.recover_workflows_async([process])

    async def _renew(self, own: list[WorkflowStatus]) -> None:
        if own:
            await self._store.touch(own[0].workflow_id)
        # A process that was frozen or cut off must stop its jobs before another one starts them.
        if self._fence:
            self._fence.cancel()
        safe_seconds = self._seconds * _SAFE_PART_OF_LEASE
        self._fence = asyncio.get_running_loop().call_later(safe_seconds, self._consumer.interrupt)
