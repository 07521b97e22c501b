import pytest

from tests.harness import patch_of
from tests.programs import require
from tests.render.helm.charts import WITH_UID, chart
from tests.render.installers.trees import flux
from tests.rules.security.manifests import (
    PATH,
    ROUTE,
    container,
    csv,
    deployment,
    found,
    names,
    resource,
    spec,
    spec_after,
    text,
    tree,
)

RBAC = "rbac.authorization.k8s.io/v1"
IDS = {"runAsUser": 1001, "fsGroup": 1001, "seLinuxOptions": {"level": "s0:c1,c2"}}
FIXED = spec(context=IDS, serviceAccountName="web")
ALL = ["fixed-group", "fixed-selinux-level", "fixed-uid"]
LEVEL = ["fixed-selinux-level"]
UID = spec(context={"runAsUser": 1001}, serviceAccountName="web")


def binding(role, subject=None):
    subjects = [subject or {"kind": "ServiceAccount", "name": "web"}]
    return resource(RBAC, "RoleBinding", roleRef={"kind": "ClusterRole", "name": role}, subjects=subjects)


def grant(scc, subject=None):
    return binding(f"system:openshift:scc:{scc}", subject)


def use_rule(*sccs, verb="use"):
    rule = {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "verbs": [verb]}
    return {**rule, "resourceNames": list(sccs)}


def own_scc(**fields):
    fields = {"users": ["system:serviceaccount:shop:web"], "seccompProfiles": ["*"], **fields}
    return resource("security.openshift.io/v1", "SecurityContextConstraints", "own", **fields)


def beside(pod_spec, *contents):
    """A new pod and, before the change too, a file for each content."""
    base = {f"other/{number}.yaml": content for number, content in enumerate(contents)}
    return {**base, **tree(pod_spec)}, base


@pytest.mark.parametrize(
    ("content", "severity"),
    [
        (text(ROUTE), "error"),
        (text(grant("restricted-v2")), "error"),
        ("annotations:\n  com.redhat.openshift.versions: v4.14\n", "error"),
        ("apiVersion: v1\nkind: Service\nmetadata:\n  annotations:\n    service.beta.openshift.io/x: a\n", "error"),
        ("# apiVersion: route.openshift.io/v1\n" + text(resource("v1", "Service")), "warning"),
        (text(resource("v1", "ConfigMap", data={"docs": "https://docs.openshift.io/"})), "warning"),
        (text(resource("notopenshift.io/v1", "Thing")), "warning"),
        (text(csv(spec())), "warning"),
    ],
)
def test_signs_of_openshift_make_it_an_error(content, severity):
    [finding] = found(*beside(UID, content))
    assert (finding.rule, finding.severity) == ("security/fixed-uid", severity)


@pytest.mark.parametrize(("path", "severity"), [("web/files/route.yaml", "error"), ("shop/route.yaml", "warning")])
def test_only_the_signs_in_a_chart_count_for_it(path, severity):
    require("helm")
    base = chart() | {path: text(ROUTE)}
    [finding] = found(base | {"web/values.yaml": WITH_UID}, base)
    assert (finding.rule, finding.severity) == ("security/fixed-uid", severity)


@pytest.mark.parametrize(
    ("content", "severity"), [(ROUTE, "error"), (resource(RBAC, "Role", rules=[use_rule("other")]), "notice")]
)
def test_a_rule_that_a_program_brings_does_not_make_a_cluster_openshift(content, severity):
    require("kustomize")
    base = {"flux.yaml": flux("./web"), "other/install.yaml": text(content), "web/web.yaml": text(deployment(spec()))}
    [finding] = found(base | {"web/web.yaml": text(deployment(UID))}, base)
    assert (finding.rule, finding.severity) == ("security/fixed-uid", severity)


def test_the_configuration_overrules_the_signs():
    assert names(tree(FIXED, ROUTE, openshift=False)) == []
    assert {finding.severity for finding in found(tree(FIXED, openshift=True))} == {"error"}


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ([], ALL),
        ([grant("nonroot-v2")], LEVEL),
        ([grant("privileged")], []),
        ([grant("restricted-v2")], ALL),
        ([grant("hostnetwork-v2")], ALL),
        ([grant("defined-elsewhere")], []),
        ([grant("privileged", {"kind": "ServiceAccount", "name": "other"})], ALL),
        ([grant("nonroot-v2", {"kind": "Group", "name": "system:serviceaccounts:shop"})], LEVEL),
        ([resource(RBAC, "ClusterRole", "scc", rules=[use_rule("nonroot-v2")]), binding("scc")], LEVEL),
        ([resource(RBAC, "ClusterRole", "scc", rules=[use_rule()]), binding("scc")], []),
        ([resource(RBAC, "ClusterRole", "scc", rules=[use_rule(verb="get")]), binding("scc")], ALL),
        ([resource(RBAC, "ClusterRole", "scc", rules=[use_rule("privileged")])], ALL),
        ([own_scc(runAsUser={"type": "RunAsAny"}, fsGroup={"type": "RunAsAny"})], LEVEL),
        ([own_scc(runAsUser={"type": "MustRunAs", "uid": 1001}, seLinuxContext={"type": "RunAsAny"})], ["fixed-group"]),
        ([own_scc(runAsUser={"type": "MustRunAsRange"}, fsGroup={"ranges": [{"min": 1, "max": 1000}]})], ALL),
        ([own_scc(runAsUser={"type": "RunAsAny"}, users=["system:serviceaccount:shop:other"])], ALL),
    ],
)
def test_a_granted_scc_allows_what_it_allows(resources, expected):
    assert names(tree(FIXED, *resources)) == expected
    assert names(*beside(FIXED, *map(text, resources))) == expected


def test_a_csv_grants_an_scc_to_its_own_pods_only():
    permissions = [{"serviceAccountName": "web", "rules": [use_rule("nonroot-v2")]}]
    granted = {"1.0.0/manifests/shop.clusterserviceversion.yaml": text(csv(UID, permissions=permissions))}
    assert names(granted) == []
    assert names({**granted, "1.1.0/manifests/shop.clusterserviceversion.yaml": text(csv(UID))}, granted) == [
        "fixed-uid"
    ]


def test_taking_the_grant_away_reports_the_untouched_pod():
    base = {**tree(UID), "deploy/scc.yaml": text(grant("nonroot-v2"))}
    assert names(tree(UID), base) == ["fixed-uid"]
    assert names(base, tree(UID)) == []


def test_taking_away_the_binding_to_a_role_that_may_use_an_scc_does_too():
    head = {**tree(UID), "deploy/role.yaml": text(resource(RBAC, "ClusterRole", "scc", rules=[use_rule("nonroot-v2")]))}
    assert names(head, {**head, "deploy/binding.yaml": text(binding("scc"))}) == ["fixed-uid"]


def test_a_renamed_container_beside_a_grant_brings_up_no_old_fault():
    def named(name):
        return tree(spec(container(name, {"runAsUser": 5}, image="example.com/web:1")), grant("restricted-v2"))

    assert names(named("new"), named("old")) == []


@pytest.mark.parametrize(("sign", "severity"), [({"route.yaml": text(ROUTE)}, "error"), ({}, "notice")])
def test_trying_another_uid_is_a_new_fault_that_only_openshift_cares_for(sign, severity):
    findings = found(sign | tree(spec(context={"runAsUser": 1000680000})), sign | tree(UID))
    assert [(it.rule, it.severity) for it in findings] == [("security/fixed-uid", severity)]


def test_an_unrelated_grant_does_not_bring_up_old_faults():
    other = {**tree(UID), "deploy/scc.yaml": text(grant("nonroot-v2", {"kind": "ServiceAccount", "name": "other"}))}
    assert names(other, tree(UID)) == names(tree(UID), other) == []


@pytest.mark.parametrize(("required", "expected"), [("nonroot-v2", LEVEL), ("restricted-v2", ALL)])
def test_required_scc_decides_alone(required, expected):
    assert names(tree(FIXED, grant("privileged"), annotations={"openshift.io/required-scc": required})) == expected


@pytest.mark.parametrize(("number", "count"), [(999, 2), (1000, 0), (65534, 0), (65535, 2)])
def test_a_user_namespace_has_its_own_range(number, count):
    assert len(names(tree(spec(context={"runAsUser": number, "fsGroup": number}, hostUsers=False)))) == count


def test_other_groups_and_root_are_not_fixed_ids():
    assert names(tree(spec(context={"runAsGroup": 5, "supplementalGroups": [5]}))) == []
    assert names(tree(spec(context={"runAsUser": 0, "fsGroup": 0}))) == ["fixed-group", "run-as-root"]


@pytest.mark.parametrize("scc", ["anyuid", "nonroot"])
def test_an_old_scc_and_a_seccomp_profile_do_not_mix(scc):
    without = spec(context={"runAsUser": 1001, "seccompProfile": None}, serviceAccountName="web")
    [missing] = found(tree(without, grant(scc)))
    assert (missing.rule, patch_of(missing)) == ("security/seccomp", ())
    assert "nonroot-v2" in missing.advice
    [spoilt] = found(tree(UID, grant(scc)))
    assert spoilt.severity == "error"
    assert "seccomp may not be set" in spoilt.error


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (spec(context={"runAsUser": 5}), spec()),
        (spec(context={"runAsUser": 5, "runAsNonRoot": None}), spec()),
        (spec(container(context={"runAsUser": 5})), spec()),
        (spec(context={"fsGroup": 5}), spec()),
        (spec(context={"seLinuxOptions": {"level": "s0:c1"}}), spec()),
        (spec(context={"seLinuxOptions": {"level": "s0:c1", "type": "container_t"}}), spec()),
    ],
)
def test_the_patch_removes_the_id_and_names_no_other(wrong, right):
    files = tree(wrong, podSecurity="none")
    [finding] = found(files)
    assert finding.location.path == PATH
    assert spec_after(files, finding) == right


@pytest.mark.parametrize(
    "pod_spec",
    [
        spec(container(context={"runAsUser": 5}), context={"runAsUser": 0}),
        spec(container(), container("root", {"runAsUser": 0}), context={"runAsUser": 5, "runAsNonRoot": None}),
        spec(context={"runAsUser": 5, "runAsNonRoot": False}),
    ],
)
def test_no_patch_where_the_pod_would_stop_working(pod_spec):
    [finding] = found(tree(pod_spec, podSecurity="none"))
    assert not patch_of(finding)


@pytest.mark.parametrize(("namespace", "expected"), [("shop", []), ("other", ["fixed-uid"])])
def test_a_role_binding_grants_an_scc_in_its_own_namespace(namespace, expected):
    pod, granted = deployment(UID), grant("nonroot-v2", {"kind": "ServiceAccount", "name": "web", "namespace": "shop"})
    pod["metadata"]["namespace"], granted["metadata"]["namespace"] = "shop", namespace
    assert names({PATH: text(pod, granted)}) == expected


CHOWN = {"capabilities": {"drop": ["ALL"], "add": ["CHOWN"]}}
LOCALHOST = {"seccompProfile": {"type": "Localhost", "localhostProfile": "web.json"}}
ROOT = {"runAsUser": 0, "runAsNonRoot": False}


def asking(context, **pod_context):
    return spec(container(context=context), context=pod_context, serviceAccountName="web")


@pytest.mark.parametrize(
    ("context", "rule", "error"),
    [
        (ROOT, "run-as-root", "runAsUser: Invalid value: 0"),
        (CHOWN, "capabilities", '"CHOWN": capability may not be added'),
        (LOCALHOST, "seccomp", "localhost/web.json is not an allowed seccomp profile"),
        ({"seLinuxOptions": {}}, "fixed-selinux-level", 'level: Invalid value: ""'),
        ({"seLinuxOptions": {"type": "container_t"}}, "fixed-selinux-level", 'level: Invalid value: ""'),
    ],
)
def test_what_the_baseline_level_admits_and_openshift_refuses(context, rule, error):
    [finding] = found(tree(asking(context), ROUTE, podSecurity="baseline"))
    assert (finding.rule, finding.severity) == (f"security/{rule}", "error")
    assert error in finding.error
    assert [each.severity for each in found(tree(asking(context), ROUTE)) if each.rule == finding.rule] == ["error"]
    assert names(tree(asking(context), podSecurity="baseline")) == []
    assert names(tree(asking(context), ROUTE, podSecurity="baseline", openshift=False)) == []
    assert names(tree(asking(context), grant("privileged"), podSecurity="baseline")) == []


NET_BIND = {"capabilities": {"add": ["NET_BIND_SERVICE"]}}
LABEL = {"level": "s0:c1,c2", "type": "container_t"}
LABELLED = own_scc(seLinuxContext={"type": "MustRunAs", "seLinuxOptions": LABEL})


@pytest.mark.parametrize(
    ("pod_spec", "scc", "expected"),
    [
        (asking(NET_BIND), ROUTE, []),
        (asking(ROOT, seccompProfile=None), grant("anyuid"), []),
        (asking(ROOT), grant("anyuid"), ["run-as-root"]),
        (asking(ROOT), grant("nonroot-v2"), ["run-as-root"]),
        (asking({}), grant("anyuid"), []),
        (asking({**NET_BIND, "runAsUser": 5}, seccompProfile=None), grant("anyuid"), ["fixed-uid"]),
        (asking({**NET_BIND, "runAsUser": 5}), grant("nonroot-v2"), []),
        (asking(CHOWN), grant("anyuid"), ["capabilities"]),
        (asking(CHOWN), own_scc(allowedCapabilities=["CHOWN"]), []),
        (asking(CHOWN), own_scc(defaultAddCapabilities=["CHOWN"]), []),
        (asking(LOCALHOST), own_scc(seccompProfiles=["runtime/default", "localhost/web.json"]), []),
        (asking(LOCALHOST), own_scc(seccompProfiles=["runtime/default", "localhost/other.json"]), ["seccomp"]),
        (asking({"seLinuxOptions": {**LABEL, "level": "s0:c2,c1"}}), LABELLED, []),
        (asking({"seLinuxOptions": {"level": "s0:c1,c2"}}), LABELLED, LEVEL),
    ],
)
def test_one_scc_must_allow_the_whole_pod(pod_spec, scc, expected):
    assert names(tree(pod_spec, scc, podSecurity="none")) == expected


def test_a_grant_far_away_is_found():
    base = {f"deploy/{number}.yaml": "a: 1\n" for number in range(120)} | {"z/z/all.yaml": text(grant("nonroot-v2"))}
    assert names({**base, **tree(UID, ROUTE)}, base) == []


@pytest.mark.parametrize(
    ("path", "more", "severity"),
    [
        (f"{PATH}.role.yaml", {}, "error"),
        ("mesh/role.yaml", {}, "warning"),
        ("mesh/role.yaml", {"go.mod": ""}, "error"),
        ("examples/mesh/role.yaml", {"go.mod": ""}, "warning"),
    ],
)
def test_a_rule_is_a_sign_for_its_own_program(path, more, severity):
    base = {path: text(resource(RBAC, "Role", rules=[{"apiGroups": ["route.openshift.io"]}]))} | more
    assert [it.severity for it in found(base | tree(UID), base)] == [severity]


def test_a_pod_with_host_access_needs_a_grant_anyway():
    route = {"route.yaml": text(ROUTE)}
    old, new = (route | tree(it | {"hostPID": True}) for it in (spec(), UID))
    assert [(it.rule, it.severity) for it in found(new, old)] == [("security/fixed-uid", "warning")]


def test_a_rule_is_no_sign_in_a_repository_of_clusters():
    role = text(resource(RBAC, "Role", rules=[{"apiGroups": ["route.openshift.io"]}]))
    base = {f"{PATH}.role.yaml": role, "argocd/README.md": ""}
    assert [it.severity for it in found(base | tree(UID), base)] == ["notice"]


@pytest.mark.parametrize(("level", "count"), [("0", 0), ("1", 0), ("", 1)])
def test_no_scc_applies_in_a_namespace_with_a_run_level(level, count):
    pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: dns}\n" + text({"spec": UID})
    labels = f"{{openshift.io/run-level: '{level}'}}"
    base = {"base/ns.yaml": f"apiVersion: v1\nkind: Namespace\nmetadata: {{name: dns, labels: {labels}}}\n"}

    assert names(base | {"deploy/pod.yaml": pod}, base) == ["fixed-uid"] * count
