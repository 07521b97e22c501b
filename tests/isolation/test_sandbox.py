import asyncio
import json
import os
import signal
import sys
from pathlib import Path

import psutil
import pytest

from bot.errors import UserError
from bot.isolation import cores
from bot.isolation.errors import ReviewAborted, SandboxError
from bot.isolation.messages import Limits
from bot.isolation.sandbox import Sandbox
from bot.trees.tree import TOO_LARGE, Entry
from tests.waiting import is_dead, until

REVIEWER = "tests.isolation.reviewers:review"
TOO_LONG = "the review took longer than the limit of 1 s of CPU time"


class Files:
    def __init__(self, files=None, delay=0):
        self.files = files or {}
        self.delay = delay

    async def entries(self):
        return {path: Entry(repr(content)) for path, content in self.files.items()}

    async def read(self, paths):
        await asyncio.sleep(self.delay)
        return {path: self.files[path] for path in paths}


class Listener:
    """Hears what `hang_with_a_tool` says of itself."""

    def __init__(self):
        self.heard = asyncio.Future()

    async def read(self, paths):
        self.heard.set_result(json.loads(paths[0]))
        return {}


@pytest.fixture
async def sandbox():
    async with Sandbox(Limits(memory_mib=256), REVIEWER, cores=2) as started:
        yield started


async def no_release():
    return []


async def run(sandbox, action, new=None, old=None, release=no_release, owner=None):
    report = await sandbox.review(old or Files(), new or Files(), action.encode(), release, owner)
    return json.loads(report.config_problem)


async def start_hanging(sandbox, action="hang_with_a_tool"):
    listener = Listener()
    task = asyncio.create_task(run(sandbox, action, listener))
    return task, await listener.heard


async def assert_gone(hanging):
    await until(lambda: all(map(is_dead, hanging["pids"])) and not os.path.exists(hanging["temp"]))


async def test_the_child_reads_each_tree_through_the_parent(sandbox):
    async def release():
        return [("v1", Files({"a": b"released"}))]

    large = b"\xff" * 3_000_000
    seen = await run(sandbox, "read_all", Files({"a": large, "b": TOO_LARGE}), Files({"é": b""}), release=release)
    assert seen == {"old": {"é": "b''"}, "new": {"a": repr(large), "b": repr(TOO_LARGE)}, "v1": {"a": "b'released'"}}
    assert await run(sandbox, "read_all") == {"old": {}, "new": {}}


async def test_the_child_has_no_secret_and_no_descriptor_but_its_channel(monkeypatch):
    monkeypatch.setenv("WEBHOOK_SECRET", "hush")
    async with Sandbox(reviewer=REVIEWER, cores=2) as sandbox:
        other, _ = await start_hanging(sandbox)
        seen = await run(sandbox, "look_around")
        other.cancel()
    assert "hush" not in json.dumps(seen)
    assert seen["environment"]["PATH"] == os.environ["PATH"]
    assert len(seen["descriptors"]) == 1


async def test_nothing_of_one_review_is_left_for_the_next(sandbox):
    assert await run(sandbox, "remember", Files({"first": b""})) == ["first"]
    assert await run(sandbox, "remember", Files({"second": b""})) == ["second"]


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("allocate", "more memory than the limit of 256 MiB"),
        ("grow_past_the_kernels_count", "more memory than the limit of 256 MiB"),
        ("segfault", r"process died \(Segmentation fault"),
        ("say_too_much", "larger than the limit of 32 MB"),
        ("ask_nonsense", "cannot be read"),
    ],
)
async def test_a_fault_ends_only_its_own_review(sandbox, action, cause):
    with pytest.raises(ReviewAborted, match=cause):
        await run(sandbox, action)
    assert await run(sandbox, "remember") == []


async def test_a_bug_is_named_and_its_traceback_kept_for_the_log(sandbox):
    with pytest.raises(ReviewAborted, match=r"\(KeyError\)$") as raised:
        await run(sandbox, "raise_a_bug")
    assert "in raise_a_bug" in raised.value.details


async def test_errors_of_the_user_and_of_the_trees_pass_through(sandbox):
    with pytest.raises(UserError, match=r"^no such thing$"):
        await run(sandbox, "refuse")

    class Unreachable(Files):
        async def entries(self):
            raise TimeoutError("GitHub")

    with pytest.raises(TimeoutError, match="GitHub"):
        await run(sandbox, "read_all", Unreachable())


async def test_a_long_traceback_keeps_only_its_two_ends(sandbox):
    with pytest.raises(ReviewAborted) as aborted:
        await run(sandbox, "quote_a_whole_file")
    assert len(aborted.value.details) < 10_000
    assert "quote_a_whole_file" in aborted.value.details
    assert "the end" in aborted.value.details


async def test_the_time_limit_counts_cpu_time_with_that_of_tools_and_no_waiting():
    async with Sandbox(Limits(seconds=1), REVIEWER, cores=4) as sandbox:
        spinning = [run(sandbox, action) for action in ("spin", "spin_in_tools", "spin_in_one_tool")]
        waiting = run(sandbox, "read_all", Files(delay=2.5))
        *spun, hung, waited = await asyncio.gather(*spinning, run(sandbox, "hang"), waiting, return_exceptions=True)
    assert [repr(error) for error in spun] == [repr(ReviewAborted(TOO_LONG))] * 3
    assert (type(hung), "did nothing for 1 s" in str(hung)) == (SandboxError, True)
    assert waited == {"old": {}, "new": {}}


async def test_heavy_reviews_beyond_the_cores_are_paused_with_their_tools_and_end_with_them(sandbox, monkeypatch):
    monkeypatch.setattr(cores, "_HEAVY_SECONDS", 0.1)
    heavy = [await start_hanging(sandbox, "spin_with_a_tool") for _ in range(4)]
    processes = [psutil.Process(pid) for _, started in heavy for pid in started["pids"]]
    await until(lambda: [it.status() == psutil.STATUS_STOPPED for it in processes] == [False] * 4 + [True] * 4)
    assert await run(sandbox, "remember", owner="another") == []
    heavy[0][0].cancel()
    await until(lambda: processes[4].status() != psutil.STATUS_STOPPED)
    for task, started in reversed(heavy):
        task.cancel()
        await assert_gone(started)


async def test_sigterm_to_every_process_leaves_the_review_running(sandbox):
    task, hanging = await start_hanging(sandbox)
    os.kill(hanging["fork_server"], signal.SIGTERM)
    os.kill(hanging["pids"][0], signal.SIGTERM)
    assert (await run(sandbox, "look_around"))["fork_server"] == hanging["fork_server"]
    assert not is_dead(hanging["pids"][0])
    task.cancel()


async def test_a_child_that_is_killed_from_outside_is_worth_another_try(sandbox):
    task, hanging = await start_hanging(sandbox)
    os.kill(hanging["pids"][0], signal.SIGKILL)
    with pytest.raises(SandboxError, match="was killed"):
        await task
    await assert_gone(hanging)


async def test_a_dead_fork_server_is_replaced(sandbox):
    first = (await run(sandbox, "look_around"))["fork_server"]
    os.kill(first, signal.SIGKILL)
    assert (await run(sandbox, "look_around"))["fork_server"] != first


PARENT = f"""
import asyncio
from bot.isolation.sandbox import Sandbox

class Printer:
    async def read(self, paths):
        print(paths[0], flush=True)
        return {{}}

async def main():
    async with Sandbox(reviewer={REVIEWER!r}) as sandbox:
        await sandbox.review(None, Printer(), b"hang_with_a_tool", None)

asyncio.run(main())
"""


async def test_everything_ends_when_the_parent_is_killed():
    root = Path(__file__).parents[2]
    parent = await asyncio.create_subprocess_exec(
        sys.executable, "-c", PARENT, stdout=asyncio.subprocess.PIPE, cwd=root
    )
    hanging = json.loads(await parent.stdout.readline())
    parent.kill()
    await parent.wait()
    await assert_gone(hanging)
    await until(lambda: is_dead(hanging["fork_server"]))


async def test_a_review_gives_way_to_the_server_and_does_not_have_its_terminal():
    script = """
import asyncio, fcntl, json, os, termios
from tests.isolation.test_sandbox import REVIEWER, Sandbox, run
async def main():
    async with Sandbox(reviewer=REVIEWER) as sandbox:
        print(json.dumps(await run(sandbox, "find_standing")))
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
asyncio.run(main())
"""
    ours, terminal = os.openpty()
    server = await asyncio.create_subprocess_exec(
        sys.executable, "-c", script, stdin=terminal, stdout=asyncio.subprocess.PIPE, start_new_session=True
    )
    output, _ = await server.communicate()
    os.close(ours)
    os.close(terminal)
    assert json.loads(output) == {"niceness": min(os.nice(0) + 10, 19), "session": server.pid, "terminal": None}
