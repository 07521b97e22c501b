from collections import Counter
from collections.abc import Iterable, Iterator

from rules.engine.bundles import CSV
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.grants import BINDING_KINDS, Binding, Grants, Role, Subject, is_binding, roles_in
from rules.lib.kube.resource import named
from rules.lib.yaml.fields import mapping_at
from rules.rbac.common import examples
from rules.rbac.common.access import (
    GOOD_PRACTICES,
    account_of,
    bindings,
    grants_by_unit,
    grants_of,
    role_name,
    subject_name,
)
from rules.rbac.common.handed_over import handed_over
from rules.rbac.common.powers import Power, powers_of

_BINDING = "---\n" + examples.binding("cache-operator")
_Held = list[tuple[Role, bool]]  # Each role, and whether it holds in the whole cluster.


@rule(
    "rbac/escalation",
    "warning",
    reads=["grants"],
    summary="An account newly gets `escalate`, `bind`, `impersonate` or `nodes/proxy`.",
    what="""\
Reports a role that newly names one of these where it has effect, and a binding that gives a new subject such a role.
What the subject could do before, by any rule, is not new. A role that nothing binds is a notice. A wildcard and
`cluster-admin` have rules of their own.""",
    why="""\
Each gives far more than it seems to. `escalate` and `bind` lift the check that nobody hands out what they lack,
`impersonate` acts as another, and `nodes/proxy` runs commands in any pod, even with only `get`, and past admission.""",
    example=Example(
        wrong=examples.cluster_role(('""', "nodes/metrics, nodes/proxy", "get")) + _BINDING,
        right=examples.cluster_role(('""', "nodes/metrics", "get")) + _BINDING,
    ),
    sources=[GOOD_PRACTICES],
)
def escalation(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in snapshot.units:
        for resource in unit.resources:
            for role in roles_in(resource):
                yield from _gained_by_role(snapshot, unit, role)
    for unit, binding in bindings(snapshot):
        yield from _gained_by_binding(snapshot, unit, binding)


def _is_cluster_wide(role: Role) -> bool:
    return role.resource.kind == "ClusterRole" or "clusterPermissions" in role.field


def _ancestry(snapshot: Snapshot, role: Role) -> _Held:
    olds = [old for it in snapshot.change.ancestors(role.resource) for old in roles_in(it.resource)]
    # An account of a CSV may have been renamed.
    accounts = set(map(account_of, roles_in(role.resource)))
    kin = (old for old in olds if account_of(old) == account_of(role) or account_of(old) not in accounts)
    return [(old, _is_cluster_wide(old)) for old in (*kin, *handed_over(snapshot, role))]


def _gained_by_role(snapshot: Snapshot, unit: Unit, role: Role) -> Iterator[Finding]:
    powers = powers_of(role, _is_cluster_wide(role))
    if not powers or not (powers := _lacking(powers, _ancestry(snapshot, role))):
        return
    if unit.kind == "bundle":
        powers = [power for power in powers if not _crossed_the_csv(snapshot, unit, role, power)]
    is_bound = True
    if not account_of(role):
        holders = grants_of(snapshot, unit).bindings_to(role)
        gains = [_gain(snapshot, unit, role, binding, subject) for binding in holders for subject in binding.subjects]
        if gains:
            powers = [power for power in powers if any(power.key in {it.key for it in gain} for gain in gains)]
        is_bound = bool(gains) or _may_be_bound_elsewhere(snapshot, role)
    for power in powers:
        yield Finding(
            role.resource,
            power.field,
            f"{role_name(role)} is newly allowed {power.words}. {power.harm}",
            advice=power.advice,
            severity=None if is_bound else "notice",
            key=f"{account_of(role)} {power.key}",
            grouping=Grouping(
                comment_key="wildcard" if power.has_wildcard else "escalation",
                fault_key=power.key,
                is_copy=unit.kind == "chart",
            ),
        )


def _crossed_the_csv(snapshot: Snapshot, unit: Unit, role: Role, power: Power) -> bool:
    """Whether it moves between a CSV's account and a role beside it, which the operator may bind when it runs."""

    def holders(bundle: Unit) -> set[str]:
        others = (it for each in bundle.resources for it in roles_in(each) if bool(account_of(it)) != is_account)
        return {account_of(it) or it.resource.name for it in others if power.is_in(it, _is_cluster_wide(it))}

    is_account = bool(account_of(role))
    olds = (old.unit for it in unit.resources if it.kind == CSV for old in snapshot.change.ancestors(it))
    return any(holders(old) - holders(unit) for old in olds)


def _may_be_bound_elsewhere(snapshot: Snapshot, role: Role) -> bool:
    if any("aggregate" in label for label in mapping_at(role.resource.data, "metadata", "labels")):
        return True
    found = snapshot.repository.find(BINDING_KINDS, near=role.resource.path, hints=("binding", "rbac"))
    names = role.resource.name, role.resource.written_name
    return bool(found.gap) or any(Binding(it).role_name in names for it in found if is_binding(it))


def _gained_by_binding(snapshot: Snapshot, unit: Unit, binding: Binding) -> Iterator[Finding]:
    """What a role had already, and a subject now gets. What the role gains is told on the role."""
    olds = [Binding(it.resource) for it in snapshot.change.ancestors(binding.resource) if not it.resource.is_dormant]
    alike = [old for old in olds if old.resource.kind == binding.resource.kind and _is_same_role(old, binding)]
    if (
        not snapshot.before
        or not snapshot.before.repository.paths
        or any(_only_renames(unit, it, binding) for it in alike)
    ):
        return
    known = {(subject.kind, subject.name) for old in alike for subject in old.subjects}
    for role in grants_of(snapshot, unit).roles_bound_by(binding):
        is_untouched = snapshot.unit_of(role.resource) is None
        told = [] if is_untouched else _lacking(powers_of(role, _is_cluster_wide(role)), _ancestry(snapshot, role))
        for subject in binding.subjects:
            if (subject.kind, subject.name) in known:
                continue
            for power in _gain(snapshot, unit, role, binding, subject):
                if power.key not in {it.key for it in told} and not snapshot.change.follows_precedent(role.resource):
                    yield Finding(
                        binding.resource,
                        subject.field,
                        f"{named(binding.resource)} newly allows {subject_name(subject)} {power.words}. {power.harm}",
                        advice="Bind a role without that, if the subject does not need it.",
                        key=f"{subject.kind} {subject.name} {power.key}",
                        grouping=Grouping(comment_key="escalation"),
                    )


def _only_renames(unit: Unit, old: Binding, new: Binding) -> bool:
    """A subject that takes the place of another is the same one, unless the old account stays."""
    dropped = {it.name for it in old.subjects} - {it.name for it in new.subjects}
    stays = any(it.kind == "ServiceAccount" and it.name in dropped for it in unit.resources)
    return not stays and Counter(it.kind for it in new.subjects) <= Counter(it.kind for it in old.subjects)


def _is_same_role(old: Binding, new: Binding) -> bool:
    """A role is renamed together with its binding."""
    return old.role_name == new.role_name or old.resource.name != new.resource.name


def _gain(snapshot: Snapshot, unit: Unit, role: Role, binding: Binding, subject: Subject) -> list[Power]:
    powers = powers_of(role, binding.resource.kind == "ClusterRoleBinding" and _is_cluster_wide(role))
    return _lacking(powers, _held_before(snapshot, unit, subject)) if powers else []


def _held_before(snapshot: Snapshot, unit: Unit, subject: Subject) -> _Held:
    key = (snapshot.change.previous_unit(unit) or unit).key
    olds: dict[Unit, Grants] = snapshot.before.shared(grants_by_unit) if snapshot.before else {}
    return [
        (role, binding.resource.kind == "ClusterRoleBinding")
        for old, grants in olds.items()
        if old.key == key
        for binding in grants.bindings_naming(subject)
        for role in grants.roles_bound_by(binding)
    ]


def _lacking(powers: Iterable[Power], held: _Held) -> list[Power]:
    return [power for power in powers if not any(power.is_in(role, is_wide) for role, is_wide in held)]
