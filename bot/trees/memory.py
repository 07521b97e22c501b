"""Trees that are held in memory."""

from collections.abc import Collection, Mapping
from hashlib import sha1

from bot.trees.tree import MAX_FILE_BYTES, TOO_LARGE, Entry, Tree, Unreadable


def blob_id(content: bytes) -> str:
    digest = sha1(b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


class MemoryTree:
    """Files, alone or laid over another tree."""

    def __init__(self, files: Mapping[str, bytes], under: Tree | None = None) -> None:
        self._files = files
        self._under = under

    def entries(self) -> Mapping[str, Entry]:
        own = {path: Entry(blob_id(content)) for path, content in self._files.items()}
        return {**self._under.entries(), **own} if self._under else own

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]:
        own = {path: self._files[path] for path in paths if path in self._files}
        others = [path for path in paths if path not in own]
        contents = dict(self._under.read(others)) if self._under and others else {}
        return contents | {path: TOO_LARGE if len(data) > MAX_FILE_BYTES else data for path, data in own.items()}
