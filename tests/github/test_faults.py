"""After any fault there is exactly one review and one completed check run."""

import msgspec
import pytest

from bot.github.api.errors import RateLimited, Refused, Unavailable
from bot.github.jobs import report_failure
from tests.github.world import CONFIG, RULE, check, pod, writes

CALLS_OF_A_REVIEW = 9


@pytest.mark.parametrize("how", [502, "reset"])
@pytest.mark.parametrize("after", [False, True], ids=["lost request", "lost answer"])
async def test_any_one_call_may_fail(world, how, after):
    for position in range(CALLS_OF_A_REVIEW):
        installation = world.github.install()  # So that each round starts with no token and an empty cache.
        repo = world.github.create_repository(f"acme/r{position}", CONFIG, installation)
        pull = repo.open_pull({"pod.yaml": pod(uid=1000)})
        world.github.fail("*", how, after=after, skip=position, installation=installation)
        assert any(call.status in (0, 502) for call in await world.settle())
        assert (len(pull.reviews), len(pull.comments), check(pull).conclusion) == (1, 1, "failure")


@pytest.mark.parametrize("position", range(8))
async def test_any_answer_may_be_lost_while_accepting_and_closing(world, position):
    pull = await world.reviewed({"a.yaml": pod("a", uid=1), "b.yaml": pod("b", uid=1)})
    pull.push({"a.yaml": pod("a")})
    world.jobs()
    pull.comment(f"/accept {RULE} agreed", "maria")
    world.github.fail("*", 502, after=True, skip=4 + position)
    await world.settle()
    assert (len(pull.reviews), check(pull).title) == (1, "No findings, 1 accepted")
    assert (pull.comments[0].minimized, pull.comments[0].body.count("Fixed")) == (True, 1)


async def test_a_job_that_broke_off_after_the_review_completes_on_its_next_run(world):
    pull = world.repo.open_pull({"pod.yaml": pod(uid=1000)})
    (job,) = world.jobs()
    world.github.fail("checks/create", 503, times=4)
    with pytest.raises(Unavailable):
        await world.run(job)
    await world.run(job)
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")


async def test_a_query_that_timed_out_is_not_taken_for_an_empty_answer(world):
    pull = await world.reviewed()
    pull.push({"README.md": "Other\n"})
    world.github.fail("graphql", "timeout", times=2)
    await world.settle()
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")


async def test_a_token_that_expires_mid_review_is_replaced(world):
    world.github.before("pulls/create-review", world.github.expire_tokens)
    pull = await world.reviewed()
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")


@pytest.mark.parametrize("operation", ["graphql", "pulls/create-review", "apps/create-installation-access-token"])
@pytest.mark.parametrize(("how", "wait"), [("primary-limit", 900), ("secondary-limit", 120), (429, 60)])
async def test_a_rate_limit_holds_up_its_own_installation_only(world, operation, how, wait):
    world.repo.open_pull({"pod.yaml": pod(uid=1000)})
    (job,) = world.jobs()
    world.github.fail(operation, how, wait=wait)
    with pytest.raises(RateLimited) as limit:
        await world.run(job)
    assert limit.value.wait == pytest.approx(wait, abs=20)
    calls = len(world.github.calls)
    with pytest.raises(RateLimited):
        await world.run(job)
    assert len(world.github.calls) == calls

    world.repo = world.github.create_repository("other/app", CONFIG, world.github.install())
    assert len((await world.reviewed()).reviews) == 1


async def test_a_refused_anchor_moves_the_findings_to_the_body(world):
    world.github.fail("pulls/create-review", 422)
    pull = await world.reviewed()
    (review,) = pull.reviews
    assert (review.comments, RULE in review.body, "```diff" in review.body) == ([], True, True)
    assert check(pull).conclusion == "failure"


async def test_a_refused_review_is_given_in_the_check_run(world):
    world.github.fail("pulls/create-review", 403)
    pull = await world.reviewed()
    assert (check(pull).conclusion, RULE in check(pull).text) == ("failure", True)


async def test_a_review_that_was_left_pending_is_replaced(world):
    pull = await world.reviewed()
    pull.reviews[0].state = "PENDING"
    pull.rerun_check()
    await world.settle()
    assert [(review.state, len(review.comments)) for review in pull.reviews] == [("COMMENTED", 1)]


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("moment", ["repos/compare-commits", "git/get-tree", "pulls/create-review"])
async def test_a_push_mid_review_puts_no_comment_on_a_wrong_line(world, moment, force):
    pull = world.repo.open_pull({"pod.yaml": pod(uid=1000)})
    replaced = pull.head
    world.github.before(moment, lambda: pull.push({"pod.yaml": "# One\n# Two\n" + pod(uid=1000)}, force=force))
    await world.settle()
    (comment,) = pull.comments
    lines = world.repo.git.read(comment.review.commit_id, "pod.yaml").decode().splitlines()
    assert "runAsUser" in lines[comment.line - 1]
    assert [(run.head_sha, run.conclusion) for run in world.repo.check_runs] == [
        (replaced, "failure"),
        (pull.head, "failure"),
    ]


async def test_a_command_follows_a_push_mid_review(world):
    pull = await world.reviewed()
    command = pull.comment(f"/accept {RULE} agreed", "maria")
    world.github.before("repos/compare-commits", lambda: pull.push({"README.md": "Other\n"}))
    await world.settle()
    assert (command.reactions, check(pull).conclusion) == (["+1"], "success")


@pytest.mark.parametrize(
    ("change", "seconds_later"),
    [
        (lambda pull: pull.push({"README.md": "Other\n"}), 5),
        (lambda pull: pull.push({"README.md": "Other\n"}), 0),
        (lambda pull: pull.mark_ready(), 5),
        (lambda pull: pull.change_base("stack"), 5),
    ],
    ids=["push", "push in the same second", "ready", "base"],
)
async def test_an_api_that_lags_its_webhook_is_asked_again_later(world, change, seconds_later):
    world.repo.commit({"a": "b"}, branch="stack")
    pull = await world.reviewed(draft=True)
    world.github.seconds_ahead = seconds_later
    before = dict(vars(pull))
    change(pull)
    after = dict(vars(pull))
    (job,) = world.jobs()
    vars(pull).update(before | ({} if seconds_later else {"updated_at": pull.updated_at}))
    with pytest.raises(Unavailable, match="does not show yet"):
        await world.run(job)
    vars(pull).update(after)
    assert (await world.run(job)).status == "reviewed"


async def test_a_pull_ref_that_lags_does_not_cause_a_second_check_run(world):
    pull = await world.reviewed({"README.md": "Other\n"})
    world.repo.git.set_ref("refs/pull/1/head", world.repo.tip())
    pull.comment("/recheck")
    assert writes(await world.settle()) == ["reactions/create-for-issue-comment", "checks/update"]


async def test_a_missing_pull_request_is_refused(world):
    world.repo.open_pull({"a": "b"})
    with pytest.raises(Refused, match="404"):
        await world.run(msgspec.structs.replace(world.jobs()[0], number=7))


async def test_a_failure_completes_the_check_run_and_recheck_mends_it(world):
    pull = world.repo.open_pull({"other.yaml": pod("other")})
    (job,) = world.jobs()
    world.github.fail("checks/create", 502, after=True)
    await report_failure(world.app, job, "it took longer than 60 s")
    assert check(pull).conclusion == "failure"
    assert "it took longer than 60 s" in check(pull).summary
    assert "/recheck" in check(pull).summary

    pull.comment("/recheck")
    (recheck,) = world.jobs()
    await world.run(recheck)
    assert check(pull).conclusion == "success"
    await report_failure(world.app, recheck, "GitHub answered 502")
    assert check(pull).conclusion == "failure"


async def test_a_cause_of_any_length_fits_the_check_run(world):
    pull = world.repo.open_pull({"a": "b"})
    await report_failure(world.app, world.jobs()[0], "€*" * 40_000)
    assert "/recheck" in check(pull).summary


async def test_a_strangers_failed_command_writes_nothing(world):
    world.repo.open_pull({"a": "b"}).comment("/recheck", "mallory")
    await report_failure(world.app, world.jobs()[1], "GitHub answered 502")
    assert writes(world.github.calls) == []
