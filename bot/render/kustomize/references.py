"""Where each entry of a kustomization leads in a tree."""

import posixpath
from typing import Literal, NamedTuple

from bot.trees.workspace import Workspace
from rules.lib.kube.kustomization import Entry, Role, possible_paths
from rules.lib.kube.located import Located
from rules.lib.patterns import lazy_pattern

# All but "missing" are kept from kustomize.
Problem = Literal["missing", "remote", "outside", "plugin", "chart", "local chart"]
_HOST_FIRST = lazy_pattern(r"(?i)[a-z0-9-]+(\.[a-z0-9-]+)*\.(com|org|io|net|dev)[:/]")


class Reference(NamedTuple):
    role: Role
    located: Located
    text: str = ""  # The path or address as written.
    target: str = ""  # The file or the kustomization's folder, with links followed.
    is_folder: bool = False
    problem: Problem | None = None

    @property
    def is_refused(self) -> bool:
        return self.problem not in (None, "missing")

    @property
    def is_file(self) -> bool:
        return not self.problem and not self.is_folder


def reference_of(entry: Entry, workspace: Workspace) -> Reference:
    reference = Reference(entry.role, entry.located, entry.text, problem=entry.problem)
    return reference if entry.problem else _resolved(reference, entry.path, workspace)


def kustomization_paths(workspace: Workspace, folder: str) -> list[str]:
    return [path for path in possible_paths(folder) if path in workspace.entries]


def _resolved(reference: Reference, path: str, workspace: Workspace) -> Reference:
    target = ""
    for step in path.split("/"):
        target = posixpath.join(target, step)
        if target in workspace.entries:
            followed = workspace.link_target(target)
            if followed is None:
                return reference._replace(problem="outside")
            target = followed
    if target in workspace.entries:
        return reference._replace(target=target)
    if reference.role not in ("patch", "data") and kustomization_paths(workspace, target):
        return reference._replace(target=target, is_folder=True)
    return reference._replace(problem="remote" if _HOST_FIRST.match(reference.text) else "missing")
