"""A clean interpreter that imports the engine once and forks a child for each review. It sees no user's file.

Its standard input is a socket on which the parent passes two more for each review: a channel, which goes to the
child, and a lifeline. On that the parent has the child's process group paused and resumed. When it closes the
lifeline, or dies, the group is killed.
"""

import fcntl
import gc
import importlib
import os
import pkgutil
import selectors
import shutil
import signal
import socket
import sys
import tempfile
import termios
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from bot.isolation import child, engine
from bot.isolation.messages import EXIT_CODE, PAUSE, PID
from bot.review.result import Report

_PRELOADED_PACKAGES = ("rules", "bot.render", "bot.review")


class Running(NamedTuple):
    pid: int
    lifeline: socket.socket
    scratch: str


def main(reviewer: str) -> None:
    # Some platforms signal every process at shutdown. The parent decides when a review ends.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _leave_terminal()
    review = pkgutil.resolve_name(reviewer)
    _preload()
    control = socket.socket(fileno=sys.stdin.fileno())
    selector = selectors.PollSelector()  # It has no descriptor of its own for a child to inherit.
    selector.register(control, selectors.EVENT_READ)
    try:
        with suppress(ConnectionError):  # The parent has gone.
            control.sendall(b"!")
            _serve(review, control, selector)
    finally:
        for key in selector.get_map().values():
            if key.data:
                _end(key.data)


def _leave_terminal() -> None:
    """Or a child could read it, and type into it."""
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        fcntl.ioctl(terminal, termios.TIOCNOTTY)


def _preload() -> None:
    for name in _PRELOADED_PACKAGES:
        for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
            # A library that does not load here must fail only the reviews that need it.
            with suppress(Exception):
                importlib.import_module(module.name)
    engine.rehearse()
    gc.freeze()  # Or each child's collector would copy every page that it walks.


def _serve(review: Callable[..., Report], control: socket.socket, selector: selectors.BaseSelector) -> None:
    while True:
        for key, _ in selector.select():
            if key.data:
                if not _obey(key.data):
                    selector.unregister(key.fileobj)
                    _end(key.data)
                continue
            _, descriptors, _, _ = socket.recv_fds(control, 1, 2)
            if not descriptors:
                return
            control.sendall(b"!")
            running = _start(review, *descriptors)
            selector.register(running.lifeline, selectors.EVENT_READ, running)
            with suppress(ConnectionError):
                running.lifeline.sendall(PID.pack(running.pid))


def _obey(running: Running) -> bool:
    """False once the lifeline is closed."""
    try:
        orders = running.lifeline.recv(4096)
    except ConnectionError:
        return False
    if orders:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(running.pid, signal.SIGSTOP if orders.endswith(PAUSE) else signal.SIGCONT)
    return bool(orders)


def _start(review: Callable[..., Report], channel: int, lifeline: int) -> Running:
    scratch = ""
    with suppress(OSError):  # On a full disk, only a review that needs the folder fails, and it says why.
        scratch = tempfile.mkdtemp(prefix="manifest-review-")
    pid = os.fork()
    if pid == 0:
        try:
            os.setpgid(0, 0)
            child.run(review, _keep_only(channel), scratch)
        finally:
            os._exit(0)
    with suppress(OSError):
        os.setpgid(pid, pid)  # On both sides, since either may run first.
    os.close(channel)
    return Running(pid, socket.socket(fileno=lifeline), scratch)


def _keep_only(channel: int) -> socket.socket:
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in 0, 1, 2:
        os.dup2(nothing, standard)
    for descriptor in {int(name) for name in os.listdir("/dev/fd")} - {0, 1, 2, channel}:
        with suppress(OSError):  # The listing's own descriptor is closed already.
            os.close(descriptor)
    os.set_inheritable(channel, False)
    return socket.socket(fileno=channel)


def _end(running: Running) -> None:
    # The child is not reaped before this, so its id cannot have passed to another process.
    with suppress(ProcessLookupError, PermissionError):  # What macOS says of a group that has only a zombie.
        os.killpg(running.pid, signal.SIGKILL)
    _, status = os.waitpid(running.pid, 0)
    shutil.rmtree(running.scratch, ignore_errors=True)
    with running.lifeline, suppress(ConnectionError):
        running.lifeline.sendall(EXIT_CODE.pack(os.waitstatus_to_exitcode(status)))


if __name__ == "__main__":
    main(sys.argv[1])
