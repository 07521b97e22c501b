import json

import psutil
import pytest

from tests.fake_github.records import Event
from tests.server.pulls import CHANGE, RULE, Hold, assert_reviewed_once, open_pull, until_checked
from tests.waiting import until


@pytest.mark.parametrize("github", ["github.com", "enterprise"], indirect=True)
async def test_applying_the_suggestion_turns_the_check_green(github, server):
    pull = open_pull(github)
    assert [delivery.status for delivery in await github.deliver()] == [202]
    await until_checked(pull)
    assert_reviewed_once(pull)

    pull.apply_suggestion(pull.comments[0])
    await github.deliver()
    await server.until_done(2)
    assert "runAsUser" not in pull.read("deploy/web.yaml")
    assert [run.conclusion for run in pull.check_runs] == ["success"]
    assert len(pull.reviews) == 1
    assert pull.comments[0].minimized


async def test_every_event_reaches_its_job(github, server):
    async def after(action, jobs=1):
        done = len(server.logged("job done"))
        result = action()
        assert [delivery.status for delivery in await github.deliver()] == [202]
        await server.until_done(done + jobs)
        return result

    pull = await after(lambda: open_pull(github))
    pull.repository.collaborators["maria"] = "write"
    assert (await after(lambda: pull.comment("/recheck"))).reactions
    await after(pull.rerun_check)
    await after(pull.rerun_suite, jobs=2)
    assert (await after(lambda: pull.reply(pull.comments[0], "/accept The image needs it.", "maria"))).reactions
    assert pull.check_runs[-1].conclusion != "failure"
    group = await after(pull.enqueue)
    assert [run.conclusion for run in pull.repository.check_runs if run.head_sha == group] in (["success"], ["neutral"])
    assert len(pull.reviews) == 1
    assert await server.metric("failures_total") == 0


async def test_a_changed_installation_gets_a_new_token(github, server):
    pull = open_pull(github)
    await github.deliver()
    await server.until_done(1)
    changed = {"action": "new_permissions_accepted", "installation": {"id": pull.repository.installation.id}}
    assert (await github.send(Event("installation", changed, "changed"))).status == 200
    pull.push({"README.md": "Hello.\n"})
    await github.deliver()
    await server.until_done(2)
    assert len(github.tokens) == 2


async def test_a_repeated_delivery_is_one_job_and_jobs_on_one_pull_request_take_turns(github, server):
    hold = Hold(github, "pulls/create-review")
    pull = open_pull(github)
    (opened,) = github.outbox
    await github.deliver()
    await hold.reached()
    assert (await github.send(opened)).status == 202
    await github.send(opened._replace(guid="another"))
    other = open_pull(github)
    await github.deliver()
    await until_checked(other)
    assert not pull.reviews
    await until(lambda: server.metric("queue_depth", state="waiting"))

    hold.release()
    await server.until_done(3)
    await github.send(opened)
    await until_idle(server)
    assert len(server.logged("job done")) == 3
    assert_reviewed_once(pull, other)


async def until_idle(server):
    async def is_idle():
        return await server.metric("queue_depth") == 0

    await until(is_idle)


async def test_a_push_during_a_review_puts_no_comment_on_a_wrong_line(github, server):
    pull = open_pull(github)
    moved = {path: f"# One.\n# Two.\n{text}" for path, text in CHANGE.items()}
    github.before("git/get-tree", lambda: pull.push(moved))
    await github.deliver()
    await until(lambda: github.outbox)
    await github.deliver()
    await until_checked(pull)
    assert_reviewed_once(pull)
    assert pull.reviews[0].commit_id == pull.head
    assert "runAsUser" in pull.read("deploy/web.yaml").split("\n")[pull.comments[0].line - 1]


async def test_logs_and_metrics_tell_of_a_review_and_nothing_holds_a_secret(github, new_server):
    server = await new_server(LOG_LEVEL="debug").start()
    pull = open_pull(github)
    (delivery,) = await github.deliver()
    await server.until_done(1)

    for event in "job stored", "job done":
        (entry,) = server.logged(event)
        assert (entry["delivery"], entry["repository"]) == (delivery.event.guid, pull.repository.name)
        assert entry["pull_request"] == pull.number
    assert all(json.loads(line)["level"] in ("debug", "info") for line in server.output.splitlines())
    assert await server.metric("findings_total", rule=RULE, severity="error") == 1
    assert await server.metric("review_duration_seconds_count") == 1
    assert await server.metric("api_calls_total") == len(github.calls)
    assert await server.metric("webhooks_total", result="queued") == 1

    (fork_server,) = psutil.Process(server.process.pid).children()
    shown = [server.output, str(fork_server.environ()), str(fork_server.cmdline())]
    shown += [(await server.request(path))[1] for path in ("/", "/metrics", "/healthz")]
    shown += [file.read_bytes().decode("latin-1") for file in server.folder.glob("*.sqlite*")]
    for secret in github.webhook_secret, github.private_key.splitlines()[1], *github.tokens:
        assert not any(secret in text for text in shown)
