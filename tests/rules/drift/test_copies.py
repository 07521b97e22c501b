import pytest

from bot.config import Config
from bot.review import pipeline
from bot.trees.tree import TaggedTree
from tests.harness import fixed, review, tree
from tests.operators import BUNDLE, BUNDLED_CRD, CRD, CSV, JOBS, OPERATOR, ROLE, crd, csv, grant, role
from tests.programs import require

GROWN = crd({"bucket": {"type": "string"}})
SECRETS = grant("secrets", "get")
MARKED = {"main.go": "package main\n\n// +kubebuilder:rbac:groups=core,resources=secrets,verbs=get\n"}
CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: backup\nversion: 1.0.0\n", "chart/values.yaml": "on: true\n"}
CHART_ROLE, CHART_CRD = "chart/templates/rbac.yaml", "chart/templates/crd.yaml"


def drift(change, base, release=None):
    base = OPERATOR | MARKED | base
    report = review(base | change, base, release)
    return [comment for comment in report.comments if comment.lead.rule.startswith("drift/")]


def places(comments):
    return [[finding.location.path for finding in (*it.findings, *it.copies)] for it in comments]


def templated(text):
    named = text.replace("name: manager-role", "name: {{ .Release.Name }}-manager-role")
    return "{{- if .Values.on }}\n" + named.replace("metadata:\n", "metadata:\n  {{- /* a\n */}}\n", 1) + "{{- end }}\n"


def test_all_that_is_left_behind_is_one_comment():
    base = BUNDLE | CHART | {CHART_CRD: templated(crd()), CHART_ROLE: templated(role())}
    (paths,) = places(drift({CRD: GROWN, ROLE: role(SECRETS)}, base))
    assert sorted(paths) == sorted([BUNDLED_CRD, CSV, CHART_CRD, CHART_ROLE])


def test_copies_compare_by_meaning():
    one = crd({"a": {"type": "string", "enum": ["x", "y"], "description": "One."}}, required=["a", "schedule"])
    other = crd({"a": {"type": "string", "enum": ["y", "x"], "nullable": False}}, required=["schedule", "a"])
    assert drift({CRD: one, BUNDLED_CRD: other}, BUNDLE) == []
    (comment,) = drift({CRD: one, BUNDLED_CRD: other.replace("- y", "- z").replace("- 'y'", "- z")}, BUNDLE)
    assert "differs in `enum` of `spec.a` in `v1`" in comment.lead.message


def test_a_field_that_is_called_description_counts():
    assert places(drift({CRD: crd({"description": {"type": "string"}})}, BUNDLE)) == [[BUNDLED_CRD]]


@pytest.mark.parametrize("path", ["test/crds/backup.yaml", "deploy/v1.2.0/crd.yaml", "vendor/a/crd.yaml"])
def test_fixtures_and_past_releases_are_no_copies(path):
    assert drift({CRD: GROWN}, {path: crd()}) == []


def test_the_clusters_of_a_repository_are_no_copies():
    base = {f"clusters/{name}/all.yaml": f"{crd()}---\n{role()}" for name in ("staging", "production")}
    assert review(base | {"clusters/staging/all.yaml": f"{GROWN}---\n{role(SECRETS)}"}, base).findings == []


def test_a_copy_that_differed_is_not_news():
    base = CHART | {CHART_CRD: crd({"old": {"type": "string"}}), CHART_ROLE: role(first=grant("jobs", "get"))}
    assert drift({CRD: GROWN, ROLE: role(SECRETS)}, base) == []


def test_a_bundle_may_stay_as_it_was_released():
    change = {CRD: GROWN, ROLE: role(SECRETS)}
    assert drift(change, BUNDLE, release=OPERATOR | BUNDLE) == []
    assert drift(change, BUNDLE, release=OPERATOR | BUNDLE | {CSV: csv(version="0.9.0")}) == []
    assert drift(change, BUNDLE, release=OPERATOR | BUNDLE | {CSV: csv(grant("pods", "get"))})
    assert drift(change | {CSV: csv(version="1.1.0")}, BUNDLE, release=OPERATOR | BUNDLE)
    assert drift({ROLE: role(SECRETS)}, BUNDLE | {CRD: GROWN}) == []


@pytest.mark.parametrize(
    ("version", "image", "count"),
    [("1.1.0-beta.2", "a:1", 0), ("1.1.0", "a@sha256:" + "0" * 64, 0), ("1.1.0-dev", "a:latest", 1)],
)
def test_a_bundle_that_installs_one_build_waits_for_the_next(version, image, count):
    manager = {"name": "manager", "spec": {"template": {"spec": {"containers": [{"name": "a", "image": image}]}}}}
    assert len(drift({CRD: GROWN}, BUNDLE | {CSV: csv(version=version, deployments=[manager])})) == count


def test_an_edit_to_the_copy_alone():
    comments = drift({BUNDLED_CRD: GROWN, CSV: csv(SECRETS)}, BUNDLE)
    assert places(comments) == [[BUNDLED_CRD, CSV]]
    assert "also grants `get` on `secrets`" in comments[0].copies[0].message


def test_a_new_crd_belongs_where_all_the_others_are():
    change = {"config/crd/bases/restores.yaml": crd(kind="Restore")}
    base = CHART | {"chart/crds/backups.yaml": crd()}
    assert "`chart/` has a copy of every CRD but this one" in drift(change, base)[0].lead.message
    assert drift(change | {"chart/crds/all.yaml": crd(kind="Restore")}, base) == []


def test_a_role_that_gave_something_up():
    base = BUNDLE | {ROLE: role(SECRETS), CSV: csv(SECRETS)}
    assert "still grants `get` on `secrets`" in drift({ROLE: role()}, base)[0].lead.message
    assert drift({ROLE: role()}, base | {"config/rbac/other.yaml": role(first=SECRETS, name="other")}) == []


@pytest.mark.parametrize(("resource", "expected"), [("secrets", [["deploy/role.yaml"]]), ("nodes", [])])
def test_a_role_is_not_asked_for_what_belongs_to_no_namespace(resource, expected):
    marked = {"main.go": MARKED["main.go"].replace("secrets", resource)}
    base = marked | {"deploy/role.yaml": role().replace("ClusterRole", "Role")}
    assert places(drift({ROLE: role(grant(resource, "get"))}, base)) == expected


def test_the_patch_adds_the_rules_to_a_template():
    require("helm")
    base = CHART | {CHART_ROLE: templated(role()).replace(".Values.on", "true")}
    (comment,) = drift({ROLE: role(SECRETS)}, base)
    head = fixed(OPERATOR | base | {ROLE: role(SECRETS)}, comment, "unsafe")
    assert head[CHART_ROLE].replace('""', "''") == templated(role(SECRETS)).replace(".Values.on", "true")


def test_rules_that_come_from_values_are_rendered():
    require("helm")
    template = role().partition("rules:")[0] + "rules: {{ toJson .Values.rules }}\n"
    base = CHART | {CHART_ROLE: template, "chart/values.yaml": f"rules: [{JOBS}]\n"}
    assert len(drift({ROLE: role(SECRETS)}, base)) == 1
    assert drift({ROLE: role(SECRETS), "chart/values.yaml": f"rules: [{JOBS}, {SECRETS}]\n"}, base) == []


def test_an_installer_inside_config_is_a_copy_and_another_channel_is_not():
    base = {"config/install/all.yaml": crd(), "config/crd/standard/backups.yaml": crd()}
    assert places(drift({CRD: GROWN}, base)) == [["config/install/all.yaml"]]


@pytest.mark.parametrize(("field", "count"), [("versions/0/schema/openAPIV3Schema/title", 0), ("conversion", 1)])
def test_a_copy_may_follow_a_schema_that_kustomize_patches(field, count):
    target = "{kind: CustomResourceDefinition, name: backups.data.example.com}"
    patched = {
        "config/crd/kustomization.yaml": f"patches: [{{path: patch.yaml, target: {target}}}]\n",
        "config/crd/patch.yaml": f"- {{op: remove, path: /spec/{field}}}\n",
    }
    assert len(drift({"deploy/crd.yaml": GROWN}, patched | {"deploy/crd.yaml": crd()})) == count


@pytest.mark.parametrize(("resource", "is_told"), [("secrets", False), ("pods", True)])
def test_a_csv_may_gain_what_another_role_of_the_copy_grants(resource, is_told):
    reviews = grant("tokenreviews", "create", group="authentication.k8s.io")
    roles = role(reviews) + "---\n" + role(name="more", first=grant(resource, "get"))
    comments = drift(
        {CSV: csv(SECRETS), "config/rbac/more.yaml": role(name="more", first=SECRETS)},
        BUNDLE | CHART | {CHART_ROLE: roles},
    )
    assert any(CHART_ROLE in paths for paths in places(comments)) == is_told


def test_a_copy_that_catches_up_does_not_blame_one_that_lagged_with_it():
    base = CHART | {ROLE: role(SECRETS), CHART_ROLE: role(), "deploy/rbac.yaml": role()}
    assert drift({"deploy/rbac.yaml": role(SECRETS)}, base) == []


def test_a_module_for_a_charts_tests_is_no_project():
    base = CHART | {CHART_ROLE: role(), "chart/go.mod": "module example.com/tests\n"}
    assert places(drift({ROLE: role(SECRETS)}, base)) == [[CHART_ROLE]]


def test_a_grant_that_only_the_csv_gets_is_told_there_also_in_a_release():
    pods, reviews = grant("pods", "get"), grant("tokenreviews", "create", group="authentication.k8s.io")
    base = BUNDLE | CHART | {CHART_ROLE: role(reviews), "config/manager/kustomization.yaml": "images: []\n"}
    release = {ROLE: role(SECRETS), CHART_ROLE: role(SECRETS, reviews), "main.go": MARKED["main.go"] + "\n"}
    release |= {CSV: csv(SECRETS, pods), "config/manager/kustomization.yaml": "images: [{name: a, newTag: b}]\n"}
    (comment,) = drift(release, base)
    assert places([comment]) == [[CSV]]
    assert "Now it also grants `get` on `pods`." in comment.lead.message
    patch = {"config/rbac/more.yaml": f"- op: add\n  path: /rules/-\n  value: {pods}\n"}
    assert drift(release, base | patch) == []
    assert drift(release | {"config/manager/kustomization.yaml": "resources: [../../monitoring]\n"}, base) == []


def test_a_crd_that_catches_up_does_not_blame_one_that_still_lags():
    assert drift({BUNDLED_CRD: GROWN}, BUNDLE | {CRD: GROWN, "deploy/crd.yaml": crd()}) == []


RESTORES = {"config/crd/bases/restores.yaml": crd(kind="Restore")}


def test_a_new_crd_that_its_kustomization_does_not_list():
    path, listing = "config/crd/kustomization.yaml", "resources:\n- bases/data.example.com_backups.yaml\n"
    base = BUNDLE | {path: listing}
    (comment,) = drift(RESTORES, base)
    assert comment.lead.location[:2] == (path, 2)
    assert comment.lead.advice.startswith("Add `bases/restores.yaml`")
    for more in "- bases/restores.yaml\n", "# - bases/restores.yaml\n":
        assert drift(RESTORES | {path: listing + more}, {path: listing}) == []


def test_a_copy_that_lagged_and_is_updated_needs_the_new_crd_too():
    base = {"deploy/crds.yaml": crd(), CRD: GROWN}
    assert drift(RESTORES, base) == []
    assert "`deploy/` has a copy of every" in drift(RESTORES | {"deploy/crds.yaml": GROWN}, base)[0].lead.message


def test_an_owned_crd_that_the_bundle_lacks_is_one_comment():
    def owning(*kinds):
        owned = [{"kind": kind, "name": f"{kind.lower()}s.data.example.com", "version": "v1"} for kind in kinds]
        return {CSV: csv() + f"  customresourcedefinitions: {{owned: {owned}}}\n"}

    base = OPERATOR | BUNDLE | owning("Backup")
    findings = review(base | RESTORES | owning("Backup", "Restore"), base).findings
    assert [finding.rule for finding in findings] == ["bundle/owned-crd-mismatch"]


@pytest.mark.parametrize(("tag", "count"), [("v1.0.1", 0), ("v1.1.0", 1)])
def test_a_bundle_waits_also_after_a_patch_release_from_a_branch(tag, count):
    base = OPERATOR | BUNDLE
    report = pipeline.review(
        tree(base), tree(base | {CRD: GROWN}), Config(), tags=lambda: [TaggedTree(tag, tree(base))]
    )
    assert [finding.rule for finding in report.findings] == ["drift/crd"] * count


@pytest.mark.parametrize(("other", "behind"), [("next", ["next"]), ("fips", ["fips", "stable"])])
def test_a_stable_chart_waits_where_a_preview_stands_beside_it(other, behind):
    files = CHART | {CHART_CRD: templated(crd()), CHART_ROLE: templated(role())}
    base = {path.replace("chart/", f"charts/{it}/"): text for it in ("stable", other) for path, text in files.items()}
    (paths,) = places(drift({CRD: GROWN, ROLE: role(SECRETS)}, base))
    assert sorted({path.split("/")[1] for path in paths}) == behind
