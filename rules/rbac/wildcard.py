import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from rules.engine.finding import Finding, Grouping
from rules.engine.own_apis import OwnApis
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.grants import PolicyRule, Role, roles_in
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.yaml.fields import mapping_at, string_at
from rules.rbac.common import examples
from rules.rbac.common.access import GOOD_PRACTICES, account_of, role_name
from rules.rbac.common.handed_over import handed_over
from rules.rbac.common.owners import MOST_COMBINATIONS, combinations, narrow_grant
from rules.rbac.privileged_scc import SCC_GROUP, grants_privileged

_LISTED = 4
_SCAFFOLDED = r"-(admin|editor|viewer)(-role)?$"
_BUILT_IN = (".k8s.io", ".openshift.io")
_BINDINGS = ("RoleBinding", "ClusterRoleBinding")


class Grant(NamedTuple):
    """One of the combinations that a rule stands for. Reordering and regrouping rules leaves these as they are."""

    resource: str
    group: str
    verb: str


_LISTS = ("resources", "apiGroups", "verbs")  # In the order of `Grant`, which is also the order of harm.


@rule(
    "rbac/wildcard",
    "warning",
    reads=["Role", "ClusterRole", "ClusterServiceVersion"],
    summary="A rule has `*` as a group, resource or verb.",
    what=f"""\
Reports a wildcard in a role or in a CSV's permissions that allows something the role did not allow before. Wildcards
within a group whose CRDs the repository defines are left alone, and so are entries such as `*/finalizers`.
Every verb on named custom resources is a notice in a scaffolded admin, editor or viewer role that nothing binds.
Of one rule, the first {MOST_COMBINATIONS:,} combinations of group, resource and verb are compared.""",
    why="""\
A wildcard also grants what nobody thought of: Secrets, `pods/exec`, the verbs `escalate` and `impersonate`, and kinds
that are installed later. There is no fix, because the manifests do not say what is in use.""",
    example=Example(
        wrong=examples.cluster_role(('""', '"*"', "get, list, watch")),
        right=examples.cluster_role(('""', "pods, services", "get, list, watch")),
    ),
    sources=[GOOD_PRACTICES],
)
def wildcard(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in snapshot.units:
        for resource in unit.resources:
            roles = [role for role in roles_in(resource) if any(map(_has_wildcard, role.rules))]
            if roles:
                yield from _new_wildcards(snapshot, unit, resource, roles)


def _new_wildcards(snapshot: Snapshot, unit: Unit, resource: Resource, roles: list[Role]) -> Iterator[Finding]:
    olds = [(account_of(old), old) for it in _earlier(snapshot, resource) for old in roles_in(it)]
    olds += ((account_of(role), old) for role in roles for old in handed_over(snapshot, role))
    had = {
        (account, scope, grant)
        for account, old in olds
        for scope in {_is_cluster_wide(old), False}
        for policy in old.rules
        for grant in _wildcards(policy)
    }
    own_apis = snapshot.shared(OwnApis)
    for role in roles:
        holder = account_of(role), _is_cluster_wide(role)
        way_out = narrow_grant([role])
        for policy in role.rules:
            new = [
                grant
                for grant in _wildcards(policy)
                if had.isdisjoint((*holder, wider) for wider in _covering(grant))
                and not own_apis.defines(unit, resource.path, grant.group)
            ]
            if new:
                had.update((*holder, grant) for grant in new)
                finding = _finding(role, policy, new, way_out)
                yield finding.but(severity="notice") if _is_idle_scaffold(snapshot, unit, role, new) else finding


def _earlier(snapshot: Snapshot, resource: Resource) -> list[Resource]:
    """Its ancestors, and the role of the other scope in its file from which it is split off."""
    olds = snapshot.before.resources if snapshot.before else []
    beside = (it for it in olds if it.path == resource.path and it.kind != resource.kind)
    ancestors = [it.resource for it in snapshot.change.ancestors(resource)]
    return [*ancestors, *(it for it in beside if it.name == resource.name or not ancestors)]


def _is_idle_scaffold(snapshot: Snapshot, unit: Unit, role: Role, grants: list[Grant]) -> bool:
    """A role for people, over named custom resources, that is bound to nobody and joins no other role."""
    resource = role.resource
    if not re.search(_SCAFFOLDED, resource.name) or any(
        "*" in (grant.resource, grant.group) or "." not in grant.group or grant.group.endswith(_BUILT_IN)
        for grant in grants
    ):
        return False
    if any("aggregate-to-" in label for label in mapping_at(resource.data, "metadata", "labels")):
        return False
    written = snapshot.repository.find(_BINDINGS, near=resource.path, hints=["binding", "rbac"])
    names = {string_at(it.data, "roleRef", "name") for it in (*unit.resources, *written) if it.kind in _BINDINGS}
    return names.isdisjoint((resource.name, resource.written_name))


def _is_cluster_wide(role: Role) -> bool:
    return role.resource.kind == "ClusterRole" or "clusterPermissions" in role.field


def _has_wildcard(policy: PolicyRule) -> bool:
    return "*" in policy.groups or "*" in policy.resources or "*" in policy.verbs


def _wildcards(policy: PolicyRule) -> list[Grant]:
    if not _has_wildcard(policy):
        return []
    resources = [resource for resource in policy.resources if not resource.startswith("*/")]
    lists = [["*"] if "*" in entries else entries for entries in (resources, policy.groups, policy.verbs)]
    return [Grant(*parts) for parts in combinations(*lists)]


def _covering(grant: Grant) -> Iterator[Grant]:
    return map(Grant._make, product(*((part, "*") for part in grant)))


def _finding(role: Role, policy: PolicyRule, grants: list[Grant], way_out: str) -> Finding:
    resources, groups, verbs = (sorted(set(parts)) for parts in zip(*grants, strict=True))
    starred = next(key for key, parts in zip(_LISTS, (resources, groups, verbs), strict=True) if "*" in parts)
    message = (
        f"{role_name(role)} is allowed {_listed(verbs, 'every verb')} on {_listed(resources, 'every resource')} "
        f"in {'the core API group' if groups == [''] else _listed(groups, 'every API group')}."
    )
    reads = not {"get", "list", "watch", "*"}.isdisjoint(verbs)
    if reads and "*" in resources and ("" in groups or "*" in groups) and not policy.names:
        message += " That includes Secrets."
    advice = "List the groups, resources and verbs that are in use."
    if "*" in verbs or "update" in verbs:
        advice += f" {way_out}"
    granted = " ".join("/".join(grant) for grant in grants)
    is_told_already = groups == [SCC_GROUP] and grants_privileged(policy)
    return Finding(
        role.resource,
        policy.entry(starred, "*"),
        message,
        advice=advice,
        severity="notice" if is_told_already else None,
        key=f"{account_of(role)} {_is_cluster_wide(role)} {granted}",
        grouping=Grouping(comment_key="privileged-scc" if is_told_already else "wildcard", fault_key=granted),
    )


def _listed(names: list[str], everything: str) -> str:
    if "*" in names:
        return everything
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(map(code, names[:_LISTED])) + more
