"""Runs one task and decides what follows: nothing, a retry, or a failed check run."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

import structlog

from bot.errors import MachineTrouble, UserError
from bot.github.api.app import App
from bot.github.api.errors import RateLimited, Refused, Unavailable
from bot.github.jobs import report_failure, run_job
from bot.github.reading.commits import Engine
from bot.isolation.errors import ReviewAborted
from bot.memory import MIB, Pool
from bot.review.result import Report
from bot.server import metrics
from bot.server.queue.consumer import Next
from bot.server.queue.tasks import Task

# A retry is a new task. Waiting in this one would hold a place in the queue.
RETRY_SECONDS = (2, 10, 30, 60)
_OUTAGE_RETRY_SECONDS = 120
_MOST_RUNS = 700  # A day of an outage.
_JOB_SECONDS = 15 * 60  # For all but the engine, which has limits of its own and may wait long for a core.
# What GitHub may answer for a moment about a new token, pull request or commit.
_WHILE_NEW = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
_SHARED_BYTES, _BYTES_FOR_EACH = 128 * MIB, MIB

log = structlog.get_logger()


class Runner:
    """Both functions take an installation. `admit` raises `RateLimited` if its jobs must wait."""

    def __init__(self, app: App, engine_for: Callable[[int], Engine], admit: Callable[[int], Awaitable[None]]) -> None:
        self._app = app
        self._engine_for = engine_for
        self._admit = admit
        self._memory = Pool(_SHARED_BYTES, _BYTES_FOR_EACH)

    async def run(self, task: Task) -> list[Next]:
        if task.run >= _MOST_RUNS:
            log.error("job dropped", runs=task.run)
            metrics.FAILURES.labels("lost").inc()
            return []
        try:
            await self._admit(task.job.installation)
            return await (self._fail(task, task.cause) if task.cause else self._try(task))
        except RateLimited as limit:
            log.warning("rate limited", installation=task.job.installation, wait=round(limit.wait, 1))
            metrics.FAILURES.labels("rate_limited").inc()
            return [Next(task.again(), max(limit.wait, 1))]

    async def _try(self, task: Task) -> list[Next]:
        try:
            return await self._memory.run(lambda: self._review(task), _note_wait)
        except RateLimited:
            raise
        except MachineTrouble as error:
            metrics.FAILURES.labels("machine").inc()
            return await self._retry(task, str(error))
        except (Unavailable, TimeoutError) as error:
            metrics.FAILURES.labels("unavailable").inc()
            return await self._retry(task, str(error) or "GitHub took too long to answer")
        except (Refused, UserError) as error:
            if isinstance(error, ReviewAborted) and error.details:
                log.error("review crashed", exception=error.details)
            metrics.FAILURES.labels("refused" if isinstance(error, Refused) else "aborted").inc()
            if isinstance(error, Refused) and error.status in _WHILE_NEW and not task.failures:
                return await self._retry(task, str(error))
            return await self.run(task.again(cause=str(error)))
        except Exception as error:
            log.exception("job crashed")
            metrics.FAILURES.labels("internal").inc()
            return await self._retry(task, f"the review met a fault in manifest-review ({type(error).__name__})")

    async def _review(self, task: Task) -> list[Next]:
        started = time.monotonic()
        async with asyncio.timeout(_JOB_SECONDS) as deadline:
            outcome = await run_job(self._app, task.job, _untimed(self._engine_for(task.job.installation), deadline))
        seconds = time.monotonic() - started
        log.info("job done", outcome=outcome.status, findings=len(outcome.raised), seconds=round(seconds, 3))
        metrics.JOBS.labels(outcome.status).inc()
        if outcome.status == "reviewed":
            metrics.REVIEW_SECONDS.observe(seconds)
        for finding in outcome.raised:
            metrics.FINDINGS.labels(finding.rule, finding.severity).inc()
        return [Next(task.leading_to(job)) for job in outcome.follow_ups]

    async def _retry(self, task: Task, cause: str) -> list[Next]:
        if task.failures >= len(RETRY_SECONDS):
            return await self._fail(task, cause)
        log.warning("job will be retried", cause=cause, wait=RETRY_SECONDS[task.failures])
        return [Next(task.again(failed=True), RETRY_SECONDS[task.failures])]

    async def _fail(self, task: Task, cause: str) -> list[Next]:
        try:
            await report_failure(self._app, task.job, cause)
        except Unavailable as error:
            # Unless the task has a cause, its next run tries the review first: after an outage that will work.
            log.warning("cannot report the failure yet", cause=cause, error=str(error))
            return [Next(task.again(), _OUTAGE_RETRY_SECONDS)]
        except Refused as error:
            log.error("cannot report the failure", error=str(error))
        log.error("job failed", cause=cause)
        metrics.JOBS.labels("failed").inc()
        return []


def _note_wait(needed: int) -> None:
    log.info("job waits for memory", mib=needed // MIB)


def _untimed(engine: Engine, deadline: asyncio.Timeout) -> Engine:
    async def review(*arguments: Any) -> Report:
        loop = asyncio.get_running_loop()
        left = (deadline.when() or 0) - loop.time()
        deadline.reschedule(None)
        try:
            return await engine(*arguments)
        finally:
            deadline.reschedule(loop.time() + left)

    return review
