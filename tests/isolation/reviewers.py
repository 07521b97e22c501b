"""Stands in for the pipeline in the child. The configuration names what to do, and a report carries the result."""

import json
import mmap
import os
import signal
import subprocess
import tempfile
import time
from contextlib import suppress

import psutil

from bot.errors import UserError
from bot.review.result import Report

seen = []


def review(old, new, config, tags):
    return Report(config_problem=json.dumps(globals()[config.decode()](old, new, tags)))


def read_all(old, new, tags):
    trees = {"old": old, "new": new, **dict(tags())}
    return {
        name: {path: repr(content) for path, content in tree.read(tree.entries()).items()}
        for name, tree in trees.items()
    }


def remember(old, new, tags):
    seen.extend(new.entries())
    return seen


def look_around(old, new, tags):
    descriptors = []
    for descriptor in range(3, 256):
        with suppress(OSError):
            os.fstat(descriptor)
            descriptors.append(descriptor)
    return {"environment": dict(os.environ), "descriptors": descriptors, "fork_server": os.getppid()}


def find_standing(old, new, tags):
    return {"niceness": os.nice(0), "session": os.getsid(0), "terminal": psutil.Process().terminal()}


def hang_with_a_tool(old, new, tags):
    tool = subprocess.Popen(["sleep", "600"])
    new.read([json.dumps({"pids": [os.getpid(), tool.pid], "fork_server": os.getppid(), "temp": tempfile.mkdtemp()})])
    time.sleep(600)


def spin(old, new, tags):
    while True:
        pass


def spin_in_tools(old, new, tags):
    while True:
        subprocess.run(["sh", "-c", "ulimit -t 1; while :; do :; done"])


def spin_in_one_tool(old, new, tags):
    subprocess.run(["sh", "-c", "while :; do :; done"])


def spin_with_a_tool(old, new, tags):
    tool = subprocess.Popen(["sleep", "600"])
    new.read([json.dumps({"pids": [os.getpid(), tool.pid], "temp": tempfile.mkdtemp()})])
    spin(old, new, tags)


def hang(old, new, tags):
    time.sleep(600)


def allocate(old, new, tags):
    return len(b"x" * 2**30)


def grow_past_the_kernels_count(old, new, tags):
    with mmap.mmap(-1, 2**29) as shared:
        while True:
            for page in range(0, len(shared), mmap.PAGESIZE):
                shared[page] = 1


def segfault(old, new, tags):
    signal.signal(signal.SIGSEGV, signal.SIG_DFL)
    os.kill(os.getpid(), signal.SIGSEGV)


def raise_a_bug(old, new, tags):
    raise KeyError("text from a file")


def refuse(old, new, tags):
    raise UserError("no such thing")


def quote_a_whole_file(old, new, tags):
    raise KeyError("x" * 1_000_000 + "the end")


def say_too_much(old, new, tags):
    return "x" * 2**25


def ask_nonsense(old, new, tags):
    new.read([7])
