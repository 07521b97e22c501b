from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import PolicyRule, roles_in
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import list_at
from rules.rbac.common import examples
from rules.rbac.common.access import account_of, role_name, subject_name
from rules.rbac.common.broad_binding import subjects_bound_to

SCC_GROUP = "security.openshift.io"
_SCCS = "securitycontextconstraints"
_SHIPPED_USERS = (
    "system:admin",
    "system:cluster-admins",
    "system:masters",
    "system:nodes",
    "system:serviceaccount:openshift-infra:build-controller",
)
_BATCH = "privileged-scc"
_EFFECT = "the `privileged` SCC, under which pods may run as root with full access to the node."
_ADVICE = (
    "If pods were refused for a fixed `runAsUser` or `fsGroup`, drop those fields and OpenShift assigns them. "
    "If the ids must stay, grant `nonroot-v2`, to an account that only this workload uses."
)


@rule(
    "rbac/privileged-scc",
    "warning",
    reads=["grants"],
    summary="A subject may use OpenShift's `privileged` SCC.",
    what="""\
Reports a binding to `system:openshift:scc:privileged`, a rule that allows `use` of that SCC or of all SCCs, and the
`users` and `groups` of the SCC itself.""",
    why="""\
It is the usual way around `unable to validate against any security context constraint`, and it switches off all
isolation from the node. Granted to `default`, it reaches every pod in the namespace that names no account.""",
    example=Example(
        wrong=examples.binding("system:openshift:scc:privileged"),
        right=examples.binding("system:openshift:scc:nonroot-v2"),
    ),
    sources=["https://github.com/openshift/cluster-kube-apiserver-operator/tree/main/bindata/bootkube/scc-manifests"],
)
def privileged_scc(snapshot: Snapshot) -> Iterator[Finding]:
    for bound in subjects_bound_to(snapshot, "system:openshift:scc:privileged"):
        message = f"{named(bound.binding.resource)} gives {subject_name(bound.subject)} {_EFFECT}"
        if (bound.subject.kind, bound.subject.name) == ("ServiceAccount", "default"):
            message += " Every pod in the namespace that names no account gets it."
        yield Finding(
            bound.binding.resource,
            bound.field,
            message,
            advice=_ADVICE,
            key=bound.key,
            grouping=Grouping(comment_key=_BATCH, fault_key=bound.fault_key),
        )
    for resource in snapshot.resources:
        yield from _in_rules(resource)
        if (resource.kind, resource.name) == ("SecurityContextConstraints", "privileged"):
            yield from _in_scc(resource)


def grants_privileged(policy: PolicyRule) -> bool:
    """A rule that only has wildcards is for `rbac/wildcard`."""
    is_aimed = SCC_GROUP in policy.groups or _SCCS in policy.resources
    return is_aimed and policy.allows("use", SCC_GROUP, _SCCS, "privileged")


def _in_rules(resource: Resource) -> Iterator[Finding]:
    reported = set()
    for role in roles_in(resource):
        policy = next(filter(grants_privileged, role.rules), None)
        if policy is None or (account := account_of(role)) in reported:
            continue
        reported.add(account)
        yield Finding(
            resource,
            policy.entry("resourceNames", "privileged") if policy.names else policy.entry("resources", _SCCS),
            f"{role_name(role)} may use {'' if policy.names else 'every SCC, so also '}{_EFFECT}",
            advice=_ADVICE,
            key=f"use {account}",
            grouping=Grouping(comment_key=_BATCH, fault_key="use of the privileged SCC"),
        )


def _in_scc(scc: Resource) -> Iterator[Finding]:
    for key in ("users", "groups"):
        for index, name in enumerate(list_at(scc.data, key)):
            if isinstance(name, str) and name not in _SHIPPED_USERS:
                yield Finding(
                    scc,
                    (key, index),
                    f"{code(name)} is given {_EFFECT}",
                    advice=_ADVICE,
                    grouping=Grouping(comment_key=_BATCH),
                )
