"""Takes tasks from the DBOS queue, one at a time for each pull request, and runs them in this process."""

import asyncio
import time
import uuid
from collections import deque
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import msgspec
import structlog
from dbos import DBOS, DBOSPortableJSONSerializer

from bot.server import metrics
from bot.server.queue.enqueueing import APPLICATION, VERSION, WORKFLOW
from bot.server.queue.lanes import LANES
from bot.server.queue.store import DatabaseDown, Store
from bot.server.queue.tasks import Task
from bot.server.settings import Settings

# A job counts a start whenever its process dies, whoever is to blame, so this leaves room for bad luck.
MOST_STARTS = 10
_GRACE_SECONDS = 18
_HAND_BACK_SECONDS = 3  # Time for GitHub to finish a write that was cut off, so that the next run sees it.
_DATABASE_RETRY_SECONDS = 2
_SECONDS_TO_END = 2
_SECONDS_TO_BEGIN = 60  # Generous: a job that is put back and begins after all would run twice at once.

log = structlog.get_logger()


class Next(NamedTuple):
    task: Task
    delay: float = 0


class Consumer:
    """`run` does a task and says what is to be queued after it."""

    def __init__(self, settings: Settings, store: Store, run: Callable[[Task], Coroutine[Any, Any, list[Next]]]):
        self._database_url = settings.database_url
        self._store = store
        self._run = run
        self._running: set[asyncio.Task[list[Next]]] = set()
        self._held: list[str] = []  # The ids of the tasks that have begun here and not ended.
        self._ended: deque[str] = deque(maxlen=1000)
        self._idle_since: dict[str, float] = {}
        self._is_launched = False
        # DBOS resumes the jobs of its own id at launch. On SQLite those are all of them.
        self.id = "local" if settings.uses_sqlite else uuid.uuid4().hex

    async def __aenter__(self) -> Self:
        # The workflow has no steps. A job may run twice, and so nothing recorded ties it to this release's code.
        @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=MOST_STARTS - 1)
        async def workflow(stored: dict[str, Any]) -> None:
            task = msgspec.convert(stored, Task)
            self._held.append(task.id)
            try:
                await self._consume(task)
            finally:
                self._held.remove(task.id)
                self._ended.append(task.id)

        DBOS(
            config={
                "name": APPLICATION,
                "application_version": VERSION,
                "executor_id": self.id,
                "system_database_url": self._database_url,
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 4,
                "log_level": "WARNING",
            }
        )
        DBOS.launch()
        self._is_launched = True
        return self

    async def __aexit__(self, *_: object) -> None:
        """Takes no more jobs, lets the running ones finish, and hands back those that take too long."""
        self._is_launched = False
        loop = asyncio.get_running_loop()
        timer = loop.call_later(_GRACE_SECONDS, self.interrupt)
        with ThreadPoolExecutor(1) as thread:  # The loop's own threads belong to DBOS, which is about to end them.
            await loop.run_in_executor(thread, lambda: DBOS.destroy(workflow_completion_timeout_sec=_GRACE_SECONDS + 2))
        timer.cancel()

    def wake(self) -> None:
        if self._is_launched:
            DBOS.wake_queue(LANES[0].name)

    def interrupt(self) -> None:
        """Stops the running jobs and queues them anew."""
        for running in self._running:
            running.cancel()

    async def put_back_stranded(self) -> None:
        """When DBOS fails to record that a job has begun or ended, it stays pending, and its pull request with it."""
        before, self._idle_since = self._idle_since, {}
        pending = {row.workflow_id for row in await self._store.running() if row.executor_id == self.id}
        now = time.monotonic()
        for task_id in pending.difference(self._held):
            since = before.get(task_id, now)
            if now - since < (_SECONDS_TO_END if task_id in self._ended else _SECONDS_TO_BEGIN):
                self._idle_since[task_id] = since  # For a moment, every job looks so.
                continue
            log.warning("job was left pending and is queued again", task=task_id)
            if task_id in self._ended:
                self._ended.remove(task_id)
            await self._store.put_back(task_id)

    async def _consume(self, task: Task) -> None:
        with structlog.contextvars.bound_contextvars(**task.log_fields()):
            running = asyncio.create_task(self._run_after_writes(task))
            self._running.add(running)
            running.add_done_callback(self._running.discard)
            await asyncio.wait([running])
            if running.cancelled():
                log.warning("job interrupted and queued again")
                metrics.FAILURES.labels("interrupted").inc()
            for following in [Next(task.again(), _HAND_BACK_SECONDS)] if running.cancelled() else running.result():
                await self._add_patiently(following)

    async def _run_after_writes(self, task: Task) -> list[Next]:
        await self._store.let_writes_finish()  # GitHub is waiting for the answers to those webhooks.
        return await self._run(task)

    async def _add_patiently(self, following: Next) -> None:
        while True:
            try:
                return await self._store.add(*following)
            except DatabaseDown:
                await asyncio.sleep(_DATABASE_RETRY_SECONDS)
