"""Bytes that wait in a temporary file without a name, once they are more than a few."""

import weakref
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from typing import IO

from bot.errors import MachineTrouble


class Spool:
    def __init__(self, most_in_memory: int) -> None:
        self._file = SpooledTemporaryFile(most_in_memory)  # noqa: SIM115
        self.close = weakref.finalize(self, _discard, self._file)
        self.size = 0

    def append(self, content: bytes) -> None:
        try:
            self._file.seek(self.size)
            self._file.write(content)
            self._file.flush()
        except OSError as error:
            raise MachineTrouble(f"the files could not be kept on this machine: {error.strerror or error}") from None
        self.size += len(content)

    def read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        return self._file.read(size)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk, closing tries to write once more.
        file.close()
