"""The App at work: everything that runs once there are credentials, in `serve` and in `worker` alike."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

import structlog

from bot.github.api.app import App
from bot.github.api.client import Host
from bot.github.api.errors import GitHubError, RateLimited
from bot.github.events import job_for
from bot.isolation.sandbox import Sandbox
from bot.render.confine.kernel import guards
from bot.server import logs, metrics
from bot.server.catchup import CatchUp
from bot.server.credentials import Credentials
from bot.server.queue import upkeep
from bot.server.queue.consumer import Consumer
from bot.server.queue.runner import Runner
from bot.server.queue.store import DatabaseDown, Store
from bot.server.queue.takeover import Leases
from bot.server.queue.tasks import Task
from bot.server.queue.writes import WriteAllowance
from bot.server.settings import Settings

_INSTALLATION_EVENTS = ("installation", "installation_repositories")
_WATCH_SECONDS = 1
_LOST_JOBS_SECONDS = 10
_STRANDED_JOBS_SECONDS = 3
_PRUNE_SECONDS = 3600
# GitHub needs a moment to log a delivery that has just failed.
_SECOND_LOOK_SECONDS = 30

log = structlog.get_logger()

Chore = Callable[[], Awaitable[None]]


class Service:
    def __init__(self, credentials: Credentials, app: App, store: Store, consumer: Consumer) -> None:
        self.credentials = credentials
        self.database_is_up = True
        self.github_problem = ""
        self._app = app
        self._store = store
        self._consumer = consumer
        self._catch_up = CatchUp(app.api, store, self.accept)
        self._webhooks_were_missed = asyncio.Event()

    async def accept(self, event: str, delivery: str, payload: object) -> bool:
        """Whether the event leads to a job, which is then stored. Raises `UnreadableEvent`."""
        if task := self.task_for(event, delivery, payload):
            await self.queue(task, event)
        return task is not None

    def task_for(self, event: str, delivery: str, payload: object) -> Task | None:
        if event in _INSTALLATION_EVENTS:
            self._note_installation(delivery, payload)
        job = job_for(event, payload)
        if job is None:
            log.debug("nothing to do", delivery=delivery, github_event=event)
        return Task(job, delivery) if job else None

    async def queue(self, task: Task, event: str) -> None:
        try:
            await self._store.add(task)
        except DatabaseDown:
            if self.database_is_up:  # It was only slow, or `watch_database` will see it come back.
                self._webhooks_were_missed.set()
            raise
        self._consumer.wake()
        log.info("job stored", github_event=event, **task.log_fields())

    async def watch_database(self) -> None:
        try:
            await upkeep.measure_queue(self._store)
        except DatabaseDown as error:
            if self.database_is_up:
                log.error("the database is down", error=str(error))
            self.database_is_up = False
        else:
            if not self.database_is_up:
                log.info("the database is back")
                self._webhooks_were_missed.set()
            self.database_is_up = True
        metrics.DATABASE_UP.set(self.database_is_up)

    async def keep_catching_up(self, interval: float) -> None:
        look_again_soon = True
        while True:
            self._webhooks_were_missed.clear()
            await _attempt(self._catch_up_once)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(interval, _SECOND_LOOK_SECONDS) if look_again_soon else interval):
                    await self._webhooks_were_missed.wait()
            look_again_soon = self._webhooks_were_missed.is_set() or bool(self.github_problem)

    async def _catch_up_once(self) -> None:
        try:
            await self._catch_up.run()
            self.github_problem = ""
        except GitHubError as error:
            log.warning("cannot catch up", error=str(error))
            self.github_problem = logs.redact(str(error))
            if isinstance(error, RateLimited):
                await asyncio.sleep(error.wait)

    def _note_installation(self, delivery: str, payload: object) -> None:
        match payload:
            case {"action": str(action), "installation": {"id": int(installation)}}:
                log.info("installation changed", delivery=delivery, installation=installation, action=action)
                self._app.forget(installation)  # Its token holds the old permissions.


@asynccontextmanager
async def running(settings: Settings, credentials: Credentials, host: Host, store: Store) -> AsyncIterator[Service]:
    logs.keep_secret(credentials.webhook_secret)
    logs.keep_secret(credentials.private_key)
    writes = WriteAllowance(store, settings.writes_per_hour)
    app = App(host, credentials.app_id, credentials.private_key, writes.spend)
    _log_confinement()
    chores: list[asyncio.Task[None]] = []
    try:
        async with (
            Sandbox(settings.limits, cores=settings.cores) as sandbox,
            Consumer(settings, store, Runner(app, sandbox.for_owner, writes.admit_job).run) as consumer,
        ):
            service = Service(credentials, app, store, consumer)
            await service.watch_database()
            schedule: list[tuple[Chore, float]] = [
                (service.watch_database, _WATCH_SECONDS),
                (partial(upkeep.report_lost_jobs, store), _LOST_JOBS_SECONDS),
                (consumer.put_back_stranded, _STRANDED_JOBS_SECONDS),
                (writes.prune, _PRUNE_SECONDS),
                (partial(store.prune, upkeep.HISTORY), _PRUNE_SECONDS),
            ]
            if not settings.uses_sqlite:
                leases = Leases(store, consumer, settings.takeover_seconds)
                schedule.append((leases.tend, leases.interval))
            chores += [asyncio.create_task(_repeat(*entry)) for entry in schedule]
            chores.append(asyncio.create_task(service.keep_catching_up(settings.catch_up_seconds)))
            yield service
    finally:
        for chore in chores:  # Only now: the jobs that were draining needed their leases.
            chore.cancel()


def _log_confinement() -> None:
    found = guards()
    say = log.error if found.problem else log.info if found.landlock and found.seccomp else log.warning
    say("confinement", **found._asdict())


async def _repeat(chore: Chore, interval: float) -> None:
    while True:
        await _attempt(chore)
        await asyncio.sleep(interval)


async def _attempt(chore: Chore) -> None:
    try:
        await chore()
    except DatabaseDown:
        pass  # `watch_database` says so, once.
    except Exception:
        log.exception("a chore failed")
