import pytest

from tests.harness import fixed, review, tier_of
from tests.programs import require
from tests.rules.manifests import (
    CSV_PATH,
    account,
    allow,
    binding,
    bundle,
    configured,
    crd,
    csv,
    found,
    load,
    manifest,
    owned,
    project,
    role,
    subject,
    text,
)

RULE = "bundle/service-account-namespace"
WORKER = account("worker", "jobs")
READ = allow("get", "pods", "")


def test_the_fix_deletes_the_namespace_of_an_account_and_of_any_other_object():
    head = bundle(worker=WORKER, settings=manifest("v1", "ConfigMap", "settings", "jobs"))
    of_settings, of_worker = found("bundle/", head)

    assert (of_settings.rule, of_worker.rule) == ("bundle/object-namespace", RULE)
    assert "OLM puts every object in the operator's namespace" in of_worker.message
    assert "have the operator create it" in of_worker.advice
    assert fixed(fixed(head, of_worker), of_settings) == bundle(
        worker=account("worker"), settings=manifest("v1", "ConfigMap", "settings")
    )


def test_spares_the_csv_crds_and_files_outside_the_bundle():
    caches = crd()
    caches["metadata"]["namespace"] = "cache"
    head = {
        **bundle(csv(owns=[owned()]), caches=caches),
        "bundle/tests/a.yaml": text(WORKER),
        "manifests/a.yaml": text(WORKER),
    }

    assert found("bundle/", head) == []


def test_the_fix_mends_a_role_binding_and_leaves_other_subjects():
    def tree(namespace):
        subjects = subject("worker", namespace), subject("prometheus", "jobs")
        return bundle(worker=account("worker", namespace), binding=binding("view", *subjects, kind="RoleBinding"))

    [comment] = review(tree("jobs"), bundle()).comments

    assert fixed(tree("jobs"), comment) == tree(None)


def test_the_fix_moves_a_cluster_wide_grant_into_the_csv():
    head = bundle(worker=WORKER, role=role(READ), binding=binding("manager", subject("worker", "jobs")))
    [finding] = found(RULE, head)
    mended = fixed(head, finding)

    permissions = load(mended[CSV_PATH])["spec"]["install"]["spec"]["clusterPermissions"]
    assert permissions[-1] == {"serviceAccountName": "worker", "rules": [READ]}
    assert not load(mended["bundle/manifests/binding.yaml"]).get("subjects")
    assert review(mended, bundle()).findings == []


def test_judges_each_bundle_of_a_catalog_alone():
    base = bundle(folder="operators/cache/1.0.0", worker=WORKER)
    head = {**base, **bundle(csv(name="cache.v1.1.0"), folder="operators/cache/1.1.0", worker=WORKER)}

    assert [f.location.path for f in found("bundle/", head, base)] == ["operators/cache/1.1.0/manifests/worker.yaml"]


@pytest.mark.parametrize("render", [True, False])
def test_warns_where_the_account_starts_and_mends_its_binding(render):
    def tree(namespace):
        of_worker = binding("manager", subject("worker", namespace), name="worker")
        return {**project(worker=account("worker", namespace), of_worker=of_worker), **configured(render=render)}

    [finding] = found(RULE, tree("jobs"), project())

    assert (finding.severity, finding.location.path) == ("warning", "config/rbac/worker.yaml")
    if render:
        require("kustomize")
        assert fixed(tree("jobs"), finding) == tree(None)


def test_an_untouched_account_is_news_when_a_kustomization_takes_it_in():
    base = {**project(), "config/rbac/worker.yaml": text(WORKER)}

    assert len(found(RULE, project(worker=WORKER), base)) == 1
    assert found(RULE, base, project()) == []


def test_an_old_account_in_the_sources_stays_old():
    assert found(RULE, project(worker=WORKER, other=account("other")), project(worker=WORKER)) == []


@pytest.mark.parametrize("namespace", [None, "system", "cache-system"])
def test_spares_the_operators_own_namespace_in_the_sources(namespace):
    assert found(RULE, project(worker=account("worker", namespace)), project()) == []


def test_spares_a_project_without_a_csv():
    head = {path: content for path, content in project(worker=WORKER).items() if "/bases/cache" not in path}
    head["config/manifests/kustomization.yaml"] = "resources: [../default]\n"

    assert found(RULE, head) == []


def test_survives_kustomizations_that_include_each_other():
    head = {**project(worker=WORKER), "config/crd/kustomization.yaml": "resources: [../default, ., ../../..]\n"}

    assert len(found(RULE, {**head, **configured(render=False)})) == 1


def test_an_account_in_the_sources_and_its_prefixed_copy_are_one_comment():
    head = {**project(worker=WORKER), **bundle(worker=account("cache-operator-worker", "jobs"))}
    [comment] = (comment for comment in review(head).comments if comment.lead.rule == RULE)

    assert [finding.severity for finding in (comment.lead, *comment.copies)] == ["error", "warning"]


def test_each_bundle_may_have_a_folder_of_its_own_in_the_sources():
    def tree(**objects):
        files = project(**objects)
        root = files.pop("config/manifests/kustomization.yaml").replace("../", "../../")
        stub = files.pop("config/manifests/bases/cache.clusterserviceversion.yaml")
        for name in "community", "certified":
            files[f"config/manifests/{name}/kustomization.yaml"] = root
            files[f"config/manifests/{name}/bases/cache.clusterserviceversion.yaml"] = stub
        return {**files, **configured(render=False)}

    assert [it.location.path for it in found(RULE, tree(worker=WORKER), tree())] == ["config/rbac/worker.yaml"]
    assert found(RULE, tree(worker=account("worker", "cache-system")), tree()) == []


def test_a_patch_that_takes_a_grant_from_the_old_namespace_is_unsafe():
    bound = bundle(worker=WORKER, role=role(READ), binding=binding("manager", subject("worker", "jobs")))

    assert [tier_of(it) for head in (bundle(worker=WORKER), bound) for it in found(RULE, head)] == ["safe", "unsafe"]
