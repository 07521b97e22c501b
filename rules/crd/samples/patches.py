"""Which files are kustomize patches, told without building anything."""

import posixpath
import re

from rules.lib.apiserver.definition import Definition
from rules.lib.kube.kustomization import KustomizationFile, possible_paths
from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above


def patch_paths(repository: Repository, folder: str) -> frozenset[str]:
    """Those named by a kustomization in this folder or above it, from where alone kustomize loads a patch."""
    candidates = (path for above in (folder, *folders_above(folder)) for path in possible_paths(above))
    return frozenset(
        path for file in repository.files(candidates) for path in KustomizationFile(file).paths_of("patch")
    )


def patched_fields(repository: Repository, definition: Definition) -> set[tuple[str, ...]]:
    """The fields of its resources whose schema a JSON patch changes, without the steps into lists."""
    files = repository.files(patch_paths(repository, posixpath.dirname(definition.resource.path)))
    pointers = (it for file in files for it in re.findall(r"openAPIV3Schema(/[\w/-]+)", file.text))
    return {tuple(re.findall(r"/properties/([\w-]+)", it)) for it in pointers} - {(), ("spec",)}
