"""A packaged chart as a tree, unpacked in memory and within limits."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Collection, Mapping

from bot.trees.tree import Entry

MAX_UNPACKED_MB = 32
_MOST_FILES = 5000


class BadArchive(Exception):
    pass


class Archive:
    """Holds only regular files, without the folder that the package puts around them."""

    def __init__(self, content: bytes, content_id: str) -> None:
        self._id = content_id
        try:
            self._files = _unpack(content)
        except (OSError, EOFError, ValueError, RecursionError, zlib.error, tarfile.TarError):
            raise BadArchive("not a gzipped tar archive") from None

    def entries(self) -> Mapping[str, Entry]:
        return {path: Entry(f"{self._id}/{path}") for path in self._files}

    def read(self, paths: Collection[str]) -> Mapping[str, bytes]:
        return {path: self._files[path] for path in paths}


def _unpack(content: bytes) -> dict[str, bytes]:
    limit = MAX_UNPACKED_MB * 1024 * 1024
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limit + 1)
    if len(unpacked) > limit:
        raise BadArchive(f"larger than the limit of {MAX_UNPACKED_MB} MB once unpacked")
    files = {}
    with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as archive:
        for count, member in enumerate(archive):
            if count >= _MOST_FILES:
                raise BadArchive(f"past the limit of {_MOST_FILES:,} files")
            steps = [step for step in member.name.split("/") if step not in ("", ".")][1:]
            if member.isreg() and not member.issparse() and steps and ".." not in steps:
                files["/".join(steps)] = unpacked[member.offset_data : member.offset_data + member.size]
    return files
