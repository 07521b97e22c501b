"""Roles and their bindings."""

from rules.lib.apiserver.builtin.validation.checks import (
    checks,
    fields,
    needed,
    one_of,
    path_segment,
    spelt,
    subdomain,
    syntax,
    unchecked,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node

_GROUP = "rbac.authorization.k8s.io"

fields("rbac/v1.PolicyRule", verbs=needed(detail="verbs must contain at least one value"))
fields(
    "rbac/v1.AggregationRule",
    clusterRoleSelectors=needed(detail="at least one clusterRoleSelector required if aggregationRule is non-nil"),
)
fields("rbac/v1.RoleRef", apiGroup=written(one_of(_GROUP)), kind=unchecked, name=needed(syntax(path_segment)))
fields("rbac/v1.Subject", kind=spelt(one_of("ServiceAccount User Group")))


def _is_cluster_wide(node: Node) -> bool:
    return node["kind"].text.startswith("Cluster")


@checks("rbac/v1.PolicyRule")
def _rule(rule: Node) -> Complaints:
    urls = rule["nonResourceURLs"]
    if urls and not _is_cluster_wide(rule.parent.parent):
        yield urls.invalid("namespaced rules cannot apply to non-resource URLs")
    elif urls and (rule["apiGroups"] or rule["resources"] or rule["resourceNames"]):
        yield urls.invalid("rules cannot apply to both regular resources and non-resource URLs")
    elif not urls and not rule["apiGroups"]:
        yield rule["apiGroups"].required("resource rules must supply at least one api group").given(urls)
    elif not urls and not rule["resources"]:
        yield rule["resources"].required("resource rules must supply at least one resource").given(urls)


@checks("rbac/v1.RoleRef")
def _role(reference: Node) -> Complaints:
    return spelt(one_of("ClusterRole" if _is_cluster_wide(reference.parent) else "Role ClusterRole"))(reference["kind"])


@checks("rbac/v1.Subject")
def _subject(subject: Node) -> Complaints:
    kind, group = subject["kind"], subject["apiGroup"]
    if kind.text == "ServiceAccount":
        yield from written(subdomain)(subject["name"])
        if group:
            yield group.unsupported([""]).given(kind)
        if _is_cluster_wide(subject.parent.parent) and not subject["namespace"]:
            yield subject["namespace"].required().given(kind)
    elif kind.text in ("User", "Group"):
        yield from written(one_of(_GROUP))(group)
