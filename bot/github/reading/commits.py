"""Commits on GitHub as trees whose answers are awaited, and what an engine is."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from heapq import merge
from typing import Any, NamedTuple

from bot.github.api.remote import Remote
from bot.github.reading.blobs import BYTES_PER_PATH, FILES_READ, Blobs
from bot.github.reading.lazy import LazyValues
from bot.github.reading.listing import LISTINGS, list_files
from bot.github.reading.packed import Listing
from bot.memory import hold
from bot.review.result import Report
from bot.trees.releases import read_tag
from bot.trees.tree import Entry, Unreadable

_MOST_PAGES_OF_TAGS = 5
_TAGS = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    refs(refPrefix: "refs/tags/", first: 100, after: $after, orderBy: {field: TAG_COMMIT_DATE, direction: DESC}) {
      pageInfo { hasNextPage endCursor }
      nodes { name target { __typename oid ... on Tag { target { __typename oid } } } }
    }
  }
}"""


class CommitReader:
    """Always reads by SHA from the base repository, which also holds the commits of forks."""

    def __init__(self, remote: Remote, sha: str, blobs: Blobs) -> None:
        self._remote = remote
        self._sha = sha
        self._blobs = blobs
        self._files: Listing | None = None

    async def files(self) -> Listing:
        if self._files is None:
            self._files = await list_files(self._remote, self._sha)
        return self._files

    async def entries(self) -> Mapping[str, Entry]:
        return LazyValues(await self.files(), lambda blob: Entry(blob.id, blob.is_link))

    async def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]:
        files = await self.files()
        hold(FILES_READ, BYTES_PER_PATH * len(paths))
        wanted: dict[str, Any] = dict.fromkeys(paths)  # In the caller's order, which decides what the budget covers.
        wanted.update((path, files[path]) for path in sorted(paths))
        contents = await self._blobs.read(wanted.values())
        return LazyValues(wanted, lambda blob: contents[blob.id])

    async def with_file(self, path: str, content: bytes) -> "CommitReader":
        patched = CommitReader(self._remote, self._sha, self._blobs)
        others = (item for item in (await self.files()).items() if item[0] != path)
        patched._files = Listing(merge(others, [(path, self._blobs.add(content))]))
        hold(LISTINGS, patched._files.bytes_held, "patched")
        return patched


class TaggedCommit(NamedTuple):
    tag: str
    commit: CommitReader


TagLookup = Callable[[], Awaitable[Sequence[TaggedCommit]]]
# Given the old commit, the new one, a valid configuration file (empty for the defaults) and the tags.
Engine = Callable[[CommitReader, CommitReader, bytes, TagLookup], Awaitable[Report]]


async def list_tags(remote: Remote, blobs: Blobs) -> list[TaggedCommit]:
    """Newest commit first, back to a release of the whole repository: it holds what any older tag shipped."""
    tags: list[TaggedCommit] = []
    after = None
    for _ in range(_MOST_PAGES_OF_TAGS):
        page = (await remote.api.graphql(_TAGS, {**remote.variables, "after": after}))["repository"]["refs"]
        targets = {tag["name"]: tag["target"].get("target", tag["target"]) for tag in page["nodes"]}
        commits = {name: target["oid"] for name, target in targets.items() if target["__typename"] == "Commit"}
        tags += [TaggedCommit(name, CommitReader(remote, sha, blobs)) for name, sha in commits.items()]
        has_release = any(not tag.component and not tag.is_preview for tag in filter(None, map(read_tag, commits)))
        if has_release or not page["pageInfo"]["hasNextPage"]:
            break
        after = page["pageInfo"]["endCursor"]
    return tags
