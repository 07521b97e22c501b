"""Runs a program on a stranger's files: on a temporary copy, within limits, cut off from all else."""

import errno
import os
import resource  # noqa: F401  `os.wait4` would import it in the confined thread, which cannot.
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from itertools import count
from typing import IO, NamedTuple

from bot.errors import MachineTrouble
from bot.render.confine.cpu import PROGRAMS, Meter
from bot.render.confine.kernel import confine_this_thread

_SHELL = "/bin/sh"
_MEGABYTE = 1024 * 1024
_WATCH_SECONDS = 0.02
_WATCHES_PER_READING = 50
_CANNOT_EXECUTE = (126, 127)
_OUT_OF_MEMORY = ("fatal error: runtime: out of memory", "fatal error: out of memory", "cannot allocate memory")
_NO_THREADS = ("runtime: failed to create new OS thread", "runtime/cgo: pthread_create failed")
# Any other error in writing a file is the machine's.
_UNUSABLE_PATH = (errno.ENAMETOOLONG, errno.ENOTDIR, errno.EEXIST, errno.EISDIR, errno.EINVAL, errno.EILSEQ)
_KERNEL_CPU_FACTOR = 2  # Its limit is a last resort: on a busy machine it counts far from what it reports.


class Limits(NamedTuple):
    cpu_seconds: int = 10
    idle_seconds: float = 60  # In a row, without using the CPU.
    memory_mb: int = 512
    output_mb: int = 32


class Outcome(NamedTuple):
    """The copy's own path is in neither output: paths in them are relative to it."""

    status: int
    stdout: str = ""
    stderr: str = ""
    # Why there is no verdict on the files, as a clause that follows the program's name. Empty if there is one.
    stopped: str = ""
    cpu_seconds: float = 0

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and not self.stopped


class _PastLimit(Exception):
    pass


class _Trouble(Exception):
    """The message is a clause that follows the program's name."""


def run_confined(
    program: str,
    arguments: Sequence[str],
    files: Mapping[str, bytes],
    *,
    environment: Mapping[str, str] | None = None,
    limits: Limits | None = None,
) -> Outcome:
    """Runs the program at a path in a folder that holds only `files`. Safe to call from any thread.

    Raises `MachineTrouble` where the files are not to blame for the lack of a verdict.
    """
    name = os.path.basename(program)
    try:
        with PROGRAMS:
            return _run_on_copy(program, arguments, files, environment or {}, limits or Limits())
    except OSError as error:
        raise MachineTrouble(f"{name} could not be run on this machine: {error.strerror or error}") from None
    except _Trouble as trouble:
        raise MachineTrouble(f"{name} {trouble}") from None


def _run_on_copy(
    program: str, arguments: Sequence[str], files: Mapping[str, bytes], environment: Mapping[str, str], limits: Limits
) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="manifest-review-") as folder, _output() as stdout, _output() as stderr:
        root = os.path.realpath(folder)
        if refusal := _write(root, files):
            return Outcome(-1, stopped=f"was not run: {refusal}")
        variables = {"PATH": "", "HOME": f"{root}/.home", **environment}
        try:
            status, used = _run(os.path.abspath(program), arguments, root, variables, limits, (stdout, stderr))
        except _PastLimit as limit:
            return Outcome(-1, stopped=f"ran past the limit of {limit}")
        if max(stdout.tell(), stderr.tell()) > limits.output_mb * _MEGABYTE:
            return Outcome(-1, stopped=f"wrote more than the limit of {limits.output_mb} MB")
        errors = _text(stderr, root)
        _blame_machine(status, errors)
        if stopped := _why_stopped(status, errors, limits):
            return Outcome(status, stopped=stopped)
        return Outcome(status, _text(stdout, root), errors, cpu_seconds=used)


def _output() -> IO[bytes]:
    """In memory where that can be had: on a full disk, helm cuts its output short and still succeeds."""
    create = getattr(os, "memfd_create", None)
    return open(create("output"), "w+b") if create else tempfile.TemporaryFile()


def _write(root: str, files: Mapping[str, bytes]) -> str:
    """Returns what is wrong, if a file has a path that cannot be written."""
    make_folder = cache(partial(os.makedirs, exist_ok=True))
    for path, content in files.items():
        if "\0" in path or not {"", ".", ".."}.isdisjoint(path.split("/")):
            return f"{path!r} is not a path inside the repository"
        try:
            target = os.path.join(root, path)
            make_folder(os.path.dirname(target))
            with open(target, "wb") as file:
                file.write(content)
        except (OSError, UnicodeError, RecursionError) as error:
            if isinstance(error, OSError) and error.errno not in _UNUSABLE_PATH:
                raise
            return f"{path!r} cannot be copied ({getattr(error, 'strerror', 'unusable name')})"
    return ""


def _run(
    program: str,
    arguments: Sequence[str],
    root: str,
    variables: Mapping[str, str],
    limits: Limits,
    outputs: tuple[IO[bytes], IO[bytes]],
) -> tuple[int, float]:
    # A shell sets the limits, because `preexec_fn` can deadlock a process that has threads.
    # It refuses only to raise a limit, and a lower one will do.
    output_blocks = limits.output_mb * _MEGABYTE // 512 + 1
    cpu_seconds = limits.cpu_seconds * _KERNEL_CPU_FACTOR
    script = (
        f"{{ ulimit -c 0; ulimit -t {cpu_seconds}; ulimit -d {limits.memory_mb * 1024};"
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
            exited = thread.submit(_wait, process)
            meter, watches = Meter(process.pid), count(1)
            while not wait([exited], _WATCH_SECONDS).done:
                if next(watches) % _WATCHES_PER_READING == 0:  # Not by the clock: the App may pause a whole review.
                    meter.read(_WATCH_SECONDS * _WATCHES_PER_READING)
                if meter.cpu_seconds > limits.cpu_seconds:
                    raise _PastLimit(f"{limits.cpu_seconds} s of CPU time")
                if meter.idle_seconds >= min(limits.idle_seconds, PROGRAMS.most_idle_seconds):
                    # Nothing in the files can make it wait.
                    raise _Trouble(f"hung: it did nothing for {meter.idle_seconds:g} s")
                if _resident_bytes(process.pid) > limits.memory_mb * _MEGABYTE:
                    raise _PastLimit(f"{limits.memory_mb} MB of memory")
            status, used = exited.result()
        finally:
            process.kill()
    if used > limits.cpu_seconds:
        raise _PastLimit(f"{limits.cpu_seconds} s of CPU time")
    return status, used


def _wait(process: "subprocess.Popen[bytes]") -> tuple[int, float]:
    """Its status and CPU time."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, usage.ru_utime + usage.ru_stime


def _resident_bytes(pid: int) -> int:
    """Watched because the data limit misses one huge allocation, which Go maps over space that it reserved."""
    try:
        with open(f"/proc/{pid}/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0


def _text(output: IO[bytes], root: str) -> str:
    output.seek(0)
    return output.read().decode(errors="replace").replace(f"{root}/", "").replace(root, ".")


def _blame_machine(status: int, errors: str) -> None:
    if status < 0 and -status not in (signal.SIGSEGV, signal.SIGABRT):
        raise _Trouble(f"was ended from outside by signal {-status} ({signal.strsignal(-status)})")
    # Go catches some signals, and exits with 2 after naming them.
    if status == 2 and errors.startswith(("SIGQUIT", "SIGABRT")):
        raise _Trouble(f"was ended from outside by {errors.partition(':')[0]}")
    if status == 2 and errors.startswith(_NO_THREADS):
        raise _Trouble("could not start a thread: the machine is short of memory or processes")


def _why_stopped(status: int, errors: str, limits: Limits) -> str:
    if status in _CANNOT_EXECUTE:
        return "could not be started in confinement: put the program itself on PATH, not a wrapper script"
    # Go exits with 2 when its runtime gives up, and with 1 on an error in the files.
    if status == 2 and any(sign in errors for sign in _OUT_OF_MEMORY):
        return f"ran past the limit of {limits.memory_mb} MB of memory"
    if status in (-signal.SIGSEGV, -signal.SIGABRT) or (status == 2 and "\ngoroutine " in errors):
        # When an allocation is refused, Go's runtime sometimes faults before it can say so.
        return f"crashed, as it may past the limit of {limits.memory_mb} MB of memory"
    return ""
