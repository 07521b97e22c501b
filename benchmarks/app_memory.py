"""The peak memory of the server's own process. `python -m benchmarks.app memory` runs these."""

import asyncio
import random
import re
from collections.abc import Iterator
from pathlib import Path

from pygit2.enums import FileMode

from benchmarks.app_load import PATIENCE
from benchmarks.servers import MIB, Figure, fresh_server
from tests.fake_github import FakeGitHub
from tests.fake_github.records import Event
from tests.fake_github.repository import Pull, Repository
from tests.server.pulls import BASE, CHANGE, CLEAN, assert_reviewed_once
from tests.waiting import until

FILES = 60_000
LARGE_REPOSITORIES = 28
MEMORY_BOUND_MIB = 512
COPIES = 4  # Of each extreme pull request, each in an installation of its own.
LARGE_WEBHOOKS = 20


def large_tree(top_folders: int) -> dict[str, str]:
    """A tenth are manifests. No two names or contents are the same."""
    chance = random.Random(0)
    files = {}
    for number in range(FILES):
        name = f"app-{chance.getrandbits(48):x}"
        stem = f"team-{number % top_folders}/services/service-{number % 1000}/{name}"
        is_manifest = chance.random() < 0.1
        files[f"{stem}.yaml" if is_manifest else f"{stem}.ts"] = CLEAN.format(name=name) if is_manifest else name
    return files


async def large_repositories() -> list[Figure]:
    """GitHub cuts such a listing short. Every seventh has so many top folders that it is read level by level."""
    async with fresh_server() as (github, server):
        narrow, wide = (github.create_repository(f"acme/of-{tops}", BASE | large_tree(tops)) for tops in (10, 200))
        pulls = []
        for number in range(LARGE_REPOSITORIES):
            installation = github.install() if number < 12 else github.installation  # 20 run at once.
            repository = github.create_repository(f"acme/large-{number}", {}, installation)
            repository.git = (narrow if number % 7 else wide).git  # The server cannot tell, and shares nothing.
            pulls.append(repository.open_pull(CHANGE, head=repository.git.sha("refs/pull/1/head")))
        await github.deliver()
        await until(lambda: all(pull.check_runs for pull in pulls), PATIENCE)
        assert_reviewed_once(*pulls)
        name = f"{LARGE_REPOSITORIES} repositories of {FILES:,} files at once: the server's peak memory (MiB)"
        return [Figure(name, peak_bytes(server.process.pid) / MIB, MEMORY_BOUND_MIB)]


def peak_bytes(pid: int) -> int:
    """As Linux records it."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024


def with_repeated_folder(repository: Repository, files: dict[str, str], times: int) -> Repository:
    git = repository.git
    folder = git.repo[git.commit(None, files, "A folder")].tree.id
    root = git.repo.TreeBuilder(git.repo[repository.tip()].tree)
    for number in range(times):
        root.insert(f"copy-{number}", folder, FileMode.TREE)
    author = git.repo[repository.tip()].author
    git.repo.create_commit("refs/heads/main", author, author, "Grow", root.write(), [repository.tip()])
    return repository


def extreme_pulls(github: FakeGitHub) -> Iterator[Pull]:
    """Each is near one of the limits."""
    chance = random.Random(0)

    def repository() -> Repository:
        return github.create_repository(f"acme/extreme-{len(github.repositories)}", BASE, github.install())

    def text(size: int) -> str:
        return chance.randbytes(size // 2).hex()

    for times in 25, 50:  # Listed folder by folder, and level by level.
        sources = {f"{number % 100}/{text(24)}.ts": str(number) for number in range(490_000 // times)}
        yield with_repeated_folder(repository(), sources, times).open_pull(CHANGE)
    yield repository().open_pull(CHANGE | {f"large/{n}.yaml": f"a: {text(19 * MIB)}\n" for n in range(6)})
    yield repository().open_pull(CHANGE | {f"diff/{n}.txt": f"{text(45_000)}🙂\n" for n in range(290)})
    ignores = "".join(f"# manifest-review: ignore[security/privileged] {text(900)}\n" for _ in range(10_000))
    yield repository().open_pull(CHANGE | {f"report/{n}.yaml": f"{ignores}a: {n}\n" for n in range(2)})


async def extremes() -> list[Figure]:
    async with fresh_server() as (github, server):
        pulls = []
        for pull in list(extreme_pulls(github)):
            pulls.append(pull)
            for _ in range(COPIES - 1):
                copy = github.create_repository(f"acme/copy-{len(github.repositories)}", {}, github.install())
                copy.git = pull.git
                pulls.append(copy.open_pull({}, head=pull.head))
        assert {delivery.status for delivery in await github.deliver()} == {202}
        large = Event("push", {"commits": "x" * 24 * MIB}, "large")
        while not all(pull.check_runs for pull in pulls):
            answers = {it.status for it in await asyncio.gather(*(github.send(large) for _ in range(LARGE_WEBHOOKS)))}
            assert answers <= {200, 408, 503, 0}, answers  # A busy fake may be too slow, or give up first.
            await asyncio.sleep(30)
        unreviewed = [pull.check_runs[0].summary for pull in pulls if not pull.reviews]
        assert not unreviewed, unreviewed
        name = f"{len(pulls)} pull requests near the limits at once, and webhooks of 24 MB"
        return [
            Figure(f"{name}: the server's peak memory (MiB)", peak_bytes(server.process.pid) / MIB, MEMORY_BOUND_MIB),
            Figure(f"{name}: waits for memory", len(server.logged("job waits for memory"))),
        ]
