"""Finds the file-based catalogs that a change touches. They hold no object that a cluster receives."""

import posixpath
from collections import defaultdict

from bot.render.rendering import Rendering, Request
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.unit import Unit


def read_catalogs(request: Request) -> tuple[Rendering, Rendering]:
    paths = sorted(filter(has_manifest_suffix, request.touched))
    old, new = (_catalogs(side, paths) for side in (request.old, request.new))
    # A file that has become a manifest is reviewed as one.
    old.claimed = {path for path in old.claimed if path not in request.new.paths}
    return old, new


def _catalogs(workspace: Workspace, paths: list[str]) -> Rendering:
    # Most files open as a manifest, and a large CRD need not be read to its end.
    suspects = [it for it in workspace.files(paths) if not it.text.startswith(("apiVersion:", "---\napiVersion:"))]
    if not suspects:
        return Rendering()
    from rules.lib.kube.olm.catalog import is_catalog

    rendering = Rendering(file.path for file in suspects if is_catalog(file))
    folders = defaultdict(set)
    for path in sorted(rendering.claimed):
        folders[posixpath.dirname(path)].add(path)
    rendering.units = [Unit("catalog", folder, inputs=frozenset(files)) for folder, files in folders.items()]
    return rendering
