"""What a rule must know about resources that went through helm or kustomize."""

import re

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.resource import Resource, Templated
from rules.lib.yaml.fields import FieldPath

CHART_VERSION = r"Chart\.(App)?Version"


def asks_the_cluster(resource: Resource) -> bool:
    """Whether a template makes it only where the cluster has, or lacks, something."""
    return depends_on(resource, ("kind",), r"(?<![\w.$])lookup\b|APIVersions")


def installed_by_helm(snapshot: Snapshot) -> list[Unit]:
    """Without the defaults of a chart that is there for Argo CD, which applies objects one by one."""
    synced = {unit.path for unit in snapshot.units if unit.installer == "argocd"}
    return [it for it in snapshot.units if it.installer == "helm" and (it.ordered_in or it.path not in synced)]


def depends_on(resource: Resource, field: FieldPath, pattern: str) -> bool:
    """Whether the template code behind a field matches. It costs a render, so ask last."""
    origin = resource.origin
    return isinstance(origin, Templated) and re.search(pattern, origin.code_behind(field)) is not None


def as_written(snapshot: Snapshot, resource: Resource) -> Resource | None:
    """A kustomized resource as its own file has it, without prefixes, patches or the build's namespace."""
    by_file = snapshot.shared(_written_by_file)
    if resource.path not in by_file:
        files = snapshot.repository.files([resource.path])
        by_file[resource.path] = {written.identity: written for file in files for written in file.resources}
    return by_file[resource.path].get(resource.identity)


def _written_by_file(_: Snapshot) -> dict[str, dict[tuple[str, str], Resource]]:
    return {}
