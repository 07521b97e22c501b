"""Starts a child for each review, serves it files, and keeps the time."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol, Self

from bot.errors import MachineTrouble, UserError
from bot.isolation import messages
from bot.isolation.cores import Cores, Turn
from bot.isolation.errors import ReviewAborted, SandboxError
from bot.isolation.messages import Limits
from bot.isolation.processes import Child, ForkServer, Gone
from bot.render.confine.cpu import Meter, usable_cores
from bot.review.result import Report
from bot.trees.tree import Entry, Unreadable

_LONGEST_ERROR = 8000
_READING_SECONDS = 1
_BYTES_PER_PORTION = 256 * 1024
_BYTES_PER_ITEM = 200

Item = tuple[str, object]


class AsyncTree(Protocol):
    """A `Tree` whose answers are awaited."""

    async def entries(self) -> Mapping[str, Entry]: ...

    async def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]: ...


TagLister = Callable[[], Awaitable[Sequence[tuple[str, AsyncTree]]]]


class Sandbox:
    """`reviewer` names the function that the children run."""

    def __init__(
        self, limits: Limits | None = None, reviewer: str = "bot.isolation.engine:review", cores: int | None = None
    ) -> None:
        self._limits = limits or Limits()
        self._fork_server = ForkServer(reviewer)
        self._cores = Cores(cores or usable_cores())

    async def __aenter__(self) -> Self:
        await self._fork_server.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._fork_server.stop()

    def for_owner(self, owner: Hashable) -> Callable[..., Awaitable[Report]]:
        return partial(self.review, owner=owner)

    async def review(
        self, old: AsyncTree, new: AsyncTree, config: bytes, tags: TagLister, owner: Hashable = None
    ) -> Report:
        """What the trees raise passes through. The child and all that it started are dead when this returns."""
        with self._cores.turn(owner) as turn:
            await turn.take()
            child = await self._fork_server.fork()
            try:
                turn.watch(child.set_paused)
                await child.send((self._limits, config))
                outcome = await self._converse(child, turn, _Trees(old, new, tags))
            except Gone:
                outcome = None
            finally:
                exit_code = await child.end()
        match outcome:
            case messages.Finished(report):
                return report
            case messages.Refused(message, is_machine_trouble):
                raise (MachineTrouble if is_machine_trouble else UserError)(_shortened(message))
            case messages.Crashed(error_type, traceback):
                raise ReviewAborted(f"the review met a fault in manifest-review ({error_type})", _shortened(traceback))
        raise self._cause_of_death(exit_code)

    async def _converse(self, child: Child, turn: Turn, trees: "_Trees") -> messages.Outcome:
        meter = Meter(child.pid)
        while True:
            await turn.take()
            await child.send(messages.Proceed(self._cores.share))
            message = await self._receive(child, turn, meter)
            if isinstance(message, messages.Outcome):
                return message
            turn.leave()
            for portion in _portions(await trees.answer(message)):
                await child.send(portion)

    async def _receive(self, child: Child, turn: Turn, meter: Meter) -> messages.Question | messages.Outcome:
        receiving = asyncio.create_task(child.receive())
        try:
            read_at = turn.seconds
            while not (await asyncio.wait([receiving], timeout=_READING_SECONDS))[0]:
                if turn.seconds == read_at:
                    continue  # It is paused.
                meter.read(min(turn.seconds - read_at, _READING_SECONDS))
                read_at = turn.seconds
                if meter.cpu_seconds > self._limits.seconds:
                    raise self._cause_of_death(messages.OUT_OF_TIME)
                if meter.idle_seconds >= self._limits.seconds:
                    raise SandboxError(f"the review's process hung: it did nothing for {self._limits.seconds:g} s")
            return receiving.result()
        finally:
            receiving.cancel()
            await asyncio.wait([receiving])  # Or it would still be watching a socket that is about to be closed.

    def _cause_of_death(self, exit_code: int | None) -> Exception:
        if exit_code is None or exit_code == -signal.SIGKILL:
            return SandboxError("the review's process was killed, perhaps because the machine ran out of memory")
        if exit_code in (messages.OUT_OF_TIME, -signal.SIGXCPU):
            return ReviewAborted(f"the review took longer than the limit of {self._limits.seconds:g} s of CPU time")
        if exit_code == messages.OUT_OF_MEMORY:
            return ReviewAborted(f"the review needed more memory than the limit of {self._limits.memory_mib} MiB")
        how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
        return ReviewAborted(f"the review's process died ({how}), perhaps for lack of memory")


class _Trees:
    """All that one child can learn."""

    def __init__(self, old: AsyncTree, new: AsyncTree, tags: TagLister) -> None:
        self._trees = {"old": old, "new": new}
        self._list_tags = tags

    async def answer(self, question: messages.Question) -> Iterable[Item]:
        if isinstance(question, messages.ListTags):
            tagged = await self._list_tags()
            self._trees |= {messages.TAGGED + tag: tree for tag, tree in tagged}
            return [(tag, None) for tag, _ in tagged]
        tree = self._trees[question.tree]
        if isinstance(question, messages.ListEntries):
            return (await tree.entries()).items()
        return (await tree.read(question.paths)).items()


def _portions(items: Iterable[Item]) -> Iterator[list[Item]]:
    """A tree may keep its answer packed or on disk, and the whole of it need never be in this process's memory."""
    portion: list[Item] = []
    size = 0
    for path, value in items:
        portion.append((path, value))
        size += _BYTES_PER_ITEM + len(path) + (len(value) if isinstance(value, bytes) else 0)
        if size >= _BYTES_PER_PORTION:
            yield portion
            portion, size = [], 0
    yield portion


def _shortened(error: str) -> str:
    """It may quote a whole file, and goes into the log and the queue."""
    half = _LONGEST_ERROR // 2
    return error if len(error) <= _LONGEST_ERROR else f"{error[:half]}…{error[-half:]}"
