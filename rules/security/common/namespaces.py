"""The Pod Security level that a Namespace's label enforces, and the pods that it reaches."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.engine.snapshot import Snapshot
from rules.lib.kube.address import RELEASE_NAMESPACE
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES
from rules.lib.kube.pods import Pod, pods_in
from rules.lib.kube.resource import Resource, named
from rules.lib.kube.versions import KubeVersion
from rules.lib.paths import folders_above
from rules.lib.yaml.fields import string_at

ENFORCE = "pod-security.kubernetes.io/enforce"
LEVELS = ("privileged", "baseline", "restricted")

_SET_APART = r"(?i)test|e2e|example|sample|fixture|demo|^docs?$|^hack$"


class Enforced(NamedTuple):
    namespace: str
    level: str
    version: KubeVersion | None  # None for `latest`.


def is_namespace(resource: Resource) -> bool:
    return (resource.api_version, resource.kind) == ("v1", "Namespace")


def enforced_by(namespace: Resource) -> Enforced | None:
    level, version = (string_at(namespace.data, "metadata", "labels", key) for key in (ENFORCE, f"{ENFORCE}-version"))
    minor = re.fullmatch(r"v1\.(\d{1,4})", version)
    return Enforced(namespace.name, level, (1, int(minor[1])) if minor else None) if level in LEVELS else None


def strictness(namespace: Resource | None) -> int:
    """A cluster's default for a Namespace with no label is `privileged`."""
    enforced = enforced_by(namespace) if namespace else None
    return LEVELS.index(enforced.level) if enforced else 0


class Namespaces:
    """Ask for it through `snapshot.shared`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.changed = [resource for resource in snapshot.resources if is_namespace(resource)]
        self._installed = {(snapshot.unit_of(each), each.name): each for each in self.changed}
        self._written: dict[str, list[Resource]] = {}

    def enforced_on(self, pod: Pod) -> Enforced | None:
        """From the Namespace that is installed with it, or else from its project's of that name, if they agree."""
        unit, path = self._snapshot.unit_of(pod.resource), pod.resource.path
        name = pod.resource.namespace or (RELEASE_NAMESPACE if unit and unit.kind == "chart" else "")
        if not name or pod.is_in_csv:
            return None
        if own := self._installed.get((unit, name)):
            return enforced_by(own)
        if name == RELEASE_NAMESPACE:
            return None
        alike = [each for each in self._labelled_near(path) if each.name == name and _goes_with(each.path, path)]
        beside = [each for each in alike if posixpath.dirname(each.path) == posixpath.dirname(path)]
        verdicts = set(map(enforced_by, beside or alike))
        return verdicts.pop() if len(verdicts) == 1 else None

    def newly_reached(self) -> Iterator[Pod]:
        """The pods in untouched plain files whose Namespace gets stricter. Charts and kustomizations are asked for."""
        snapshot, repository = self._snapshot, self._snapshot.repository
        seen = {*snapshot.touched, *(resource.path for resource in snapshot.resources)}
        seen.update(*(unit.inputs for unit in snapshot.units))
        told: set[Resource] = set()
        for namespace in self.changed if snapshot.before else ():
            if strictness(namespace) <= strictness(snapshot.change.previous(namespace)):
                continue
            files = repository.search([namespace.name], near=namespace.path, hints=[namespace.name]).widened()
            files.leaves_open(f"whether every pod in {named(namespace)} meets its new level")
            for file in files:
                if file.path in seen or not _goes_with(namespace.path, file.path):
                    continue
                if self._is_rendered(file.path):
                    if re.search(rf"(?i)namespace\w*\W+{re.escape(namespace.name)}(?![\w-])", file.text):
                        snapshot.also_affected.add(file.path)
                    continue
                for resource in file.resources:
                    if resource.namespace == namespace.name and resource not in told:
                        told.add(resource)
                        yield from pods_in(resource)

    def _labelled_near(self, path: str) -> list[Resource]:
        repository = self._snapshot.repository
        project = repository.project(path)
        if project not in self._written:
            files = repository.search([ENFORCE], near=path, hints=["namespace", "ns."]).widened("hinted")
            files.leaves_open("which level its namespace enforces")
            self._written[project] = [each for file in files for each in file.resources if is_namespace(each)]
        return self._written[project]

    def _is_rendered(self, path: str) -> bool:
        """As it is written, such a file may lack what a patch or a value gives it."""
        markers = (*KUSTOMIZATION_NAMES, "Chart.yaml")
        paths = self._snapshot.repository.paths
        return any(posixpath.join(folder, name) in paths for folder in folders_above(path) for name in markers)


def _goes_with(one: str, other: str) -> bool:
    """A test's or an example's Namespace says nothing about the pods outside its folder, nor the reverse."""
    apart = set(folders_above(one)) ^ set(folders_above(other))
    return not any(re.search(_SET_APART, posixpath.basename(folder)) for folder in apart)
