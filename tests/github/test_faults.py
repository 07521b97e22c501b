"""After any fault there is exactly one review and one completed check run."""

import msgspec
import pytest

from bot.github.api.errors import RateLimited, Refused, Unavailable
from bot.github.jobs import report_failure
from tests.github.installed_app import CONFIG, RULE, check, pod, writes

CALLS_OF_A_REVIEW = 9


@pytest.mark.parametrize("how", [502, "reset"])
@pytest.mark.parametrize("after", [False, True], ids=["lost request", "lost answer"])
async def test_any_one_call_may_fail(installed, how, after):
    for position in range(CALLS_OF_A_REVIEW):
        installation = installed.github.install()  # So that each round starts with no token and an empty cache.
        repo = installed.github.create_repository(f"acme/r{position}", CONFIG, installation)
        pull = repo.open_pull({"pod.yaml": pod(uid=1000)})
        installed.github.fail("*", how, after=after, skip=position, installation=installation)
        assert any(call.status in (0, 502) for call in await installed.settle())
        assert (len(pull.reviews), len(pull.comments), check(pull).conclusion) == (1, 1, "failure")


@pytest.mark.parametrize("position", range(8))
async def test_any_answer_may_be_lost_while_accepting_and_closing(installed, position):
    pull = await installed.reviewed({"a.yaml": pod("a", uid=1), "b.yaml": pod("b", uid=1)})
    pull.push({"a.yaml": pod("a")})
    installed.jobs()
    pull.comment(f"/accept {RULE} agreed", "maria")
    installed.github.fail("*", 502, after=True, skip=4 + position)
    await installed.settle()
    assert (len(pull.reviews), check(pull).title) == (1, "No open findings, 1 accepted")
    assert (pull.comments[0].minimized, pull.comments[0].body.count("Fixed")) == (True, 1)


async def test_a_job_that_broke_off_after_the_review_completes_on_its_next_run(installed):
    pull = installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    (job,) = installed.jobs()
    installed.github.fail("checks/create", 503, times=4)
    with pytest.raises(Unavailable):
        await installed.run(job)
    await installed.run(job)
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")


async def test_a_query_that_timed_out_is_not_taken_for_an_empty_answer(installed):
    pull = await installed.reviewed()
    pull.push({"README.md": "Other\n"})
    installed.github.fail("graphql", "timeout", times=2)
    await installed.settle()
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")


async def test_a_token_that_expires_mid_review_is_replaced(installed):
    installed.github.before("pulls/create-review", installed.github.expire_tokens)
    pull = await installed.reviewed()
    assert (len(pull.reviews), check(pull).conclusion) == (1, "failure")


@pytest.mark.parametrize("operation", ["graphql", "pulls/create-review", "apps/create-installation-access-token"])
@pytest.mark.parametrize(("how", "wait"), [("primary-limit", 900), ("secondary-limit", 120), (429, 60)])
async def test_a_rate_limit_holds_up_its_own_installation_only(installed, operation, how, wait):
    installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    (job,) = installed.jobs()
    installed.github.fail(operation, how, wait=wait)
    with pytest.raises(RateLimited) as limit:
        await installed.run(job)
    assert limit.value.wait == pytest.approx(wait, abs=20)
    calls = len(installed.github.calls)
    with pytest.raises(RateLimited):
        await installed.run(job)
    assert len(installed.github.calls) == calls

    installed.repo = installed.github.create_repository("other/app", CONFIG, installed.github.install())
    assert len((await installed.reviewed()).reviews) == 1


async def test_a_refused_anchor_moves_the_findings_to_the_body(installed):
    installed.github.fail("pulls/create-review", 422)
    pull = await installed.reviewed()
    (review,) = pull.reviews
    assert (review.comments, RULE in review.body, "```diff" in review.body) == ([], True, True)
    assert check(pull).conclusion == "failure"


async def test_a_refused_review_is_given_in_the_check_run(installed):
    installed.github.fail("pulls/create-review", 403, times=4)
    pull = await installed.reviewed()
    assert (check(pull).conclusion, RULE in check(pull).text) == ("failure", True)


async def test_a_review_that_was_left_pending_is_replaced(installed):
    pull = await installed.reviewed()
    pull.reviews[0].state = "PENDING"
    pull.rerun_check()
    await installed.settle()
    assert [(review.state, len(review.comments)) for review in pull.reviews] == [("COMMENTED", 1)]


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("moment", ["repos/compare-commits", "git/get-tree", "pulls/create-review"])
async def test_a_push_mid_review_puts_no_comment_on_a_wrong_line(installed, moment, force):
    pull = installed.repo.open_pull({"pod.yaml": pod(uid=1000)})
    replaced = pull.head
    installed.github.before(moment, lambda: pull.push({"pod.yaml": "# One\n# Two\n" + pod(uid=1000)}, force=force))
    await installed.settle()
    (comment,) = pull.comments
    lines = installed.repo.git.read(comment.review.commit_id, "pod.yaml").decode().splitlines()
    assert "runAsUser" in lines[comment.line - 1]
    assert [(run.head_sha, run.conclusion) for run in installed.repo.check_runs] == [
        (replaced, "failure"),
        (pull.head, "failure"),
    ]


async def test_a_command_follows_a_push_mid_review(installed):
    pull = await installed.reviewed()
    command = pull.comment(f"/accept {RULE} agreed", "maria")
    installed.github.before("repos/compare-commits", lambda: pull.push({"README.md": "Other\n"}))
    await installed.settle()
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
async def test_an_api_that_lags_its_webhook_is_asked_again_later(installed, change, seconds_later):
    installed.repo.commit({"a": "b"}, branch="stack")
    pull = await installed.reviewed(draft=True)
    installed.github.seconds_ahead = seconds_later
    before = dict(vars(pull))
    change(pull)
    after = dict(vars(pull))
    (job,) = installed.jobs()
    vars(pull).update(before | ({} if seconds_later else {"updated_at": pull.updated_at}))
    with pytest.raises(Unavailable, match="does not show yet"):
        await installed.run(job)
    vars(pull).update(after)
    assert (await installed.run(job)).status == "reviewed"


async def test_a_pull_ref_that_lags_does_not_cause_a_second_check_run(installed):
    pull = await installed.reviewed({"README.md": "Other\n"})
    installed.repo.git.set_ref("refs/pull/1/head", installed.repo.tip())
    pull.comment("/recheck")
    assert writes(await installed.settle()) == ["reactions/create-for-issue-comment", "checks/update"]


async def test_a_missing_pull_request_is_refused(installed):
    installed.repo.open_pull({"a": "b"})
    with pytest.raises(Refused, match="404"):
        await installed.run(msgspec.structs.replace(installed.jobs()[0], number=7))


async def test_a_failure_completes_the_check_run_and_recheck_mends_it(installed):
    pull = installed.repo.open_pull({"other.yaml": pod("other")})
    (job,) = installed.jobs()
    installed.github.fail("checks/create", 502, after=True)
    await report_failure(installed.app, job, "it took longer than 60 s")
    assert check(pull).conclusion == "failure"
    assert "it took longer than 60 s" in check(pull).summary
    assert "/recheck" in check(pull).summary

    pull.comment("/recheck")
    (recheck,) = installed.jobs()
    await installed.run(recheck)
    assert check(pull).conclusion == "success"
    await report_failure(installed.app, recheck, "GitHub answered 502")
    assert check(pull).conclusion == "failure"


async def test_a_cause_of_any_length_fits_the_check_run(installed):
    pull = installed.repo.open_pull({"a": "b"})
    await report_failure(installed.app, installed.jobs()[0], "€*" * 40_000)
    assert "/recheck" in check(pull).summary


async def test_a_strangers_failed_command_writes_nothing(installed):
    installed.repo.open_pull({"a": "b"}).comment("/recheck", "mallory")
    await report_failure(installed.app, installed.jobs()[1], "GitHub answered 502")
    assert writes(installed.github.calls) == []
