"""Works out which trees `check` compares, from its paths and `--base`.

Paths on disk are absolute strings, since `pathlib` takes a twentieth of a small run to load.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from os.path import dirname, isdir, join
from typing import NamedTuple

from bot.config import CONFIG_PATH
from bot.errors import UserError
from bot.trees.folder import FolderTree, entry_on_disk, walk
from bot.trees.tree import Entry, TaggedTree, Tree
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES

_PROJECT_FILES = (CONFIG_PATH, "PROJECT", "go.mod")
_UNIT_FILES = ("Chart.yaml", *KUSTOMIZATION_NAMES, "metadata/annotations.yaml")


class Target(NamedTuple):
    """Paths are reported from the root of `new`."""

    old: Tree | None
    new: FolderTree
    named: frozenset[str]  # From the root; "" is all of it.
    tags: Callable[[], Sequence[TaggedTree]] = lambda: ()

    def covers(self, path: str) -> bool:
        while path and path not in self.named:
            path = path.rpartition("/")[0]
        return path in self.named


def find_target(names: Sequence[str], base: str | None) -> Target:
    paths = [_absolute(name) for name in names] or [os.getcwd()]
    missing = {name: path for name, path in zip(names, paths, strict=False) if not os.path.lexists(path)}
    target = _target(paths, base, is_whole=not names)
    for name, path in missing.items():
        was_there = target._replace(named=_named(target.new.root, [path])).covers
        if not (target.old and any(map(was_there, target.old.entries()))):
            raise UserError(f"{name}: no such file or directory")
    return target


def _target(paths: Sequence[str], base: str | None, *, is_whole: bool) -> Target:
    common = os.path.commonpath([path if isdir(path) else dirname(path) for path in paths])
    checkout = next((folder for folder in _upwards(common) if _has_any(folder, [".git"])), None)
    if base is None:
        root = checkout or _root_without_git(common)
        return Target(None, _listed(root, paths, is_checkout=bool(checkout and _has_git())), _named(root, paths))
    if isdir(base) and not (checkout and _is_ref(checkout, base)):
        return _against_folder(os.path.realpath(base), paths)
    if checkout is None:
        raise UserError(f"{base} is not a directory, and {common} is not in a git repository")
    from bot.trees.git import CommitTree, merge_base, tags_before

    commit = merge_base(checkout, base)
    return Target(
        CommitTree(checkout, commit),
        _listed(checkout, paths, is_checkout=True),
        _named(checkout, [checkout] if is_whole else paths),
        partial(tags_before, checkout, commit, "HEAD"),
    )


def _has_git() -> bool:
    import shutil

    return shutil.which("git") is not None


def _absolute(name: str) -> str:
    """A link to a file stays a link, so that the tree decides whether it may be followed."""
    folder, last = os.path.split(name.rstrip("/"))
    is_folder = isdir(name) or last in ("", ".", "..")
    return os.path.realpath(name) if is_folder else join(os.path.realpath(folder), last)


def _upwards(folder: str) -> Iterator[str]:
    """From itself to the root of the file system."""
    yield folder
    while folder != dirname(folder):
        yield (folder := dirname(folder))


def _is_within(path: str, folder: str) -> bool:
    return join(path, "").startswith(join(folder, ""))


def _named(root: str, paths: Sequence[str]) -> frozenset[str]:
    return frozenset("" if path == root else os.path.relpath(path, root) for path in paths)


def _has_any(folder: str, names: Sequence[str]) -> bool:
    return any(os.path.exists(join(folder, name)) for name in names)


def _root_without_git(folder: str) -> str:
    """The working directory if the paths are in it, unless it is itself inside a chart or a project."""
    start = os.getcwd() if _is_within(folder, os.getcwd()) else folder
    upwards = list(_upwards(start))
    project = next((above for above in upwards if _has_any(above, _PROJECT_FILES)), None)
    return project or next((above for above in reversed(upwards) if _has_any(above, _UNIT_FILES)), start)


def _is_ref(checkout: str, name: str) -> bool:
    """A branch `main` wins over a folder `main`; `./main` names the folder."""
    from bot.trees.git import GitError, git

    try:
        git(checkout, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except GitError:
        return False
    return True


def _listed(root: str, paths: Sequence[str], *, is_checkout: bool) -> FolderTree:
    entries: dict[str, Entry]
    if is_checkout:
        from bot.trees.git import working_entries

        entries = working_entries(root)
    elif any(_needs_whole_tree(root, path) for path in paths):
        entries = walk(root)
    else:
        # One file in a home directory must not cost a walk of all that is below.
        entries = {}
        for folder in _named(root, [dirname(path) for path in paths]):
            entries |= walk(root, folder, deep=False)
    # What is asked for by name is reviewed even if git ignores it.
    for name in _named(root, paths) - {""}:
        if not os.path.lexists(on_disk := join(root, name)):
            continue
        if not isdir(on_disk):
            entries.setdefault(name, entry_on_disk(name, os.path.islink(on_disk)))
        elif not any(path.startswith(f"{name}/") for path in entries):
            entries |= walk(root, name)
    return FolderTree(root, entries)


def _needs_whole_tree(root: str, path: str) -> bool:
    within = (folder for folder in _upwards(dirname(path)) if _is_within(folder, root))
    return isdir(path) or any(_has_any(folder, (*_PROJECT_FILES, *_UNIT_FILES, "Dockerfile")) for folder in within)


def _against_folder(old: str, paths: Sequence[str]) -> Target:
    """The old tree stands for the working directory, or in `check --base old new` for `new`."""
    root, first, parent = os.getcwd(), paths[0], dirname(old)
    if _is_within(first, parent) and first != parent:
        name = os.path.relpath(first, parent).partition("/")[0]
        beside_old = join(parent, name)
        if isdir(beside_old) and not _is_within(root, beside_old) and not _has_any(old, [name]):
            root = beside_old
    if isdir(first) and not _is_within(first, root):
        root = first
    for path in paths:
        if not _is_within(path, root):
            raise UserError(f"{path} is outside the working directory, which {old} stands for")
    entries = {
        path: entry for path, entry in walk(root).items() if root == old or not _is_within(join(root, path), old)
    }
    new = FolderTree(root, entries)
    return Target(FolderTree(old, walk(old)).as_earlier_than(new), new, _named(root, paths))
