import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from typing import NamedTuple

from rules.engine.finding import Finding, Grouping
from rules.engine.fix import safe
from rules.engine.generated import RBAC_MARKERS, generator_of
from rules.engine.own_apis import OwnApis
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.unit import RenderedChart, Unit
from rules.lib.apiserver.example import CACHE_CRD
from rules.lib.kube.grants import Grants, PolicyRule, Role
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.edits import Add
from rules.lib.yaml.fields import mapping_at
from rules.rbac.cluster_admin import CLUSTER_ADMIN
from rules.rbac.common import examples
from rules.rbac.common.access import Identity, UnitKey, account_of, grants_by_unit, role_name
from rules.rbac.common.owner_references import MOST_SOURCE_FILES, never_blocks_deletion
from rules.rbac.common.owners import Api, Pool

_REFUSAL = "cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on"
_READ = ("get", "list", "watch")
_CONTROLLER = (("apps", "deployments", "create"), ("shop.example.com", "caches/status", "update"))


class _Lack(NamedTuple):
    owner: Api
    role: Role
    policy: PolicyRule
    was_granted: bool = False
    severity: Severity | None = None


@rule(
    "rbac/missing-finalizers",
    "warning",
    reads=["grants", "ServiceAccount"],
    summary="A controller creates objects but may not update the finalizers of their owner.",
    what=f"""\
Pools all roles and CSV permissions of one account. Reports a resource when the repository defines its CRD, the pool
writes its status and creates something else, and no rule allows `update` on its `finalizers`. Also reports a change
that takes this grant away from an account that still reads the resource and creates others. Where the project
has `*_controller.go` files and none for this resource mentions an owner, a new lack is only a notice. So is any
lack where the source, of up to {MOST_SOURCE_FILES} files, sets owner references and none that blocks deletion.
So is the loss of the grant together with that on the status.
A `*` stands for each CRD of the repository that it covers.""",
    why="""\
OpenShift turns on the admission plugin OwnerReferencesPermissionEnforcement. It refuses an owner reference with
`blockOwnerDeletion`, which controller-runtime's `SetControllerReference` sets, unless the writer may update the
**owner's** finalizers. Granting the child's finalizers, as is often advised, changes nothing. Plain Kubernetes does
not check, so tests on kind pass.""",
    example=Example(
        wrong=examples.cluster_role(*_CONTROLLER),
        right=examples.cluster_role(*_CONTROLLER, ("shop.example.com", "caches/finalizers", "update")),
        beside={"deploy/crd.yaml": CACHE_CRD},
        patch="safe",
    ),
    patch="""\
Adds one rule with `update` on the owner's finalizers. That is safe: it takes nothing away, and allows nothing but the
owner reference. For a generated role the comment gives the `+kubebuilder:rbac` marker.""",
    sources=[
        "https://kubernetes.io/docs/reference/access-authn-authz/admission-controllers/"
        "#ownerreferencespermissionenforcement"
    ],
)
def missing_finalizers(snapshot: Snapshot) -> Iterator[Finding]:
    old_pools = snapshot.before.shared(_pools) if snapshot.before else {}
    nothing = Pool(())
    for unit in snapshot.shared(grants_by_unit):
        pools = snapshot.shared(_pools)[unit.key]
        olds = old_pools.get(unit.key, {})
        reported = set()
        for pool, old in dict.fromkeys((pool, olds.get(holder, nothing)) for holder, pool in pools.items()):
            for lack in (*_taken_away(snapshot, unit, pool, old), *_newly_needed(snapshot, unit, pool, old)):
                if (lack.owner, lack.role) not in reported and not _is_granted_on_openshift(snapshot, unit, lack):
                    reported.add((lack.owner, lack.role))
                    yield _finding(snapshot, pool, lack)


def _pools(snapshot: Snapshot) -> dict[UnitKey, dict[Hashable, Pool]]:
    shared_pool = cache(Pool)
    return {
        unit.key: {holder: shared_pool(roles) for holder, roles in _held_together(grants)}
        for unit, grants in snapshot.shared(grants_by_unit).items()
    }


def _held_together(grants: Grants) -> Iterator[tuple[Hashable, tuple[Role, ...]]]:
    """The roles of each account, and by itself each role that is bound to nobody and not meant for people."""
    for account in grants.accounts:
        if not any(binding.role_name == CLUSTER_ADMIN for binding in grants.bindings_of(account)):
            yield account, tuple(grants.roles_of(account))
    for role in grants.roles:
        if not grants.bindings_to(role) and not account_of(role) and not _is_for_people(role):
            yield (role.resource.path, role.resource.namespace, role.resource.identity), (role,)


def _is_for_people(role: Role) -> bool:
    labels = mapping_at(role.resource.data, "metadata", "labels")
    return any(label.startswith("rbac.authorization.k8s.io/aggregate-to-") for label in labels)


def _behind_wildcards(snapshot: Snapshot, unit: Unit, pool: Pool) -> list[Api]:
    """The project's own resources that a `*` in the pool stands for."""
    return [
        Api(group, plural)
        for pattern in pool.patterns
        for group, plural in snapshot.shared(OwnApis).in_group(unit, pool.roles[0].resource.path, pattern.group)
        if pattern.plural in ("*", plural)
    ]


def _newly_needed(snapshot: Snapshot, unit: Unit, pool: Pool, before: Pool) -> Iterator[_Lack]:
    """An old lack is not worth a search for its CRD, and stays old in whichever role its rules now stand."""
    unnamed = _behind_wildcards(snapshot, unit, pool)
    lacked = {owner for owner, _, _ in before.controlled(unnamed) if before.lacks_grant_for(owner)}
    for owner, role, policy in pool.controlled(unnamed):
        if owner not in lacked and pool.lacks_grant_for(owner) and _is_defined(snapshot, unit, role, owner):
            yield _Lack(owner, role, policy, severity="notice" if _owns_nothing(snapshot, role, owner) else None)


def _owns_nothing(snapshot: Snapshot, role: Role, owner: Api) -> bool:
    """Whether the project's Go controllers are there to be read, and none for this resource sets an owner."""
    repository = snapshot.repository
    controllers = [
        path for path in repository.below(repository.project(role.resource.path)) if path.endswith("controller.go")
    ]
    stem = re.sub("(ie|e)?s$", "", owner.plural)
    own = [path for path in controllers if stem in re.sub("[_-]", "", "".join(path.lower().split("/")[-2:]))]
    sets_owner = any(re.search(r"Own(s\(|er)|Controller ?Ref", file.text) for file in repository.files(own))
    return any(path.endswith("_controller.go") for path in controllers) and not sets_owner


def _taken_away(snapshot: Snapshot, unit: Unit, pool: Pool, before: Pool) -> Iterator[_Lack]:
    is_moved = any(pool.may_own(api) and not before.may_own(api) for api in pool.named)
    for owner in dict.fromkeys((*pool.named, *_behind_wildcards(snapshot, unit, pool))):
        had = before.allowing(["update"], owner.group, owner.finalizers)
        reads = pool.allowing(_READ, *owner)
        if not had or not reads or not pool.lacks_grant_for(owner):
            continue
        if _is_defined(snapshot, unit, reads[0], owner):
            # One that also stops writing the status, as a webhook may, is no longer its controller.
            wrote = before.writes_status_of(owner)
            is_retired = wrote and "*" not in wrote[1].resources and not pool.writes_status_of(owner)
            yield _Lack(owner, *reads, was_granted=True, severity="notice" if is_retired else None)
        elif owner.finalizers in had[1].resources and not is_moved:
            # If it creates the resource too, the grant may have been the useless one on the child.
            is_child = pool.allowing(["create"], *owner) is not None
            yield _Lack(owner, *reads, was_granted=True, severity="notice" if is_child else None)


def _is_granted_on_openshift(snapshot: Snapshot, unit: Unit, lack: _Lack) -> bool:
    """A chart may add the grant only where it is checked."""
    holding = snapshot.shared(_openshift_pools)(unit).get(lack.role.resource.identity, ())
    return bool(holding) and all(pool.may_own(lack.owner) for pool in holding)


def _openshift_pools(_: Snapshot) -> Callable[[Unit], dict[Identity, list[Pool]]]:
    @cache
    def by_role(unit: Unit) -> dict[Identity, list[Pool]]:
        adapted = unit.on_openshift() if isinstance(unit, RenderedChart) else None
        pools = defaultdict(list)
        for pool in map(Pool, {roles for _, roles in _held_together(Grants(adapted.resources if adapted else ()))}):
            for role in pool.roles:
                pools[role.resource.identity].append(pool)
        return pools

    return by_role


def _is_defined(snapshot: Snapshot, unit: Unit, role: Role, api: Api) -> bool:
    return snapshot.shared(OwnApis).defines(unit, role.resource.path, *api)


def _finding(snapshot: Snapshot, pool: Pool, lack: _Lack) -> Finding:
    owner, role, policy = lack.owner, lack.role, lack.policy
    child = pool.creates_other_than(owner)
    advice = f"Grant `update` on {code(owner.finalizers)}. No other verb is needed, and none will do in its place."
    if child and pool.may_own(child) and child.group != owner.group:
        advice += f" The grant on {code(child.finalizers)} does not help: the check is on the owner."
    generator = generator_of(snapshot, role.resource)
    has_markers = generator is not None and (generator == RBAC_MARKERS or _is_from_markers(snapshot, role))
    marker = f"// +kubebuilder:rbac:groups={owner.group or 'core'},resources={owner.finalizers},verbs=update"
    grant = {"apiGroups": [owner.group], "resources": [owner.finalizers], "verbs": ["update"]}
    return Finding(
        role.resource,
        policy.entry("resources", owner.plural if lack.was_granted else f"{owner.plural}/status"),
        f"{role_name(role)} {'loses' if lack.was_granted else 'lacks'} `update` on {code(owner.finalizers)}. "
        "Without it, OpenShift refuses every object that the controller creates with one of the "
        f"{code(owner.plural)} as its owner.",
        error=_REFUSAL,
        advice=advice,
        severity="notice" if never_blocks_deletion(snapshot, role.resource.path) else lack.severity,
        key=f"{account_of(role)} {owner.plural}.{owner.group}",
        fix=safe([Add(role.field, grant)]),
        source_line=marker if has_markers else "",
        grouping=Grouping(comment_key="finalizers", fault_key=f"finalizers of {owner.plural}.{owner.group}"),
    )


def _is_from_markers(snapshot: Snapshot, role: Role) -> bool:
    """Whether a generated copy goes back to a Go project. Helm and Ansible operators write their role by hand."""
    repository = snapshot.repository
    project = repository.project(role.resource.path)
    files = repository.files([f"{project}/config/rbac/role.yaml".lstrip("/")])
    return any(generator_of(snapshot, source) == RBAC_MARKERS for file in files for source in file.resources[:1])
