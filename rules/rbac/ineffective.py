from collections.abc import Callable, Iterator
from functools import cache, partial

from rules.engine.finding import Finding, Grouping
from rules.engine.fix import unsafe
from rules.engine.own_apis import OwnApis
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.grants import Role, roles_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig, mappings_at, string_at
from rules.rbac.common import examples
from rules.rbac.common.access import RBAC_DOCS, account_of, grants_of, role_name
from rules.rbac.reach.dead import MOST_ENTRIES, Dead, dead_entries
from rules.rbac.reach.names import slip_in
from rules.rbac.reach.verbs import USUAL

_CRD = "CustomResourceDefinition"


@rule(
    "rbac/ineffective",
    "warning",
    reads=["Role", "ClusterRole", "ClusterServiceVersion"],
    summary="An entry of a role can match no request.",
    what=f"""\
Reports a resource that is in none of its rule's groups, or is singular or misspelt; a group with a version; a verb that
no request has; `pods/*`; `resourceNames` that cannot match; and a cluster-scoped resource in a Role. `namespaces` in a
Role works for the Role's own.

A group that is neither built in nor the project's own is no fault, and neither is a subresource or verb that some other
program may ask for. Where the account gets the same from a rule that works, it is a notice. A rule with more than
{MOST_ENTRIES} entries in one list is not checked.""",
    why="The API server stores any role. The mistake shows only when the program runs, as `forbidden`.",
    example=Example(
        wrong=examples.cluster_role(('""', "deployments", "get, list")),
        right=examples.cluster_role(("apps", "deployments", "get, list")),
        patch="unsafe",
    ),
    patch="Writes what was meant, where that is clear. It is unsafe, since the role then grants more than it did.",
    sources=[RBAC_DOCS],
)
def ineffective(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in snapshot.units:
        for resource in unit.resources:
            for role in roles_in(resource):
                yield from _findings(snapshot, unit, role)


def _findings(snapshot: Snapshot, unit: Unit, role: Role) -> Iterator[Finding]:
    @cache
    def own(group: str, may_read: bool) -> set[str]:
        return snapshot.shared(OwnApis).nearby(unit, role.resource.path, group, may_read=may_read)

    is_cluster_scoped = partial(_is_cluster_scoped, snapshot, unit, role.resource) if _is_namespaced(role) else None
    pool = cache(partial(_pool, snapshot, unit, role))
    told = set()
    for policy in role.rules:
        for dead in dead_entries(policy, own, is_cluster_scoped):
            is_spare = _is_granted(dead, pool(), lambda group, name: not slip_in(group, name, own))
            if (dead.key, is_spare) in told:
                continue
            told.add((dead.key, is_spare))
            yield Finding(
                role.resource,
                dead.field,
                f"{role_name(role)} is allowed nothing {dead.what}: {dead.reason}.",
                advice="Another rule grants it, so this entry can go." if is_spare else "",
                severity="notice" if is_spare else None,
                key=dead.key,
                older_forms=_in_dropped_groups(snapshot, role, dead),
                fix=None if is_spare else unsafe(dead.edits, condition="Only if the role is meant to grant that."),
                grouping=Grouping(
                    comment_key=f"ineffective {is_spare}", fault_key=dead.key, is_copy=unit.kind == "chart"
                ),
            )


def _in_dropped_groups(snapshot: Snapshot, role: Role, dead: Dead) -> list[str]:
    """A misspelt resource follows its project to a new group."""
    name, is_of_a_group, _ = dead.key.partition(" in ")
    ancestor = snapshot.change.ancestor(role.resource) if is_of_a_group and dead.field[-2] == "resources" else None
    old = {group for it in (roles_in(ancestor) if ancestor else ()) for policy in it.rules for group in policy.groups}
    return [f"{name} in {group}" for group in sorted(old.difference(*(policy.groups for policy in role.rules)))]


def _is_namespaced(role: Role) -> bool:
    """For `AllNamespaces`, OLM makes a ClusterRole of a CSV's `permissions`."""
    if "permissions" not in role.field:
        return role.resource.kind == "Role"
    modes = mappings_at(role.resource.data, "spec", "installModes")
    return not any(mode.get("type") == "AllNamespaces" and mode.get("supported") for _, mode in modes)


def _is_cluster_scoped(snapshot: Snapshot, unit: Unit, role: Resource, group: str, plural: str) -> bool:
    name = f"{plural}.{group}"
    crds = [crd for crd in unit.resources if crd.kind == _CRD and crd.name == name]
    if not crds and unit.kind == "plain":
        beside = snapshot.repository.below(snapshot.repository.project(role.path))
        paths = [
            path for path in beside if plural in path.rpartition("/")[2] or path.endswith(("crd.yaml", "crds.yaml"))
        ]
        files = snapshot.repository.files(path for path in paths[:10] if path.endswith((".yaml", ".yml")))
        crds = [crd for file in files if name in file.text for crd in file.resources if crd.name == name]
    return bool(crds) and all(string_at(crd.data, "spec", "scope") == "Cluster" for crd in crds)


def _pool(snapshot: Snapshot, unit: Unit, role: Role) -> list[Role]:
    """The role, and the others of each account that has it."""
    if dig(role.resource.data, "spec", "install"):
        return [other for other in roles_in(role.resource) if account_of(other) == account_of(role)]
    return [role, *grants_of(snapshot, unit).roles_beside(role)]


def _is_granted(dead: Dead, pool: list[Role], exists: Callable[[str, str], bool]) -> bool:
    roles = [role for role in pool if not (dead.key.startswith("scope ") and _is_namespaced(role))]

    def is_allowed(verb: str, group: str | None, name: str) -> bool:
        if group is not None:
            return any(role.allowing(verb, group, name) for role in roles)
        policies = (policy for role in roles for policy in role.rules)
        return any(policy.allows(verb, it, name) and exists(it, name) for policy in policies for it in policy.groups)

    verbs = {"*": USUAL[:-1]}
    return all(is_allowed(each, group, name) for verb, group, name in dead.meant for each in verbs.get(verb, [verb]))
