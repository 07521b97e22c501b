"""Which files are kustomize patches, told without building anything."""

from rules.lib.kube.kustomization import KustomizationFile, possible_paths
from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above


def patch_paths(repository: Repository, folder: str) -> frozenset[str]:
    """Those named by a kustomization in this folder or above it, from where alone kustomize loads a patch."""
    candidates = (path for above in (folder, *folders_above(folder)) for path in possible_paths(above))
    return frozenset(
        path for file in repository.files(candidates) for path in KustomizationFile(file).paths_of("patch")
    )
