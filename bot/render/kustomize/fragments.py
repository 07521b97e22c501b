"""Tells patches that nothing refers to, which scaffolds ship commented out, from whole objects."""

import posixpath
import re
from collections.abc import Collection, Iterable

from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource
from rules.lib.paths import folders_above
from rules.lib.yaml.fields import dig, list_at

_WITH_SELECTOR = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
_NAMED_AS_PATCH = re.compile(r"(?i)(^|/)patches/[^/]*$|(^|[/_.-])patch\.\w+$|(^|/)patch[_.-][^/]*$")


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
    data = resource.data
    if "$patch" in data:
        return True
    if resource.kind == "CustomResourceDefinition":
        return not (dig(data, "spec", "group") and dig(data, "spec", "names"))
    if resource.kind == "ClusterServiceVersion":
        return not list_at(data, "spec", "install", "spec", "deployments")
    if resource.kind in _WITH_SELECTOR and resource.api_version == "apps/v1":  # Before, a selector was optional.
        return not dig(data, "spec", "selector")
    if pods := [pod for pod in pods_in(resource) if not pod.guessed]:
        return not all(pod.containers and all(container.image for container in pod.containers) for pod in pods)
    return bool(_NAMED_AS_PATCH.search(resource.path))
