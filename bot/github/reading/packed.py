"""A commit's files in a tenth of the memory that a dict takes. The server holds those of many reviews at once."""

import sys
import zlib
from bisect import bisect_right
from collections.abc import ItemsView, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import msgspec

_FILES_PER_BLOCK = 128
_BYTES_PER_OPEN_FILE = 300  # Beside its path.


class Blob(NamedTuple):
    id: str
    size: int
    is_link: bool


_DECODER = msgspec.msgpack.Decoder(dict[str, Blob])


class Listing(Mapping[str, Blob]):
    """Sorted by path, in compressed blocks. Looking up neighbours one after another is as quick as walking them."""

    def __init__(self, files: Iterable[tuple[str, Blob]]) -> None:
        """`files` must be sorted."""
        self._count = 0
        self._first_paths: list[str] = []
        self._blocks: list[bytes] = []
        self._opened: tuple[int, dict[str, Blob]] = -1, {}
        self.extend(files)

    def extend(self, files: Iterable[tuple[str, Blob]]) -> bool:
        """With files that sort after its own, which are packed as they come. Tells whether there were any."""
        before, rows = self._count, iter(files)
        while block := dict(islice(rows, _FILES_PER_BLOCK)):
            self._count += len(block)
            self._first_paths.append(next(iter(block)))
            self._blocks.append(zlib.compress(msgspec.msgpack.encode(block), 1))
        return self._count > before

    @property
    def bytes_held(self) -> int:
        longest = max(map(sys.getsizeof, self._first_paths), default=0)
        opened = (_BYTES_PER_OPEN_FILE + longest) * min(self._count, _FILES_PER_BLOCK)
        return opened + sum(map(sys.getsizeof, [*self._blocks, *self._first_paths]))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return (path for path, _ in self.under(""))

    def __getitem__(self, path: str) -> Blob:
        index = bisect_right(self._first_paths, path) - 1
        if index < 0:
            raise KeyError(path)
        return self._block(index)[path]

    def items(self) -> ItemsView[str, Blob]:
        return _Items(self)

    def under(self, prefix: str) -> Iterator[tuple[str, Blob]]:
        """The files whose paths start so."""
        for index in range(max(bisect_right(self._first_paths, prefix) - 1, 0), len(self._blocks)):
            if self._first_paths[index][: len(prefix)] > prefix:
                return
            yield from (item for item in self._block(index).items() if item[0].startswith(prefix))

    def _block(self, index: int) -> dict[str, Blob]:
        if self._opened[0] != index:
            self._opened = index, _DECODER.decode(zlib.decompress(self._blocks[index]))
        return self._opened[1]


class _Items(ItemsView[str, Blob]):
    _mapping: Listing

    def __iter__(self) -> Iterator[tuple[str, Blob]]:
        return self._mapping.under("")
