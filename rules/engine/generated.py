"""Which files a tool writes, so that a patch to them would be erased."""

import posixpath
import re
from collections.abc import Iterable
from typing import NamedTuple

from rules.engine.snapshot import Snapshot
from rules.lib.kube.kustomization import bundle_roots
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import mapping_at


class Generator(NamedTuple):
    command: str  # Empty where only the file's header says that it is generated.
    source: str  # In words, or as a folder that ends in "/".


GO_TYPES = Generator("make manifests", "the Go types")
RBAC_MARKERS = Generator("make manifests", "the `+kubebuilder:rbac` markers")
WEBHOOK_MARKERS = Generator("make manifests", "the `+kubebuilder:webhook` markers")
_FROM_MARKERS = {"config/rbac/role.yaml": RBAC_MARKERS, "config/webhook/manifests.yaml": WEBHOOK_MARKERS}

GENERATED_HEADER = r"(?im)^#.*(do not (edit|modify)|auto-?generated|code generated|generated (file|by))"


def generator_of(snapshot: Snapshot, resource: Resource) -> Generator | None:
    annotations = mapping_at(resource.data, "metadata", "annotations")
    if resource.kind == "CustomResourceDefinition" and "controller-gen.kubebuilder.io/version" in annotations:
        return GO_TYPES
    repository = snapshot.repository
    project = repository.project(resource.path)
    within = resource.path.removeprefix(project).removeprefix("/")
    config = posixpath.join(project, "config/")

    def has(path: str) -> bool:
        return posixpath.join(project, path) in repository.paths

    unit = snapshot.unit_of(resource)
    if unit and unit.kind == "bundle" and bundle_roots(repository, project):
        return Generator("make bundle", config)
    if has("PROJECT") and within == "dist/install.yaml":
        return Generator("make build-installer", config)
    if has("PROJECT") and within.startswith("dist/chart/templates/rbac/"):
        return Generator("kubebuilder edit", config)
    written_by_hand = has("watches.yaml")  # Helm and Ansible operators have no markers.
    if within in _FROM_MARKERS and (has("PROJECT") or has("go.mod")) and not written_by_hand:
        return _FROM_MARKERS[within]
    return _named_in_header(snapshot, resource.path)


def generator_of_file(snapshot: Snapshot, path: str, resources: Iterable[Resource]) -> Generator | None:
    """Judged by those of the resources that the file declares. A values file or a patch declares none."""
    generators = (generator_of(snapshot, resource) for resource in resources if resource.path == path)
    return next(filter(None, generators), None) or _named_in_header(snapshot, path)


def _named_in_header(snapshot: Snapshot, path: str) -> Generator | None:
    is_generated = any(re.search(GENERATED_HEADER, file.text[:300]) for file in snapshot.repository.files([path]))
    return Generator("", "its source") if is_generated else None
