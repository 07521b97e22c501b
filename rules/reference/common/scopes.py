"""What is installed together on one side of the change, indexed for following names and selectors."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.address import RELEASE_NAMESPACE, is_cluster_scoped
from rules.lib.kube.grants import BINDING_KINDS, ROLE_KINDS
from rules.lib.kube.placeholders import holds_stand_in, is_literal_name
from rules.lib.kube.pods import WORKLOAD_KINDS, Pod, pods_in
from rules.lib.kube.references import CLAIM, REFERRING_KINDS, Reference, references_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig, mapping_at
from rules.reference.common.labels import LabelIndex

SELECTING_KINDS = ("Service", "PodDisruptionBudget", "PodMonitor", "ServiceMonitor")
_NAMED_KINDS = ("ServiceAccount", "ConfigMap", "Secret", CLAIM, "PriorityClass", "Issuer", "ClusterIssuer", *ROLE_KINDS)
LINKED_KINDS = frozenset({*WORKLOAD_KINDS, *SELECTING_KINDS, *_NAMED_KINDS, *REFERRING_KINDS, *BINDING_KINDS})


class Scope:
    def __init__(self, snapshot: Snapshot, unit: Unit, resources: list[Resource]) -> None:
        """`resources` are the unit's and, for plain files, their untouched neighbours."""
        self.snapshot, self.unit, self.resources = snapshot, unit, resources
        self.before: Scope | None = None
        self._labelled: dict[bool, LabelIndex] = {}

    def of_kind(self, kind: str) -> list[Resource]:
        return self._by_kind.get(kind, [])

    def named(self, kind: str, name: str) -> list[Resource]:
        return self._by_name.get((kind, name), [])

    def targets(self, reference: Reference) -> list[Resource]:
        """All that it may lead to."""
        candidates = self.named(reference.kind, reference.name)
        return [it for it in candidates if self.shares_namespace(reference.namespace, it) != "no"]

    def shares_namespace(self, namespace: str, other: Resource) -> Literal["yes", "maybe", "no"]:
        """Where only one of the two is written, the installer may choose that for the other."""
        pair = {"" if it == RELEASE_NAMESPACE else it for it in (namespace, other.namespace)}
        if len(pair) == 1 or is_cluster_scoped(other.kind):
            return "yes"
        return "no" if all(map(is_literal_name, pair)) and "system" not in pair else "maybe"

    def references_of(self, resource: Resource) -> list[Reference]:
        return self._references.get(resource, [])

    @cached_property
    def references(self) -> list[Reference]:
        return [it for references in self._references.values() for it in references]

    def is_referred_to(self, resource: Resource) -> bool:
        namespaces = self._referred.get((resource.kind, resource.name), ())
        return any(self.shares_namespace(it, resource) != "no" for it in namespaces)

    @cached_property
    def kinds_with_open_names(self) -> set[str]:
        """Those of objects whose name is filled in later, and so may be any."""
        return {it.kind for it in self.resources if holds_stand_in(it.name)}

    def has_reference_to(self, kind: str, name: str) -> bool:
        return (kind, name) in self._referred

    @cached_property
    def pods(self) -> list[Pod]:
        return [pod for resource in self.resources for pod in pods_in(resource) if not pod.guessed]

    def labelled(self, services: bool) -> LabelIndex:
        if services not in self._labelled:
            self._labelled[services] = LabelIndex(self.resources, services)
        return self._labelled[services]

    def earlier(self, resource: Resource) -> Resource | None:
        """What it was in the scope before."""
        if not self.before:
            return None
        olds = [it.resource for it in self.snapshot.change.ancestors(resource)]
        olds += (it for it in self.before.named(resource.kind, resource.name) if it.path == resource.path)
        return next((it for it in olds if it in self.before._references), None)

    def later(self, old: Resource) -> Resource | None:
        """What an object of the scope before has become."""
        return self._heirs.get(old)

    def is_switched_off(self, kind: str, path: str = "") -> bool:
        """Whether a template that was not rendered has such an object."""
        return any(it.kind == kind and path in ("", it.path) for it in self.unit.dormant)

    @cached_property
    def _heirs(self) -> dict[Resource, Resource]:
        return {old: new for new in self.resources if (old := self.earlier(new))}

    @cached_property
    def _references(self) -> dict[Resource, list[Reference]]:
        return {resource: references_in(resource) for resource in self.resources}

    @cached_property
    def _referred(self) -> dict[tuple[str, str], set[str]]:
        namespaces = defaultdict(set)
        for it in self.references:
            namespaces[it.kind, it.name].add(it.namespace)
        return namespaces

    @cached_property
    def _by_kind(self) -> dict[str, list[Resource]]:
        groups = defaultdict(list)
        for resource in self.resources:
            groups[resource.kind].append(resource)
        return groups

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[Resource]]:
        groups = defaultdict(list)
        for resource in self.resources:
            groups[resource.kind, resource.name].append(resource)
        return groups


def scopes(snapshot: Snapshot) -> list[Scope]:
    """Of the units without a gap in which a link may have changed."""
    found = []
    for unit in snapshot.units:
        if not (unit.is_whole or (unit.kind == "plain" and not unit.gaps)):
            continue
        old = snapshot.change.previous_unit(unit)
        if not (old and unit.kind == "plain" and _outline(old) == _outline(unit)):
            found.append(_paired(snapshot, unit, old))
    # A folder whose touched files are all deleted is no unit any more, and its other files remain.
    present = {unit.key for unit in snapshot.units}
    for old in snapshot.before.units if snapshot.before else ():
        if old.kind == "plain" and old.key not in present and not old.gaps:
            found.append(_paired(snapshot, Unit("plain", old.path), old))
    return found


def scopes_with_gaps(snapshot: Snapshot) -> list[Scope]:
    """Of charts that lack a dependency. That may supply any name, but changes no object that is seen."""
    charts = (unit for unit in snapshot.units if unit.kind == "chart" and unit.is_built and not unit.is_whole)
    return [_paired(snapshot, unit, snapshot.change.previous_unit(unit)) for unit in charts]


def _paired(snapshot: Snapshot, unit: Unit, old: Unit | None) -> Scope:
    scope = _scope(snapshot, unit)
    if snapshot.before and (old or unit.kind == "plain"):
        scope.before = _scope(snapshot.before, old or Unit("plain", unit.path))
    return scope


def _scope(snapshot: Snapshot, unit: Unit) -> Scope:
    wider = snapshot.shared(_widened).get(unit.key, unit) if unit.kind == "plain" else unit
    return Scope(snapshot, unit, wider.resources)


def _widened(snapshot: Snapshot) -> dict[object, Unit]:
    return {unit.key: unit for unit in snapshot.units_with(LINKED_KINDS)}


def _outline(unit: Unit) -> list[object]:
    """All that links rest on. While it stays the same, the files beside the unit's need not be read."""
    return [fact for resource in unit.resources for fact in _linked_by(resource)]


def _linked_by(resource: Resource) -> Iterator[object]:
    data = resource.data
    yield (
        resource.kind,
        resource.namespace,
        resource.name,
        [(it.kind, it.name, it.namespace, it.parts) for it in references_in(resource)],
    )
    yield [[*mapping_at(data, key)] for key in ("data", "binaryData", "stringData")]
    if resource.kind in SELECTING_KINDS:
        yield data.get("spec"), dig(data, "metadata", "labels")
    for pod in pods_in(resource):
        yield dig(data, *pod.field[:-1], "metadata", "labels")
        yield [[value for key, value in it.data.items() if key.endswith(("ports", "Probe"))] for it in pod.containers]
