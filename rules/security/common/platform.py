"""Whether a pod is meant for OpenShift, and which SCCs it may use there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from rules.engine.snapshot import Snapshot
from rules.engine.unit import RenderedChart, Unit
from rules.engine.upstream import builds_a_program, runs_on_own_clusters
from rules.lib.kube.grants import BINDING_KINDS, Account, Grants, account_named, roles_in
from rules.lib.kube.pods import Pod, pods_in
from rules.lib.kube.resource import Resource
from rules.lib.openshift.constraints import BUILT_IN, USER_NAMESPACE, Constraint, defined_by, unknown
from rules.lib.openshift.signs import SCC_ROLE, WORDS, holds_sign, is_sign
from rules.lib.yaml.fields import dig, strings_at

_OPENSHIFT_VALUES = r"(?i)(^|/)values[-_.](openshift|ocp|okd)\.ya?ml$"
_HINTS = ("openshift", "ocp", "scc", "route", "annotations", "role", "rbac")
_SCC_GROUP = "security.openshift.io"
_USE = ("use", _SCC_GROUP, "securitycontextconstraints")
_RUN_LEVEL = "openshift.io/run-level"
_EVERY_SCC = "privileged"  # It allows all that the others do.


class _Installed:
    """What some resources say about OpenShift."""

    def __init__(self, resources: list[Resource]) -> None:
        self._resources = resources
        self._grants = Grants(resources)
        self._names: dict[Account, set[str]] = {}
        self._listed: dict[str, list[tuple[str, str]]] = defaultdict(list)  # By account: its namespace and an SCC.
        self.has_sign = cache(self._has_sign)
        self.defined: dict[str, Constraint] = {}
        # OpenShift applies no SCC in the namespaces that must run before SCCs exist.
        namespaces = (it for it in resources if it.kind == "Namespace")
        self.exempt = {it.name for it in namespaces if dig(it.data, "metadata", "labels", _RUN_LEVEL) in ("0", "1")}
        for scc in resources:
            if scc.kind == "SecurityContextConstraints":
                self.defined[scc.name] = defined_by(scc)
                for member in (*strings_at(scc.data, "users"), *strings_at(scc.data, "groups")):
                    if account := account_named(member):
                        self._listed[account.name].append((account.namespace, scc.name))

    @cached_property
    def pods(self) -> dict[tuple[str, ...], Pod]:
        return {pod.identity: pod for resource in self._resources for pod in pods_in(resource)}

    def _has_sign(self, counts_rules: bool) -> bool:
        return any(is_sign(it, counts_rules=counts_rules) for it in self._resources)

    def granted(self, account: Account) -> set[str]:
        """The names of the SCCs that an account may use."""
        if account not in self._names:
            self._names[account] = set(self._granted(account))
        return self._names[account]

    def _granted(self, account: Account) -> Iterator[str]:
        for namespace, name in (*self._listed[account.name], *self._listed["*"]):
            if not namespace or account.namespace in ("", namespace):
                yield name
        bindings = [binding for binding in self._grants.bindings_of(account) if binding.holds_in(account.namespace)]
        for binding in bindings:
            if binding.role_name.startswith(SCC_ROLE):
                yield binding.role_name.removeprefix(SCC_ROLE)
            elif (binding.role_kind, binding.role_name) == ("ClusterRole", "cluster-admin"):
                yield _EVERY_SCC
        for role in self._grants.roles_of(account, bindings):
            for rule in role.rules:
                if rule._replace(names=[]).allows(*_USE):
                    yield from rule.names or [_EVERY_SCC]


class _Project:
    """The files of a project that mention OpenShift, from one search."""

    def __init__(self, snapshot: Snapshot, near: str) -> None:
        self._repository = repository = snapshot.repository
        self._settings, self._near = snapshot.settings, near
        self._files = repository.search(WORDS, near=near, hints=_HINTS).widened("hinted")
        self.gap = self._files.gap
        self.has_sign = cache(self._has_sign)

    def _has_sign(self, folder: str, counts_rules: bool) -> bool:
        files = (file for file in self._files if not folder or file.path.startswith(f"{folder}/"))
        # A role among the examples or tests is as a rule another program's.
        return any(
            holds_sign(it, counts_rules=counts_rules and self._settings(it.path).standing == "installed")
            for it in sorted(files, key=lambda it: len(it.text))
        )

    @cached_property
    def installed(self) -> _Installed:
        files = (file for file in self._files if any(map(file.holds, (SCC_ROLE, _SCC_GROUP, _RUN_LEVEL))))
        # A CSV's permissions count for its own bundle alone.
        resources = [
            resource for file in files for resource in file.resources if resource.kind != "ClusterServiceVersion"
        ]
        if any(map(roles_in, resources)):
            # The binding to such a role need not mention OpenShift.
            resources += self._repository.find(BINDING_KINDS, near=self._near, hints=_HINTS).widened("hinted")
        return _Installed(resources)


class Platform:
    """Ask for it through `snapshot.shared`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._units: dict[Unit | None, _Installed] = {}
        self._adapted: dict[Unit, _Installed | None] = {}
        self._projects: dict[str, _Project] = {}

    def is_openshift(self, pod: Pod) -> bool:
        """A chart is installed by itself, so what lies outside it says nothing of its users."""
        unit = self._snapshot.unit_of(pod.resource)
        is_for_own_cluster = unit is not None and runs_on_own_clusters(self._snapshot, unit)
        folder = unit.path if unit and unit.kind == "chart" and not is_for_own_cluster else ""
        counts_rules = not is_for_own_cluster
        if self._unit(pod).has_sign(counts_rules):
            return True
        if counts_rules and not folder and unit and not builds_a_program(self._snapshot.repository):
            # Among others' programs, one's role says nothing of those in other folders.
            return self._project(pod).has_sign("", False) or self._project(pod).has_sign(unit.path, True)
        return self._project(pod).has_sign(folder, counts_rules)

    def as_installed(self, pod: Pod) -> Pod | None:
        """A chart may print another pod on OpenShift, or none."""
        adapted = self._adapted_chart(pod)
        return adapted.pods.get(pod.identity) if adapted else pod

    def knows_all_grants(self, pod: Pod) -> bool:
        """If the search for them was cut short, the pod's file is listed as skipped."""
        if gap := self._project(pod).gap:
            self._snapshot.skip(pod.resource.path, f"cannot tell which SCCs its pods may use: {gap}")
        return not gap

    def constraints(self, pod: Pod) -> list[Constraint]:
        """The SCCs that may admit a pod, but for `restricted-v2`, which everyone has."""
        unit, project = self._adapted_chart(pod) or self._unit(pod), self._project(pod).installed
        pod = self.as_installed(pod) or pod
        required = pod.annotations.get("openshift.io/required-scc")
        if pod.resource.namespace in unit.exempt | project.exempt:
            names = {_EVERY_SCC}
        elif required and isinstance(required, str):
            names = {required}
        else:
            account = Account(pod.resource.namespace if not pod.is_in_csv else "", pod.account)
            names = unit.granted(account) | project.granted(account) | {USER_NAMESPACE.name}
        in_user_namespace = pod.data.get("hostUsers") is False and USER_NAMESPACE.name in names
        return ([USER_NAMESPACE] if in_user_namespace else []) + [
            unit.defined.get(name) or project.defined.get(name) or BUILT_IN.get(name) or unknown(name)
            for name in sorted(names)
        ]

    def _adapted_chart(self, pod: Pod) -> _Installed | None:
        unit = self._snapshot.unit_of(pod.resource)
        if not isinstance(unit, RenderedChart):
            return None
        if unit not in self._adapted:
            meant = self._with_openshift_values(unit)
            adapted = (meant or unit).on_openshift() or meant
            self._adapted[unit] = _Installed(adapted.resources) if adapted else None
        return self._adapted[unit]

    def _with_openshift_values(self, unit: Unit) -> RenderedChart | None:
        """The same chart with the values file that it offers for OpenShift, where other values are not used."""
        renders = (it for it in self._snapshot.units if isinstance(it, RenderedChart) and it.path == unit.path)
        meant = [it for it in renders if not it.invented and re.search(_OPENSHIFT_VALUES, it.variant)]
        return None if unit in meant else next(iter(meant), None)

    def _unit(self, pod: Pod) -> _Installed:
        unit = self._snapshot.unit_of(pod.resource)
        if unit not in self._units:
            self._units[unit] = _Installed(unit.resources if unit else [])
        return self._units[unit]

    def _project(self, pod: Pod) -> _Project:
        repository, path = self._snapshot.repository, pod.resource.path
        folder = repository.project(path)
        if folder not in self._projects:
            self._projects[folder] = _Project(self._snapshot, path)
        return self._projects[folder]
