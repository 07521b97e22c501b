import asyncio
import sqlite3
import time
from contextlib import closing

import msgspec
import pytest

from bot.github.commands.parsing import Command
from bot.github.events import Job
from bot.server.queue import store as store_module
from bot.server.queue.store import DatabaseDown, open_store
from bot.server.queue.tasks import Task

on_both = pytest.mark.parametrize("store", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def store(request, tmp_path):
    on_sqlite = getattr(request, "param", "sqlite") == "sqlite"
    url = f"sqlite:///{tmp_path}/queue.sqlite" if on_sqlite else request.getfixturevalue("postgres").new_url()
    with open_store(url) as opened:
        yield opened


def task(delivery):
    return Task(Job(1, "acme/operator", 1), delivery)


@on_both
async def test_each_task_of_a_burst_is_stored_when_its_own_call_returns(store):
    async def add(delivery):
        await store.add(task(delivery))
        return await store.known([delivery])

    deliveries = [str(number % 20) for number in range(30)]
    assert await asyncio.gather(*map(add, deliveries)) == [{delivery} for delivery in deliveries]
    assert await store.depths() == {"ENQUEUED": 20}


async def test_a_database_that_hangs_fails_every_waiting_call(store, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "queue.sqlite")) as other, monkeypatch.context() as patch:
        patch.setattr(store_module, "_TIMEOUT_SECONDS", 0.2)
        other.execute("BEGIN IMMEDIATE")
        results = await asyncio.gather(*(store.add(task(name)) for name in "aab"), return_exceptions=True)
    assert [type(result) for result in results] == [DatabaseDown] * 3
    await store.add(task("b"))
    assert await store.known(["b"]) == {"b"}


@on_both
async def test_a_task_is_read_back_as_it_was_stored(store):
    command = Command(1, "maria", "2026-01-01T00:00:00Z", True, accepts=("it's \0 :fine 100% 🙂",))
    stored = Task(Job(1, "acme/operator", 1, command=command), "delivery")
    await store.add(stored, delay=60)
    (row,) = await store._list(load_input=True)
    assert msgspec.convert(row.input["args"][0], Task) == stored
    assert (row.attributes, row.status) == ({"installation": 1}, "DELAYED")
    assert 50 < row.delay_until_epoch_ms / 1000 - time.time() <= 60


@on_both
async def test_a_burst_overflows_and_the_jobs_of_one_pull_request_stay_together(store):
    for number in range(1, 31):
        await store.add(Task(Job(1, "acme/operator", number), f"first-{number}"), delay=number % 3 * 60)
    assert await store.depths() == {"ENQUEUED": 10, "DELAYED": 20}
    later = {"early": Job(1, "acme/operator", 1), "late": Job(1, "acme/operator", 30), "other": Job(2**40, "b/c", 1)}
    await asyncio.gather(*(store.add(Task(job, name)) for name, job in later.items()))
    lanes = {row.workflow_id: row.queue_name for row in await store._list()}
    assert [lanes[f"first-{number}"] for number in (4, 5, 20, 21)] == ["reviews", *["reviews-more"] * 2, "reviews-rest"]
    assert [lanes[name] for name in later] == ["reviews", "reviews-rest", "reviews"]
