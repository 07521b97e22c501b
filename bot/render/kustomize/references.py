"""Every field through which kustomize would open a file or a connection, and where each one leads."""

import posixpath
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from bot.render.kustomize.spot import EACH, Spot
from bot.trees.workspace import Workspace
from rules.core.document import parse
from rules.core.rendered import KUSTOMIZATION_NAMES

Role = Literal["resource", "component", "patch", "generator", "transformer", "validator", "data"]
# All but "missing" are kept from kustomize.
Problem = Literal["missing", "remote", "outside", "plugin", "chart"]
PLUGIN_ROLES: tuple[Role, ...] = ("generator", "transformer", "validator")

_GENERATOR_FILES = (("files", EACH), ("envs", EACH), ("env",))
KUSTOMIZATION_FIELDS: dict[tuple[str, ...], Role] = {
    ("resources", EACH): "resource",
    ("bases", EACH): "resource",
    ("components", EACH): "component",
    ("patchesStrategicMerge", EACH): "patch",
    ("patches", EACH, "path"): "patch",
    ("patchesJson6902", EACH, "path"): "patch",
    ("generators", EACH): "generator",
    ("transformers", EACH): "transformer",
    ("validators", EACH): "validator",
    ("replacements", EACH, "path"): "data",
    ("configurations", EACH): "data",
    ("crds", EACH): "data",
    ("openapi", "path"): "data",
    **{(key, EACH, *steps): "data" for key in ("configMapGenerator", "secretGenerator") for steps in _GENERATOR_FILES},
}
# Those of the objects that configure a built-in generator or transformer.
BUILTIN_FIELDS: dict[tuple[str, ...], Role] = {
    ("path",): "patch",
    ("paths", EACH): "patch",
    ("replacements", EACH, "path"): "data",
    **dict.fromkeys(_GENERATOR_FILES, "data"),
}

_REMOTE = re.compile(r"(?i)\s*(https?:|git::|[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])")
_HOST_FIRST = re.compile(r"(?i)[a-z0-9-]+(\.[a-z0-9-]+)*\.(com|org|io|net|dev)[:/]")


class Reference(NamedTuple):
    role: Role
    spot: Spot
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


def references_in(
    root: Spot, fields: dict[tuple[str, ...], Role], folder: str, workspace: Workspace
) -> Iterator[Reference]:
    """Paths are relative to `folder`. YAML that is written in place of a path is passed over."""
    keys = {key.casefold() for key in root.value} if isinstance(root.value, dict) else ()
    for steps, role in fields.items():
        if steps[0].casefold() not in keys:
            continue
        for spot in root.strings(*steps):
            text = spot.value.split("=", 1)[-1] if "files" in steps else spot.value
            path = joined(folder, text)
            # kustomize tries as a path whatever it cannot read as YAML, so these two tests come first.
            if _REMOTE.match(text):
                yield Reference(role, spot, text, problem="remote")
            elif path.startswith(("/", "../")) or path == "..":
                yield Reference(role, spot, text, problem="outside")
            elif not (steps[-1] == EACH and role in ("patch", *PLUGIN_ROLES) and is_inline(text)):
                yield _resolved(Reference(role, spot, text), path, workspace)


def is_inline(text: str) -> bool:
    return ":" in text and any(isinstance(document.data, dict) for document in parse(text).documents)


def joined(folder: str, path: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, path))
    return "" if path == "." else path


def kustomization_paths(workspace: Workspace, folder: str) -> list[str]:
    return [path for name in KUSTOMIZATION_NAMES if (path := posixpath.join(folder, name)) in workspace.entries]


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
