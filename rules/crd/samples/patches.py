"""Which files are kustomize patches, told without building anything."""

import posixpath
from collections.abc import Iterator
from typing import Any

from rules.core.fields import list_at, mapping_at, string_at
from rules.core.rendered import KUSTOMIZATION_NAMES
from rules.core.snapshot import Repository
from rules.core.source import SourceFile


def patch_paths(repository: Repository, folder: str) -> frozenset[str]:
    """Those named by a kustomization in this folder or above it, from where alone kustomize loads a patch."""
    steps = folder.split("/")
    candidates = (
        posixpath.join(*steps[:depth], name) for depth in range(len(steps) + 1) for name in KUSTOMIZATION_NAMES
    )
    return frozenset(entry["path"] for file in repository.files(candidates) for entry in patch_entries(file))


def patch_entries(kustomization: SourceFile) -> Iterator[dict[str, Any]]:
    """Each as a mapping, with its `path` from the root."""
    for document in kustomization.documents:
        for key in ("patches", "patchesStrategicMerge", "patchesJson6902"):
            for entry in list_at(document.data, key):
                if isinstance(entry, str):
                    entry = {"patch" if "\n" in entry else "path": entry}
                path = posixpath.join(posixpath.dirname(kustomization.path), string_at(entry, "path"))
                yield {**mapping_at(entry), "path": posixpath.normpath(path)}
