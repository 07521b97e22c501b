"""The parent's hold on the fork server and on each of its children."""

import asyncio
import os
import pickle
import socket
import sys
from contextlib import suppress

import msgspec

from bot.isolation import messages
from bot.isolation.errors import ReviewAborted, SandboxError
from bot.memory import hold, parsed_size

# PATH finds helm and kustomize. Some builds of Python need the two after it to start.
_KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "PYTHONHOME", "TMPDIR")
_BEING_SENT = "a file that it reads"
_DECODER: msgspec.json.Decoder[messages.Question | messages.Outcome] = msgspec.json.Decoder(
    messages.Question | messages.Outcome
)


class Gone(Exception):
    """The process at the other end has closed its socket."""


class Child:
    def __init__(self, pid: int, channel: socket.socket, lifeline: socket.socket) -> None:
        self.pid = pid
        self._channel = channel
        self._lifeline = lifeline
        channel.setblocking(False)

    def set_paused(self, is_paused: bool) -> None:
        with suppress(OSError):  # It has ended, or its fork server has.
            self._lifeline.send(messages.PAUSE if is_paused else messages.RESUME)

    async def send(self, message: object) -> None:
        pickled = pickle.dumps(message)
        hold(_BEING_SENT, 2 * len(pickled))  # The child may be slow to take it.
        with suppress(ConnectionError):  # The next `receive` will tell.
            await asyncio.get_running_loop().sock_sendall(self._channel, pickled)
        hold(_BEING_SENT, 0)

    async def receive(self) -> messages.Question | messages.Outcome:
        (length,) = messages.LENGTH.unpack(await _read(self._channel, messages.LENGTH.size))
        if length > messages.MAX_MESSAGE_BYTES:
            raise ReviewAborted(f"the report is larger than the limit of {messages.MAX_MESSAGE_BYTES >> 20} MB")
        hold(messages.REPORT, length, "message")
        encoded = await _read(self._channel, length)
        hold(messages.REPORT, parsed_size(encoded), "message")
        try:
            return _DECODER.decode(encoded)
        except (msgspec.DecodeError, RecursionError) as error:
            raise ReviewAborted("the review's process gave an answer that cannot be read", str(error)) from None

    async def end(self) -> int | None:
        """Has the process group killed. Gives the child's exit code, or None if the fork server has died."""
        with self._channel, self._lifeline:
            try:
                self._lifeline.shutdown(socket.SHUT_WR)
                return int(*messages.EXIT_CODE.unpack(await _read(self._lifeline, messages.EXIT_CODE.size)))
            except (OSError, Gone):
                return None
            finally:
                hold(messages.REPORT, 0, "message")  # Whoever keeps the report says so.


class ForkServer:
    def __init__(self, reviewer: str) -> None:
        self._reviewer = reviewer
        self._in_turn = asyncio.Lock()

    async def start(self) -> None:
        environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        environment["PYTHONPATH"] = os.pathsep.join(os.path.abspath(folder) for folder in sys.path)  # noqa: ASYNC240
        self._control, theirs = socket.socketpair()
        self._control.setblocking(False)
        with theirs:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-X", "utf8", "-m", "bot.isolation.forkserver", self._reviewer),
                stdin=theirs.fileno(),
                stdout=asyncio.subprocess.DEVNULL,
                env=environment,
                cwd="/",
                # It must outlive a kill of the parent's group, to end the children. In a session of their own, Linux
                # would give them as much CPU time as the parent, however low their priority.
                process_group=0,
            )
        try:
            await _read(self._control, 1)
        except Gone:
            await self.stop()
            raise SandboxError("the fork server did not start") from None

    async def stop(self) -> None:
        self._control.close()
        await self._process.wait()

    async def fork(self) -> Child:
        async with self._in_turn:
            try:
                return await self._request_child()
            except (OSError, Gone):
                await self.stop()
                await self.start()
                return await self._request_child()

    async def _request_child(self) -> Child:
        (channel, their_channel), (lifeline, their_lifeline) = socket.socketpair(), socket.socketpair()
        with their_channel, their_lifeline:
            try:
                socket.send_fds(self._control, [b"!"], [their_channel.fileno(), their_lifeline.fileno()])
                await _read(self._control, 1)  # macOS loses descriptors that are closed before they arrive.
                their_lifeline.close()
                lifeline.setblocking(False)
                (pid,) = messages.PID.unpack(await _read(lifeline, messages.PID.size))
            except BaseException:
                channel.close()
                lifeline.close()
                raise
        return Child(pid, channel, lifeline)


async def _read(source: socket.socket, length: int) -> bytearray:
    content = bytearray(length)
    missing = memoryview(content)
    while missing:
        try:
            count = await asyncio.get_running_loop().sock_recv_into(source, missing)
        except ConnectionError:
            count = 0
        if not count:
            raise Gone
        missing = missing[count:]
    return content
