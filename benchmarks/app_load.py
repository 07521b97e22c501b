"""The App under heavy reviews and large repositories. `python -m benchmarks.app` runs these."""

import asyncio
import math
import random
import re
import statistics
from pathlib import Path

import psutil

from benchmarks.servers import MIB, Figure, fresh_server, timed_review
from bot.render.confine.cpu import usable_cores
from tests.server.pulls import BASE, CHANGE, CLEAN, assert_reviewed_once, open_pull
from tests.waiting import until

HEAVY_QUEUED = 200
HEAVY_AT_ONCE = 16
SMALL_AMONG_HEAVY = 10
FILES = 60_000
LARGE_REPOSITORIES = 28
MEMORY_BOUND_MIB = 512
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


def large_tree(top_folders: int) -> dict[str, str]:
    """A tenth are manifests. No two names or contents are the same."""
    chance = random.Random(0)
    files = {}
    for number in range(FILES):
        name = f"app-{chance.getrandbits(48):x}"
        stem = f"team-{number % top_folders}/services/service-{number % 1000}/{name}"
        is_manifest = chance.random() < 0.1
        files[f"{stem}.yaml" if is_manifest else f"{stem}.ts"] = CLEAN.format(name=name) if is_manifest else name
    return files


async def large_repositories() -> list[Figure]:
    """GitHub cuts such a listing short. Every seventh has so many top folders that it is read level by level."""
    async with fresh_server() as (github, server):
        narrow, wide = (github.create_repository(f"acme/of-{tops}", BASE | large_tree(tops)) for tops in (10, 200))
        pulls = []
        for number in range(LARGE_REPOSITORIES):
            installation = github.install() if number < 12 else github.installation  # 20 run at once.
            repository = github.create_repository(f"acme/large-{number}", {}, installation)
            repository.git = (narrow if number % 7 else wide).git  # The server cannot tell, and shares nothing.
            pulls.append(repository.open_pull(CHANGE, head=repository.git.sha("refs/pull/1/head")))
        await github.deliver()
        await until(lambda: all(pull.check_runs for pull in pulls), PATIENCE)
        assert_reviewed_once(*pulls)
        name = f"{LARGE_REPOSITORIES} repositories of {FILES:,} files at once: the server's peak memory (MiB)"
        return [Figure(name, peak_bytes(server.process.pid) / MIB, MEMORY_BOUND_MIB)]


def peak_bytes(pid: int) -> int:
    """As Linux records it."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024
