"""What GitHub and the machine really do, as opposed to what they usually do."""

import math

import aiohttp
from aiohttp import web

from tests.server.pulls import BASE, RULE, assert_reviewed_once, open_pull

NETRC = "machine 127.0.0.1 login someone password hush\ndefault login anyone password hush\n"


async def test_a_login_in_netrc_is_not_sent_and_a_proxy_is_used(github, new_server, tmp_path, aiohttp_raw_server):
    seen = []

    async def forward(request):
        assert request.raw_path.startswith(github.api_url)
        seen.append((request.headers["Authorization"].split()[0], request.headers["Proxy-Authorization"]))
        asked = {"headers": request.headers, "data": await request.read()}
        async with aiohttp.request(request.method, request.raw_path, **asked) as reply:
            return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)

    proxy = await aiohttp_raw_server(forward)
    (tmp_path / ".netrc").write_text(NETRC)
    server = await new_server(HOME=str(tmp_path), HTTP_PROXY=f"http://user:word@127.0.0.1:{proxy.port}").start()
    pull = open_pull(github)
    await github.deliver()
    await server.until_done(1)
    assert_reviewed_once(pull)
    assert seen == [("Bearer", "Basic dXNlcjp3b3Jk")] * len(github.calls)


async def test_new_tokens_huge_diffs_and_threads_that_cannot_be_tidied(github, server):
    unknown, forbidden, no_first_page, no_comparison, no_diff, untidy = pulls = [open_pull(github) for _ in range(6)]
    at = {pull: pull.repository.installation for pull in pulls}
    at[unknown].token_lag = at[forbidden].permission_lag = 2
    github.fail("repos/compare-commits", 500, times=4, installation=at[no_first_page])
    for pull in no_comparison, no_diff:
        pull.repository.commit({"deploy/web.yaml": None})  # Against the tip, the finding would be in a new file.
        github.fail("repos/compare-commits", "diff-too-large", times=math.inf, installation=at[pull])
    github.fail("pulls/list-files", "diff-too-large", times=math.inf, installation=at[no_diff])
    await github.deliver()

    await github.until(lambda: untidy.check_runs)
    untidy.push(BASE)
    github.fail("graphql", 422, times=math.inf, installation=at[untidy], only_writes=True)
    await github.deliver()
    await server.until_done(len(pulls) + 1)

    assert_reviewed_once(unknown, forbidden, no_first_page, no_comparison)
    assert sum(caller.installation in (at[unknown], at[forbidden]) for caller in github.tokens.values()) == 2
    assert [(review.comments, RULE in review.body) for review in no_diff.reviews] == [([], True)]
    assert [run.conclusion for run in no_diff.check_runs + untidy.check_runs] == ["failure", "success"]
    assert any(call.writes and call.status == 422 for call in github.calls)
    assert await server.metric("failures_total") == 0
