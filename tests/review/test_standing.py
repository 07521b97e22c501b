"""Who installs a thing, and who can mend it."""

import pytest

from bot.render.plain import MOST_FIXTURE_BYTES
from bot.trees.tree import MAX_FILE_BYTES
from tests import operators
from tests.harness import review, rules_of, tier_of
from tests.programs import require
from tests.rules.manifests import manifest, text
from tests.samples import CONFIG, crd, deployment, on_host_network, with_fixed_uid, with_known_user

HOST = "security/host-namespaces"
OLD_BUDGET = "apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: web}\nspec: {minAvailable: 1}\n"
GENERATED = "# Written by `syncer install --export`. DO NOT EDIT.\n"


def told(head, base=None, family=""):
    return [(it.rule, it.severity) for it in review(head, base).findings if it.rule.startswith(family)]


def cache(spec):
    return f"apiVersion: example.com/v1\nkind: Cache\nmetadata: {{name: mine}}\nspec: {spec}\n"


def install_file(*fields, header=GENERATED, workload=None):
    return f"{header}{crd(*fields)}---\n{workload or deployment()}"


@pytest.mark.parametrize(
    ("path", "beside", "severity"),
    [
        ("deploy/web.yaml", {}, "error"),
        (".archive/web/web.yaml", {}, "notice"),
        ("apps/archive/web.yaml", {}, "error"),
        ("apps/docs/web.yaml", {}, "error"),
        ("example-setup/web.yaml", {}, "notice"),
        ("apps/example-app/web.yaml", {}, "error"),
        ("test/web.yaml", {}, "error"),
        ("test/web.yaml", {"go.mod": ""}, "notice"),
        ("test/web.yaml", {"go.mod": "", CONFIG: "testPaths: []"}, "error"),
        ("overlays/test/web.yaml", {"go.mod": ""}, "error"),
        ("api/src/test/resources/web.yaml", {}, "notice"),
        ("pkg/hook/test/web.yaml", {"go.mod": ""}, "notice"),
        ("pkg/hook/fixtures/web.yaml", {}, "notice"),
        ("docs/web.yaml", {}, "notice"),
        ("config/dev/web.yaml", {"go.mod": ""}, "notice"),
        ("config/dev/web.yaml", {}, "error"),
        ("db-playground/web.yaml", {"go.mod": ""}, "notice"),
        ("scripts/ldap/web.yaml", {"go.mod": ""}, "notice"),
        ("scripts/ldap/web.yaml", {}, "error"),
        ("specs/002-next/web.yaml", {"go.mod": ""}, "notice"),
        ("local/web.yaml", {"go.mod": "", CONFIG: "testPaths: []"}, "notice"),
        ("site/examples/web.yaml", {}, "notice"),
        ("deploy/examples/web.yaml", {CONFIG: "examplePaths: [/docs/]"}, "error"),
        ("vendor/a/web.yaml", {}, None),
        ("vendor/a/web.yaml", {CONFIG: "vendorPaths: []"}, "error"),
        ("external/web.yaml", {CONFIG: "vendorPaths: [external/]"}, None),
    ],
)
def test_a_path_decides_what_a_finding_is_worth(path, beside, severity):
    assert told({path: on_host_network(), **beside}) == ([(HOST, severity)] if severity else [])


@pytest.mark.parametrize(
    ("path", "content", "severity"),
    [
        ("examples/budget.yaml", OLD_BUDGET, "error"),
        ("examples/invalid-budget.yaml", OLD_BUDGET, "notice"),
        ("examples/budget.yaml", "# This should be rejected.\n" + OLD_BUDGET, "notice"),
        ("examples/budget.yaml", "# Source: web/templates/budget.yaml\n" + OLD_BUDGET, "warning"),
        ("docs/budget.yaml", OLD_BUDGET + "  # ...\n", "notice"),
        ("docs/budget.yaml", OLD_BUDGET.replace("{name: web}", "{}"), "notice"),
        ("docs/budget.yaml", OLD_BUDGET.replace("1}", "0, maxUnavailable: 0, selector: {}}"), "notice"),
    ],
)
def test_an_example_that_is_refused_is_an_error_if_it_is_meant_to_be_applied(path, content, severity):
    assert told({path: content}, family="api/") == [("api/removed-version", severity)]


def test_a_crd_among_examples_is_judged_in_full():
    assert told({"examples/crd.yaml": crd("a")}, {"examples/crd.yaml": crd("a", "b")}) == [
        ("crd/field-removed", "error")
    ]


@pytest.mark.parametrize("origin", ["tests/web.yaml", "vendor/web.yaml", "examples/web.yaml"])
@pytest.mark.parametrize("stays", [True, False])
def test_what_comes_to_be_installed_is_news(origin, stays):
    base = {origin: on_host_network()}
    assert told({**(base if stays else {}), "deploy/web.yaml": on_host_network()}, base) == [(HOST, "error")]


def test_a_vendored_file_counts_where_it_is_installed():
    require("kustomize")

    def files(*fields):
        other = crd(*fields).replace("aches", "ases").replace("Cache", "Case")
        own = {"deploy/kustomization.yaml": "resources: [../vendor/crd.yaml]"}
        return {**own, "vendor/crd.yaml": crd(*fields), "vendor/other.yaml": other}

    (finding,) = review(files("a"), files("a", "b")).findings
    assert (finding.location.path, finding.severity, tier_of(finding)) == ("vendor/crd.yaml", "warning", None)


def test_another_projects_install_file_gets_one_comment_and_no_patch():
    base = {"syncer.yaml": install_file("a", "b", "c")}
    workload = with_known_user(deployment(pod="hostPID: true\n", security="runAsUser: 1000\n"))
    report = review({"syncer.yaml": install_file("a", workload=workload)}, base)
    (comment,) = [comment for comment in report.comments if comment.lead.severity != "notice"]
    assert {(it.rule, it.severity) for it in comment.findings} == {("crd/field-removed", "warning"), (HOST, "warning")}
    assert "security/fixed-uid" in rules_of(report)
    assert not any(map(tier_of, report.findings))


def test_own_resources_that_break_under_it_are_errors():
    own = {"apps/cache.yaml": cache("{b: x}")}
    found = told({"syncer.yaml": install_file("a"), **own}, {"syncer.yaml": install_file("a", "b"), **own})
    assert ("crd/resource-invalid", "error") in found


@pytest.mark.parametrize(("own", "severity"), [({"apps/cache.yaml": cache("{a: x}")}, "error"), ({}, "warning")])
def test_a_crd_that_it_drops_is_an_error_if_own_resources_go_with_it(own, severity):
    head = {"syncer.yaml": GENERATED + deployment(), **own}
    assert told(head, {"syncer.yaml": install_file("a"), **own}, "crd/") == [("crd/removed", severity)]


@pytest.mark.parametrize(
    ("header", "beside", "severity"),
    [
        (GENERATED, {}, "warning"),
        ("# Source: https://example.com/syncer/install.yaml\n", {}, "warning"),
        ("", {"clusters/prod/README.md": ""}, "warning"),
        ("", {}, "error"),
        (GENERATED, {"api/v1/cache_types.go": ""}, "error"),
        (GENERATED, {"api/v1/doc.go": "// +groupName=example.com"}, "error"),
        ("# Generated by hack/release.sh\n", {"hack/release.sh": ""}, "error"),
    ],
)
def test_an_install_file_is_another_projects_only_without_a_source_here(header, beside, severity):
    head, base = ({"all.yaml": install_file(*fields, header=header), **beside} for fields in ("a", "ab"))
    assert told(head, base) == [("crd/field-removed", severity)]


def test_an_own_patch_to_another_projects_file_is_judged_as_installed():
    require("kustomize")
    base = {"a/all.yaml": install_file("a"), "a/kustomization.yaml": "resources: [all.yaml]\n"}
    patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {hostPID: true}}}\n"
    head = {**base, "a/kustomization.yaml": "resources: [all.yaml]\npatches: [path: pid.yaml]\n", "a/pid.yaml": patch}
    assert told(head, base) == [(HOST, "error")]
    in_tests = {path.replace("a/pid", "a/e2e/pid"): text.replace("pid.", "e2e/pid.") for path, text in head.items()}
    assert told(in_tests, base) == [(HOST, "notice")]


def test_a_test_overlay_is_built_only_for_its_own_files():
    require("kustomize")
    base = {
        "config/web.yaml": deployment(),
        "config/kustomization.yaml": "resources: [web.yaml]",
        "e2e/kustomization.yaml": "resources: [../config]",
    }
    report = review({**base, "config/web.yaml": on_host_network()}, base)
    assert ([unit.path for unit in report.reviewed], report.findings[0].severity) == (["config"], "error")
    report = review({**base, "e2e/kustomization.yaml": "resources: [../config, gone.yaml]"}, base)
    assert ([unit.path for unit in report.reviewed], report.findings[0].severity) == (["e2e"], "notice")


def test_a_template_that_never_was_a_manifest_is_passed_over():
    report = review({"pkg/web.yaml": with_fixed_uid("{{ .Name }}")})
    assert (report.findings, report.skipped) == ([], ())


@pytest.mark.parametrize(("ref", "listed"), [("v1", []), ("v2", ["kustomization.yaml"])])
def test_a_remote_base_is_listed_only_if_it_changes(ref, listed):
    require("kustomize")

    def files(ref, name):
        return {
            "kustomization.yaml": f"resources: [web.yaml, 'https://example.com/a?ref={ref}']",
            "web.yaml": deployment(container=name),
        }

    assert [entry.path for entry in review(files(ref, "new"), files("v1", "old")).skipped] == listed


@pytest.mark.parametrize(
    ("version", "size", "listed"), [("1.0.0", 1, []), ("2.0.0", 1, ["Chart.yaml"]), ("1.0.0", 2, ["Chart.yaml"])]
)
def test_a_remote_chart_is_listed_only_if_it_or_its_values_change(version, size, listed):
    require("helm")

    def files(own, version, size):
        dependency = f"{{name: db, version: {version}, repository: 'https://example.com'}}"
        return {
            "Chart.yaml": f"apiVersion: v2\nname: web\nversion: {own}\ndependencies: [{dependency}]\n",
            "values.yaml": f"db: {{size: {size}}}\n",
            "templates/web.yaml": deployment(),
        }

    report = review(files("0.2.0", version, size), files("0.1.0", "1.0.0", 1))
    assert [entry.path for entry in report.skipped] == listed


@pytest.mark.parametrize(("path", "count"), [("chart/output.snap.yaml", 0), ("chart/output.yaml", 1)])
def test_a_snapshot_of_a_render_is_a_test(path, count):
    redacted = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  labels:\n    REDACTED\n    app: web\n"
    assert len(review({path: redacted + "data: {}\n"}, {path: redacted}).skipped) == count


@pytest.mark.parametrize(("version", "fails"), [("#@ data.values.version", False), ("", True)])
def test_a_catalog_that_ytt_fills_in_is_not_judged(version, fails):
    catalog = (
        "schema: olm.package\nname: web\ndefaultChannel: stable\n---\n"
        "schema: olm.channel\npackage: web\nname: stable\nentries: [{name: web.v1}]\n---\n"
        "schema: olm.bundle\npackage: web\nname: web.v1\nimage: example.com/web:1\n"
        f"properties:\n- type: olm.package\n  value:\n    packageName: web\n    version: {version}\n"
    )
    assert review({"catalog/web.yaml": catalog}, {}).fails == fails


@pytest.mark.parametrize(
    ("path", "beside", "severity"),
    [
        ("apps/cache/upstream/crd.yaml", "README.md", "warning"),
        ("apps/cache/upstream/crd.yaml", "go.mod", "error"),
        ("apps/cache/crd.yaml", "clusters/home/README.md", "warning"),
        ("apps/cache/crd.yaml", "README.md", "error"),
    ],
)
def test_a_bare_crd_that_is_taken_from_another_project(path, beside, severity):
    note = "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.21.0}\n"
    old, new = ({path: it.replace("metadata:\n", note), beside: ""} for it in (crd("size", "tier"), crd("size")))
    assert told(new, old) == [("crd/field-removed", severity)]


@pytest.mark.parametrize(
    ("folders", "beside", "severity"),
    [
        ("a b c d", "README.md", "warning"),
        ("a b", "README.md", "error"),
        ("v1 v2 v3 v4", "README.md", "error"),
        ("a b c d", "go.mod", "error"),
    ],
)
def test_a_crd_among_those_of_many_programs(folders, beside, severity):
    others = {
        beside: "",
        **{f"crds/{it}/crd.yaml": crd("a").replace("example.com", f"{it}.io") for it in folders.split()},
    }
    old, new = ({"crds/cache/crd.yaml": it, **others} for it in (crd("size", "tier"), crd("size")))
    assert told(new, old) == [("crd/field-removed", severity)]


@pytest.mark.parametrize(("types", "severity"), [("api/shop_types.go", "warning"), ("api/cache_types.go", "error")])
def test_an_operator_that_ships_the_install_file_of_another(types, severity):
    def files(*fields):
        generated = "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.20.0}\n"
        text = crd(*fields).replace("metadata:\n", generated, 1)
        return {"go.mod": "", types: "package api\n", "kodata/release.yaml": f"{text}---\n{deployment()}"}

    assert told(files("a"), files("a", "b")) == [("crd/field-removed", severity)]


@pytest.mark.parametrize(("types", "severity"), [("api/types_shop.go", "notice"), ("api/cache_types.go", "error")])
def test_another_operator_among_an_operators_examples(types, severity):
    new, old = ({types: "package api\n", "examples/all.yaml": install_file(*it, header="")} for it in ("a", "ab"))

    assert told(new, old) == [("crd/field-removed", severity)]


def marked_crd(mark, *fields):
    return crd(*fields).replace("metadata:\n", f"metadata:\n  annotations: {{{mark}: v1}}\n", 1)


GENERATOR, APPROVAL = "controller-gen.kubebuilder.io/version", "api-approved.kubernetes.io"
OTHER_API = {"go.mod": "", "api/v1/groupversion_info.go": "// +groupName=operator.example.com\n"}
CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: crds\nversion: 1.0.0\n"}


@pytest.mark.parametrize(
    ("mark", "beside", "severity"),
    [
        (GENERATOR, OTHER_API | {"PROJECT": "domain: example.com\n"}, "warning"),
        (GENERATOR, OTHER_API | {"api/v2/groupversion_info.go": "// +groupName=example.com\n"}, "error"),
        (GENERATOR, OTHER_API | {"api/v2/cache_types.go": ""}, "error"),
        (GENERATOR, OTHER_API | {"config/crd/bases/example.com_caches.yaml": ""}, "error"),
        (GENERATOR, {}, "error"),
        (APPROVAL, {}, "warning"),
        (APPROVAL, {"go.mod": ""}, "error"),
        (APPROVAL, {"go.mod": "", "api/shop_types.go": ""}, "warning"),
        (APPROVAL, {"go.mod": "", "api/cache_types.go": ""}, "error"),
        (APPROVAL, {"go.mod": "", "api/all_types.go": "", "api/doc.go": "// +groupName=example.com\n"}, "error"),
        ("note", OTHER_API, "error"),
    ],
)
def test_a_crd_whose_types_are_another_projects(mark, beside, severity):
    require("helm")
    base, head = (CHART | beside | {"chart/crds/all.yaml": marked_crd(mark, *it)} for it in ("abc", "a"))
    report = review(head, base)

    assert {it.severity for it in report.findings if it.rule == "crd/field-removed"} == {severity}
    assert len(report.comments) == (1 if severity == "warning" else 2)


def sample(spec):
    return f"apiVersion: example.com/v1\nkind: Cache\nmetadata: {{name: a}}\nspec: {{{spec}}}\n"


@pytest.mark.parametrize(("path", "severity"), [("config/samples/a.yaml", "warning"), ("deploy/a.yaml", "error")])
def test_a_new_sample_that_its_crd_refuses_breaks_no_install(path, severity):
    base = {"crd.yaml": crd("size")}
    assert [it.severity for it in review(base | {path: sample("size: 1")}, base).findings] == [severity]


def test_a_sample_that_the_change_leaves_alone_stands_for_users_resources():
    base = {"crd.yaml": crd("size", "tier"), "config/samples/a.yaml": sample("tier: a")}
    findings = review(base | {"crd.yaml": crd("size")}, base).findings

    assert [it.severity for it in findings if it.rule == "crd/resource-invalid"] == ["error"]


@pytest.mark.parametrize(("resource", "expected"), [("caches", []), ("queues", ["crd/resource-invalid"])])
def test_a_required_field_that_a_webhook_may_fill_in(resource, expected):
    hook = {"name": "a.example.com", "rules": [{"resources": [resource]}]}
    base = {
        "crd.yaml": crd("size", "image") + "            required: [image]\n",
        "webhook.yaml": text(
            manifest("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", webhooks=[hook])
        ),
    }
    assert rules_of(review(base | {"deploy/a.yaml": sample("size: a")}, base)) == expected


@pytest.mark.parametrize(
    ("path", "beside", "severity"),
    [
        ("charts/_integration-tests/web.yaml", {}, "notice"),
        ("policies/test/web.yaml", {"policies/test/chainsaw-test.yaml": ""}, "notice"),
        ("policies/test/web.yaml", {}, "error"),
        ("config/testing/web.yaml", {"PROJECT": ""}, "notice"),
        ("config/testing/web.yaml", {}, "error"),
        ("ci/web.yaml", {"go.mod": ""}, "notice"),
        ("ci/web.yaml", {}, "error"),
        ("config/crd/test/web.yaml", {"go.mod": ""}, "notice"),
        (".buildkite/web.yaml", {}, "notice"),
        ("media/player.disabled/web.yaml", {}, "notice"),
    ],
)
def test_further_folders_of_tests(path, beside, severity):
    assert [it.severity for it in review(beside | {path: on_host_network()}, beside).findings] == [severity]


@pytest.mark.parametrize(("changed", "is_listed"), [("web.yaml", False), ("key.enc.yaml", True), ("ksops.yaml", True)])
def test_a_generator_plugin_is_listed_only_if_its_files_change(changed, is_listed):
    require("kustomize")
    base = {
        "kustomization.yaml": "resources: [web.yaml]\ngenerators: [ksops.yaml]\n",
        "ksops.yaml": "apiVersion: example.com/v1\nkind: ksops\nmetadata: {name: keys}\nfiles: [./key.enc.yaml]\n",
        "key.enc.yaml": "key: a\n",
        "web.yaml": deployment(),
    }
    head = base | {name: base[name] + "# changed\n" for name in ("web.yaml", changed)}

    assert [it.path for it in review(head, base).skipped] == ["ksops.yaml"] * is_listed


@pytest.mark.parametrize(
    ("folder", "beside", "expected"),
    [
        ("apps/cache", {"apps/kustomization.yaml": "resources: []\n"}, []),
        ("apps/cache", {}, ["crd/resource-invalid"]),
        ("examples", {"apps/kustomization.yaml": "resources: []\n"}, ["crd/resource-invalid"]),
    ],
)
def test_a_patch_to_a_custom_resource_that_nothing_lists(folder, beside, expected):
    definition = crd("size", "image") + "            required: [image]\n"
    base = beside | {"crd.yaml": definition, f"{folder}/cache.yaml": sample("image: a")}

    assert rules_of(review(base | {f"{folder}/staging.yaml": sample("size: a")}, base)) == expected


@pytest.mark.parametrize(("stays", "severity"), [({}, "warning"), ({"operator/PROJECT": ""}, "error")])
def test_the_crd_of_an_operator_that_is_retired_whole(stays, severity):
    base = {"README.md": "", "operator/PROJECT": "", "operator/crds/cache.yaml": crd("a")}

    assert told({"README.md": ""} | stays, base) == [("crd/removed", severity)]


@pytest.mark.parametrize(("beside", "severity"), [({".sops.yaml": ""}, "warning"), ({}, "error")])
def test_an_approved_api_on_a_repositorys_own_clusters(beside, severity):
    base, head = (beside | {"manifests/crd.yaml": marked_crd(APPROVAL, *it)} for it in ("ab", "a"))

    assert told(head, base) == [("crd/field-removed", severity)]


@pytest.mark.parametrize(("folder", "reviewed"), [("tests", ["small"]), ("deploy", ["large", "small"])])
def test_bulky_fixtures_are_left_out(folder, reviewed):
    large = on_host_network().replace("name: web", "name: shop", 1) + "# padding\n" * (MOST_FIXTURE_BYTES // 10)
    head = {"README": "", f"{folder}/small.yaml": on_host_network(), f"{folder}/large.yaml": large}
    report = review(head, {"README": ""})

    assert [it.location.path for it in report.findings if it.rule == HOST] == [f"{folder}/{it}.yaml" for it in reviewed]
    assert report.skipped == ()


@pytest.mark.parametrize(("folder", "expected"), [("tests", []), ("deploy", [("reference/missing", "warning")])])
def test_the_fixtures_of_a_folder_are_not_installed_together(folder, expected):
    head = {f"{folder}/web.yaml": deployment() + "        envFrom: [{configMapRef: {name: settings}}]\n"}
    base = head | {f"{folder}/settings.yaml": text(manifest("v1", "ConfigMap", "settings"))}

    assert told(head, base, "reference/") == expected


@pytest.mark.parametrize(
    ("more", "severity"),
    [(["talos/node.txt"], "warning"), ([], "error"), (["talos/node.txt", "api/cache_types.go"], "error")],
)
def test_clusters_that_have_a_tool_of_their_own(more, severity):
    beside = dict.fromkeys(["go.mod", "argocd/README", *more], "")
    base, head = (beside | {"manifests/crd.yaml": marked_crd(GENERATOR, *it)} for it in ("ab", "a"))

    assert told(head, base) == [("crd/field-removed", severity)]


@pytest.mark.parametrize(("folder", "count"), [("vendor", 0), ("deploy", 1)])
def test_a_vendored_file_that_is_too_large_hides_no_resource(folder, count):
    beside = {f"{folder}/swagger.json": " " * (MAX_FILE_BYTES + 1)}
    base, head = (beside | {"deploy/crd.yaml": crd(*it)} for it in ("ab", "a"))

    assert len(review(head, base).skipped) == count


@pytest.mark.parametrize(
    ("path", "beside", "severity"),
    [
        ("pkg/assets/policy.yaml", "go.mod pkg/assets.go", "notice"),
        ("pkg/assets/policy.yaml", "pkg/assets.go", "error"),
        ("deploy/policy.yaml", "go.mod deploy/embed.go", "error"),
        ("deploy/controller/policy.yaml", "go.mod main.go", "error"),
        ("controller/deploy/policy.yaml", "controller/go.mod controller/deploy/embed.go", "error"),
    ],
)
def test_what_a_program_may_fill_in(path, beside, severity):
    nameless = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {labels: {a: b}}\nspec: {}\n"

    assert told(dict.fromkeys(beside.split(), "") | {path: nameless}, family="object/") == [
        ("object/invalid", severity)
    ]


def test_an_asset_that_loses_a_required_field():
    base = {"go.mod": "", "pkg/assets.go": "", "pkg/web.yaml": deployment()}
    head = base | {"pkg/web.yaml": deployment().replace("        image: example.com/web:1\n", "")}

    assert told(head, base) == [("object/invalid", "error")]


@pytest.mark.parametrize(
    ("folder", "severity"), [("config/manifests/bases", "notice"), ("bundle/manifests", "warning")]
)
def test_the_permissions_in_a_csvs_base_are_never_installed(folder, severity):
    everything = {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["*"]}
    head = {f"{folder}/shop.clusterserviceversion.yaml": operators.csv(everything)}

    assert told(head, family="rbac/wildcard") == [("rbac/wildcard", severity)]


@pytest.mark.parametrize(("old", "expected"), [(crd("a") + "b: [\n", []), (crd("a", "b"), ["error"])])
def test_a_mended_crd_makes_no_news_of_an_old_sample(old, expected):
    base, head = ({"deploy/crd.yaml": it, "examples/cache.yaml": sample("b: x")} for it in (old, crd("a")))

    assert [severity for _, severity in told(head, base, "crd/resource-invalid")] == expected


@pytest.mark.parametrize("folder", ["vendor", "tools/third_party", "node_modules", "cue.mod/gen"])
def test_default_vendor_paths(folder):
    assert told({f"{folder}/a/web.yaml": on_host_network()}) == []


def test_a_folder_for_each_of_a_projects_own_crds():
    others = {f"crds/{it}/crd.yaml": crd("a").replace("caches", f"{it}s") for it in ("queue", "topic", "user", "disk")}
    base, head = (others | {"crds/cache/crd.yaml": crd(*it)} for it in ("ab", "a"))

    assert told(head, base) == [("crd/field-removed", "error")]


def test_mending_one_file_hides_no_break_of_another():
    broken, others = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a", {"examples/cache.yaml": sample("b: x")}
    base = others | {"deploy/crd.yaml": crd("a", "b"), "deploy/map.yaml": broken}
    head = others | {"deploy/crd.yaml": crd("a"), "deploy/map.yaml": broken + "}"}

    assert told(head, base, "crd/resource-invalid") == [("crd/resource-invalid", "error")]
