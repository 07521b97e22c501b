"""Trouble of the machine, and guards that the kernel refuses. Neither may pass for a verdict."""

import os
import subprocess
import sys

import psutil
import pytest

from bot.github.events import job_for
from bot.render.confine import kernel
from bot.server.queue.runner import RETRY_SECONDS
from bot.server.queue.store import open_store
from bot.server.queue.tasks import Task
from tests.programs import require
from tests.samples import deployment
from tests.server.process import COMMAND
from tests.server.pulls import until_checked
from tests.waiting import until

UNITS = {
    "helm": {"app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n", "app/templates/web.yaml": deployment()},
    "kustomize": {"app/kustomization.yaml": "resources: [web.yaml]\n", "app/web.yaml": deployment()},
}
# The kernel takes 16 layers of Landlock and no more. These forbid only making block devices.
WITH_LANDLOCK_USED_UP = """
import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
libc.prctl(38, 1, 0, 0, 0)
ruleset = libc.syscall(444, struct.pack("=Q", 1 << 11), 8, 0)
while libc.syscall(446, ruleset, 0) == 0:
    pass
os.execv(sys.argv[1], sys.argv[1:])
"""


def open_pulls(github):
    repository = github.create_repository("acme/operator", {"README.md": "Hello\n"})
    return {program: repository.open_pull(files) for program, files in UNITS.items()}


def store_as_last_tries(github, folder):
    """In place of waiting for the retries before them."""
    events, github.outbox = github.outbox, []

    async def store():
        with open_store(f"sqlite:///{folder}/manifest-review.sqlite") as opened:
            for event in events:
                await opened.add(Task(job_for(event.name, event.payload), event.guid, failures=len(RETRY_SECONDS)))

    return store()


@pytest.fixture
def path_of_killed_programs(tmp_path):
    (tmp_path / "bin").mkdir()
    for program in UNITS:
        (tmp_path / "bin" / program).write_text("#!/bin/sh\nkill -KILL $$\n")
        (tmp_path / "bin" / program).chmod(0o755)
    return f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux sets the limits of a running process")
async def test_a_copy_that_cannot_be_written_is_tried_again(github, server):
    require("helm"), require("kustomize")
    (fork_server,) = psutil.Process(server.process.pid).children()
    usual = fork_server.rlimit(psutil.RLIMIT_FSIZE)
    fork_server.rlimit(psutil.RLIMIT_FSIZE, (10, usual[1]))
    pulls = open_pulls(github).values()
    await github.deliver()
    await until(lambda: len(server.logged("job will be retried")) >= len(pulls))
    assert not any(pull.check_runs for pull in pulls)
    assert await server.metric("failures_total", cause="machine") >= len(pulls)

    fork_server.rlimit(psutil.RLIMIT_FSIZE, usual)
    await until_checked(*pulls)
    assert [run.conclusion for pull in pulls for run in pull.check_runs] == ["success", "success"]
    (said,) = server.logged("confinement")
    assert {field: said[field] for field in kernel.Guards._fields} == kernel.guards()._asdict()


async def test_a_program_that_keeps_being_killed_fails_the_check(github, new_server, tmp_path, path_of_killed_programs):
    pulls = open_pulls(github)
    await store_as_last_tries(github, tmp_path)
    await new_server(PATH=path_of_killed_programs).start()
    await until_checked(*pulls.values())
    for program, pull in pulls.items():
        assert pull.check_runs[0].conclusion == "failure"
        assert f"{program} was ended from outside by signal 9" in pull.check_runs[0].summary


@pytest.mark.parametrize("program", UNITS)
def test_check_exits_with_2_when_a_program_is_killed(tmp_path, path_of_killed_programs, program):
    for path, text in UNITS[program].items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    environment = {"PATH": path_of_killed_programs}
    done = subprocess.run([COMMAND, "check", "app"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert f"{program} was ended from outside by signal 9" in done.stderr


@pytest.mark.skipif(not kernel.landlock_version(), reason="the kernel has no Landlock")
async def test_nothing_is_rendered_where_the_kernel_refuses_landlock(github, new_server, tmp_path):
    require("helm"), require("kustomize")
    pulls = open_pulls(github).values()
    await store_as_last_tries(github, tmp_path)
    server = new_server()
    server.command = [sys.executable, "-c", WITH_LANDLOCK_USED_UP, COMMAND]
    await server.start()
    (said,) = server.logged("confinement")
    assert (said["level"], "refused to apply Landlock" in said["problem"]) == ("error", True)
    await until_checked(*pulls)
    for pull in pulls:
        assert pull.check_runs[0].conclusion == "failure"
        assert "refused to apply Landlock" in pull.check_runs[0].summary
