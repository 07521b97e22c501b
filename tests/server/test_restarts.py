import signal
import sqlite3
from contextlib import closing

import psutil

from bot.server.queue.consumer import MOST_STARTS
from tests.server.pulls import Hold, assert_reviewed_once, open_pull, until_checked
from tests.waiting import is_dead, until


def sql(server, statement, *values):
    with closing(sqlite3.connect(server.folder / "manifest-review.sqlite", timeout=60)) as database, database:
        return database.execute(statement, values).fetchall()


async def test_kill_9_at_every_stage_of_a_review(github, server):
    pulls, holds = [], []
    stages = "apps/create-installation-access-token", "graphql", "git/get-tree", "pulls/create-review", "checks/create"
    for operation in stages:
        holds.append(Hold(github, operation))
        pulls.append(open_pull(github))
        await github.deliver()
        await holds[-1].reached()
    pulls.append(open_pull(github))
    await github.deliver()
    children = psutil.Process(server.process.pid).children(recursive=True)
    await server.kill()
    await until(lambda: all(is_dead(child.pid) for child in children))
    for hold in holds:  # The writes take effect, and nobody hears of it.
        hold.release()

    await server.start()
    await server.until_done(len(stages))
    await until_checked(*pulls)
    assert_reviewed_once(*pulls)


async def test_sigterm_twice_lets_a_job_finish_and_hands_back_one_that_hangs(github, server):
    hanging_call, finishing_call = Hold(github, "git/get-tree"), Hold(github, "pulls/create-review")
    hanging = open_pull(github)
    await github.deliver()
    await hanging_call.reached()
    finishing = open_pull(github)
    await github.deliver()
    await finishing_call.reached()

    for _ in range(2):
        for process in psutil.Process(server.process.pid), *psutil.Process(server.process.pid).children():
            process.send_signal(signal.SIGTERM)
        await until(lambda: server.logged("stopping"))
    finishing_call.release()
    assert await server.exit_status() == 0
    assert server.logged("job interrupted and queued again")
    assert_reviewed_once(finishing)
    assert not hanging.check_runs

    await server.start()
    await until_checked(hanging)
    assert_reviewed_once(hanging)


async def test_missed_webhooks_are_caught_up_on_at_start_and_later(github, new_server):
    while_down = open_pull(github)
    assert [delivery.status for delivery in await github.deliver()] == [0]
    server = await new_server(CATCH_UP_SECONDS="1").start()
    await until_checked(while_down)

    github.webhook_url = None
    while_cut_off = open_pull(github)
    await github.deliver()
    await until_checked(while_cut_off)
    assert_reviewed_once(while_down, while_cut_off)
    assert await server.metric("caught_up_total") == 2


async def test_a_job_that_keeps_killing_the_server_ends_as_a_failed_check(github, server):
    hold = Hold(github, "git/get-tree")
    pull = open_pull(github)
    await github.deliver()
    await hold.reached()
    await server.kill()
    sql(server, "UPDATE workflow_status SET recovery_attempts = ?", MOST_STARTS)

    await server.start()
    await until_checked(pull)
    (run,) = pull.check_runs
    assert run.conclusion == "failure"
    assert "the server stopped during this review" in run.summary
    assert "/recheck" in run.summary


async def test_old_history_is_pruned(github, server):
    for _ in range(2):
        open_pull(github)
    old, recent = (delivery.event.guid for delivery in await github.deliver())
    await until(lambda: len(sql(server, "SELECT 1 FROM workflow_status WHERE status = 'SUCCESS'")) == 2)
    await server.kill()
    for guid, days in (old, 9), (recent, 7):
        age = "UPDATE workflow_status SET created_at = created_at - ? WHERE workflow_uuid = ?"
        sql(server, age, days * 86_400_000, guid)

    await server.start()
    await until(lambda: sql(server, "SELECT workflow_uuid FROM workflow_status") == [(recent,)])
