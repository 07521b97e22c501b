"""Commits and the working tree of a local git repository."""

import os
import re
import stat
import subprocess
from collections.abc import Collection, Mapping
from functools import cached_property

from bot.errors import UserError
from bot.trees.folder import closed_folder, entry_on_disk
from bot.trees.tree import MAX_FILE_BYTES, TOO_LARGE, Entry, TaggedTree, Unreadable

_LINK, _SUBMODULE = "120000", "160000"


class GitError(UserError):
    pass


def git(repository: str, *arguments: str, feed: bytes = b"") -> bytes:
    return _run(repository, *arguments, feed=feed).stdout


def _run(repository: str, *arguments: str, feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    english = os.environ | {"LANGUAGE": "en"}  # Its warnings are read.
    try:
        done = subprocess.run(
            ["git", "-C", repository, *arguments], input=feed, capture_output=True, check=False, env=english
        )
    except FileNotFoundError:
        raise GitError("git is not installed") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise GitError(f"git {arguments[0]}: {cause or 'failed'}")
    return done


def _records(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


class CommitTree:
    def __init__(self, repository: str, commit: str) -> None:
        self._repository = repository
        self._commit = commit

    def entries(self) -> Mapping[str, Entry]:
        return self._entries

    def read(self, paths: Collection[str]) -> Mapping[str, bytes | Unreadable]:
        ids = {self._entries[path].id for path in paths}
        blobs: dict[str, bytes | Unreadable] = dict.fromkeys(ids, Unreadable("missing from this clone"))
        sizes = {}
        for line in self._cat("--batch-check", ids).decode().splitlines():
            match line.split():
                case [blob, "blob", size] if int(size) > MAX_FILE_BYTES:
                    blobs[blob] = TOO_LARGE
                case [blob, "blob", size]:
                    sizes[blob] = int(size)
        output, position = self._cat("--batch", sizes), 0
        for blob, length in sizes.items():
            position = output.index(b"\n", position) + 1
            blobs[blob] = output[position : position + length]
            position += length + 1
        return {path: blobs[self._entries[path].id] for path in paths}

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        entries = {}
        for record in _records(git(self._repository, "ls-tree", "-rz", "--full-tree", self._commit)):
            mode, _, blob, path = record.replace("\t", " ", 1).split(" ", 3)
            if mode != _SUBMODULE:
                entries[path] = Entry(blob, mode == _LINK)
        return entries

    def _cat(self, mode: str, ids: Collection[str]) -> bytes:
        return git(self._repository, "cat-file", mode, feed="".join(f"{blob}\n" for blob in ids).encode())


def working_entries(root: str) -> dict[str, Entry]:
    """Tracked files, and untracked ones that are not ignored. The index gives the ids, so no file is read."""
    entries = {}
    for record in _records(git(root, "ls-files", "-z", "--stage")):
        mode, blob, _, path = record.replace("\t", " ", 1).split(" ", 3)
        if mode != _SUBMODULE:
            entries[path] = Entry(blob, mode == _LINK)
    differing = _run(root, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
    for path in _records(differing.stdout):
        try:
            file_mode = os.lstat(os.path.join(root, path)).st_mode
        except (FileNotFoundError, NotADirectoryError):
            file_mode = 0
        except OSError:
            file_mode = stat.S_IFREG  # Out of reach is not deleted. Reading it will say why.
        if stat.S_ISLNK(file_mode) or stat.S_ISREG(file_mode):
            entries[path] = entry_on_disk(path, stat.S_ISLNK(file_mode))
        else:
            entries.pop(path, None)
    for folder in re.findall(r"could not open directory '(.+)/': ", os.fsdecode(differing.stderr)):
        entries[folder] = closed_folder(folder)
    return entries


def is_shallow(root: str) -> bool:
    return git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"


def merge_base(root: str, ref: str) -> str:
    try:
        return git(root, "merge-base", "--end-of-options", ref, "HEAD").decode().strip()
    except GitError:
        deepen = "; this clone is shallow, so run `git fetch --unshallow` (in Actions: `fetch-depth: 0`)"
        deepen *= is_shallow(root)
    try:
        git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    except GitError:
        raise UserError(f"{ref} is neither a git ref here nor a directory{deepen}") from None
    raise UserError(f"{ref} and HEAD have no common ancestor{deepen}")


def tags_before(root: str, base: str, head: str) -> list[TaggedTree]:
    """The tags that do not hold the change from `base` to `head` already."""
    change = git(root, "rev-list", "--reverse", f"{base}..{head}").decode().split()
    return tags_without(root, change[0] if change else None)


def tags_without(root: str, commit: str | None, made_by: float = float("inf")) -> list[TaggedTree]:
    """The tags of commits that lack a commit and existed at a time, with the newest commit first."""
    fields = "%(refname:strip=2) %(creatordate:unix) %(committerdate:unix) %(*committerdate:unix)"
    without = ["--no-contains", commit] if commit else []
    listing = git(root, "tag", "--list", "--no-column", "--sort=-version:refname", f"--format={fields}", *without)
    rows = [row for line in os.fsdecode(listing).split("\n") if len(row := line.split()) == 3]
    rows.sort(key=lambda row: -int(row[2]))
    return [TaggedTree(tag, CommitTree(root, f"refs/tags/{tag}")) for tag, made, _ in rows if int(made) <= made_by]
