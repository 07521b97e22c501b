"""Input that would take the server past its bound. How much it takes at the limits is for the benchmark."""

import asyncio
import sys

from tests.server.pulls import BASE, CHANGE, Hold, assert_reviewed_once, open_pull, until_checked
from tests.server.test_webhook import post_signed
from tests.waiting import until

SMALL_LIMITS = """
import sys
from bot.cli.main import main
from bot.server.queue import runner
runner._SHARED_BYTES = 4 * 2**20
sys.exit(main())
"""


def with_diff(kilobytes):
    return CHANGE | {f"notes/{number}.txt": f"{number}{'x' * 50_000}\n" for number in range(kilobytes // 50)}


async def test_large_jobs_take_turns_a_small_one_passes_and_one_too_large_is_refused(github, new_server):
    server = new_server()
    server.command = [sys.executable, "-c", SMALL_LIMITS]
    await server.start()
    hold = Hold(github, "pulls/create-review")
    first = open_pull(github, with_diff(3500))
    await github.deliver()
    await hold.reached()
    second, small, too_large = (open_pull(github, with_diff(size)) for size in (3500, 0, 6000))
    ignores = "# manifest-review: ignore[security/privileged] why not\n" * 8000
    long_report = open_pull(github, {"a.yaml": f"{ignores}a: b\n"})
    large_file = open_pull(github, {"a.yaml": f"a: {'x' * 3_000_000}\n"})
    await github.deliver()
    await until_checked(small, too_large, long_report, large_file)
    await until(lambda: server.logged("job waits for memory"))
    assert not second.check_runs
    hold.release()
    await until_checked(first, second)
    assert_reviewed_once(first, second, small)
    for pull, cause in (too_large, "its diff"), (long_report, "its report"), (large_file, "a file that it reads"):
        assert f"memory than the limit of 4 MiB, most of all for {cause}" in pull.check_runs[0].summary


async def test_a_diff_past_the_limit_on_replies_is_reviewed_from_the_trees(github, server):
    notes = {f"notes/{number}.txt": f"{number}{'x' * 90_000}\n" for number in range(200)}
    pull = github.create_repository("acme/r", BASE).open_pull(CHANGE | notes)
    await github.deliver()
    await until_checked(pull)
    assert_reviewed_once(pull)
    assert "2" in [call.query["page"] for call in github.calls if "compare" in call.operation]


async def test_large_webhooks_share_one_limit_and_do_not_keep_out_small_ones(github, server):
    assert await post_signed(server, b'{"a": [' + b"[]," * 1_000_000 + b"0]}") == 413
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert await post_signed(server, b"payload=" + b"%20" * 2_000_000, **form) == 413

    _, slow = await asyncio.open_connection("127.0.0.1", int(server.url.rpartition(":")[2]))
    signature = f"X-Hub-Signature-256: sha256={'0' * 64}"
    slow.write(f"POST /webhook HTTP/1.1\r\nHost: a\r\n{signature}\r\nContent-Length: 25000001\r\n\r\n".encode())
    slow.write(b" " * 25_000_000)
    large = b'{"a": "' + b"x" * 10_000_000 + b'"}'

    async def is_answered(status):
        return await post_signed(server, large, **{"X-GitHub-Event": "push"}) == status

    await slow.drain()
    await until(lambda: is_answered(503))
    pull = open_pull(github)
    assert [delivery.status for delivery in await github.deliver()] == [202]
    slow.close()
    await until(lambda: is_answered(200))
    await until_checked(pull)
    assert "Traceback" not in server.output
