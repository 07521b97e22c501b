"""The commits of a clone that touch manifests."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bot.trees.git import CommitTree, git
from bot.trees.workspace import Cache, Workspace, has_manifest_suffix
from rules.lib.go.layout import feeding_crds, feeding_markers, has_package_markers
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES
from rules.lib.paths import folders_above

_UNIT_FILES = ("Chart.yaml", *KUSTOMIZATION_NAMES)


class Commit(NamedTuple):
    sha: str
    parent: str
    time: int
    subject: str


def commits_with_manifests(clone: str, ref: str, may_matter: Callable[[str], bool]) -> Iterator[Commit]:
    """Newest first along first parents, so that a merge counts as the pull request that it was."""
    log = git(clone, "log", "--first-parent", "--format=%H %ct %P%x00%s", "--end-of-options", ref, "--")
    for line in log.decode(errors="replace").split("\n")[:-1]:
        header, _, subject = line.partition("\0")
        sha, seconds, *parents = header.split()
        if parents and _touches_manifests(clone, commit := Commit(sha, parents[0], int(seconds), subject), may_matter):
            yield commit


def _touches_manifests(clone: str, commit: Commit, may_matter: Callable[[str], bool]) -> bool:
    names = git(clone, "diff-tree", "-r", "-z", "--name-only", "--no-renames", commit.parent, commit.sha)
    touched = names.decode(errors="replace").split("\0")[:-1]
    paths = list(filter(may_matter, touched))
    for sha in (commit.sha, commit.parent) if paths or any(path.endswith(".go") for path in touched) else ():
        workspace = Workspace(CommitTree(clone, sha), Cache())
        if any(_is_rendered(path, workspace) for path in paths) or feeding_crds(touched, workspace.paths):
            return True
        if any(file.may_hold_manifests for file in workspace.files(filter(has_manifest_suffix, paths))):
            return True
        if any(has_package_markers(file.text) for file in workspace.files(feeding_markers(touched, workspace.paths))):
            return _markers(clone, commit.sha, touched) != _markers(clone, commit.parent, touched)
    return False


def _markers(clone: str, sha: str, paths: list[str]) -> set[str]:
    files = Workspace(CommitTree(clone, sha), Cache()).files(path for path in paths if path.endswith(".go"))
    return {line.strip() for file in files for line in file.text.split("\n") if has_package_markers(line)}


def _is_rendered(path: str, workspace: Workspace) -> bool:
    """Whether it lies in a chart, or in or under a kustomization other than one at the root."""
    above = [f"{folder}/{name}" for folder in folders_above(path) if folder for name in _UNIT_FILES]
    return path in _UNIT_FILES or any(name in workspace.paths for name in (*above, "Chart.yaml"))
