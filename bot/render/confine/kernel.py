"""Linux's unprivileged sandboxes: Landlock for files and TCP, a seccomp filter for every other socket."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _IO_URING_SETUP = 444, 445, 446, 425
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_O_PATH = 0o10000000
# What a dynamically linked program needs in order to start.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store")
# For each machine: its audit architecture and its number for socket(2).
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}


class Guards(NamedTuple):
    """What the kernel offers."""

    landlock: int  # Its version; 0 where there is none.
    seccomp: bool
    problem: str  # Why they cannot be applied, so that nothing will be rendered. Empty if they can.


def guards() -> Guards:
    with ThreadPoolExecutor(max_workers=1) as thread:
        error = thread.submit(confine_this_thread, os.path.dirname(__file__), []).exception()
    return Guards(landlock_version(), _has_seccomp(), str(error or ""))


def confine_this_thread(folder: str, programs: Iterable[str]) -> None:
    """From now on the thread and its children read only the folder, write nothing and open no socket.

    Does as much of that as the kernel offers, which outside Linux is nothing. Raises `OSError` where the
    kernel offers a guard and does not apply it.
    """
    if not landlock_version() and not _has_seccomp():
        return
    _must("giving up privileges", "prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    if landlock_version():
        runnable = dict.fromkeys((*_LIBRARIES, *programs), _READ_FILE | _EXECUTE)
        _allow_only({**runnable, folder: _READ_FILE | _READ_FOLDER, os.devnull: _READ_FILE | _WRITE_FILE})
    if _has_seccomp():
        _refuse_sockets()


def landlock_version() -> int:
    """0 where there is none."""
    return max(0, _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)) if _machine() else 0


def _has_seccomp() -> bool:
    """A kernel that has filters complains of a missing one's address, and any other of the request."""
    if _machine() is None:
        return False
    _call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, 0, 0, 0)
    return ctypes.get_errno() == errno.EFAULT


def _machine() -> tuple[int, int] | None:
    return _MACHINES.get(os.uname().machine) if sys.platform == "linux" and sys.maxsize > 2**32 else None


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    return int(getattr(_libc(), function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))


def _must(purpose: str, function: str, *arguments: int | bytes) -> int:
    if (result := _call(function, *arguments)) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"the kernel refused {purpose} ({os.strerror(number)})")
    return result


def _allow_only(rights_by_path: dict[str, int]) -> None:
    # A kernel refuses rights that it does not know, so ask for those of its version.
    version = landlock_version()
    file_rights = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    tcp_rights = 0b11 if version >= 4 else 0
    scopes = 0b11 if version >= 6 else 0  # Signals and abstract sockets.
    attributes = struct.pack("=QQQ", file_rights, tcp_rights, scopes)
    ruleset = _must("a Landlock ruleset", "syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path in filter(os.path.exists, rights_by_path):
            handle = os.open(path, _O_PATH)
            try:
                rule = struct.pack("=Qi", rights_by_path[path], handle)
                _must("a Landlock rule", "syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
            finally:
                os.close(handle)
        _must("to apply Landlock", "syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _refuse_sockets() -> None:
    """Landlock does not cover UDP, and so not DNS. Without socket(2) there is neither."""
    architecture, socket = _machine() or (0, 0)
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    allow, refuse = 0x7FFF0000, 0x00050000 | 13  # EACCES
    instructions = [  # Operation, steps to skip if true, if false, operand.
        (load, 0, 0, 4),
        (if_equal, 0, 5, architecture),
        (load, 0, 0, 0),
        (if_at_least, 3, 0, 0x40000000),  # The x32 calling convention numbers its calls anew.
        (if_equal, 2, 0, socket),
        (if_equal, 1, 0, _IO_URING_SETUP),  # It can open sockets too.
        (answer, 0, 0, allow),
        (answer, 0, 0, refuse),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *step) for step in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    _must("the seccomp filter", "prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, program)
