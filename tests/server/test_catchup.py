import asyncio
from types import SimpleNamespace

import pytest

from bot.github.api.app import App
from bot.github.api.client import Host, new_session
from bot.server import service as service_module
from bot.server.catchup import CatchUp
from bot.server.queue.store import DatabaseDown
from tests.fake_github.records import Delivery, Event, new_id
from tests.server.pulls import open_pull
from tests.waiting import until


class Queue:
    def __init__(self):
        self.stored = []
        self.is_down = False

    async def known(self, ids):
        return set(ids) & set(self.stored)

    async def accept(self, event, guid, payload):
        if self.is_down:
            raise DatabaseDown
        assert payload == {"of": guid}
        self.stored.append(guid)
        return True


@pytest.fixture
def queue():
    return Queue()


@pytest.fixture
async def catch_up(github, queue):
    async with new_session() as session:
        app = App(Host(session, github.api_url), github.app_id, github.private_key)
        yield CatchUp(app.api, queue, queue.accept)


def log(github, guid, status, event="pull_request", hours_ago=0):
    sent = Event(event, {"of": guid}, guid)
    github.deliveries.append(Delivery(new_id(), sent, status, 0, github.now(-3600 * hours_ago), False))


async def test_only_what_never_arrived_is_fetched_oldest_first_across_pages(github, queue, catch_up):
    queue.stored.append("stored, but the answer was lost")
    log(github, "unreachable", 0, hours_ago=60)
    log(github, "redelivered", 503)
    log(github, "stored, but the answer was lost", 504)
    for number in range(250):
        log(github, str(number), 202)
    log(github, "redelivered", 202)
    log(github, "of no interest", 0, event="star")
    log(github, "twice refused", 401)
    log(github, "twice refused", 401)
    await catch_up.run()
    assert queue.stored[1:] == ["unreachable", "twice refused"]
    assert sum(call.operation == "apps/get-webhook-delivery" for call in github.calls) == 2


async def test_a_later_round_reads_only_what_is_new(github, queue, catch_up):
    for number in range(250):
        log(github, str(number), 202, hours_ago=2)
    log(github, "missed", 0)
    await catch_up.run()
    github.calls.clear()
    await catch_up.run()
    assert len(github.calls) == 1
    assert queue.stored == ["missed"]


async def test_a_round_that_fails_loses_nothing(github, queue, catch_up):
    log(github, "old", 503, hours_ago=5)
    log(github, "new", 503)
    queue.is_down = True
    with pytest.raises(DatabaseDown):
        await catch_up.run()
    queue.is_down = False
    await catch_up.run()
    assert queue.stored == ["old", "new"]


async def test_a_webhook_that_was_not_stored_is_looked_for_at_once(github, monkeypatch):
    async def too_slow(_):
        raise DatabaseDown("no answer in 8 s")

    monkeypatch.setattr(service_module, "_SECOND_LOOK_SECONDS", 3600)
    open_pull(github)
    async with new_session() as session:
        app = App(Host(session, github.api_url), github.app_id, github.private_key)
        service = service_module.Service(None, app, SimpleNamespace(add=too_slow), None)
        looking = asyncio.create_task(service.keep_catching_up(3600))
        await until(lambda: len(github.calls) == 1)
        with pytest.raises(DatabaseDown):
            await service.accept("pull_request", "delivery", github.outbox[0].payload)
        await until(lambda: len(github.calls) == 2)
        looking.cancel()
