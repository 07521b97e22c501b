"""Starts a child for each review, serves it files, and keeps the time."""

import asyncio
import signal
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Protocol, Self

from bot.errors import MachineTrouble, UserError
from bot.isolation import messages
from bot.isolation.errors import ReviewAborted, SandboxError
from bot.isolation.messages import Limits
from bot.isolation.processes import Child, ForkServer, Gone
from bot.review.result import Report
from bot.trees.tree import Entry, Unreadable

_CHILDREN_AT_ONCE = 4
_LONGEST_ERROR = 8000
_SLOW_SECONDS = 3  # After this long a child gives up its place, so that slow reviews hold up no others.


class AsyncTree(Protocol):
    """A `Tree` whose answers are awaited."""

    async def entries(self) -> Mapping[str, Entry]: ...

    async def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]: ...


TagLister = Callable[[], Awaitable[Sequence[tuple[str, AsyncTree]]]]


class Sandbox:
    """`reviewer` names the function that the children run."""

    def __init__(self, limits: Limits | None = None, reviewer: str = "bot.isolation.engine:review") -> None:
        self._limits = limits or Limits()
        self._fork_server = ForkServer(reviewer)
        self._places = asyncio.Semaphore(_CHILDREN_AT_ONCE)

    async def __aenter__(self) -> Self:
        await self._fork_server.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._fork_server.stop()

    async def review(self, old: AsyncTree, new: AsyncTree, config: bytes, tags: TagLister) -> Report:
        """What the trees raise passes through. The child and all that it started are dead when this returns."""
        async with self._place():
            child = await self._fork_server.fork()
            try:
                await child.send((self._limits, config))
                outcome = await self._converse(child, _Trees(old, new, tags))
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

    async def _converse(self, child: Child, trees: "_Trees") -> messages.Outcome:
        loop = asyncio.get_running_loop()
        seconds_left = self._limits.seconds
        while True:
            deadline = loop.time() + seconds_left
            try:
                async with asyncio.timeout_at(deadline):
                    message = await child.receive()
            except TimeoutError:
                raise ReviewAborted(f"the review took longer than the limit of {self._limits.seconds:g} s") from None
            if isinstance(message, messages.Outcome):
                return message
            seconds_left = deadline - loop.time()
            await child.send(await trees.answer(message))

    def _cause_of_death(self, exit_code: int | None) -> Exception:
        if exit_code is None or exit_code == -signal.SIGKILL:
            return SandboxError("the review's process was killed, perhaps because the machine ran out of memory")
        if exit_code == messages.OUT_OF_MEMORY:
            return ReviewAborted(f"the review needed more memory than the limit of {self._limits.memory_mib} MiB")
        how = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
        return ReviewAborted(f"the review's process died ({how}), perhaps for lack of memory")

    @asynccontextmanager
    async def _place(self) -> AsyncIterator[None]:
        await self._places.acquire()
        waiting = asyncio.create_task(asyncio.sleep(_SLOW_SECONDS))
        waiting.add_done_callback(lambda _: self._places.release())
        try:
            yield
        finally:
            waiting.cancel()


class _Trees:
    """All that one child can learn."""

    def __init__(self, old: AsyncTree, new: AsyncTree, tags: TagLister) -> None:
        self._trees = {"old": old, "new": new}
        self._list_tags = tags

    async def answer(self, question: messages.Question) -> object:
        if isinstance(question, messages.ListTags):
            tagged = await self._list_tags()
            self._trees |= {messages.TAGGED + tag: tree for tag, tree in tagged}
            return [tag for tag, _ in tagged]
        tree = self._trees[question.tree]
        if isinstance(question, messages.ListEntries):
            return dict(await tree.entries())
        return dict(await tree.read(question.paths))


def _shortened(error: str) -> str:
    """It may quote a whole file, and goes into the log and the queue."""
    half = _LONGEST_ERROR // 2
    return error if len(error) <= _LONGEST_ERROR else f"{error[:half]}…{error[-half:]}"
