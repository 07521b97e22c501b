import asyncio

import pytest

from bot.github.api.app import App
from bot.github.api.client import Host, new_session
from bot.github.events import job_for
from bot.review.result import Report
from bot.server.queue import runner as runner_module
from bot.server.queue.runner import RETRY_SECONDS, Runner
from bot.server.queue.tasks import Task
from tests.server.pulls import open_pull


@pytest.fixture
async def run_to_the_end(github):
    """Runs the first event's job and all its retries, without waiting. Gives the waits."""

    async def finds_nothing(*_):
        return Report()

    async def admit(_):
        pass

    async def run(engine=finds_nothing):
        event = github.outbox[0]
        runner = Runner(app, lambda _: engine, admit)
        task, waits, ids = Task(job_for(event.name, event.payload), event.guid), [], set()
        while following := await runner.run(task):
            ids.add(task.id)
            ((task, wait),) = following
            assert task.id not in ids
            waits.append(wait)
        return waits

    async with new_session() as session:
        app = App(Host(session, github.api_url, retry_delays=()), github.app_id, github.private_key)
        yield run


async def test_a_lasting_fault_is_retried_and_then_fails_the_check(github, run_to_the_end):
    pull = open_pull(github)
    github.fail("git/get-tree", 500, times=100)
    assert await run_to_the_end() == list(RETRY_SECONDS)
    (run,) = pull.check_runs
    assert run.conclusion == "failure"
    assert "500" in run.summary


async def test_a_bug_fails_the_check_without_its_text(github, run_to_the_end):
    async def broken(*_):
        raise KeyError("for the log only")

    pull = open_pull(github)
    await run_to_the_end(broken)
    (run,) = pull.check_runs
    assert run.conclusion == "failure"
    assert "KeyError" in run.summary
    assert "for the log only" not in run.summary


async def test_after_a_long_outage_the_review_is_made_after_all(github, run_to_the_end):
    pull = open_pull(github)
    github.fail("*", 503, times=len(RETRY_SECONDS) + 2 * 3)
    assert len(await run_to_the_end()) == len(RETRY_SECONDS) + 3
    assert [run.conclusion for run in pull.check_runs] == ["success"]


async def test_a_job_of_a_removed_installation_ends(github, run_to_the_end):
    pull = open_pull(github)
    del github.installations[pull.repository.installation.id]
    assert await run_to_the_end() == [RETRY_SECONDS[0]]


@pytest.mark.parametrize(("status", "times"), [(404, 1), (401, 2)])
async def test_a_commit_or_token_that_github_does_not_know_yet_gets_another_try(github, run_to_the_end, status, times):
    pull = open_pull(github)
    github.fail("repos/compare-commits", status, times=times)
    assert await run_to_the_end() == [RETRY_SECONDS[0]]
    assert [run.conclusion for run in pull.check_runs] == ["success"]


async def test_no_job_is_retried_for_ever(github, run_to_the_end):
    open_pull(github)
    github.fail("*", "primary-limit", wait=3600)
    assert min(await run_to_the_end()) > 3000
    assert len(github.calls) == 1


async def test_waiting_for_a_core_does_not_count_against_a_job(github, run_to_the_end, monkeypatch):
    async def waits_long(*_):
        loop = asyncio.get_running_loop()
        clock = loop.time
        monkeypatch.setattr(loop, "time", lambda: clock() + 2 * runner_module._JOB_SECONDS)
        await asyncio.sleep(0.01)
        return Report()

    pull = open_pull(github)
    assert await run_to_the_end(waits_long) == []
    assert [run.conclusion for run in pull.check_runs] == ["success"]
