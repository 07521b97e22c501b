"""`rbac/ineffective` and `rbac/escalation`, by themselves and against the server's authorizer."""

import pytest

from tests import samples
from tests.apiserver import running_apiserver, wait_for
from tests.harness import fixed, patch_of, review
from tests.rules.manifests import (
    GROUP,
    RBAC,
    account,
    allow,
    binding,
    bundle,
    crd,
    csv,
    found,
    load,
    manifest,
    role,
    subject,
    text,
)

PATH = "deploy/rbac.yaml"
CRD = {"deploy/crd.yaml": text(crd())}

# A rule, the kind of its role, the request that it is meant for, and whether it is reported.
MEANT = [
    (allow("get", "deployments", ""), "ClusterRole", "get apps deployments", True),
    (allow("get", "deployments", "apps/v1"), "ClusterRole", "get apps deployments", True),
    (allow("get", "deployments", "app"), "ClusterRole", "get apps deployments", True),
    (allow("get", "ingresses", "extensions"), "ClusterRole", "get networking.k8s.io ingresses", True),
    (allow("get", "pods", "core"), "ClusterRole", "get - pods", True),
    (allow("get", "pods", GROUP), "ClusterRole", "get - pods", True),
    (allow("get", "ConfigMap", ""), "ClusterRole", "get - configmaps", True),
    (allow("get", "networkpolicy", "networking.k8s.io"), "Role", "get networking.k8s.io networkpolicies", True),
    (allow("get", "cache"), "ClusterRole", f"get {GROUP} caches", True),
    (allow("update", "caches/finalizer"), "ClusterRole", f"update {GROUP} caches/finalizers", True),
    (allow("get", "pods/logs", ""), "Role", "get - pods/log", True),
    (allow("get", "pods/*", ""), "Role", "get - pods/log", True),
    (allow("GET", "pods", ""), "Role", "get - pods", True),
    (allow("put", "pods", ""), "Role", "update - pods", True),
    (allow("lsit", "pods", ""), "Role", "list - pods", True),
    (allow("get,list", "pods", ""), "Role", "get - pods", True),
    (
        allow("get", "tokenreviews", "authentication.k8s.io"),
        "ClusterRole",
        "create authentication.k8s.io tokenreviews",
        True,
    ),
    (allow("get", "pods", "", resourceNames=["*"]), "Role", "get - pods", True),
    (allow("create", "pods", "", resourceNames=["a"]), "Role", "create - pods", True),
    (allow("get", "nodes", ""), "Role", "get - nodes", True),
    (allow("list", "namespaces", ""), "Role", "list - namespaces", True),
    (allow("get", "namespaces", ""), "Role", "get - namespaces", False),
    (allow("get", "pods deployments", ",apps"), "Role", "get apps deployments", False),
    (allow("get", "ingresses", "extensions,networking.k8s.io"), "Role", "get networking.k8s.io ingresses", False),
    (allow("get", "pods", "metrics.k8s.io"), "Role", "get metrics.k8s.io pods", False),
    (allow("get", "queues"), "Role", f"get {GROUP} queues", False),
    (allow("get", "nodes/metrics", ""), "ClusterRole", "get - nodes/metrics", False),
    (allow("update", "*/scale", "apps"), "Role", "update apps deployments/scale", False),
    (allow("bind", "clusterroles", RBAC), "Role", f"bind {RBAC} clusterroles", False),
    (allow("impersonate", "users", ""), "ClusterRole", "impersonate - users", False),
    (allow("approve", "signers", "certificates.k8s.io"), "ClusterRole", "approve certificates.k8s.io signers", False),
]
POWERS = [
    (allow("escalate", "clusterroles", RBAC), f"escalate {RBAC} clusterroles"),
    (allow("escalate", "roles", RBAC), f"escalate {RBAC} roles"),
    (allow("bind", "clusterroles", RBAC), f"bind {RBAC} clusterroles"),
    (allow("bind", "rolebindings", RBAC), f"bind {RBAC} roles"),
    (allow("bind", "roles", ""), f"bind {RBAC} roles"),
    (allow("impersonate", "users", ""), "impersonate - users"),
    (allow("impersonate", "serviceaccounts", ""), "impersonate - serviceaccounts"),
    (allow("get", "nodes/proxy", ""), "get - nodes/proxy"),
    (allow("list", "nodes/proxy", ""), "get - nodes/proxy"),
    (allow("get", "nodes nodes/metrics", ""), "get - nodes/proxy"),
]
# Admission asks for `bind` in the namespace of the binding.
CLUSTER_WIDE = ("nodes", "users", "signers", "tokenreviews", "list - namespaces", f"escalate {RBAC} clusterroles")


@pytest.fixture(scope="module")
def server():
    with running_apiserver() as server:
        yield server


def is_allowed(server, the_role, bound_by, request):
    """By SubjectAccessReview, for a new account that holds only this role."""
    namespace = server.namespace()
    metadata = {"name": namespace, **({"namespace": namespace} if the_role["kind"] == "Role" else {})}
    rules = [*the_role["rules"], allow("get", "marks", "test.example.com")]
    assert server.create({**the_role, "metadata": metadata, "rules": rules}).ok
    place = {"namespace": namespace} if bound_by == "RoleBinding" else {}
    bound = binding(
        namespace, subject(namespace=namespace), name=namespace, kind=bound_by, role_kind=the_role["kind"], **place
    )
    assert server.create(bound).ok

    def ask(request):
        verb, group, path = request.split()
        resource, _, subresource = path.partition("/")
        attributes = {"verb": verb, "group": group.strip("-"), "resource": resource, "subresource": subresource}
        attributes["namespace"] = "" if any(word in request for word in CLUSTER_WIDE) else namespace
        spec = {"user": f"system:serviceaccount:{namespace}:operator", "resourceAttributes": attributes}
        body = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec}
        return server.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", body).body["status"][
            "allowed"
        ]

    wait_for(lambda: ask("get test.example.com marks"), "the role to take effect")
    return ask(request)


@pytest.mark.parametrize(("rule", "kind", "meant", "is_reported"), MEANT)
def test_ineffective_is_told_exactly_where_the_server_denies_and_the_patch_works(
    server, rule, kind, meant, is_reported
):
    head = {PATH: text(role(rule, kind=kind)), **CRD}
    findings = found("rbac/ineffective", head, CRD)

    assert [finding.severity for finding in findings] == ["warning"] * is_reported
    assert is_allowed(server, load(head[PATH]), f"{kind}Binding", meant) != is_reported
    for finding in filter(patch_of, findings):
        assert is_allowed(server, load(fixed(head, finding, "unsafe")[PATH]), f"{kind}Binding", meant)


@pytest.mark.parametrize("bound_by", ["ClusterRoleBinding", "RoleBinding"])
@pytest.mark.parametrize(("rule", "power"), POWERS)
def test_escalation_is_told_exactly_where_the_server_allows(server, rule, power, bound_by):
    base, head = ({PATH: text(role(*rules), binding(kind=bound_by))} for rules in ((), (rule,)))

    assert bool(found("rbac/escalation", head, base)) == is_allowed(server, role(rule), bound_by, power)


def test_a_spare_entry_is_a_notice_until_the_rule_that_works_goes():
    spare, working = allow("*", "ingresses", "extensions"), allow("*", "ingresses", "networking.k8s.io")
    both = {PATH: text(role(spare, working))}

    assert [it.severity for it in found("rbac/ineffective", both)] == ["notice"]
    assert [it.severity for it in found("rbac/ineffective", {PATH: text(role(spare))}, both)] == ["warning"]


def test_regrouping_makes_no_dead_entry_new():
    base = {PATH: text(role(allow("get", "pods jobs", "")))}

    assert found("rbac/ineffective", {PATH: text(role(allow("get", "jobs", ""), allow("get", "pods", "")))}, base) == []


def test_a_cluster_scoped_custom_resource_in_a_role():
    cluster_wide = {"deploy/crd.yaml": CRD["deploy/crd.yaml"].replace("Namespaced", "Cluster")}
    head = {PATH: text(role(allow("get", "caches"), kind="Role"))}

    assert len(found("rbac/ineffective", head | cluster_wide, cluster_wide)) == 1
    assert found("rbac/ineffective", head | CRD, CRD) == []


@pytest.mark.parametrize(("mode", "count"), [("AllNamespaces", 0), ("OwnNamespace", 1)])
def test_a_csvs_permissions_are_cluster_wide_for_all_namespaces(mode, count):
    the_csv = csv(allow("get", "nodes", ""), installModes=[{"type": mode, "supported": True}])
    install = the_csv["spec"]["install"]["spec"]
    install["permissions"] = install.pop("clusterPermissions")

    assert len(found("rbac/ineffective", bundle(the_csv))) == count


BIND = allow("bind", "clusterroles", RBAC)
BOUND = role(BIND), binding()


@pytest.mark.parametrize(
    ("base", "head", "told"),
    [
        ([role(allow("*", "*", "*")), binding()], BOUND, []),
        (BOUND, [role(), binding(), role(BIND, name="more"), binding("more", name="more")], []),
        (BOUND, [role(BIND), binding("manager", subject(namespace="moved"))], []),
        ([role({**BIND, "resourceNames": ["view"]}), binding()], BOUND, [("ClusterRole", "warning")]),
        (BOUND, [role(BIND), binding("manager", subject(), subject("ci"))], [("ClusterRoleBinding", "warning")]),
        ([*BOUND, account()], [role(BIND), binding("manager", subject("new")), account("new")], []),
        (
            [*BOUND, account()],
            [role(BIND), binding("manager", subject("ci")), account()],
            [("ClusterRoleBinding", "warning")],
        ),
        ([role(BIND)], BOUND, [("ClusterRoleBinding", "warning")]),
        ([role()], [role(BIND)], [("ClusterRole", "notice")]),
    ],
)
def test_only_what_a_subject_lacked_is_new(base, head, told):
    findings = found("rbac/escalation", {PATH: text(*head)}, {PATH: text(*base)})

    assert [(finding.kind, finding.severity) for finding in findings] == told


def test_a_csv_gains_a_power_once():
    assert len(found("rbac/escalation", bundle(csv(BIND)), bundle())) == 1
    assert found("rbac/escalation", bundle(csv(BIND, accounts=["renamed"])), bundle(csv(BIND))) == []


@pytest.mark.parametrize("folder", ["bundle", "operators/cache/{}.0.0"])
def test_a_power_that_moves_into_or_out_of_the_csv_is_not_new(folder):
    proxy = allow("get", "nodes/proxy", "")

    def count(old, new):
        base, head = (
            bundle(old[0], folder=folder.format(1), **old[1]),
            bundle(new[0], folder=folder.format(2), **new[1]),
        )
        return len(found("rbac/escalation", head if folder == "bundle" else base | head, base))

    inside, beside = (csv(proxy), {}), (csv(), {"monitoring": role(proxy, name="monitoring")})
    assert count(inside, beside) == count(beside, inside) == 0
    assert count(beside, (inside[0], beside[1])) == 1


@pytest.mark.parametrize(("was", "count"), [("cache", 0), ("caches", 1)])
def test_a_misspelt_resource_follows_its_project_to_a_new_group(was, count):
    def files(group, resource):
        rules = [{"apiGroups": [group], "resources": [resource], "verbs": ["get"]}]
        role = manifest("rbac.authorization.k8s.io/v1", "ClusterRole", "viewer", rules=rules)
        return {"deploy/crd.yaml": samples.crd("a").replace("example.com", group), "deploy/role.yaml": text(role)}

    findings = review(files("example.org", "cache"), files("example.com", was)).findings
    assert sum(it.rule == "rbac/ineffective" for it in findings) == count
