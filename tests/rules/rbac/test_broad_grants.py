"""cluster-admin, wildcards and the privileged SCC."""

import pytest

from tests.harness import review, rules_of
from tests.programs import require
from tests.rules.manifests import (
    GROUP,
    allow,
    binding,
    bundle,
    crd,
    csv,
    found,
    manifest,
    owned,
    project,
    role,
    subject,
    text,
)

PRIVILEGED = "system:openshift:scc:privileged"


def deploy(*objects):
    return {"deploy/rbac.yaml": text(*objects), "crds/caches.yaml": text(crd())}


def use_of(*names, verbs="use"):
    return allow(verbs, "securitycontextconstraints", "security.openshift.io", resourceNames=list(names))


@pytest.mark.parametrize(("to", "rule"), [("cluster-admin", "rbac/cluster-admin"), (PRIVILEGED, "rbac/privileged-scc")])
def test_a_new_subject_is_news_and_a_new_order_is_not(to, rule):
    first, second, third = subject(), subject("ann", None, "User"), subject(namespace="other")
    base = deploy(binding(to, first, second))

    assert found(rule, deploy(binding(to, second, first)), base) == []
    [finding] = found(rule, deploy(binding(to, third, first, second)), base)
    assert finding.location.line == 11


def test_all_subjects_of_a_binding_share_a_comment():
    [comment] = review(deploy(binding("cluster-admin", subject(), subject("ci")))).comments

    assert len(comment.findings) == 2


@pytest.mark.parametrize(
    "harmless",
    [
        binding("cache-cluster-admin"),
        binding("manager", name="cluster-admin"),
        binding("cluster-admin", kind="RoleBinding", role_kind="Role"),
        {**binding("cluster-admin"), "subjects": []},
        {**binding("cluster-admin"), "apiVersion": "iam.example.com/v1"},
        binding("system:openshift:scc:nonroot-v2"),
        role(use_of("nonroot-v2", "restricted-v2")),
        role(use_of(verbs="get list")),
        role(allow("*", "caches"), allow("*", "*")),
        role(allow("update", "*/finalizers"), allow("get update", "*/scale", "*")),
        role({"nonResourceURLs": ["*"], "verbs": ["get"]}),
    ],
)
def test_spares_what_only_resembles_a_broad_grant(harmless):
    assert found("rbac/", deploy(harmless)) == []


def test_a_change_to_cluster_admin_is_told_once_and_names_the_narrow_grant():
    manager = role(allow("update", "caches/status"))
    [finding] = review(deploy(manager, binding("cluster-admin")), deploy(manager, binding())).findings

    assert finding.rule == "rbac/cluster-admin"
    assert "`update` on `caches/finalizers`" in finding.advice
    assert "cannot change roleRef" in finding.advice


def test_a_binding_and_its_generated_copy_are_one_comment():
    require("kustomize")
    source = binding("cluster-admin", subject("worker", "system"), name="worker")
    copy = binding("cluster-admin", subject("cache-worker", "cache-system"), name="cache-worker")
    [comment] = review({**project(worker=source), **bundle(worker=copy)}, {**project(), **bundle()}).comments

    assert [finding.location.path for finding in comment.copies] == ["bundle/manifests/worker.yaml"]


def test_a_rule_with_billions_of_combinations_is_reviewed():
    names = [f"n{index}.example.com" for index in range(2_000)]

    assert len(found("rbac/", deploy(role({"apiGroups": names, "resources": names, "verbs": [*names, "*"]})))) == 1


def test_a_new_prefix_makes_no_new_subject():
    require("kustomize")
    base = project(binding=binding("cluster-admin", subject(namespace="system")))
    path = "config/default/kustomization.yaml"

    assert found("rbac/", {**base, path: base[path].replace("cache-", "store-")}, base) == []


@pytest.mark.parametrize("policy", [use_of("privileged"), use_of(), use_of("privileged", verbs="*")])
def test_use_of_the_privileged_scc_is_one_comment(policy):
    for head in deploy(role(policy)), bundle(csv(policy)):
        [comment] = [comment for comment in review(head).comments if comment.lead.rule.startswith("rbac/")]

        assert comment.lead.rule == "rbac/privileged-scc"
        assert "`nonroot-v2`" in comment.lead.advice


def test_reports_a_user_added_to_the_privileged_scc():
    def scc(*users):
        return deploy(manifest("security.openshift.io/v1", "SecurityContextConstraints", "privileged", users=[*users]))

    [finding] = found("rbac/", scc("system:admin", "system:serviceaccount:cache:operator", "ann"), scc("ann"))

    assert "cache:operator" in finding.message


@pytest.mark.parametrize(
    "policy",
    [
        allow("*", "pods", ""),
        allow("get", "*", "apps"),
        allow("get", "pods", "*"),
        allow("*", "*", "*"),
        allow("*", "*", f"{GROUP},apps"),
    ],
)
def test_reports_a_wildcard_in_any_position(policy):
    [finding] = review(deploy(role(policy))).findings

    assert (finding.rule, finding.fix) == ("rbac/wildcard", ())
    assert "*" in finding.excerpt


@pytest.mark.parametrize(
    ("new", "is_news"),
    [
        ([allow("*", "services pods", "")], False),
        ([allow("*", "pods", ""), allow("* get", "services", "")], False),
        ([allow("*", "pods", "")], False),
        ([allow("get", "*", "batch")], False),
        ([allow("*", "pods services secrets", "")], True),
        ([allow("get delete", "*", "*")], True),
    ],
)
def test_a_wildcard_is_news_only_if_it_allows_more(new, is_news):
    base = deploy(role(allow("*", "pods services", ""), allow("get", "*", "*")))

    assert rules_of(review(deploy(role(*new)), base)) == ["rbac/wildcard"] * is_news


def test_a_new_release_of_a_csv_keeps_its_wildcards_old():
    everything = allow("*", "*", "*")

    assert found("rbac/", bundle(csv(everything, name="cache.v1.1.0")), bundle(csv(everything))) == []


def test_a_csvs_wildcard_is_news_when_it_becomes_cluster_wide():
    wide = bundle(csv(allow("*", "pods", "")))
    local = {path: content.replace("clusterPermissions", "permissions") for path, content in wide.items()}

    assert len(found("rbac/", wide, local)) == 1
    assert found("rbac/", local, wide) == []


def test_another_operators_crd_does_not_excuse_a_wildcard_in_a_catalog():
    base = bundle(csv(owns=[owned()]), folder="operators/cache/1.0.0", caches=crd())
    head = {**base, **bundle(csv(allow("*", "*")), folder="operators/queue/1.0.0")}

    assert len(found("rbac/wildcard", head, base)) == 1


@pytest.mark.parametrize(
    ("grant", "beside", "severity"),
    [
        (allow("*", "reels", "tape.example.com"), {}, "notice"),
        (allow("*", "reels", "tape.example.com"), {"binding.yaml": text(binding("reel-admin-role"))}, "warning"),
        (allow("*", "*", "tape.example.com"), {}, "warning"),
        (allow("*", "roles", "rbac.authorization.k8s.io"), {}, "warning"),
    ],
)
def test_a_scaffolded_role_that_nothing_binds_is_a_notice(grant, beside, severity):
    head = {"role.yaml": text(role(grant, name="reel-admin-role")), **beside}
    assert [finding.severity for finding in found("rbac/wildcard", head, beside)] == [severity]


def test_a_wildcard_that_moves_from_a_cluster_role_to_a_new_role_beside_it():
    pods, tokens = ({"apiGroups": [""], "resources": [it], "verbs": ["*"]} for it in ("pods", "secrets"))

    def files(*roles):
        objects = (manifest("rbac.authorization.k8s.io/v1", kind, name, rules=rules) for kind, name, rules in roles)
        return {"deploy/rbac.yaml": text(*objects)}

    head = files(("ClusterRole", "web", [pods]), ("Role", "own", [tokens]))

    assert found("rbac/wildcard", head, files(("ClusterRole", "web", [pods, tokens]))) == []
    assert len(found("rbac/wildcard", head, files(("ClusterRole", "web", [pods])))) == 1
