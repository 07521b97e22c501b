"""The life of one review's process. Its trees ask the parent for everything."""

import math
import os
import pickle
import resource
import signal
import socket
import sys
import tempfile
import traceback
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from bot.errors import MachineTrouble, UserError
from bot.isolation import messages
from bot.render.confine.cpu import PROGRAMS
from bot.review.result import Report
from bot.trees.tree import Entry, TaggedTree, Unreadable

_CHECK_SECONDS = 0.05
_NICENESS = 10  # Webhooks, the queue and its database come first.
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Parent:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._incoming = channel.makefile("rb")

    def send(self, message: messages.Question | messages.Outcome) -> None:
        encoded = msgspec.json.encode(message)
        self._channel.sendall(messages.LENGTH.pack(len(encoded)) + encoded)

    def receive(self) -> Any:
        return pickle.load(self._incoming)

    def ask(self, question: messages.Question) -> dict[str, Any]:
        self.send(question)
        return self.receive_answer()

    def receive_answer(self) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        while not isinstance(items := self.receive(), messages.Proceed):
            answer.update(items)
        PROGRAMS.at_once = items.programs_at_once
        return answer


class RemoteTree:
    def __init__(self, parent: Parent, name: messages.TreeName) -> None:
        self._parent = parent
        self._name: messages.TreeName = name
        self._entries: Mapping[str, Entry] | None = None

    def entries(self) -> Mapping[str, Entry]:
        if self._entries is None:
            self._entries = self._parent.ask(messages.ListEntries(self._name))
        return self._entries

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]:
        return self._parent.ask(messages.ReadFiles(self._name, list(paths)))


def run(review: Callable[..., Report], channel: socket.socket, scratch: str) -> None:
    if scratch:
        tempfile.tempdir = os.environ["TMPDIR"] = scratch
    parent = Parent(channel)
    try:
        limits, config = parent.receive()
        _impose(limits)
        parent.receive_answer()
        parent.send(messages.Finished(_review(review, parent, config)))
    except MemoryError:
        os._exit(messages.OUT_OF_MEMORY)
    except UserError as error:
        parent.send(messages.Refused(str(error), isinstance(error, MachineTrouble)))
    except Exception as error:
        parent.send(messages.Crashed(type(error).__name__, traceback.format_exc()))


def _review(review: Callable[..., Report], parent: Parent, config: bytes) -> Report:
    @cache
    def tags() -> list[TaggedTree]:
        return [TaggedTree(tag, RemoteTree(parent, messages.TAGGED + tag)) for tag in parent.ask(messages.ListTags())]

    return review(RemoteTree(parent, "old"), RemoteTree(parent, "new"), config, tags)


def _impose(limits: messages.Limits) -> None:
    os.nice(_NICENESS)
    memory = limits.memory_mib * 1024 * 1024
    PROGRAMS.most_idle_seconds = limits.seconds  # Watching a program that hangs looks like work to the parent.
    # The parent keeps the time. The limit on CPU ends a child that has lost both parent and fork server.
    cpu_seconds = math.ceil(limits.seconds) * 2
    for kind, limit in (resource.RLIMIT_DATA, memory), (resource.RLIMIT_CPU, cpu_seconds), (resource.RLIMIT_CORE, 0):
        with suppress(ValueError, OSError):  # The system has a lower limit, or does not know this one.
            resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))

    # macOS does not enforce RLIMIT_DATA, and hides from the parent what ended programs have used.
    def check(*_: object) -> None:
        if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT > memory:
            os._exit(messages.OUT_OF_MEMORY)
        if sum(os.times()[:4]) > limits.seconds:
            os._exit(messages.OUT_OF_TIME)

    signal.signal(signal.SIGPROF, check)
    signal.setitimer(signal.ITIMER_PROF, _CHECK_SECONDS, _CHECK_SECONDS)
