"""A tree with caches, symbolic links followed, and one parse for each content."""

import posixpath
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from bot.trees.tree import Entry, Tree, Unreadable
from rules.lib.kube.source import SourceFile
from rules.lib.memo import Memo
from rules.lib.yaml.file import BIG_FILE

MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_MOST_LINKS_IN_A_ROW = 8


def has_manifest_suffix(path: str) -> bool:
    return path.lower().endswith(MANIFEST_SUFFIXES)


class Cache:
    """Shared by the workspaces of one review: most files are the same in all of them."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes | Unreadable] = {}
        self.files: dict[tuple[str, str], SourceFile] = {}
        self.big_files: dict[str, list[SourceFile]] = {}  # By name: versions and copies of one another.
        self.renders: dict[Any, Any] = {}  # For renderers, keyed by the content ids of what they read.
        self.memo = Memo()


class Workspace:
    def __init__(self, tree: Tree, cache: Cache, *, is_local: bool = False) -> None:
        self.tree = tree
        self.cache = cache
        self.is_local = is_local  # Reading is cheap, so all files may be searched for a word.

    @cached_property
    def entries(self) -> Mapping[str, Entry]:
        return self.tree.entries()

    @property
    def paths(self) -> Collection[str]:
        return self.entries.keys()

    @cached_property
    def closed_folders(self) -> frozenset[str]:
        return frozenset(path for path, entry in self.entries.items() if entry.is_closed_folder)

    def below(self, folder: str) -> Sequence[str]:
        """The files at any depth under a folder, sorted."""
        paths = self._sorted_paths
        # "0" is the character after "/".
        return paths[bisect_left(paths, f"{folder}/") : bisect_left(paths, f"{folder}0")] if folder else paths

    def link_target(self, path: str) -> str | None:
        """The file or folder that a link leads to, or None if that is outside the tree or missing."""
        for _ in range(_MOST_LINKS_IN_A_ROW):
            if path not in self.entries:
                return path if self.below(path) else None
            if not self.entries[path].is_link:
                return path
            target = self._read_entries([path])[path]
            if isinstance(target, Unreadable):
                return None
            path = posixpath.normpath(posixpath.join(posixpath.dirname(path), target.decode(errors="replace")))
        return None

    def read(self, paths: Iterable[str]) -> dict[str, bytes | Unreadable]:
        """The content of those paths that exist, in one batch. A link gives its target's content."""
        targets = self._targets(paths)
        contents = self._read_entries([target for target in targets.values() if target])
        no_file = Unreadable("a symbolic link that does not lead to a file in the repository")
        return {path: contents[target] if target else no_file for path, target in targets.items()}

    def files(self, paths: Iterable[str]) -> list[SourceFile]:
        """Those of the paths that exist and can be read. A link gives its target, under the target's path."""
        targets = dict.fromkeys(target for target in self._targets(paths).values() if target)
        found = []
        for path, content in self._read_entries(targets).items():
            if isinstance(content, bytes):
                key = path, self.entries[path].id
                if key not in self.cache.files:
                    namesakes = self.cache.big_files.setdefault(posixpath.basename(path), [])
                    self.cache.files[key] = SourceFile(path, content.decode(errors="replace"), namesakes)
                    if len(content) >= BIG_FILE:
                        namesakes.append(self.cache.files[key])
                found.append(self.cache.files[key])
        return found

    def file(self, path: str) -> SourceFile | None:
        return next(iter(self.files([path])), None)

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self.entries)

    def _targets(self, paths: Iterable[str]) -> dict[str, str | None]:
        present = [path for path in paths if path in self.entries]
        if any(self.entries[path].is_link for path in present):
            self._read_entries(present)
        targets = {path: self.link_target(path) for path in present}
        return {path: target if target in self.entries else None for path, target in targets.items()}

    def _read_entries(self, paths: Collection[str]) -> dict[str, bytes | Unreadable]:
        contents = self.cache.contents
        missing = {self.entries[path].id: path for path in paths if self.entries[path].id not in contents}
        if missing:
            for path, content in self.tree.read(list(missing.values())).items():
                contents[self.entries[path].id] = content
        return {path: contents[self.entries[path].id] for path in paths}
