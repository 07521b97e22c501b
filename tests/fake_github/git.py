"""A bare git repository, worked on in process so that a benchmark does not wait for git to start."""

import re
from collections import defaultdict
from typing import NamedTuple

import pygit2
from pygit2.enums import DiffOption, FileMode, ObjectType

LARGEST_PATCH = 100_000  # GitHub does not say where it stops sending `patch`.
_STATUS = {"A": "added", "D": "removed", "M": "modified", "R": "renamed", "T": "changed"}
_AUTHOR = pygit2.Signature("Test", "test@example.com")


class Link(NamedTuple):
    """In place of a file's content: a symbolic link."""

    target: str


class Submodule(NamedTuple):
    """In place of a file's content: a submodule."""

    commit: str


class ChangedFile(NamedTuple):
    path: str
    old_path: str
    status: str
    blob: str
    additions: int
    deletions: int
    patch: str | None
    hunks: list[list[tuple[int, int]]]  # For each row its old and new line number, -1 where it has none.


class Git:
    def __init__(self, folder):
        self.repo = pygit2.init_repository(str(folder), bare=True, initial_head="main")
        self._diffs = {}
        self._listings = {}
        self._sizes = {}

    def find(self, expression):
        try:
            return self.repo.revparse_single(expression)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def sha(self, ref):
        found = self.find(ref)
        return None if found is None else str(found.id)

    def set_ref(self, ref, sha):
        self.repo.references.create(ref, sha, force=True)

    def tag(self, name, sha, annotated):
        if annotated:
            self.repo.create_tag(name, sha, ObjectType.COMMIT, _AUTHOR, name)
        else:
            self.set_ref(f"refs/tags/{name}", sha)

    def read(self, commit, path):
        return self.repo[commit].tree[path].data

    def commit(self, start, files, message, parents=None):
        """A commit with the tree of `start` and these files changed. None deletes a file."""
        tree = self._tree(self.repo[start].tree if start else None, files)
        parents = parents or ([start] if start else [])
        return str(self.repo.create_commit(None, _AUTHOR, _AUTHOR, message, tree, parents))

    def merge(self, ours, theirs, message):
        tree = self.repo.merge_commits(ours, theirs).write_tree(self.repo)
        return str(self.repo.create_commit(None, _AUTHOR, _AUTHOR, message, tree, [ours, theirs]))

    def merge_base(self, one, other):
        found = self.repo.merge_base(one, other)
        return found and str(found)

    def size(self, blob_id):
        if blob_id not in self._sizes:
            self._sizes[blob_id] = self.repo[blob_id].size
        return self._sizes[blob_id]

    def listing(self, tree, recursive):
        """(path, mode, type, id, size) for each entry, depth first."""
        key = tree.id, recursive
        if key not in self._listings:
            rows = []
            for entry in tree:
                size = self.size(entry.id) if entry.type_str == "blob" else None
                rows.append((entry.name, entry.filemode, entry.type_str, str(entry.id), size))
                if recursive and entry.type_str == "tree":
                    rows += [(f"{entry.name}/{row[0]}", *row[1:]) for row in self.listing(entry, True)]
            self._listings[key] = rows
        return self._listings[key]

    def diff(self, old, new):
        if (old, new) not in self._diffs:
            flags = DiffOption.INDENT_HEURISTIC | DiffOption.INCLUDE_TYPECHANGE
            diff = self.repo.diff(self.repo[old].tree, self.repo[new].tree, flags=flags)
            diff.find_similar()
            self._diffs[old, new] = [_changed_file(patch) for patch in diff]
        return self._diffs[old, new]

    def _tree(self, tree, files):
        builder = self.repo.TreeBuilder() if tree is None else self.repo.TreeBuilder(tree)
        folders = defaultdict(dict)
        for path, content in files.items():
            name, _, rest = path.partition("/")
            if rest:
                folders[name][rest] = content
            elif content is None:
                builder.remove(name)
            elif isinstance(content, Link):
                builder.insert(name, self.repo.create_blob(content.target.encode()), FileMode.LINK)
            elif isinstance(content, Submodule):
                builder.insert(name, content.commit, FileMode.COMMIT)
            else:
                data = content.encode() if isinstance(content, str) else content
                builder.insert(name, self.repo.create_blob(data), FileMode.BLOB)
        for name, inner in folders.items():
            subtree = self._tree(builder.get(name), inner)
            if len(self.repo[subtree]):
                builder.insert(name, subtree, FileMode.TREE)
            else:
                builder.remove(name)
        return builder.write()


def _changed_file(patch):
    delta = patch.delta
    first_hunk = re.search(rb"(?m)^@@ ", patch.data)
    text = patch.data[first_hunk.start() :].removesuffix(b"\n") if first_hunk else b""
    shown = 0 < len(text) <= LARGEST_PATCH
    hunks = [[(row.old_lineno, row.new_lineno) for row in hunk.lines if row.origin in " +-"] for hunk in patch.hunks]
    return ChangedFile(
        path=delta.new_file.path,
        old_path=delta.old_file.path,
        status=_STATUS[delta.status_char()],
        blob=str((delta.old_file if delta.status_char() == "D" else delta.new_file).id),
        additions=patch.line_stats[1],
        deletions=patch.line_stats[2],
        patch=text.decode(errors="replace") if shown else None,
        hunks=hunks if shown else [],
    )
