from itertools import product

from tests.server.pulls import assert_reviewed_once, open_pull, until_checked
from tests.waiting import until


async def calls_in_a_review(github, server):
    pull = open_pull(github)
    await github.deliver()
    await server.until_done(1)
    return sum(call.installation == pull.repository.installation.id for call in github.calls)


async def test_one_review_whichever_call_fails_and_however(github, server):
    calls = await calls_in_a_review(github, server)
    faults = [*product((502, "reset"), (False, True)), ("primary-limit", False), ("secondary-limit", False)]
    pulls = []
    for skip, (how, after) in product(range(calls), faults):
        pulls.append(open_pull(github))
        github.fail("*", how, skip=skip, after=after, installation=pulls[-1].repository.installation)
    await github.deliver()
    await server.until_done(1 + len(pulls))
    assert_reviewed_once(*pulls)
    assert await server.metric("failures_total", cause="rate_limited") >= 2 * calls


async def test_one_review_after_an_expired_token_a_refused_anchor_and_a_longer_outage(github, server):
    expired = open_pull(github)
    github.before("pulls/create-review", github.expire_tokens)
    await github.deliver()
    await server.until_done(1)
    assert 401 in [call.status for call in github.calls]

    refused, outage = open_pull(github), open_pull(github)
    github.fail("pulls/create-review", 422, installation=refused.repository.installation)
    github.fail("checks/create", 503, times=5, installation=outage.repository.installation)
    await github.deliver()
    await server.until_done(3)
    assert_reviewed_once(expired, outage)
    assert server.logged("job will be retried")
    assert [(len(review.comments), "runAsUser" in review.body) for review in refused.reviews] == [(0, True)]
    assert [run.conclusion for run in refused.check_runs] == ["failure"]


async def test_a_rate_limit_is_obeyed_and_holds_up_no_other_installation(github, server):
    blocked, waiting, free = open_pull(github), open_pull(github), open_pull(github)
    for number in range(20):  # More than run at once.
        blocked.repository.open_pull({f"{number}.txt": ""})
    github.fail("*", "primary-limit", wait=3600, installation=blocked.repository.installation)
    github.fail("pulls/create-review", "secondary-limit", wait=3, installation=waiting.repository.installation)
    await github.deliver()
    await until_checked(waiting, free)
    assert_reviewed_once(waiting, free)

    def calls_of(pull):
        return [call for call in github.calls if call.installation == pull.repository.installation.id]

    async def all_are_put_off():
        return await server.metric("queue_depth", state="delayed") == 21

    await until(all_are_put_off)
    assert len(calls_of(blocked)) == 1
    limited = next(call for call in calls_of(waiting) if call.status == 403)
    assert min(call.at for call in calls_of(waiting) if call.at > limited.at) >= limited.at + 3


async def test_a_file_that_exhausts_memory_fails_only_its_own_check(github, new_server):
    server = await new_server(REVIEW_MEMORY_MIB="160").start()
    huge = "apiVersion: v1\nkind: Pod\nmetadata: {name: huge}\nspec:\n  containers:\n" + "  - {name: a}\n" * 700_000
    exhausting, ordinary = open_pull(github, {"huge.yaml": huge}), open_pull(github)
    await github.deliver()
    await server.until_done(2)
    assert_reviewed_once(ordinary)
    (run,) = exhausting.check_runs
    assert (run.status, run.conclusion) == ("completed", "failure")
    assert "160 MiB" in run.summary
    assert "/recheck" in run.summary
    assert (await server.request("/healthz"))[0] == 200
    assert await server.metric("failures_total", cause="aborted") == 1


async def test_a_job_that_github_refuses_fails_its_check_and_recheck_mends_it(github, server):
    pull = open_pull(github)
    github.fail("git/get-tree", 451)
    await github.deliver()
    await server.until_done(1)
    assert pull.check_runs[-1].conclusion == "failure"
    assert "451" in pull.check_runs[-1].summary
    assert not pull.reviews

    pull.comment("/recheck")
    await github.deliver()
    await server.until_done(2)
    assert len(pull.reviews) == 1
    assert "451" not in pull.check_runs[-1].summary
