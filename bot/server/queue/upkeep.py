"""Chores on the queue. Every process does them, and doing one twice is harmless."""

from datetime import timedelta

import msgspec
import structlog
from dbos import WorkflowStatus

from bot.server import metrics
from bot.server.queue.consumer import MOST_STARTS
from bot.server.queue.runner import RETRY_SECONDS
from bot.server.queue.store import STATES, Store
from bot.server.queue.tasks import Task

# Longer than GitHub keeps deliveries (7 days on Enterprise Server), or catching up would repeat old jobs.
HISTORY = timedelta(days=8)

log = structlog.get_logger()


async def measure_queue(store: Store) -> None:
    depths = await store.depths()
    for status, state in STATES.items():
        metrics.QUEUE_DEPTH.labels(state).set(depths.get(status, 0))


async def report_lost_jobs(store: Store) -> None:
    """A job that keeps killing its process cannot report that itself."""
    async for rows in store.lost():
        await _report_lost(store, rows)


async def _report_lost(store: Store, rows: list[WorkflowStatus]) -> None:
    reports = {}
    for row in rows:
        try:
            task = msgspec.convert(row.input["args"][0] if row.input else None, Task)
        except msgspec.ValidationError:
            continue  # Not this release's, and DBOS has logged it.
        if not task.cause:
            report = _after_loss(task, row.status)
            reports[report.id] = report
    for new in reports.keys() - await store.known(reports):
        log.error("job lost", **reports[new].log_fields())
        metrics.FAILURES.labels("lost").inc()
        await store.add(reports[new])


def _after_loss(task: Task, status: str) -> Task:
    if status != "ERROR":
        return task.again(cause=f"the server stopped during this review {MOST_STARTS} times")
    # DBOS also calls it an error when it could not record a success. Another run leaves that verdict as it is.
    is_last = task.failures >= len(RETRY_SECONDS)
    return task.again(failed=True, cause="the review met a fault in manifest-review" if is_last else "")
