"""Two pull requests with one head commit, of which GitHub shows only the newest check run."""

import pytest

from tests.server.pulls import BASE, CHANGE, RULE, Hold
from tests.waiting import until


@pytest.fixture
def twins(github):
    """The fault is new to `main`, and old to `next`. Their events wait in this order."""
    repository = github.create_repository("acme/operator", BASE)
    repository.collaborators["maria"] = "write"
    repository.commit(CHANGE, "next")
    head = repository.commit({"deploy/web.yaml": CHANGE["deploy/web.yaml"] + "# Fine.\n"}, "next")
    repository.git.set_ref("refs/heads/next", repository.git.sha(f"{head}^"))
    return repository.open_pull({}, head=head), repository.open_pull({}, head=head, base="next")


def shown(pull):
    return pull.check_runs[-1]


async def test_the_clean_one_does_not_turn_the_failing_one_green(github, server, twins):
    async def after(action, jobs=1):
        done = len(server.logged("job done"))
        action()
        await github.deliver()
        await server.until_done(done + jobs)
        return shown(clean).conclusion

    failing, clean = twins
    second = github.outbox.pop()
    assert await after(lambda: None) == "failure"
    assert await after(lambda: github.outbox.append(second)) == "failure"
    assert f"#{failing.number}" in shown(clean).summary
    assert (len(failing.reviews), clean.reviews) == (1, [])
    assert await after(lambda: clean.comment("/recheck")) == "failure"

    assert await after(failing.close, jobs=2) == "success"
    failing.state = "open"
    assert await after(lambda: failing.announce("reopened")) == "failure"
    assert RULE in shown(failing).summary

    former = failing.head
    assert await after(lambda: failing.push({"README.md": "Hello\n"}), jobs=2) == "success"
    failing.move_head(former)
    assert await after(lambda: failing.announce("synchronize")) == "failure"
    assert await after(lambda: failing.comment(f"/accept {RULE} It is meant.", "maria")) == "success"


async def test_it_stays_red_when_both_are_reviewed_at_once(github, server, twins):
    failing, clean = twins
    hold = Hold(github, "checks/create")
    await github.send(github.outbox.pop())
    await hold.reached()
    await github.deliver()
    await until(lambda: failing.check_runs)
    hold.release()
    await server.until_done(2)
    assert (shown(failing).external_id, shown(failing).conclusion) == (str(clean.number), "failure")
