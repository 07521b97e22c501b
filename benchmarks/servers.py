"""Real servers and a fake GitHub for the App's benchmark."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from tests.fake_github import FakeGitHub
from tests.server.postgres import running_postgres
from tests.server.process import Server
from tests.server.pulls import assert_reviewed_once, open_pull, until_checked

API_SECONDS = 0.05
MIB = 2**20


class Figure(NamedTuple):
    name: str
    value: float
    target: float | None = None

    @property
    def misses(self) -> bool:
        return self.target is not None and self.value > self.target


@asynccontextmanager
async def fresh_server(
    workers: int = 0, command: str = "", **variables: str
) -> AsyncIterator[tuple[FakeGitHub, Server]]:
    """On SQLite, or with workers beside it on PostgreSQL. `command` is that of another version."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        if workers:
            variables["DATABASE_URL"] = stack.enter_context(running_postgres()).new_url()
        async with FakeGitHub(folder) as github:
            github.latency = API_SECONDS
            servers = [Server(github, Path(folder), role, **variables) for role in ["serve", *["worker"] * workers]]
            for server in servers if command else ():
                server.command = [command]
            try:
                await asyncio.gather(*(server.start() for server in servers))
                yield github, servers[0]
            finally:
                for server in servers:
                    await server.kill()


def last_answer(github: FakeGitHub, operation: str, installation: int | None = None) -> float:
    calls = (call for call in github.calls if installation in (None, call.installation))
    return max(call.at for call in calls if call.operation == operation) + API_SECONDS


async def timed_review(github: FakeGitHub) -> float:
    """Seconds from the webhook of a small pull request, in an installation of its own, to its posted review."""
    pull = open_pull(github)
    sent = time.monotonic()
    await github.deliver()
    await until_checked(pull)
    assert_reviewed_once(pull)
    return last_answer(github, "pulls/create-review", pull.repository.installation.id) - sent
