"""What each Service, budget and monitor selects."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.lib.kube.placeholders import holds_stand_in
from rules.lib.kube.resource import Resource
from rules.lib.kube.selectors import Requirement, equalities, requirements
from rules.lib.yaml.fields import dig, strings_at
from rules.reference.common.labels import Labelled
from rules.reference.common.scopes import Scope

SELECTOR = ("spec", "selector")
_GROUPS = {
    "Service": "",
    "PodDisruptionBudget": "policy",
    "PodMonitor": "monitoring.coreos.com",
    "ServiceMonitor": "monitoring.coreos.com",
}
# Labels that a controller, or the program itself, puts on a pod while it runs.
_AT_RUN_TIME = (
    r"(?i)pod-(name|index)|-hash$|job-name|controller-uid|^deploymentconfig$|"
    r"role|active|leader|primary|master|standby|ready|state\b|status|sealed"
)


class Selection(NamedTuple):
    resource: Resource
    requirements: list[Requirement]

    @property
    def of_services(self) -> bool:
        return self.resource.kind == "ServiceMonitor"

    def unmet_by(self, candidate: Labelled) -> list[Requirement]:
        labels = candidate.labels
        unmet = (it for it in self.requirements if not it.is_met(labels))
        if candidate.pod:
            unmet = (it for it in unmet if it.key in labels or not re.search(_AT_RUN_TIME, it.key))
        return [it for it in unmet if not holds_stand_in([it.key, *it.values, labels.get(it.key)])]

    def looks_in(self, scope: Scope, other: Resource) -> bool:
        """Whether it may look in that one's namespace."""
        chosen = dig(self.resource.data, "spec", "namespaceSelector")
        names = strings_at(chosen, "matchNames") or [self.resource.namespace]
        return dig(chosen, "any") is True or any(scope.shares_namespace(name, other) != "no" for name in names)

    def candidates(self, scope: Scope) -> list[Labelled]:
        return [it for it in scope.labelled(self.of_services).all if self.looks_in(scope, it.resource)]

    def selected(self, scope: Scope) -> list[Labelled]:
        exact = ((it.key, it.values[0]) for it in self.requirements if it.operator == "In" and len(it.values) == 1)
        sure = [it for it in exact if not (re.search(_AT_RUN_TIME, it[0]) or holds_stand_in(it))]
        matching = (it for it in scope.labelled(self.of_services).that_may_have(sure) if not self.unmet_by(it))
        return [it for it in matching if self.looks_in(scope, it.resource)]


def selection_of(resource: Resource) -> Selection | None:
    if _GROUPS.get(resource.kind) != resource.group or dig(resource.data, "spec", "type") == "ExternalName":
        return None
    found = list((equalities if resource.kind == "Service" else requirements)(resource.data, *SELECTOR))
    return Selection(resource, found) if found else None


def selections(scope: Scope) -> Iterator[Selection]:
    return (it for kind in _GROUPS for resource in scope.of_kind(kind) if (it := selection_of(resource)))
