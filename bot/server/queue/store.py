"""The queue's database. A call fails soon when the database is away, where DBOS itself would wait for ever."""

import asyncio
import fcntl
import sqlite3
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from typing import Any, TypeVar

import sqlalchemy
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer, WorkflowStatus
from dbos import error as dbos_errors
from sqlalchemy.exc import SQLAlchemyError

from bot.errors import UserError
from bot.server.logs import redact
from bot.server.queue import backlog, tables
from bot.server.queue.enqueueing import APPLICATION, WORKFLOW, enqueue
from bot.server.queue.lanes import LANES
from bot.server.queue.tasks import Task
from bot.server.settings import SQLITE_PREFIX

STATES = {"ENQUEUED": "waiting", "DELAYED": "delayed", "PENDING": "running"}
_LOST = ["MAX_RECOVERY_ATTEMPTS_EXCEEDED", "ERROR"]
_TIMEOUT_SECONDS = 8  # GitHub waits 10 for the answer to a webhook.
_CONNECTIONS = 2
_BATCH = 500
_TASKS_PER_WRITE = 100  # On a busy machine, one write for a whole burst would be too late for all of it.

T = TypeVar("T")


class DatabaseDown(Exception):
    pass


class Store:
    def __init__(self, client: DBOSClient, writer: sqlalchemy.Engine, threads: ThreadPoolExecutor) -> None:
        self._client = client
        self._writer = writer
        self._threads = threads
        self._unwritten: dict[object, tuple[Task, float]] = {}
        self._writing = asyncio.Lock()

    async def add(self, task: Task, delay: float = 0) -> None:
        """Tasks that come during a write share the next one, so that a burst does not wait for the disk each time."""
        ticket = object()
        self._unwritten[ticket] = task, delay
        try:
            async with _promptly(), self._writing:
                if ticket in self._unwritten:
                    batch = dict(islice(self._unwritten.items(), _TASKS_PER_WRITE)) | {ticket: (task, delay)}
                    await self.transact(lambda transaction: enqueue(self._client, transaction, batch.values()))
                    for written in batch:
                        self._unwritten.pop(written, None)
        finally:
            self._unwritten.pop(ticket, None)

    async def let_writes_finish(self) -> None:
        async with self._writing:
            pass

    async def known(self, ids: Collection[str]) -> set[str]:
        return {row.workflow_id for row in await self._list(workflow_ids=list(ids))} if ids else set()

    async def depths(self) -> dict[str, int]:
        """How many jobs have each of `STATES`."""
        return await self.read(backlog.depths)

    async def lost(self) -> AsyncIterator[list[WorkflowStatus]]:
        """What DBOS has given up on, in batches."""
        for offset in count(0, _BATCH):
            yield (rows := await self._list(status=_LOST, load_input=True, limit=_BATCH, offset=offset))
            if len(rows) < _BATCH:
                return

    async def running(self) -> list[WorkflowStatus]:
        return await self._list(status="PENDING")

    async def annotate(self, task_id: str, **attributes: object) -> None:
        await self._call(lambda: self._client.update_workflow_attributes(task_id, attributes, merge=True))

    async def put_back(self, task_id: str) -> None:
        """Into its queue, unless it has ended meanwhile."""
        await self._call(lambda: self._client.resume_workflow(task_id))

    async def read(self, function: Callable[[sqlalchemy.Connection], T]) -> T:
        def run() -> T:
            with self._writer.connect() as connection:
                return function(connection)

        return await self._call(run)

    async def transact(self, function: Callable[[sqlalchemy.Connection], T], topic: int = 0) -> T:
        def run() -> T:
            with tables.in_turn(self._writer, topic) as transaction:
                return function(transaction)

        return await self._call(run)

    async def prune(self, age: timedelta) -> None:
        before = (datetime.now(UTC) - age).isoformat()
        while rows := await self._list(status=["SUCCESS", "CANCELLED", *_LOST], end_time=before, limit=_BATCH):
            await self._call(lambda: self._client.delete_workflows([row.workflow_id for row in rows]))

    async def _list(self, load_input: bool = False, **filters: Any) -> list[WorkflowStatus]:
        return await self._call(
            lambda: self._client.list_workflows(name=WORKFLOW, load_input=load_input, load_output=False, **filters)
        )

    async def _call(self, function: Callable[[], T]) -> T:
        async with _promptly():
            return await asyncio.get_running_loop().run_in_executor(self._threads, function)


@asynccontextmanager
async def _promptly() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            yield
    except TimeoutError:
        raise DatabaseDown(f"no answer in {_TIMEOUT_SECONDS} s") from None
    except SQLAlchemyError as error:
        raise DatabaseDown(_first_line(error)) from None


@contextmanager
def open_store(url: str) -> Iterator[Store]:
    """Creates the tables, or brings them up to date."""
    with ExitStack() as stack:
        try:
            if url.startswith(SQLITE_PREFIX):
                stack.enter_context(_own_sqlite(url.removeprefix(SQLITE_PREFIX)))
            DBOS.migrate(url)
            client = DBOSClient(
                system_database_url=url,
                application_name=APPLICATION,
                serializer=DBOSPortableJSONSerializer(),
                system_database_pool_size=_CONNECTIONS,
                retry_connection_errors=False,
            )
            stack.callback(client.destroy)
            for name, at_once, _, poll_seconds in LANES:
                client.register_queue(
                    name, partition_concurrency=1, worker_concurrency=at_once, polling_interval_sec=poll_seconds
                )
            writer = tables.connect(url)
            stack.callback(writer.dispose)
            tables.migrate(writer)
        except (SQLAlchemyError, dbos_errors.DBOSException, sqlite3.Error, OSError, ValueError) as error:
            raise UserError(f"cannot open the database (DATABASE_URL): {_first_line(error)}") from None
        threads = ThreadPoolExecutor(_CONNECTIONS + 1, "store")
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        yield Store(client, writer, threads)


@contextmanager
def _own_sqlite(path: str) -> Iterator[None]:
    """At its start a server takes up every job that was running, which is safe only if it is alone."""
    with open(f"{path}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another server is using {path}; several processes need PostgreSQL") from None
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode=WAL")
        yield


def _first_line(error: Exception) -> str:
    return redact(str(getattr(error, "orig", None) or error)).partition("\n")[0]
