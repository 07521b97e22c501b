"""The protocol behind which a folder, a git commit and a GitHub commit look the same."""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

MAX_FILE_BYTES = 20 * 1024 * 1024


class Entry(NamedTuple):
    id: str  # Equal ids mean equal content. A git blob id wherever there is one.
    is_link: bool = False  # A symbolic link: its content is its target.
    is_closed_folder: bool = False  # Stands for the unknown files of a folder on disk that cannot be listed.


class Unreadable(NamedTuple):
    reason: str


TOO_LARGE = Unreadable(f"larger than the limit of {MAX_FILE_BYTES // 1024 // 1024} MB")
CLOSED_FOLDER = Unreadable("a folder that cannot be read")


class Tree(Protocol):
    def entries(self) -> Mapping[str, Entry]:
        """Every file by its path from the root, with `/`. No submodules, and no folders but closed ones."""

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]:
        """An answer for each path, all of which are entries. A file past the size limit is not fetched."""


class TaggedTree(NamedTuple):
    """It costs nothing until the tree is asked."""

    tag: str
    tree: Tree
