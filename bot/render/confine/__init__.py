"""Runs a program on a stranger's files: on a temporary copy, within limits, cut off from all else."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import IO, NamedTuple

from bot.render.confine.kernel import confine_this_thread

_SHELL = "/bin/sh"
_MEGABYTE = 1024 * 1024
_WATCH_SECONDS = 0.02
_CANNOT_EXECUTE = (126, 127)
_OUT_OF_MEMORY = ("fatal error: runtime: out of memory", "fatal error: out of memory", "cannot allocate memory")


class Limits(NamedTuple):
    cpu_seconds: int = 10
    wall_seconds: float = 60
    memory_mb: int = 512
    output_mb: int = 32


class Outcome(NamedTuple):
    """The copy's own path is in neither output: paths in them are relative to it."""

    status: int
    stdout: str = ""
    stderr: str = ""
    # Why there is no verdict on the files, as a clause that follows the program's name. Empty if there is one.
    stopped: str = ""

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.stopped


class _PastLimit(Exception):
    pass


def run_confined(
    program: str,
    arguments: Sequence[str],
    files: Mapping[str, bytes],
    *,
    environment: Mapping[str, str] | None = None,
    limits: Limits | None = None,
) -> Outcome:
    """Runs the program at a path in a folder that holds only `files`. Safe to call from any thread."""
    limits = limits or Limits()
    with (
        tempfile.TemporaryDirectory(prefix="manifest-review-") as folder,
        tempfile.TemporaryFile() as stdout,
        tempfile.TemporaryFile() as stderr,
    ):
        root = os.path.realpath(folder)
        if refusal := _write(root, files):
            return Outcome(-1, stopped=f"was not run: {refusal}")
        variables = {"PATH": "", "HOME": f"{root}/.home", **(environment or {})}
        try:
            status = _run(os.path.abspath(program), arguments, root, variables, limits, (stdout, stderr))
        except _PastLimit as limit:
            return Outcome(-1, stopped=f"ran past the limit of {limit}")
        if max(stdout.tell(), stderr.tell()) > limits.output_mb * _MEGABYTE:
            return Outcome(-1, stopped=f"wrote more than the limit of {limits.output_mb} MB")
        errors = _text(stderr, root)
        if stopped := _why_stopped(status, errors, limits):
            return Outcome(status, stopped=stopped)
        return Outcome(status, _text(stdout, root), errors)


def _write(root: str, files: Mapping[str, bytes]) -> str:
    """Returns what is wrong, if a file cannot be written."""
    for path, content in files.items():
        if "\0" in path or not {"", ".", ".."}.isdisjoint(path.split("/")):
            return f"{path!r} is not a path inside the repository"
        try:
            target = Path(root, path)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        except (OSError, UnicodeError, RecursionError) as error:
            return f"{path!r} cannot be copied ({getattr(error, 'strerror', 'unusable name')})"
    return ""


def _run(
    program: str,
    arguments: Sequence[str],
    root: str,
    variables: Mapping[str, str],
    limits: Limits,
    outputs: tuple[IO[bytes], IO[bytes]],
) -> int:
    # A shell sets the limits, because `preexec_fn` can deadlock a process that has threads.
    # It refuses only to raise a limit, and a lower one will do.
    output_blocks = limits.output_mb * _MEGABYTE // 512 + 1
    script = (
        f"{{ ulimit -c 0; ulimit -t {limits.cpu_seconds}; ulimit -d {limits.memory_mb * 1024};"
        f' ulimit -f {output_blocks}; }} 2>&-; exec "$@"'
    )

    def start() -> "subprocess.Popen[bytes]":
        confine_this_thread(root, [_SHELL, program])
        command = [_SHELL, "-c", script, "sh", program, *arguments]
        # It stays in the caller's process group, so that whoever kills a review kills it too.
        return subprocess.Popen(
            command, cwd=root, env=variables, stdin=subprocess.DEVNULL, stdout=outputs[0], stderr=outputs[1]
        )

    # The kernel confines one thread and what it starts, for good: this thread ends with the program.
    with ThreadPoolExecutor(max_workers=1) as thread:
        process = thread.submit(start).result()
        try:
            exited = thread.submit(process.wait)
            deadline = time.monotonic() + limits.wall_seconds
            while not wait([exited], _WATCH_SECONDS).done:
                if time.monotonic() > deadline:
                    raise _PastLimit(f"{limits.wall_seconds:g} s")
                if _resident_bytes(process.pid) > limits.memory_mb * _MEGABYTE:
                    raise _PastLimit(f"{limits.memory_mb} MB of memory")
            return exited.result()
        finally:
            process.kill()


def _resident_bytes(pid: int) -> int:
    """Watched because the data limit misses one huge allocation, which Go maps over space that it reserved."""
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


def _text(output: IO[bytes], root: str) -> str:
    output.seek(0)
    return output.read().decode(errors="replace").replace(f"{root}/", "").replace(root, ".")


def _why_stopped(status: int, errors: str, limits: Limits) -> str:
    if status in (-signal.SIGKILL, -signal.SIGXCPU):
        return f"was killed, as happens past the limit of {limits.cpu_seconds} s of CPU time"
    if status in _CANNOT_EXECUTE:
        return "could not be started in confinement: put the program itself on PATH, not a wrapper script"
    # Go exits with 2 when its runtime gives up, and with 1 on an error in the files.
    if status == 2 and any(sign in errors for sign in _OUT_OF_MEMORY):
        return f"ran past the limit of {limits.memory_mb} MB of memory"
    if status in (-signal.SIGSEGV, -signal.SIGABRT) or (status == 2 and "\ngoroutine " in errors):
        # When an allocation is refused, Go's runtime sometimes faults before it can say so.
        return f"crashed, as it may past the limit of {limits.memory_mb} MB of memory"
    return "crashed or was stopped" if status < 0 else ""
