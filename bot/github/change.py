"""What a pull request changes, from its merge base, and the engine's report on that."""

import posixpath
from collections.abc import Collection, Iterator
from heapq import merge
from itertools import accumulate, groupby, islice
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from bot.config import CONFIG_PATH, ConfigError, parse_config
from bot.github.api.errors import GitHubError
from bot.github.api.remote import Remote, each
from bot.github.publishing.overlaps import merge_overlaps
from bot.github.reading.blobs import BLOBS_PER_BATCH, BYTES_PER_PATH, LARGEST_IN_BATCH, Blobs
from bot.github.reading.commits import CommitReader, Engine, TaggedCommit, list_tags
from bot.github.reading.comparison import DIFF, Comparison, compare, lacks_diff
from bot.github.reading.diff import Diff
from bot.github.reading.go_changes import generating_files
from bot.github.reading.packed import Blob, Listing
from bot.github.reading.pull import ConfigFile
from bot.github.reading.reach import is_read
from bot.isolation.messages import REPORT
from bot.memory import hold, size_of
from bot.review.relevance import may_matter
from bot.review.result import Report

_MOST_LISTED_FILES = 3000
_FILES_PER_PAGE = 100
_LARGEST_UNASKED = 20_000
_MOST_FETCHED_UNKNOWN = 20
_MOST_FOLDERS_UP = 10  # Each may cost a pass over all files.
_MOST_PREFETCHED_BYTES = 16 * 1024 * 1024


class Examined(NamedTuple):
    report: Report
    ran: bool = False  # Whether the engine did.
    bad_config: str = ""  # What is wrong with the configuration in force.
    blocked: bool = False  # There was something to review, and the bad configuration prevented it.


class Change:
    def __init__(self, remote: Remote, head: str, comparison: Comparison) -> None:
        self._remote = remote
        self.merge_base = comparison.merge_base
        self._files = comparison.files
        self._is_cut = comparison.is_cut
        self._blobs = Blobs(remote)
        self._old = CommitReader(remote, comparison.merge_base, self._blobs)
        self._new = CommitReader(remote, head, self._blobs)

    @classmethod
    async def between(cls, remote: Remote, base: str, head: str) -> "Change":
        return cls(remote, head, await compare(remote, base, head))

    async def examine(self, config: ConfigFile, engine: Engine, *, with_release: bool = True) -> Examined:
        touched = await self._worth_a_review(config)
        content, bad_config = config.content, ""
        try:
            if content:
                parse_config(content, config.source)
        except ConfigError as error:
            content, bad_config = b"", str(error)
        # The pull request that mends the configuration must be able to pass.
        if not touched or (bad_config and CONFIG_PATH not in touched):
            return Examined(Report(), bad_config=bad_config, blocked=bool(touched))
        await self._prefetch(touched)

        found: list[list[TaggedCommit]] = [] if with_release else [[]]

        async def tags() -> list[TaggedCommit]:
            if not found:  # The engine runs again where suggestions overlap.
                found.append(await list_tags(self._remote, self._blobs))
            return found[0]

        async def review(new: CommitReader) -> Report:
            return await engine(self._old, new, content, tags)

        report = await review(self._new)
        hold(REPORT, size_of(report))
        report = await merge_overlaps(report, self._new, review)
        return Examined(report, ran=True, bad_config=bad_config)

    async def diff(self, number: int, paths: Collection[str]) -> Diff:
        """Holds at least those of `paths` that GitHub shows. It may be of a newer head: look at the head afterwards."""
        files = list(self._files)
        missing = set(paths).intersection(await self._touched()) - _names(files) if self._is_cut else set()
        for page in range(1, _MOST_LISTED_FILES // _FILES_PER_PAGE + 1):
            if not missing:
                break
            url = f"{self._remote.url}/pulls/{number}/files?per_page={_FILES_PER_PAGE}&page={page}"
            try:
                listed, more = await self._remote.api.page(url)
            except GitHubError as error:
                if not lacks_diff(error):
                    raise
                break  # What has no line in the diff is told in the review's body.
            files += [file for file in listed if missing & _names([file])]
            hold(DIFF, size_of(files))
            missing = missing - _names(listed) if more else set()
        return Diff(files)

    async def _worth_a_review(self, config: ConfigFile) -> list[str]:
        """The changed files to fetch in advance. Empty if the engine would read none."""
        touched = await self._touched()
        if by_name := [path for path in touched if may_matter(path)]:
            return by_name
        if in_go := await generating_files(self._new, touched, self._files):
            return in_go
        return touched[:_MOST_FETCHED_UNKNOWN] if touched and await is_read(self._new, touched, config.content) else []

    async def _touched(self) -> list[str]:
        if not self._is_cut:
            return sorted(_names(self._files))
        old, new = await each(CommitReader.files, (self._old, self._new))
        touched, size = [], 0
        for path in _differing(old, new):
            touched.append(path)
            size += len(path) + 2 * BYTES_PER_PATH  # It is fetched on both sides.
            hold("the names of the changed files", size)
        return touched

    async def _prefetch(self, paths: list[str]) -> None:
        """The engine asks for one side, then the other, then context piece by piece. This makes one call of that."""
        sides = await each(CommitReader.files, (self._old, self._new))
        blobs = [side[path] for path in paths for side in sides if path in side and side[path].size <= LARGEST_IN_BATCH]
        blobs += _surroundings(sides[1], paths, room=BLOBS_PER_BATCH - len(blobs))
        totals = accumulate(blob.size for blob in blobs)
        await self._blobs.read(it for it, total in zip(blobs, totals, strict=True) if total <= _MOST_PREFETCHED_BYTES)


def _differing(old: Listing, new: Listing) -> Iterator[str]:
    for path, items in groupby(merge(old.items(), new.items()), key=lambda item: item[0]):
        first, *second = items
        if second != [first]:
            yield path


def _surroundings(files: Listing, touched: list[str], room: int) -> list[Blob]:
    """The small manifests of the widest folder around the change that has no more of them than there is room for."""
    chosen: list[Blob] = []
    nearest = PurePosixPath(posixpath.commonpath([posixpath.dirname(path) for path in touched]))
    for folder in (nearest, *nearest.parents[:_MOST_FOLDERS_UP]):
        prefix = f"{folder}/" if folder.name else ""
        small = (path for path, blob in files.under(prefix) if blob.size <= _LARGEST_UNASKED)
        inside = list(islice(filter(may_matter, small), max(room + 1, 0)))
        if len(inside) > room:
            break
        chosen = [files[path] for path in inside]
    return chosen


def _names(files: list[Any]) -> set[str]:
    return {file[key] for file in files for key in ("filename", "previous_filename") if file.get(key)}
