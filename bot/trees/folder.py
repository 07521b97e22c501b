"""Files on disk as a tree."""

import os
import posixpath
import stat
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

from bot.errors import UserError
from bot.trees.tree import CLOSED_FOLDER, MAX_FILE_BYTES, TOO_LARGE, Entry, Unreadable

# A `.gitignore` file's folder, and its verdict on a path from there: ignored, brought back, or None.
_Ignores = tuple[tuple[str, Callable[[str], bool | None]], ...]


class FolderTree:
    def __init__(self, root: str, entries: Mapping[str, Entry]) -> None:
        self.root = root
        self._entries = entries

    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]:
        return {path: self._content(path) for path in paths}

    def as_earlier_than(self, later: "FolderTree") -> "FolderTree":
        """With the other's ids for the files that are the same there, so that the two can be compared."""
        entries = {
            path: entry if self._is_same_in(later, path) else entry._replace(id=f"earlier {entry.id}")
            for path, entry in self._entries.items()
        }
        return FolderTree(self.root, entries)

    def _is_same_in(self, other: "FolderTree", path: str) -> bool:
        if other._entries.get(path) != self._entries[path] or self._size(path) != other._size(path):
            return False
        return self._content(path) == other._content(path)

    def _size(self, path: str) -> int | None:
        try:
            return os.lstat(os.path.join(self.root, path)).st_size
        except OSError:
            return None

    def _content(self, path: str) -> bytes | Unreadable:
        full = os.path.join(self.root, path)
        try:
            status = os.lstat(full)
            if stat.S_ISLNK(status.st_mode):
                return os.fsencode(os.readlink(full))
            if stat.S_ISDIR(status.st_mode):
                return CLOSED_FOLDER
            if not stat.S_ISREG(status.st_mode):
                return Unreadable("not a regular file")
            if status.st_size > MAX_FILE_BYTES:
                return TOO_LARGE
            with open(full, "rb") as file:
                return file.read()
        except OSError as error:
            return Unreadable(f"cannot be read: {error.strerror}")


def entry_on_disk(path: str, is_link: bool) -> Entry:
    """An entry whose content is not known, and so equals none in a commit."""
    return Entry(f"disk:{path}", is_link)


def closed_folder(path: str) -> Entry:
    return Entry(f"disk:{path}", is_closed_folder=True)


def walk(root: str, folder: str = "", *, deep: bool = True) -> dict[str, Entry]:
    """The files under a folder that its `.gitignore` files do not ignore."""
    return dict(_walk(root, folder, (), deep))


def _walk(root: str, folder: str, ignores: _Ignores, deep: bool) -> Iterator[tuple[str, Entry]]:
    try:
        children = {child.name: child for child in os.scandir(os.path.join(root, folder))}
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        if not folder:
            raise UserError(f"{root} cannot be read: {error.strerror}") from None
        yield folder, closed_folder(folder)
        return
    if ".gitignore" in children:
        with suppress(OSError):  # As git does.
            ignores = ((folder, _verdicts(children[".gitignore"].path)), *ignores)
    for name, child in children.items():
        path = posixpath.join(folder, name)
        is_folder = child.is_dir(follow_symlinks=False)
        verdicts = (judge(path.removeprefix(base).lstrip("/") + "/" * is_folder) for base, judge in ignores)
        if name == ".git" or next((verdict for verdict in verdicts if verdict is not None), False):
            continue
        if not is_folder:
            yield path, entry_on_disk(path, child.is_symlink())
        elif deep:
            yield from _walk(root, path, ignores, deep)


def _verdicts(gitignore: str) -> Callable[[str], bool | None]:
    from pathspec import GitIgnoreSpec

    with open(gitignore, encoding="utf-8-sig", errors="replace") as file:
        lines = file.read().splitlines()
    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
        except ValueError:
            continue  # git passes over a malformed pattern too.
    spec = GitIgnoreSpec(patterns, backend="simple")
    return lambda path: spec.check_file(path).include
