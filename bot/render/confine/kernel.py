"""Linux's unprivileged sandboxes: Landlock for files and TCP, a seccomp filter for every other socket."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 22, 38, 2
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _IO_URING_SETUP = 444, 445, 446, 425
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER = 1, 2, 4, 8
_O_PATH = 0o10000000
# What a dynamically linked program needs in order to start.
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store")
# For each machine: its audit architecture and its number for socket(2).
_MACHINES = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}


def confine_this_thread(folder: str, programs: Iterable[str]) -> None:
    """From now on the thread and its children read only the folder, write nothing and open no socket.

    Does as much of that as the kernel offers, which outside Linux is nothing.
    """
    if _machine() is None or _call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0:
        return
    if landlock_version():
        runnable = dict.fromkeys((*_LIBRARIES, *programs), _READ_FILE | _EXECUTE)
        _allow_only({**runnable, folder: _READ_FILE | _READ_FOLDER, os.devnull: _READ_FILE | _WRITE_FILE})
    _refuse_sockets()


@cache
def landlock_version() -> int:
    """0 where there is none."""
    return max(0, _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION)) if _machine() else 0


def _machine() -> tuple[int, int] | None:
    return _MACHINES.get(os.uname().machine) if sys.platform == "linux" and sys.maxsize > 2**32 else None


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _call(function: str, *arguments: int | bytes) -> int:
    return int(getattr(_libc(), function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments)))


def _allow_only(rights_by_path: dict[str, int]) -> None:
    # A kernel refuses rights that it does not know, so ask for those of its version.
    version = landlock_version()
    file_rights = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    tcp_rights = 0b11 if version >= 4 else 0
    scopes = 0b11 if version >= 6 else 0  # Signals and abstract sockets.
    attributes = struct.pack("=QQQ", file_rights, tcp_rights, scopes)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    if ruleset < 0:
        return
    try:
        for path, rights in rights_by_path.items():
            with suppress(OSError):
                handle = os.open(path, _O_PATH)
                _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, handle), 0)
                os.close(handle)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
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
    _call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, struct.pack("HP", len(instructions), ctypes.addressof(code)))
