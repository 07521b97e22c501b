"""Only what a change introduces is reported."""

import pytest

from bot.config import Config
from bot.review import pipeline
from bot.review.result import IDENTITY_DIGITS
from rules.rbac.common.examples import cluster_role
from tests.harness import review, rules_of
from tests.programs import require
from tests.render.helm.charts import VALUES, WITH_UID, chart
from tests.render.kustomize.trees import Tree
from tests.rules.manifests import allow, binding, bundle, csv, manifest, text
from tests.samples import crd, deployment, on_host_network, with_fixed_uid

FAULTY = on_host_network()
POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {0}\n"
POD += "spec: {{hostPID: true, containers: [{{name: {1}, image: {1}}}]}}\n"
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\n"


def places(report):
    return [(finding.location.path, finding.name) for finding in report.findings]


@pytest.mark.parametrize(
    "head",
    [
        {"a.yaml": "# moved down\n\n" + FAULTY},
        {"a.yaml": f"{CONFIG_MAP}---\n{FAULTY}"},
        {"new/b.yml": FAULTY},
        {"a.yaml": CONFIG_MAP, "split.yaml": FAULTY},
        {"a.yaml": on_host_network("renamed")},
        {"renamed.yaml": on_host_network("renamed")},
        {"a.yaml": FAULTY.replace("  name: web\n", "  name: web\n  namespace: shop\n")},
        {"a.yaml": "\ufeff" + FAULTY.replace("\n", "\r\n")},
        {},
    ],
    ids=["lines", "documents", "file", "split", "name", "file and name", "namespace", "line ends", "deleted"],
)
def test_an_old_fault_that_moves_is_not_news(head):
    assert rules_of(review({"a.yaml": FAULTY}, {})) == ["security/host-namespaces"]
    assert places(review(head, {"a.yaml": FAULTY})) == []


@pytest.mark.parametrize("original", [FAULTY, FAULTY + "# touched\n"])
def test_a_copy_of_a_file_brings_nothing(original):
    assert places(review({"prod.yaml": original, "other/staging.yaml": FAULTY}, {"prod.yaml": FAULTY})) == []


def test_a_copy_of_a_fixture_is_installed_for_the_first_time():
    base = {"tests/a.yaml": FAULTY}
    assert places(review(base | {"deploy/a.yaml": FAULTY}, base)) == [("deploy/a.yaml", "web")]


def test_the_next_releases_chart_descends_from_the_last():
    require("helm")
    last = chart(folder="charts/v1.9.0/web", values=VALUES + "hostNetwork: true\n")
    same = chart(folder="charts/v1.10.0/web", values=VALUES + "hostNetwork: true\n# Second release.\n")
    worse = chart(folder="charts/v1.10.0/web", values=WITH_UID + "hostNetwork: true\n")
    assert rules_of(review(last | same, last)) == []
    assert rules_of(review(last | worse, last)) == ["security/fixed-uid"]


def test_a_chart_that_renders_again_brings_back_nothing():
    require("helm")
    values = VALUES + "hostNetwork: true\n"
    broken = chart({"templates/typo.yaml": "{{ .Values.no.such }}"}, values=values)
    assert rules_of(review(chart(values=values), broken)) == []
    assert rules_of(review(chart(values=WITH_UID + "hostNetwork: true\n"), broken)) == ["security/fixed-uid"]


def test_a_second_object_with_an_old_fault_is_news():
    head = {"a.yaml": f"{on_host_network('api')}---\n{FAULTY}"}
    assert places(review(head, {"a.yaml": FAULTY})) == [("a.yaml", "api")]


def test_mending_one_file_does_not_excuse_breaking_its_twin():
    base = {"prod.yaml": FAULTY, "staging.yaml": deployment()}
    head = {"prod.yaml": deployment(), "staging.yaml": FAULTY}
    assert places(review(head, base)) == [("staging.yaml", "web")]


def test_an_old_fault_is_not_news_in_a_new_overlay():
    require("kustomize")
    overlay = "resources: [../base]\nnamePrefix: {}-\n"
    base = {
        "base/kustomization.yaml": "resources: [a.yaml]\n",
        "base/a.yaml": FAULTY,
        "prod/kustomization.yaml": overlay.format("prod"),
    }
    assert places(review({**base, "test/kustomization.yaml": overlay.format("test")}, base)) == []


def test_an_old_fault_is_not_news_when_it_moves_into_a_base():
    require("kustomize")
    overlays = {f"{name}/kustomization.yaml": f"resources: [../base]\nnamePrefix: {name}-\n" for name in ("a", "b")}
    head = {"base/kustomization.yaml": "resources: [a.yaml]\n", "base/a.yaml": FAULTY, **overlays}
    assert places(review(head, {"a.yaml": FAULTY})) == []


def test_a_file_that_stops_parsing_is_one_finding_and_removes_nothing():
    report = review({"crd.yaml": crd("size") + "\tbroken: 1\n"}, {"crd.yaml": crd("size")})
    assert (rules_of(report), report.skipped) == (["yaml/invalid"], ())


def test_a_file_that_never_parsed_is_not_reviewed_and_says_so():
    report = review({"a.yaml": CONFIG_MAP + "\ta: 2\n"}, {"a.yaml": CONFIG_MAP + "\ta: 1\n"})
    assert rules_of(report) == []
    assert [(entry.path, "line 5" in entry.reason) for entry in report.skipped] == [("a.yaml", True)]


def test_a_fingerprint_outlasts_moved_lines_and_tells_twins_apart():
    one, twin = (finding.fingerprint for finding in review({"a.yaml": FAULTY, "b.yaml": FAULTY}).findings)
    assert review({"b.yaml": "\n\n" + FAULTY}).findings[0].fingerprint == twin != one
    assert one[:IDENTITY_DIGITS] == twin[:IDENTITY_DIGITS]


def test_a_release_file_is_compared_with_the_release_before_it():
    base = {"releases/app-1.9.0.yaml": deployment(), "releases/app-1.10.0-rc1.yaml": FAULTY + "# rc1\n"}
    assert places(review({**base, "releases/app-1.10.0.yaml": FAULTY}, base)) == []
    assert places(review({**base, "releases/app-1.9.1.yaml": FAULTY}, base)) == [("releases/app-1.9.1.yaml", "web")]


def test_other_releases_are_no_neighbours_of_a_release_file():
    release = f"# securitycontextconstraints\n{with_fixed_uid()}"
    base = dict.fromkeys(["app-1.0.0.yaml", "app-1.1.0.yaml"], release)
    assert places(review({**base, "app-1.2.0.yaml": release}, base)) == []


def test_a_catalogs_next_bundle_repeats_errors_and_not_warnings():
    def version(number):
        settings = manifest("v1", "ConfigMap", "settings", "shop")
        return bundle(csv(allow("*", "pods", ""), name=f"cache.v{number}"), folder=f"cache/{number}", settings=settings)

    assert {"rbac/wildcard", "bundle/object-namespace"} <= set(rules_of(review(version("1.1.0"), {})))
    after = rules_of(review(version("1.0.0") | version("1.1.0"), version("1.0.0")))
    assert ("rbac/wildcard" in after, "bundle/object-namespace" in after) == (False, True)


@pytest.mark.parametrize(
    ("base", "head"),
    [
        ({"a.yaml": CONFIG_MAP + "  name: web\n"}, {"a.yaml": CONFIG_MAP + "  uid: a\n  name: web\n  uid: b\n"}),
        ({"a.yaml": CONFIG_MAP + "data: {k: a, k: a}\n"}, {"a.yaml": CONFIG_MAP + "data: {k: a, k: b}\n"}),
        ({"tests/a.yaml": FAULTY}, {"deploy/a.yaml": FAULTY}),
        ({"a.yaml": POD.format("a", "nginx")}, {"a.yaml": POD.format("z", "redis")}),
        ({"a.yaml": FAULTY}, {"a.yaml": FAULTY.replace("kind:", "kind")}),
    ],
    ids=["another key", "graver", "no longer a fixture", "another object", "no longer parses"],
)
def test_what_only_resembles_an_old_fault_is_news(base, head):
    assert any(it.severity != "notice" for it in review(head, base).findings)


def test_a_role_that_is_split_off_keeps_its_old_wildcards():
    wide = cluster_role(('""', "services, pods", '"*"'))
    narrow = cluster_role(('""', "services", '"*"')).replace("ClusterRole", "Role")
    head = {"role.yaml": narrow, "wide.yaml": cluster_role(('""', "pods", '"*"'))}
    assert rules_of(review(head, {"role.yaml": wide})) == []


def test_a_crd_that_moves_is_not_compared_with_a_past_release():
    base = {"deploy/crds/cache.yaml": crd("a"), "deploy/catalog/0.3.0/cache.yaml": crd("a", "b")}
    assert rules_of(review({"config/catalog/cache.yaml": crd("a")}, base)) == []


def test_a_mended_kustomization_brings_back_no_fault_of_its_patches():
    require("kustomize")
    files = {"app/web.yaml": deployment(), "app/patch.yaml": on_host_network()}
    old, new = (
        files | {"app/kustomization.yaml": f"resources: [web.yaml]\n{key}: [patch.yaml]\n"}
        for key in ("patches", "patchesStrategicMerge")
    )
    assert rules_of(review(new, old)) == []


@pytest.mark.parametrize(
    ("path", "copy", "expected"),
    [
        ("staging/web.yaml", FAULTY.replace("web:1", "web:2"), []),
        ("staging/web.yaml", FAULTY.replace("hostNetwork: true", "hostNetwork: true\n      hostPID: true"), ["web"]),
        ("staging/web.yaml", on_host_network("other"), ["other"]),
        ("staging/site.yaml", FAULTY.replace("web:1", "web:2"), ["web"]),
    ],
    ids=["edited", "worse", "another object", "another file name"],
)
def test_an_edited_copy_brings_only_its_own_faults(path, copy, expected):
    base = {"prod/web.yaml": FAULTY}
    assert places(review(base | {path: copy}, base)) == [(path, name) for name in expected]


def test_an_edited_copy_of_a_crd_replaces_nothing():
    base = {"prod/crd.yaml": crd(*"abcdefgh")}
    assert rules_of(review(base | {"staging/crd.yaml": crd(*"abcdefg")}, base)) == []


def test_a_prefix_that_renames_the_faulty_item_too_brings_nothing():
    require("kustomize")
    subject = {"kind": "ServiceAccount", "name": "worker", "apiGroup": "example.com", "namespace": "shop"}
    objects = text(binding("manager", subject), manifest("v1", "ServiceAccount", "worker", "shop"))
    base, head = (
        {"all.yaml": objects, "kustomization.yaml": f"resources: [all.yaml]\n{it}"} for it in ("", "namePrefix: a-")
    )

    assert "object/invalid" in rules_of(review(head, {}))
    assert "object/invalid" not in rules_of(review(head, base))


def test_one_more_alias_of_a_subchart_brings_none_of_its_old_faults():
    require("helm")
    template = "{{- if .Values.on }}\n" + CONFIG_MAP.replace("web", "Bad_Name") + "{{- end }}\n"
    inner = chart(folder="web/charts/agent", template=template, values="'on': false\n")
    first = "dependencies:\n- {name: agent, version: 1.0.0, condition: agent.enabled}\n"
    second = "- {name: agent, version: 1.0.0, alias: spare, condition: spare.enabled}\n"
    values = "agent: {enabled: false}\n"
    base = inner | chart(metadata=first, values=values, template=CONFIG_MAP)
    head = inner | chart(
        metadata=first + second, values=values + "spare: {enabled: false, 'on': true}\n", template=CONFIG_MAP
    )

    assert rules_of(review(head, base)) == []


def test_a_new_link_to_an_old_file_brings_nothing():
    base = {"deploy/web.yaml": FAULTY}
    head = Tree(base | {"tests/web.yaml": "../deploy/web.yaml"}, links=["tests/web.yaml"])

    assert pipeline.review(Tree(base), head, Config()).findings == []
