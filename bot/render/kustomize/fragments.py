"""Tells patches that nothing refers to, which scaffolds ship commented out, from whole objects."""

import posixpath
from collections.abc import Collection, Iterable

from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.lib.kube.fragments import is_fragment
from rules.lib.kube.resource import Resource
from rules.lib.paths import folders_above
from rules.lib.patterns import lazy_pattern

_NAMED_AS_PATCH = lazy_pattern(r"(?i)(^|/)patches/[^/]*$|(^|[/_.-])patch\.\w+$|(^|/)patch[_.-][^/]*$")


def fragments_among(paths: Iterable[str], folders: Collection[str], workspace: Workspace) -> set[str]:
    """Those of the files that lie under or next to one of the kustomizations' folders and hold only fragments."""
    parents = {posixpath.dirname(folder) for folder in folders}
    near = [
        path
        for path in paths
        if has_manifest_suffix(path)
        and (
            any(folder in folders for folder in folders_above(path))
            or ("/" in path and posixpath.dirname(posixpath.dirname(path)) in parents and _NAMED_AS_PATCH.search(path))
        )
    ]
    return {
        file.path
        for file in workspace.files(near)
        if file.may_hold_manifests and file.resources and all(map(_is_fragment, file.resources))
    }


def _is_fragment(resource: Resource) -> bool:
    verdict = is_fragment(resource)
    return bool(_NAMED_AS_PATCH.search(resource.path)) if verdict is None else verdict
