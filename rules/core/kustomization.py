"""Reads a kustomization file as written. Nothing is built, and no other file is opened."""

import posixpath

from rules.core.rendered import KUSTOMIZATION_NAMES
from rules.core.snapshot import Repository

BUNDLE_SOURCES = "config/manifests"


def is_kustomization(path: str) -> bool:
    return posixpath.basename(path) in KUSTOMIZATION_NAMES


def bundle_roots(repository: Repository, project: str) -> list[str]:
    """The kustomizations that `make bundle` may build: one, or one in a subfolder for each bundle."""
    return [*filter(is_kustomization, repository.below(posixpath.join(project, BUNDLE_SOURCES)))]
