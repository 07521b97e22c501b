"""Works out which trees `check` compares, from its paths and `--base`."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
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
    paths = [_absolute(name) for name in names] or [Path.cwd()]
    missing = {name: path for name, path in zip(names, paths, strict=False) if not os.path.lexists(path)}
    target = _target(paths, base, is_whole=not names)
    for name, path in missing.items():
        was_there = target._replace(named=_named(target.new.root, [path])).covers
        if not (target.old and any(map(was_there, target.old.entries()))):
            raise UserError(f"{name}: no such file or directory")
    return target


def _target(paths: Sequence[Path], base: str | None, *, is_whole: bool) -> Target:
    common = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    checkout = next((folder for folder in (common, *common.parents) if (folder / ".git").exists()), None)
    if base is None:
        root = checkout or _root_without_git(common)
        return Target(None, _listed(root, paths, is_checkout=bool(checkout and _has_git())), _named(root, paths))
    if os.path.isdir(base) and not (checkout and _is_ref(checkout, base)):
        return _against_folder(Path(base).resolve(), paths)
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


def _absolute(name: str) -> Path:
    """A link to a file stays a link, so that the tree decides whether it may be followed."""
    path = Path(name)
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _named(root: Path, paths: Sequence[Path]) -> frozenset[str]:
    return frozenset("" if path == root else path.relative_to(root).as_posix() for path in paths)


def _has_any(folder: Path, names: Sequence[str]) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def _root_without_git(folder: Path) -> Path:
    """The working directory if the paths are in it, unless it is itself inside a chart or a project."""
    start = Path.cwd() if folder.is_relative_to(Path.cwd()) else folder
    upwards = [start, *start.parents]
    project = next((above for above in upwards if _has_any(above, _PROJECT_FILES)), None)
    return project or next((above for above in reversed(upwards) if _has_any(above, _UNIT_FILES)), start)


def _is_ref(checkout: Path, name: str) -> bool:
    """A branch `main` wins over a folder `main`; `./main` names the folder."""
    from bot.trees.git import GitError, git

    try:
        git(checkout, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
    except GitError:
        return False
    return True


def _listed(root: Path, paths: Sequence[Path], *, is_checkout: bool) -> FolderTree:
    entries: dict[str, Entry]
    if is_checkout:
        from bot.trees.git import working_entries

        entries = working_entries(root)
    elif any(_needs_whole_tree(root, path) for path in paths):
        entries = walk(root)
    else:
        # One file in a home directory must not cost a walk of all that is below.
        entries = {}
        for folder in _named(root, [path.parent for path in paths]):
            entries |= walk(root, folder, deep=False)
    # What is asked for by name is reviewed even if git ignores it.
    for name in _named(root, paths) - {""}:
        if not os.path.lexists(root / name):
            continue
        if not (root / name).is_dir():
            entries.setdefault(name, entry_on_disk(name, (root / name).is_symlink()))
        elif not any(path.startswith(f"{name}/") for path in entries):
            entries |= walk(root, name)
    return FolderTree(root, entries)


def _needs_whole_tree(root: Path, path: Path) -> bool:
    within = (folder for folder in path.parents if folder.is_relative_to(root))
    return path.is_dir() or any(_has_any(folder, (*_PROJECT_FILES, *_UNIT_FILES, "Dockerfile")) for folder in within)


def _against_folder(old: Path, paths: Sequence[Path]) -> Target:
    """The old tree stands for the working directory, or in `check --base old new` for `new`."""
    root, first = Path.cwd(), paths[0]
    if first.is_relative_to(old.parent) and first != old.parent:
        beside_old = old.parent / first.relative_to(old.parent).parts[0]
        if beside_old.is_dir() and not root.is_relative_to(beside_old) and not (old / beside_old.name).exists():
            root = beside_old
    if first.is_dir() and not first.is_relative_to(root):
        root = first
    for path in paths:
        if not path.is_relative_to(root):
            raise UserError(f"{path} is outside the working directory, which {old} stands for")
    entries = {
        path: entry for path, entry in walk(root).items() if root == old or not (root / path).is_relative_to(old)
    }
    new = FolderTree(root, entries)
    return Target(FolderTree(old, walk(old)).as_earlier_than(new), new, _named(root, paths))
