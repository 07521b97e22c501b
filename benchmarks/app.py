"""The App's speed, API calls and memory: the real server against the fake GitHub, at 50 ms a call.

Run `python -m benchmarks.app [PART...] [--earlier COMMAND]`. It exits with 1 if a figure misses its target.
"""

import argparse
import asyncio
import statistics
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from benchmarks.app_load import heavy_at_once, mixed_load
from benchmarks.app_memory import extremes, large_repositories
from benchmarks.servers import MIB, Figure, fresh_server, last_answer, timed_review
from tests.server.pulls import BASE, CHANGE, CLEAN, FAULTY, assert_reviewed_once

SMALL_REVIEWS = 15
BURST = 200


async def latency() -> list[Figure]:
    """Each in a new installation: no token and nothing cached. The first meets a server that has just started."""
    seconds = []
    async with fresh_server() as (github, _):
        for _ in range(SMALL_REVIEWS):
            seconds.append(await timed_review(github))
    return [
        Figure("Webhook to posted review, median (s)", statistics.median(seconds), 1.5),
        Figure(f"Webhook to posted review, slowest of {SMALL_REVIEWS} (s)", max(seconds), 1.5),
    ]


async def api_calls(manifests: int) -> list[Figure]:
    def files(template: str, count: int) -> dict[str, str]:
        return {
            f"apps/{number % 200}/app-{number}.yaml": template.format(name=f"app-{number}") for number in range(count)
        }

    figures = []
    for changed, target in (1, 12), (100, 20):
        async with fresh_server() as (github, server):
            repository = github.create_repository("acme/monorepo", BASE | files(CLEAN, manifests))
            pull = repository.open_pull(files(FAULTY, changed))
            await github.deliver()
            await server.until_done(1)
            assert len(pull.reviews) == 1, server.output
            calls = sum(call.installation is not None for call in github.calls)
            figures.append(Figure(f"API calls, {changed} changed among {manifests:,} manifests", calls, target))
    return figures


async def burst(command: str = "") -> list[Figure]:
    async with fresh_server(command=command) as (github, server):
        repository = github.create_repository("acme/busy", BASE)
        pulls = [
            repository.open_pull({path: f"{text}# {number}\n" for path, text in CHANGE.items()})
            for number in range(BURST)
        ]
        process = psutil.Process(server.process.pid)
        sent = time.monotonic()
        delivering = asyncio.create_task(github.deliver())
        peak = 0
        while len(repository.check_runs) < BURST and time.monotonic() < sent + 300:
            peak = max(peak, await asyncio.to_thread(resident_bytes, process))
            await asyncio.sleep(0.1)
        deliveries = await delivering
        statuses = Counter(delivery.status for delivery in deliveries)
        assert statuses == {202: BURST}, statuses
        await server.until_done(BURST)
        assert_reviewed_once(*pulls)
        family = process, *process.children()
        cpu = sum(sum(member.cpu_times()[:4]) for member in family)
        return [
            Figure(f"{BURST} at once: slowest answer (s)", max(delivery.seconds for delivery in deliveries), 3),
            Figure(f"{BURST} at once: all reviewed, each once (s)", last_answer(github, "checks/create") - sent, 30),
            Figure(f"{BURST} at once: peak memory of all processes (MiB)", peak / MIB, 400),
            Figure(f"{BURST} at once: CPU time of all processes (s)", cpu),
        ]


async def earlier_burst(command: str) -> list[Figure]:
    return [Figure(f"Earlier version, {figure.name}", figure.value) for figure in await burst(command)]


def resident_bytes(process: psutil.Process) -> int:
    """An upper bound: a page that several processes share counts for each."""
    total = 0
    for member in process, *process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total


PARTS = {
    "latency": [latency],
    "calls": [lambda: api_calls(100), lambda: api_calls(20_000)],
    "burst": [burst],
    "heavy": [heavy_at_once],
    "mixed": [lambda: mixed_load(workers=0), lambda: mixed_load(workers=2)],
    "memory": [large_repositories, extremes],
}


async def main(parts: list[str], earlier: str | None) -> int:
    print("| Figure | Measured | At most |\n|---|---|---|")
    missed = False
    measures = [measure for part in parts for measure in PARTS[part]]
    for measure in measures + ([lambda: earlier_burst(earlier)] if earlier else []):
        for figure in await measure():
            note = " **missed**" if figure.misses else ""
            target = "" if figure.target is None else figure.target
            print(f"| {figure.name} | {figure.value:.3g}{note} | {target} |", flush=True)
            missed |= figure.misses
    return int(missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--earlier", metavar="COMMAND", help="another version's, with which to repeat `burst`")
    arguments = parser.parse_args()
    if set(arguments.parts) - PARTS.keys():
        parser.error(f"the parts are: {', '.join(PARTS)}")
    sys.exit(asyncio.run(main(arguments.parts or list(PARTS), arguments.earlier)))
