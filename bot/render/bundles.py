"""Finds the OLM bundles that a change touches. Each is a unit of its own, also in a catalog."""

import posixpath
import re
from collections.abc import Iterator

from bot.render.plain import by_folder, read_files
from bot.render.rendering import Rendering, Request
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.unit import Unit

_CSV = "ClusterServiceVersion"


def read_bundles(request: Request) -> tuple[Rendering, Rendering]:
    touched: dict[str, set[str]] = {}
    for path in request.touched:
        for folder in _folders_fed_by(path):
            touched.setdefault(folder, set()).add(path)
    sides = request.old, request.new
    likely = [folder for folder in sorted(touched) if any(_is_likely(side, folder, touched[folder]) for side in sides)]
    for side in reversed(sides):
        side.read(path for folder in likely for path in _manifests(side, folder))
    old, new = Rendering(), Rendering()
    for folder in likely:
        if any(_holds_csv(side, folder) for side in sides):
            _add(old, request.old, folder, request)
            _add(new, request.new, folder, request)
    return old, new


def _folders_fed_by(path: str) -> Iterator[str]:
    folder = posixpath.dirname(path)
    yield folder
    if posixpath.basename(folder) == "metadata":
        yield posixpath.join(posixpath.dirname(folder), "manifests")
    above, found, _ = f"/{folder}".rpartition("/manifests/")
    if found:
        yield f"{above}/manifests"[1:]


def _is_likely(workspace: Workspace, folder: str, touched: set[str]) -> bool:
    """From names and touched files alone, so that no other folder is read."""
    parent, name = posixpath.split(folder)
    if name == "manifests" and posixpath.join(parent, "metadata/annotations.yaml") in workspace.paths:
        return True
    if not re.search(r"^manifests$|^v?\d+\.\d+|bundle", name):
        return False
    paths = _manifests(workspace, folder)
    if posixpath.join(folder, "kustomization.yaml") in paths:
        return False
    return any(re.search("clusterserviceversion|csv", posixpath.basename(path).lower()) for path in paths) or any(
        _CSV in file.text for file in workspace.files(touched.intersection(paths))
    )


def _manifests(workspace: Workspace, folder: str) -> list[str]:
    return [
        path for path in workspace.below(folder) if has_manifest_suffix(path) and "/" not in path[len(folder) + 1 :]
    ]


def _holds_csv(workspace: Workspace, folder: str) -> bool:
    files = (file for file in workspace.files(_manifests(workspace, folder)) if _CSV in file.text)
    return any(resource.kind == _CSV for file in files for resource in file.resources)


def _add(rendering: Rendering, workspace: Workspace, folder: str, request: Request) -> None:
    read = read_files(workspace, _manifests(workspace, folder), request.old)
    rendering.claimed |= read.claimed & request.touched
    rendering.files += [file for file in read.files if file.path in request.touched]
    rendering.gaps += [entry for entry in read.gaps if entry.path in request.touched]
    if _holds_csv(workspace, folder):
        rendering.units.append(Unit("bundle", folder, [resource for file in read.files for resource in file.resources]))
    else:
        rendering.units += by_folder(read.files)
