import asyncio
import signal

from bot.server.queue.tables import connect
from tests.server.postgres import PASSWORD
from tests.server.pulls import BASE, CHANGE, Hold, assert_reviewed_once, open_pull, until_checked
from tests.waiting import until

LEASE = "6"
UPDATED_AT_STANDS_STILL = """
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.updated_at = OLD.updated_at; RETURN NEW; END';
CREATE TRIGGER keep BEFORE UPDATE ON dbos.workflow_status FOR EACH ROW EXECUTE FUNCTION keep()"""


async def start_all(new_server, postgres, *roles):
    shared = {"DATABASE_URL": postgres.new_url(), "TAKEOVER_SECONDS": LEASE}
    return await asyncio.gather(*(new_server(role, **shared).start() for role in roles))


async def stall_a_job(github, servers, operation):
    """Gives a pull request, the hold on its job, and the process that runs it."""
    hold, pull = Hold(github, operation), open_pull(github)
    await github.deliver()
    await hold.reached()
    (busy,) = [server for server in servers if await server.metric("api_calls_total", method="GRAPHQL")]
    return pull, hold, busy


async def test_three_processes_share_the_queue_and_take_over_from_a_killed_one(github, new_server, postgres):
    servers = await start_all(new_server, postgres, "serve", "serve", "worker")
    assert (await servers[-1].request("/webhook", "POST"))[0] == 404
    orphan, hold, doomed = await stall_a_job(github, servers, "pulls/create-review")
    await doomed.kill()
    hold.release()
    survivors = [server for server in servers if server is not doomed]
    github.webhook_url = f"{survivors[0].url}/webhook"

    github.latency = 0.05
    repository = github.create_repository("acme/busy", BASE)
    pulls = [repository.open_pull(CHANGE) for _ in range(30)]
    github.outbox += [event._replace(guid=f"again-{event.guid}") for event in github.outbox]
    assert {delivery.status for delivery in await github.deliver()} == {202}
    await until(lambda: sum(len(server.logged("job done")) for server in survivors) >= 2 * len(pulls) + 1)
    assert_reviewed_once(orphan, *pulls)
    assert all(server.logged("job done") for server in survivors)
    assert any(server.logged("taking over from a silent process") for server in survivors)

    for server in survivors:
        server.process.terminate()
    assert [await server.exit_status() for server in survivors] == [0, 0]


async def test_a_slow_process_keeps_its_job_and_a_frozen_one_loses_it(github, new_server, postgres):
    servers = await start_all(new_server, postgres, "serve", "worker")
    engine = connect(servers[0].variables["DATABASE_URL"])
    with engine.begin() as database:
        database.exec_driver_sql(UPDATED_AT_STANDS_STILL)
    engine.dispose()
    pull, hold, first = await stall_a_job(github, servers, "git/get-tree")
    (second,) = set(servers) - {first}
    await asyncio.sleep(int(LEASE) + 2)
    assert not second.logged("taking over from a silent process")

    first.process.send_signal(signal.SIGSTOP)
    await until_checked(pull)
    hold.release()
    first.process.send_signal(signal.SIGCONT)
    await until(lambda: first.logged("job done") or second.logged("job done")[1:])
    assert first.logged("job interrupted and queued again")
    assert_reviewed_once(pull)


async def test_with_the_database_down_webhooks_get_503_and_are_caught_up_on(github, new_server, postgres):
    server = await new_server(DATABASE_URL=postgres.new_url()).start()
    hold = Hold(github, "pulls/create-review")
    in_flight = open_pull(github)
    await github.deliver()
    await hold.reached()

    postgres.stop()
    try:
        hold.release()
        refused = open_pull(github)
        assert [delivery.status for delivery in await github.deliver()] == [503]
        await until(lambda: server.logged("the database is down"))
        assert (await server.request("/healthz"))[0] == 503
        assert "Needs attention" in (await server.request("/"))[1]
    finally:
        postgres.start()

    await until_checked(in_flight, refused)
    assert_reviewed_once(in_flight, refused)
    assert (await server.request("/healthz"))[0] == 200
    assert PASSWORD not in server.output
