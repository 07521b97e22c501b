"""Lists the files of a commit, also where GitHub cuts the listing short."""

import stat
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from typing import Any

from bot.errors import UserError
from bot.github.api.remote import Remote, batches, each
from bot.github.reading.packed import Blob, Listing

MAX_FILES = 500_000
MAX_PATH_CHARACTERS = 64_000_000  # Of all paths together.
_BYTES_PER_ENTRY = 600  # In memory.
_MOST_FOLDERS_ONE_BY_ONE = 40
_FOLDERS_PER_QUERY = 100


async def list_files(remote: Remote, sha: str, *, is_part: bool = False) -> Listing:
    """Of a commit, or of a folder as part of one."""
    key = f"files {sha}"
    async with remote.cache.lock(remote.scope, key):
        files: Listing | None = remote.cache.get(remote.scope, key)
        if files is None:
            files = await _whole(remote, sha)
        if files is None:
            async with nullcontext() if is_part else remote.cache.assembling.one_for(remote.installation):
                files = Listing((await _assembled(remote, sha)).items())
        remote.cache.put(remote.scope, key, files, files.bytes_held)
    return files


async def _whole(remote: Remote, sha: str) -> Listing | None:
    reply = await remote.api.get(f"{remote.url}/git/trees/{sha}?recursive=1")
    return None if reply["truncated"] else Listing(_blobs(reply["tree"]).items())


async def _assembled(remote: Remote, sha: str) -> dict[str, Blob]:
    reply = await remote.api.get(f"{remote.url}/git/trees/{sha}")
    if reply["truncated"]:
        raise UserError("a folder of this repository has more entries than GitHub lists")
    files = _blobs(reply["tree"])
    folders = {entry["path"]: entry["sha"] for entry in reply["tree"] if entry["type"] == "tree"}
    if len(folders) > _MOST_FOLDERS_ONE_BY_ONE:
        return files | await _level_by_level(remote, folders)
    tally = _Tally()

    async def list_folder(folder: str) -> Listing:
        listing = await list_files(remote, folders[folder], is_part=True)
        tally.add(folder, listing)
        return listing

    for folder, listing in zip(folders, await each(list_folder, folders), strict=True):
        files |= {f"{folder}/{path}": blob for path, blob in listing.items()}
    return files


def _blobs(entries: list[Any]) -> dict[str, Blob]:
    return {
        entry["path"]: Blob(entry["sha"], entry["size"], entry["mode"] == "120000")
        for entry in entries
        if entry["type"] == "blob"
    }


async def _level_by_level(remote: Remote, folders: dict[str, str]) -> dict[str, Blob]:
    files: dict[str, Blob] = {}
    tally = _Tally()
    while folders:
        async with remote.cache.lock(remote.scope, "folders"):  # The two sides of a change share nearly all.
            entries = await _entries(remote, list(set(folders.values())))
        for path, sha in folders.items():
            tally.add(path, [name for name, _, _ in entries[sha]])
        level = [(f"{path}/{name}", kind, blob) for path, sha in folders.items() for name, kind, blob in entries[sha]]
        files |= {path: blob for path, kind, blob in level if kind == "blob"}
        folders = {path: blob.id for path, kind, blob in level if kind == "tree"}
    return files


async def _entries(remote: Remote, folders: list[str]) -> dict[str, Any]:
    """The name, type and id of what is directly in each folder."""
    found = {sha: remote.cache.get(remote.scope, f"entries {sha}") for sha in folders}

    async def fetch(batch: Sequence[str]) -> None:
        trees = await remote.objects(batch, "... on Tree { entries { name type mode oid size } }")
        for sha, tree in zip(batch, trees, strict=True):
            found[sha] = [
                (entry["name"], entry["type"], Blob(entry["oid"], entry["size"], stat.S_ISLNK(entry["mode"])))
                for entry in tree["entries"]
            ]
            remote.cache.put(remote.scope, f"entries {sha}", found[sha], _BYTES_PER_ENTRY * len(found[sha]))

    await each(fetch, batches([sha for sha in folders if found[sha] is None], _FOLDERS_PER_QUERY))
    return found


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
