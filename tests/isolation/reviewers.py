"""Stands in for the pipeline in the child. The configuration names what to do, and a report carries the result."""

import json
import mmap
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress

from bot.errors import UserError
from bot.review.result import Report

seen = []


def review(old, new, config, release):
    return Report(config_problem=json.dumps(globals()[config.decode()](old, new, release)))


def read_all(old, new, release):
    tagged = release()
    trees = {"old": old, "new": new, **({tagged.tag: tagged.tree} if tagged else {})}
    return {
        name: {path: repr(content) for path, content in tree.read(tree.entries()).items()}
        for name, tree in trees.items()
    }


def remember(old, new, release):
    seen.extend(new.entries())
    return seen


def look_around(old, new, release):
    descriptors = []
    for descriptor in range(3, 256):
        with suppress(OSError):
            os.fstat(descriptor)
            descriptors.append(descriptor)
    return {"environment": dict(os.environ), "descriptors": descriptors, "fork_server": os.getppid()}


def hang_with_a_tool(old, new, release):
    tool = subprocess.Popen(["sleep", "600"])
    new.read([json.dumps({"pids": [os.getpid(), tool.pid], "fork_server": os.getppid(), "temp": tempfile.mkdtemp()})])
    time.sleep(600)


def spin(old, new, release):
    while True:
        pass


def allocate(old, new, release):
    return len(b"x" * 2**30)


def grow_past_the_kernels_count(old, new, release):
    with mmap.mmap(-1, 2**29) as shared:
        while True:
            for page in range(0, len(shared), mmap.PAGESIZE):
                shared[page] = 1


def segfault(old, new, release):
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
    os.kill(os.getpid(), signal.SIGSEGV)


def raise_a_bug(old, new, release):
    raise KeyError("text from a file")


def refuse(old, new, release):
    raise UserError("no such thing")


def quote_a_whole_file(old, new, release):
    raise KeyError("x" * 1_000_000 + "the end")


def say_too_much(old, new, release):
    return "x" * 2**25


def ask_nonsense(old, new, release):
    new.read([7])
