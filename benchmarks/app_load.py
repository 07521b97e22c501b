"""The App under heavy reviews. `python -m benchmarks.app` runs these."""

import asyncio
import math
import statistics

import psutil

from benchmarks.servers import Figure, fresh_server, timed_review
from bot.render.confine.cpu import usable_cores
from tests.server.pulls import BASE, CLEAN, open_pull
from tests.waiting import until

HEAVY_QUEUED = 200
HEAVY_AT_ONCE = 16
SMALL_AMONG_HEAVY = 10
PATIENCE = 900


def heavy_chart(number: int) -> dict[str, str]:
    work = "{{- range until 4000 }}{{- range until 4000 }}{{- end }}{{- end }}\n"
    return {
        "chart/Chart.yaml": f"apiVersion: v2\nname: chart\nversion: 1.0.{number}\n",
        "chart/templates/web.yaml": work + CLEAN.format(name="web"),
    }


async def heavy_at_once() -> list[Figure]:
    """Under a limit on time that one of them alone keeps with half as much to spare."""
    async with fresh_server() as (github, server):
        (fork_server,) = psutil.Process(server.process.pid).children()
        open_pull(github, heavy_chart(0))
        await github.deliver()
        await server.until_done(1)
        alone = sum(fork_server.cpu_times()[2:4])
    async with fresh_server(REVIEW_TIMEOUT_SECONDS=str(math.ceil(1.5 * alone))) as (github, server):
        pulls = [open_pull(github, heavy_chart(number)) for number in range(HEAVY_AT_ONCE)]
        await github.deliver()
        await until(lambda: all(pull.check_runs for pull in pulls), PATIENCE)
        failed = sum(pull.check_runs[0].conclusion != "success" for pull in pulls)
    return [
        Figure("One heavy review: CPU time (s)", alone),
        Figure(f"{HEAVY_AT_ONCE} heavy at once, with 1.5 times that as their limit: failed", failed, 0),
    ]


async def mixed_load(workers: int) -> list[Figure]:
    seconds = []
    cores = max(usable_cores() // (1 + workers), 1)  # They share this machine.
    async with fresh_server(workers, REVIEW_CORES=str(cores)) as (github, _):
        busy = github.create_repository("acme/busy", BASE)
        for number in range(HEAVY_QUEUED):
            busy.open_pull(heavy_chart(number))
        deliveries = await github.deliver()
        assert {delivery.status for delivery in deliveries} == {202}
        for _ in range(SMALL_AMONG_HEAVY):
            seconds.append(await timed_review(github))
            await asyncio.sleep(1)
        assert len(busy.check_runs) < HEAVY_QUEUED / 2, "the backlog is gone, so the figures mean nothing"
        await until(lambda: busy.check_runs, PATIENCE)
        assert {run.conclusion for run in busy.check_runs} == {"success"}
    name = f"Small review behind {HEAVY_QUEUED} heavy, {f'PostgreSQL and {workers} workers' if workers else 'SQLite'}"
    return [
        Figure(f"{name}: slowest answer to their webhooks (s)", max(it.seconds for it in deliveries), 10),
        Figure(f"{name}: median (s)", statistics.median(seconds)),
        Figure(f"{name}: slowest of {SMALL_AMONG_HEAVY} (s)", max(seconds), 10),
    ]
