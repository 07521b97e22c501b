"""Which files are kustomize patches, told without building anything."""

import posixpath

from rules.core.fields import mappings_at, string_at, strings_at
from rules.core.snapshot import Repository

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def patch_paths(repository: Repository, folder: str) -> frozenset[str]:
    """Those named by a kustomization in this folder or above it, from where alone kustomize loads a patch."""
    steps = folder.split("/")
    candidates = (posixpath.join(*steps[:depth], name) for depth in range(len(steps) + 1) for name in _KUSTOMIZATIONS)
    paths = set()
    for file in repository.files(candidates):
        for document in file.documents:
            named = [*strings_at(document.data, "patches"), *strings_at(document.data, "patchesStrategicMerge")]
            named += [string_at(entry, "path") for _, entry in mappings_at(document.data, "patches")]
            paths |= {posixpath.normpath(posixpath.join(posixpath.dirname(file.path), name)) for name in named}
    return frozenset(paths)
