"""Fetches the content of files: small ones in batches through GraphQL, the others through REST."""

import binascii
from collections.abc import Iterable, Iterator, Mapping

from bot.github.api.remote import Remote, each
from bot.github.api.spool import Spool
from bot.github.reading.lazy import LazyValues
from bot.github.reading.packed import Blob
from bot.memory import hold
from bot.trees.memory import blob_id
from bot.trees.tree import MAX_FILE_BYTES, TOO_LARGE, Unreadable

MAX_REVIEW_BYTES = 128 * 1024 * 1024
LARGEST_IN_BATCH = 500_000  # GraphQL cuts a text at 512,000 bytes.
BLOBS_PER_BATCH = 100
FILES_READ = "the names of the files that it reads"
BYTES_PER_PATH = 700  # Beside its characters: all that is kept while a file is fetched.
_BYTES_PER_BATCH = 2_000_000  # GitHub gives up on a query after 10 s.
_MOST_BYTES_IN_MEMORY = 256 * 1024
_BYTES_PER_SPAN = 250
_LARGEST_REPLY = MAX_FILE_BYTES * 3 // 2  # Base64, with line ends.
_PAST_BUDGET = Unreadable(f"the review has read its limit of {MAX_REVIEW_BYTES // 1024 // 1024} MB from GitHub")


class Blobs:
    """All that one review has read."""

    def __init__(self, remote: Remote, budget: int = MAX_REVIEW_BYTES) -> None:
        self._remote = remote
        self._budget = budget
        self._contents = _Contents()

    async def read(self, blobs: Iterable[Blob]) -> Mapping[str, bytes | Unreadable]:
        """By blob id."""
        wanted = {blob.id: blob for blob in blobs}
        missing = []
        for blob in wanted.values():
            if blob.id in self._contents or blob.size > min(MAX_FILE_BYTES, self._budget):
                continue
            self._budget -= blob.size
            if (cached := self._remote.cache.get(self._remote.scope, blob.id)) is None:
                missing.append(blob)
            else:
                self._contents.add(blob.id, cached)
        await each(self._fetch_batch, _batches(blob for blob in missing if blob.size <= LARGEST_IN_BATCH))
        await each(self._fetch_one, [blob.id for blob in missing if blob.id not in self._contents])
        return LazyValues(wanted, self._content)

    def _content(self, blob: Blob) -> bytes | Unreadable:
        if blob.id in self._contents:
            return self._contents.read(blob.id)
        return TOO_LARGE if blob.size > MAX_FILE_BYTES else _PAST_BUDGET

    def add(self, content: bytes) -> Blob:
        """A file that exists only in this review."""
        blob = Blob(blob_id(content), len(content), is_link=False)
        self._contents.add(blob.id, content)
        return blob

    async def _fetch_batch(self, ids: list[str]) -> None:
        for sha, node in zip(ids, await self._remote.objects(ids, "... on Blob { text }"), strict=True):
            content = ((node or {}).get("text") or "").encode(errors="replace")
            # The id proves the text whole. It is not where the file is binary, cut short or not UTF-8.
            if blob_id(content) == sha:
                self._keep(sha, content)

    async def _fetch_one(self, sha: str) -> None:
        reply = await self._remote.api.get(f"{self._remote.url}/git/blobs/{sha}", _LARGEST_REPLY)
        self._keep(sha, binascii.a2b_base64(reply.pop("content")))

    def _keep(self, sha: str, content: bytes) -> None:
        self._contents.add(sha, content)
        self._remote.cache.put(self._remote.scope, sha, content, len(content))


class _Contents:
    """By id."""

    def __init__(self) -> None:
        self._spool = Spool(_MOST_BYTES_IN_MEMORY)
        self._spans: dict[str, tuple[int, int]] = {}

    def __contains__(self, sha: str) -> bool:
        return sha in self._spans

    def add(self, sha: str, content: bytes) -> None:
        hold(FILES_READ, min(self._spool.size, _MOST_BYTES_IN_MEMORY) + _BYTES_PER_SPAN * len(self._spans), "kept")
        start = self._spool.size
        self._spool.append(content)
        self._spans[sha] = start, len(content)

    def read(self, sha: str) -> bytes:
        return self._spool.read(*self._spans[sha])


def _batches(blobs: Iterable[Blob]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for blob in blobs:
        if len(batch) == BLOBS_PER_BATCH or size + blob.size > _BYTES_PER_BATCH:
            yield batch
            batch, size = [], 0
        batch.append(blob.id)
        size += blob.size
    if batch:
        yield batch
