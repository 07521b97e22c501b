"""Fetches the content of files: small ones in batches through GraphQL, the others through REST."""

import base64
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from bot.errors import MachineTrouble
from bot.github.api.remote import Remote, each
from bot.github.reading.lazy import LazyValues
from bot.github.reading.packed import Blob
from bot.trees.memory import blob_id
from bot.trees.tree import MAX_FILE_BYTES, TOO_LARGE, Unreadable

MAX_REVIEW_BYTES = 128 * 1024 * 1024
LARGEST_IN_BATCH = 500_000  # GraphQL cuts a text at 512,000 bytes.
BLOBS_PER_BATCH = 100
_BYTES_PER_BATCH = 2_000_000  # GitHub gives up on a query after 10 s.
_MOST_BYTES_IN_MEMORY = 512 * 1024
_PAST_BUDGET = Unreadable(f"the review has read its limit of {MAX_REVIEW_BYTES // 1024 // 1024} MB from GitHub")


class Blobs:
    """All that one review has read."""

    def __init__(self, remote: Remote, budget: int = MAX_REVIEW_BYTES) -> None:
        self._remote = remote
        self._budget = budget
        self._contents = _Spool()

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
        reply = await self._remote.api.get(f"{self._remote.url}/git/blobs/{sha}")
        self._keep(sha, base64.b64decode(reply["content"]))

    def _keep(self, sha: str, content: bytes) -> None:
        self._contents.add(sha, content)
        self._remote.cache.put(self._remote.scope, sha, content, len(content))


class _Spool:
    """Contents by id. Past a small size they are in a temporary file that has no name."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._spans: dict[str, tuple[int, int]] = {}

    def __contains__(self, sha: str) -> bool:
        return sha in self._spans

    def add(self, sha: str, content: bytes) -> None:
        try:
            start = self._file.seek(0, os.SEEK_END)
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise MachineTrouble(f"the files could not be kept on this machine: {error.strerror or error}") from None
        self._spans[sha] = start, len(content)

    def read(self, sha: str) -> bytes:
        start, size = self._spans[sha]
        self._file.seek(start)
        return self._file.read(size)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing tries to write once more.
        file.close()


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
