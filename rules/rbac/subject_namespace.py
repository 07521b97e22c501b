import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rules.engine.finding import Finding, Grouping
from rules.engine.fix import safe, unsafe
from rules.engine.registry import Example, rule
from rules.engine.rendered import as_written
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.engine.upstream import is_for_own_clusters
from rules.lib.helm.usage import strings_in
from rules.lib.kube.address import RELEASE_NAMESPACE
from rules.lib.kube.grants import Binding, Subject, csv_permissions
from rules.lib.kube.placeholders import is_literal_name
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import dig, has_child, string_at
from rules.rbac.common import examples
from rules.rbac.common.access import RBAC_DOCS, UnitKey, grants_by_unit

_Accounts = Mapping[str, Mapping[str, Resource]]  # By name, then by namespace.
_IN_CSV = (
    "Put the role's rules under the CSV's `clusterPermissions` for this account: OLM then binds them in whichever "
    "namespace it installs."
)


@rule(
    "rbac/subject-namespace",
    "error",
    reads=["grants", "ServiceAccount"],
    summary="A binding names a ServiceAccount without its namespace, or in the wrong one.",
    what="""\
It is an error where a ClusterRoleBinding's ServiceAccount subject has no namespace after rendering. It is a warning
where the account is shipped alongside but only in another namespace, or by the same OLM bundle, whose namespace is
chosen at install time. Accounts that the repository does not ship are left alone, and so is the namespace in a chart
that is written for one cluster.""",
    why="""\
The API server refuses the first. It accepts the second, since a subject need not exist, and the workload then fails
with `forbidden` errors.""",
    example=Example(
        wrong=examples.binding("cache-operator", namespace=""),
        right=examples.binding("cache-operator"),
        beside={
            "deploy/account.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n"
            "  name: cache-operator\n  namespace: cache\n"
        },
        patch="safe",
    ),
    patch="""\
Names the account's namespace. Adding one is safe if the account is shipped alongside. Replacing one is safe if the
binding reached that account before the change; otherwise another account of the same name may lose its grant.""",
    sources=[f"{RBAC_DOCS}#referring-to-subjects"],
)
def subject_namespace(snapshot: Snapshot) -> Iterator[Finding]:
    for unit, grants in snapshot.shared(grants_by_unit).items():
        if unit.failure:  # The build that would have filled in the namespaces did not run.
            continue
        accounts, bound_by_csv = _shipped_accounts(unit), _bound_by_a_csv(unit)
        for binding in grants.bindings:
            is_also_deployed = re.search("(^|/)config/(rbac|default)/", binding.resource.path)
            in_csv = set() if is_also_deployed else bound_by_csv
            subjects = [it for it in binding.subjects if it.kind == "ServiceAccount" and it.name not in ("", *in_csv)]
            reached = {subject.name for subject in subjects if subject.namespace in accounts.get(subject.name, ())}
            for subject in subjects:
                shipped = accounts.get(subject.name, {})
                if not subject.namespace:
                    if binding.resource.kind == "ClusterRoleBinding" and not _written_namespace(binding, subject):
                        yield _missing(snapshot, unit, binding, subject, shipped)
                elif not shipped or subject.name == "default":  # Every namespace has a `default`.
                    continue
                elif unit.kind == "bundle":
                    yield _fixed_in_bundle(binding, subject, shipped)
                elif (
                    subject.name in reached
                    or _knows_where_it_runs(snapshot, binding, shipped)
                    or (RELEASE_NAMESPACE in shipped and _is_given(unit, subject.namespace))
                ):
                    continue
                elif all(map(is_literal_name, (subject.namespace, *shipped))):
                    yield _elsewhere(snapshot, unit, binding, subject, shipped)


def _knows_where_it_runs(snapshot: Snapshot, binding: Binding, shipped: Mapping[str, Resource]) -> bool:
    """A chart for the repository's own cluster is installed in one namespace, which it may as well write out."""
    if RELEASE_NAMESPACE not in shipped:
        return False
    is_for_one_cluster = binding.resource.namespace not in ("", "default", "kube-system", RELEASE_NAMESPACE)
    return is_for_one_cluster or snapshot.shared(is_for_own_clusters)


def _is_given(unit: Unit, namespace: str) -> bool:
    """Whoever names a namespace in a values file knows where they install it. An installer says so itself."""
    return not unit.ordered_in and any(text == namespace for it in unit.given for _, text in strings_in(it.merged))


def _bound_by_a_csv(unit: Unit) -> set[str]:
    """`make bundle` turns the bindings of its deployments' accounts into permissions, and goes by their names alone."""
    if unit.kind != "kustomization" or not any(it.kind == "ClusterServiceVersion" for it in unit.resources):
        return set()
    deployments = (it for it in unit.resources if it.kind == "Deployment")
    return {string_at(it.data, "spec", "template", "spec", "serviceAccountName") for it in deployments}


def _written_namespace(binding: Binding, subject: Subject) -> object:
    """Of any type. One that is not a string is another fault."""
    return dig(binding.resource.data, *subject.field, "namespace")


def _shipped_accounts(unit: Unit) -> _Accounts:
    """For an account that a CSV declares, the resource is the CSV."""
    accounts: dict[str, dict[str, Resource]] = defaultdict(dict)
    for resource in unit.resources:
        if resource.kind == "ServiceAccount":
            namespace = resource.namespace or (RELEASE_NAMESPACE if unit.kind == "chart" else "")
            # kustomize adds its prefix only to a subject whose namespace matches.
            accounts[resource.name][namespace] = accounts[resource.written_name][namespace] = resource
        elif resource.kind == "ClusterServiceVersion" and unit.kind == "bundle":
            for name, _ in csv_permissions(resource):
                accounts[name][""] = resource
    return accounts


def _missing(
    snapshot: Snapshot, unit: Unit, binding: Binding, subject: Subject, shipped: Mapping[str, Resource]
) -> Finding:
    advice = {"bundle": _IN_CSV, "chart": "Add the account's, usually `{{ .Release.Namespace }}`."}
    edits = _pointed_at_account(snapshot, unit, binding, subject, shipped)
    condition = f"Only if {code(subject.name)} lives in the release's namespace."
    # A chart that prints the key with nothing after it leaves the value to its users.
    is_left_open = unit.kind == "chart" and has_child(dig(binding.resource.data, *subject.field), "namespace")
    is_left_open = is_left_open and not snapshot.change.previous(binding.resource)
    return Finding(
        binding.resource,
        subject.field,
        f"{named(binding.resource)} names ServiceAccount {code(subject.name)} without a namespace, "
        f"so the API server refuses it{' until users give a value' * is_left_open}.",
        severity="warning" if is_left_open else None,
        error=f"subjects[{subject.field[-1]}].namespace: Required value",
        advice=advice.get(unit.kind, "Add the namespace in which the account lives."),
        key=subject.name,
        fix=safe(edits) if shipped else unsafe(edits, condition=condition),
    )


def _elsewhere(
    snapshot: Snapshot, unit: Unit, binding: Binding, subject: Subject, shipped: Mapping[str, Resource]
) -> Finding:
    edits = _pointed_at_account(snapshot, unit, binding, subject, shipped)
    reached = snapshot.before.shared(_reached) if snapshot.before else set()
    was_reached = (unit.key, binding.resource.name, subject.name) in reached
    return Finding(
        binding.resource,
        (*subject.field, "namespace"),
        f"{named(binding.resource)} names ServiceAccount {code(subject.name)} in {_shown(subject.namespace)}, but "
        f"the account is created in {_shown(min(shipped))}. The binding is accepted and grants it nothing.",
        advice="Name the account's own namespace.",
        severity="warning",
        key=f"{subject.name} in {subject.namespace}",
        fix=safe(edits) if was_reached else unsafe(edits, condition=_no_namesake(subject)),
    )


def _reached(snapshot: Snapshot) -> set[tuple[UnitKey, str, str]]:
    """The unit, binding and name of each subject that is an account shipped alongside."""
    return {
        (unit.key, binding.resource.name, subject.name)
        for unit, grants in snapshot.shared(grants_by_unit).items()
        for accounts in [_shipped_accounts(unit)]
        for binding in grants.bindings
        for subject in binding.subjects
        if subject.kind == "ServiceAccount"
        and (subject.namespace or binding.resource.namespace) in accounts.get(subject.name, ())
    }


def _no_namesake(subject: Subject) -> str:
    return f"Only if the grant is not meant for another {code(subject.name)} in {_shown(subject.namespace)}."


def _fixed_in_bundle(binding: Binding, subject: Subject, shipped: Mapping[str, Resource]) -> Finding:
    suggested = {
        string_at(resource.data, "metadata", "annotations", "operatorframework.io/suggested-namespace")
        for resource in shipped.values()
    }
    # Where the account asks for the same namespace, `bundle/service-account-namespace` tells and mends both.
    is_told_already = subject.namespace in shipped
    is_local = binding.resource.kind == "RoleBinding"
    edits = [Remove((*subject.field, "namespace"))] if is_local and not is_told_already else []
    return Finding(
        binding.resource,
        (*subject.field, "namespace"),
        f"{named(binding.resource)} names ServiceAccount {code(subject.name)} in {code(subject.namespace)}. OLM "
        "creates the account wherever the operator is installed and leaves subjects as written, so in any other "
        "namespace the binding grants it nothing.",
        advice="Drop the namespace: in a RoleBinding that means the binding's own." if is_local else _IN_CSV,
        severity="notice" if is_told_already or subject.namespace in suggested else "warning",
        key=f"{subject.name} in {subject.namespace}",
        fix=unsafe(edits, condition=_no_namesake(subject)),
        grouping=Grouping(
            fault_key=f"namespace of {subject.name}",
            fault_rule="bundle/service-account-namespace",
            is_copy=is_told_already,
        ),
    )


def _shown(namespace: str) -> str:
    return "the release's namespace" if namespace == RELEASE_NAMESPACE else code(namespace)


def _pointed_at_account(
    snapshot: Snapshot, unit: Unit, binding: Binding, subject: Subject, shipped: Mapping[str, Resource]
) -> Mapping[Resource, Sequence[Edit]]:
    field = (*subject.field, "namespace")
    if unit.kind == "chart":
        # Any other namespace may come from a value, which a literal would not follow.
        return {binding.resource: [Set(field, "{{ .Release.Namespace }}")]} if {*shipped} <= {RELEASE_NAMESPACE} else {}
    if len(shipped) != 1 or unit.kind == "bundle":
        return {}
    [(namespace, account)] = shipped.items()
    if unit.kind == "plain":
        return {binding.resource: [Set(field, namespace)]} if namespace else {}
    # kustomize moves a subject along with its account if both are written with the same namespace, or with none.
    written, written_account = as_written(snapshot, binding.resource), as_written(snapshot, account)
    if not (namespace and written and written_account):
        return {}
    if dig(written.data, *subject.field, "name") != account.written_name:
        return {}
    return {written: [Set(field, written_account.namespace) if written_account.namespace else Remove(field)]}
