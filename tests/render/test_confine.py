import os
import signal
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.errors import MachineTrouble
from bot.render.confine import Limits, kernel, run_confined
from tests.programs import require

needs_landlock = pytest.mark.skipif(not kernel.landlock_version(), reason="the kernel has no Landlock")


def bash(script, files=None, **options):
    return run_confined(require("bash"), ["-c", script], files or {}, **options)


def test_the_program_runs_in_a_copy_of_the_files():
    outcome = bash('echo "$(< a/b.txt)" *; echo warned >&2', {"a/b.txt": b"hello", "c": b""})
    assert (outcome.succeeded, outcome.stdout, outcome.stderr) == (True, "hello a c\n", "warned\n")


def test_a_failure_is_the_programs_own_verdict():
    outcome = bash("echo wrong >&2; exit 1")
    assert (outcome.succeeded, outcome.stderr, outcome.stopped) == (False, "wrong\n", "")


def test_the_environment_is_not_inherited(monkeypatch):
    monkeypatch.setenv("PRIVATE_KEY", "made up")
    outcome = bash('echo "[$PRIVATE_KEY] [$PATH] $HOME $GIVEN"', environment={"GIVEN": "yes"})
    assert outcome.stdout == "[] [] .home yes\n"


def test_the_copys_path_is_never_shown():
    outcome = bash('echo "$PWD/a"; echo "in $PWD" >&2')
    assert (outcome.stdout, outcome.stderr) == ("a\n", "in .\n")


@pytest.mark.parametrize("path", ["../out", "a/../../out", "a//b", "", "./a", "a\0b", "x" * 300, "taken/a"])
def test_an_unusable_path_is_refused(path, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    outcome = bash("echo ran", {"taken": b"", path: b""})
    assert outcome.stopped.startswith("was not run: ")
    assert str(tmp_path) not in outcome.stopped
    assert list(tmp_path.iterdir()) == []


def test_an_absolute_path_is_refused(tmp_path):
    assert bash("echo ran", {str(tmp_path / "out"): b""}).stopped.startswith("was not run: ")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("script", "limits", "cause"),
    [
        ("while :; do :; done", Limits(cpu_seconds=1), "1 s of CPU time"),
        ("printf %3000000s", Limits(output_mb=1), "wrote more than the limit of 1 MB"),
        ("printf %3000000s >&2", Limits(output_mb=1), "wrote more than the limit of 1 MB"),
    ],
)
def test_limits_stop_the_program(script, limits, cause):
    outcome = bash(script, limits=limits)
    assert cause in outcome.stopped
    assert not outcome.succeeded


@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux counts mapped memory")
def test_memory_is_limited():
    files = {
        "c/Chart.yaml": b"apiVersion: v2\nname: c\nversion: 1.0.0\n",
        "c/templates/a.yaml": b'# {{ repeat 1500000000 "x" | len }}',
    }
    assert "512 MB of memory" in run_confined(require("helm"), ["template", "c"], files).stopped


def test_a_program_that_hangs_is_not_left_behind(monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1])
    with pytest.raises(MachineTrouble, match="did nothing for 1 s"):
        bash("kill -STOP $$", limits=Limits(idle_seconds=1))
    assert [process.returncode for process in started] == [-signal.SIGKILL]


def test_a_program_that_works_is_not_taken_for_hung():
    assert "2 s of CPU time" in bash("while :; do :; done", limits=Limits(cpu_seconds=2, idle_seconds=1)).stopped


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
def test_a_program_that_is_ended_from_outside_is_the_machines_trouble(number):
    with pytest.raises(MachineTrouble, match=f"bash was ended from outside by signal {number} "):
        bash(f"kill -{number} $$")


def test_a_full_disk_is_the_machines_trouble(monkeypatch):
    if not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")

    def on_a_full_disk(path, mode="r"):
        return open("/dev/full" if mode == "wb" else path, mode)

    monkeypatch.setattr("bot.render.confine.open", on_a_full_disk, raising=False)
    with pytest.raises(MachineTrouble, match="No space left on device"):
        bash("echo ran", {"a": b"hello"})


@needs_landlock
@pytest.mark.parametrize("refused", ["giving up privileges", "ruleset", "rule", "apply Landlock", "seccomp filter"])
def test_nothing_runs_where_the_kernel_refuses_a_guard_that_it_offers(monkeypatch, refused):
    must = kernel._must

    def spoiled(purpose, function, *arguments):
        return must(purpose, function, *([-1] if purpose.endswith(refused) else arguments))

    monkeypatch.setattr(kernel, "_must", spoiled)
    monkeypatch.setattr(subprocess, "Popen", None)
    with pytest.raises(MachineTrouble, match=f"the kernel refused .*{refused} "):
        bash("echo ran")
    assert refused in kernel.guards().problem


def test_a_program_that_cannot_start_is_told_from_one_that_fails(tmp_path):
    assert "could not be started" in run_confined(str(tmp_path / "missing"), [], {}).stopped


@needs_landlock
def test_files_outside_the_copy_cannot_be_read_or_written(tmp_path):
    (tmp_path / "outside").write_text("private")
    outcome = bash(f'echo "$(< {tmp_path}/outside)" {tmp_path}/*; : > {tmp_path}/new; : > inside')
    assert outcome.stdout == f" {tmp_path}/*\n"
    assert outcome.stderr.count("Permission denied") == 3
    assert not (tmp_path / "new").exists()


@needs_landlock
def test_no_other_program_can_be_started():
    assert "status 126" in bash(f"{require('cat')} /dev/null; echo status $?").stdout


@needs_landlock
@pytest.mark.parametrize(("protocol", "kind"), [("tcp", socket.SOCK_STREAM), ("udp", socket.SOCK_DGRAM)])
def test_no_connection_is_opened(protocol, kind):
    with socket.socket(socket.AF_INET, kind) as server:
        server.bind(("127.0.0.1", 0))
        if protocol == "tcp":
            server.listen()
        receive = server.accept if protocol == "tcp" else lambda: server.recvfrom(9)
        script = f"echo hello > /dev/{protocol}/127.0.0.1/{server.getsockname()[1]}"
        assert "Permission denied" in bash(script).stderr
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            receive()
        # The same script does get through when nothing confines it.
        assert subprocess.run([require("bash"), "-c", script]).returncode == 0


def test_the_caller_stays_free_and_may_use_threads(tmp_path):
    def run(number):
        outcome = bash('echo "$(< n)"', {"n": str(number).encode()})
        (tmp_path / str(number)).write_text("still allowed")
        socket.socket().close()
        return int(outcome.stdout)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(12))) == list(range(12))


def test_it_works_where_the_kernel_offers_nothing(monkeypatch):
    monkeypatch.setattr(kernel, "_machine", lambda: None)
    assert bash('echo "$(< a)"', {"a": b"hello"}).stdout == "hello\n"
