"""Lists the files of a commit, also where GitHub cuts the listing short. They are never all unpacked at once."""

import asyncio
import stat
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import nullcontext
from heapq import merge
from itertools import islice
from typing import Any

import msgspec

from bot.errors import UserError
from bot.github.api.errors import ReplyTooLarge
from bot.github.api.remote import Remote, batches, each
from bot.github.reading.packed import Blob, Listing
from bot.memory import MIB, hold

MAX_FILES = 500_000
MAX_PATH_CHARACTERS = 64_000_000  # Of all paths together.
LISTINGS = "the lists of the repository's files"
_LARGEST_REPLY = 32 * MIB  # GitHub cuts a listing at 100,000 entries.
_BYTES_PER_FOLDER = 400  # In memory, beside its path.
_MOST_FOLDERS_ONE_BY_ONE = 40
_FOLDERS_PER_QUERY = 100
_FILES_AT_A_TIME = 8192
_TOO_WIDE = "a folder of this repository has more entries than GitHub lists"

_Entry = tuple[str, bool, Blob]  # A name, and whether it is a folder's.
_ENTRIES = msgspec.msgpack.Decoder(list[_Entry])


async def list_files(remote: Remote, sha: str, *, is_part: bool = False) -> Listing:
    """Of a commit, or of a folder as part of one."""
    key = f"files {sha}"
    async with remote.cache.lock(remote.scope, key):
        files: Listing | None = remote.cache.get(remote.scope, key)
        if files is None:
            files = await _whole(remote, sha)
        if files is None:
            async with nullcontext() if is_part else remote.cache.assembling.one_for(remote.installation):
                files = await _assembled(remote, sha)
        remote.cache.put(remote.scope, key, files, files.bytes_held)
    hold(LISTINGS, files.bytes_held, sha)
    return files


async def _whole(remote: Remote, sha: str) -> Listing | None:
    try:
        reply = await remote.api.get(f"{remote.url}/git/trees/{sha}?recursive=1", _LARGEST_REPLY)
    except ReplyTooLarge:
        return None
    return None if reply["truncated"] else _blobs(reply["tree"])


async def _assembled(remote: Remote, sha: str) -> Listing:
    own, folders = await _top(remote, sha)
    hold(LISTINGS, own.bytes_held + sum(len(name) + _BYTES_PER_FOLDER for name in folders), sha)
    if len(folders) > _MOST_FOLDERS_ONE_BY_ONE:
        return await _Levels(remote, sha).listing(own, folders)
    tally = _Tally()

    async def list_folder(folder: str) -> Iterator[tuple[str, Blob]]:
        listing = await list_files(remote, folders[folder], is_part=True)
        tally.add(folder, listing)
        return ((f"{folder}/{path}", blob) for path, blob in listing.items())

    files = await _packed(iter(merge(own.items(), *await each(list_folder, folders))), sha)
    for part in folders.values():
        hold(LISTINGS, 0, part)
    return files


async def _packed(rows: Iterator[tuple[str, Blob]], sha: str) -> Listing:
    """The largest take seconds, in which the server has other things to do."""
    files = Listing(())
    while files.extend(islice(rows, _FILES_AT_A_TIME)):
        hold(LISTINGS, files.bytes_held, ("growing", sha))
        await asyncio.sleep(0)
    hold(LISTINGS, 0, ("growing", sha))
    return files


async def _top(remote: Remote, sha: str) -> tuple[Listing, dict[str, str]]:
    """The files and the folders that are directly in it."""
    reply = await remote.api.get(f"{remote.url}/git/trees/{sha}", _LARGEST_REPLY)
    if reply["truncated"]:
        raise UserError(_TOO_WIDE)
    return _blobs(reply["tree"]), {entry["path"]: entry["sha"] for entry in reply["tree"] if entry["type"] == "tree"}


def _blobs(entries: list[Any]) -> Listing:
    files = sorted((entry for entry in entries if entry["type"] == "blob"), key=lambda entry: entry["path"])
    return Listing((it["path"], Blob(it["sha"], it["size"], it["mode"] == "120000")) for it in files)


class _Levels:
    """Fetches the folders of a tree level by level, many in one query, and then walks it."""

    def __init__(self, remote: Remote, sha: str) -> None:
        self._remote = remote
        self._sha = sha
        self._which = "levels", sha
        self._packed: dict[str, bytes] = {}  # The entries of each folder, by its id.
        self._bytes_held = 0

    async def listing(self, own: Listing, folders: dict[str, str]) -> Listing:
        tally, level = _Tally(), folders
        while level:
            async with self._remote.cache.lock(self._remote.scope, "folders"):  # The two sides share nearly all.
                await self._load(set(level.values()))
            above, level = level, {}
            for path, sha in above.items():
                entries = self._entries(sha)
                tally.add(path, [name for name, _, _ in entries])
                below = {f"{path}/{name}": blob.id for name, is_folder, blob in entries if is_folder}
                self._hold(sum(map(len, below)) + _BYTES_PER_FOLDER * len(below))
                level |= below
        files = await _packed(iter(merge(own.items(), self._walk(folders))), self._sha)
        hold(LISTINGS, 0, self._which)
        return files

    def _walk(self, folders: dict[str, str]) -> Iterator[tuple[str, Blob]]:
        """In the order of the paths."""
        waiting = sorted(((f"{name}/", Blob(sha, 0, False)) for name, sha in folders.items()), reverse=True)
        while waiting:
            path, blob = waiting.pop()
            if path.endswith("/"):
                inside = ((path + name + "/" * is_folder, it) for name, is_folder, it in self._entries(blob.id))
                waiting += sorted(inside, reverse=True)
            else:
                yield path, blob

    def _entries(self, sha: str) -> list[_Entry]:
        return _ENTRIES.decode(zlib.decompress(self._packed[sha]))

    async def _load(self, folders: set[str]) -> None:
        for sha in folders - self._packed.keys():
            if packed := self._remote.cache.get(self._remote.scope, f"entries {sha}"):
                self._keep(sha, packed)
        await each(self._fetch, batches(sorted(folders - self._packed.keys()), _FOLDERS_PER_QUERY))

    async def _fetch(self, batch: Sequence[str]) -> None:
        try:
            trees = await self._remote.objects(batch, "... on Tree { entries { name type mode oid size } }")
        except ReplyTooLarge:
            if len(batch) == 1:
                raise UserError(_TOO_WIDE) from None
            await self._fetch(batch[: len(batch) // 2])
            return await self._fetch(batch[len(batch) // 2 :])
        for sha, tree in zip(batch, trees, strict=True):
            entries = [
                (it["name"], it["type"] == "tree", Blob(it["oid"], it["size"], stat.S_ISLNK(it["mode"])))
                for it in tree["entries"]
                if it["type"] in ("blob", "tree")
            ]
            self._keep(sha, packed := zlib.compress(msgspec.msgpack.encode(entries), 1))
            self._remote.cache.put(self._remote.scope, f"entries {sha}", packed, len(packed))

    def _keep(self, sha: str, packed: bytes) -> None:
        self._hold(len(packed))
        self._packed[sha] = packed

    def _hold(self, more: int) -> None:
        self._bytes_held += more
        hold(LISTINGS, self._bytes_held, self._which)


class _Tally:
    """A few git objects that repeat each other can stand for billions of paths, or for very long ones."""

    def __init__(self) -> None:
        self._count = self._characters = 0

    def add(self, folder: str, names: Collection[str]) -> None:
        self._count += len(names)
        self._characters += len(folder) * len(names) + sum(map(len, names))
        if self._count > MAX_FILES:
            raise UserError(f"the repository has more files than the limit of {MAX_FILES:,}")
        if self._characters > MAX_PATH_CHARACTERS:
            raise UserError(f"the repository's paths have more characters than the limit of {MAX_PATH_CHARACTERS:,}")
