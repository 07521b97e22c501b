from collections import defaultdict
from collections.abc import Iterable, Iterator

from rules.bundle.common import examples
from rules.bundle.common.contents import SDK_VALIDATOR
from rules.bundle.common.sources import Sources, touched_sources
from rules.bundle.object_namespace import NAMESPACE, NAMESPACE_FORBIDDEN, OLM_DECIDES
from rules.engine.bundles import CSV, Bundle, bundles
from rules.engine.finding import Finding, Grouping
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import CSV_INSTALL, Account, Binding, Grants, Subject, is_binding
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.edits import Add, Edit, Remove
from rules.lib.yaml.fields import list_at

_Mentions = dict[Account, list[tuple[Binding, Subject]]]
_MOST_PREFIX_WORDS = 6
_INSTEAD = (
    "Delete the line if the account may live beside the operator. If it is needed in {}, have the operator create it "
    "there when it runs: a bundle cannot."
)


@rule(
    "bundle/service-account-namespace",
    "error",
    reads=["bundles", "bundle sources"],
    summary="A ServiceAccount in a bundle, or on its way into one, names a namespace.",
    what="""\
It is an error in a bundle. It is a warning for an account that a kustomization in or below `config/manifests/`
includes, when its namespace is neither the manager's nor the build's.""",
    why=f"""\
{OLM_DECIDES}. In a bundle the line fails `operator-sdk bundle validate`. From `config/` it is stripped without a word,
and the workload that expects the account in the other namespace cannot start. An account that must live elsewhere has
to be created by the running operator.""",
    example=Example(
        wrong=examples.manifest("ServiceAccount", "cache-worker", "cache-jobs"),
        right=examples.manifest("ServiceAccount", "cache-worker"),
        path="bundle/manifests/worker.yaml",
        beside=examples.BUNDLE,
        patch="safe",
    ),
    patch="""\
Deletes the line and mends the bindings that name the old namespace. In a bundle, a ClusterRoleBinding cannot leave the
namespace open, so its grant moves to the CSV's `clusterPermissions`. The patch is safe in a bundle, if no binding
changes. Otherwise an account in the old namespace would lose its grants, or leave an install made without OLM.""",
    sources=[SDK_VALIDATOR],
)
def service_account_namespace(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        yield from _in_bundle(bundle)
    for sources in touched_sources(snapshot):
        yield from _in_sources(sources, snapshot.shared(bundles))


def _in_bundle(bundle: Bundle) -> Iterator[Finding]:
    accounts = [account for account in bundle.of_kind("ServiceAccount") if account.namespace]
    if not accounts:
        return
    mentions, grants = _mentions(bundle.resources), Grants(bundle.resources)
    for account in accounts:
        edits: dict[Resource, list[Edit]] = defaultdict(list, {account: [Remove(NAMESPACE)]})
        advice = [_INSTEAD.format(code(account.namespace))]
        for binding, subject in mentions[Account(account.namespace, account.name)]:
            resource = binding.resource
            rules = [rule for role in grants.roles_bound_by(binding) for rule in list_at(role.resource.data, "rules")]
            if resource.kind == "RoleBinding":
                edits[resource].append(Remove((*subject.field, "namespace")))
                advice.append(f"Drop the namespace from the subject of {named(resource)} too.")
                continue
            advice.append(
                f"{named(resource)} names the same namespace: move its grant to the CSV's `clusterPermissions`, "
                "which follow the operator."
            )
            if rules:
                edits[resource].append(Remove(subject.field))
                permissions = {"serviceAccountName": account.name, "rules": rules}
                edits[bundle.of_kind(CSV)[0]].append(Add((*CSV_INSTALL, "clusterPermissions"), permissions))
        yield Finding(
            account,
            NAMESPACE,
            f"{named(account)} names the namespace {code(account.namespace)}, which fails bundle validation. "
            f"{OLM_DECIDES}.",
            error=NAMESPACE_FORBIDDEN,
            advice=" ".join(advice),
            fix=_moved(account, edits) if len(edits) > 1 else safe(edits),
            grouping=Grouping(fault_key=f"namespace of {account.name}"),
        )


def _in_sources(sources: Sources, touched: list[Bundle]) -> Iterator[Finding]:
    copies = _by_written_name(account for bundle in touched for account in bundle.of_kind("ServiceAccount"))
    mentions = _mentions(sources.resources)
    for account in sources.resources:
        if (
            account.kind != "ServiceAccount"
            or not account.namespace
            or account.namespace in sources.operator_namespaces
        ):
            continue
        edits: dict[Resource, list[Edit]] = defaultdict(list, {account: [Remove(NAMESPACE)]})
        advice = [_INSTEAD.format(code(account.namespace))]
        for binding, subject in mentions[Account(account.namespace, account.name)]:
            edits[binding.resource].append(Remove((*subject.field, "namespace")))
            advice.append(
                f"Drop the namespace from the subject of {named(binding.resource)} too: kustomize fills it in."
            )
        copy = copies.get(Account(account.namespace, account.name))
        yield Finding(
            account,
            NAMESPACE,
            f"{named(account)} will not be created in {code(account.namespace)}. `make bundle` drops the namespace "
            "without a word, and OLM puts every object in the operator's namespace.",
            advice=" ".join(advice),
            severity="warning",
            fix=_moved(account, edits),
            # The bundle's error is the graver.
            grouping=Grouping(fault_key=f"namespace of {(copy or account).name}", is_copy=copy is not None),
        )


def _moved(account: Resource, edits: dict[Resource, list[Edit]]) -> Fix | None:
    return unsafe(edits, condition=f"Only if nothing in {code(account.namespace)} runs as {code(account.name)}.")


def _by_written_name(accounts: Iterable[Resource]) -> dict[Account, Resource]:
    """Under each name that an account may have had before kustomize gave it a prefix."""
    return {
        Account(account.namespace, account.name.split("-", skipped)[-1]): account
        for account in accounts
        for skipped in range(_MOST_PREFIX_WORDS + 1)
    }


def _mentions(resources: Iterable[Resource]) -> _Mentions:
    """The subjects that spell out an account's namespace."""
    mentions: _Mentions = defaultdict(list)
    for binding in map(Binding, filter(is_binding, resources)):
        for subject in binding.subjects:
            if subject.kind == "ServiceAccount":
                mentions[Account(subject.namespace, subject.name)].append((binding, subject))
    return mentions
