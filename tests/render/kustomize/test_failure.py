import random

import pytest
import yaml

from tests.harness import review, rules_of
from tests.render.kustomize.trees import (
    CRD,
    DEPLOYMENT,
    POD,
    TOP,
    inline,
    line_at,
    only_unit,
    overlay,
    patched,
    pod_patch,
    render,
)

OPERATIONS = "- {op: add, path: /spec/replicas, value: 1}\n- {op: remove, path: /spec/gone}\n"
REPLACEMENT = (
    "replacements:\n- source:\n    name: {}\n  targets:\n  - select: {{name: web}}\n    fieldPaths:\n    - a.b\n"
)


@pytest.mark.parametrize(
    ("head", "path", "line"),
    [
        (overlay("- gone.yaml\n"), TOP, "- gone.yaml"),
        (overlay("- ../gone\n"), TOP, "- ../gone"),
        (overlay("patches:\n- path: gone.yaml\n"), TOP, "- path: gone.yaml"),
        (overlay("transformers:\n- gone.yaml\n"), TOP, "- gone.yaml"),
        (overlay("configMapGenerator:\n- name: c\n  envs:\n  - a.env\n"), TOP, "- a.env"),
        (overlay("- again.yaml\n", again=DEPLOYMENT), TOP, "- again.yaml"),
        (overlay("- bare.yaml\n", bare="a: b\n"), TOP, "- bare.yaml"),
        (overlay("- .\n"), TOP, "- ."),
        (overlay("patches: [{path: p.yaml}]\n", p=pod_patch("priority: 1\n", "api")), "prod/p.yaml", "name: api"),
        (patched(OPERATIONS), "prod/patch.yaml", "- {op: remove, path: /spec/gone}"),
        (inline(OPERATIONS), TOP, "- {op: remove, path: /spec/gone}"),
        (overlay("patches:\n- path: p.yaml\n", p=OPERATIONS), TOP, "- path: p.yaml"),
        (overlay("namespaec: a\n"), TOP, "namespaec: a"),
        (overlay("namespace: [a]\n"), TOP, "namespace: [a]"),
        (overlay() | {"base/kustomization.yaml": "resources: []\nfoo: 1\n"}, "base/kustomization.yaml", "foo: 1"),
        (overlay("replicas:\n- name: api\n  count: 1\n"), TOP, "- name: api"),
        (overlay("vars:\n- name: A\n  objref: {kind: Service, name: q, apiVersion: v1}\n"), TOP, "- name: A"),
        (overlay(REPLACEMENT.format("api")), TOP, "name: api"),
        (overlay(REPLACEMENT.format("web")), TOP, "- a.b"),
        (overlay("configMapGenerator:\n- name: c\n  behavior: merge\n"), TOP, "- name: c"),
        (overlay("configMapGenerator:\n- name: c\n  literals: [a=b, a=c]\n"), TOP, "- name: c"),
        (overlay("configMapGenerator:\n- name: c\n  literals:\n  - a=b\n  - c d\n"), TOP, "- c d"),
    ],
)
def test_a_failure_stands_on_the_line_that_caused_it(head, path, line):
    unit = only_unit(head, overlay())
    assert line_at(head, unit.failure.location) == (path, line)
    assert (unit.failure.unparsable, unit.resources) == (False, [])
    assert rules_of(review(head, overlay())) == ["render/failed"]


@pytest.mark.parametrize("source", ["literals: [a=hunter1, b hunter2]", "envs: [db.env]"])
def test_an_error_holds_no_value_of_a_generated_secret(source):
    generator = f"resources: [web.yaml]\nsecretGenerator:\n- name: db\n  {source}\n"
    head = overlay() | {"base/kustomization.yaml": generator, "base/db.env": b"\xff=hunter3\n"}
    report = review(head, overlay())
    assert [(it.rule, it.location[:2]) for it in report.findings] == [("render/failed", ("base/kustomization.yaml", 4))]
    assert "hunter" not in repr(report)


def test_deleting_a_listed_file_fails_at_its_entry():
    head = overlay()
    del head["base/web.yaml"]
    (finding,) = review(head, overlay() | {"base/web.yaml": CRD}).findings
    assert (finding.rule, line_at(head, finding.location)) == (
        "render/failed",
        ("base/kustomization.yaml", "- web.yaml"),
    )
    assert "no such file or directory" in finding.error


@pytest.mark.parametrize("path", [TOP, "base/web.yaml", "prod/patch.yaml"])
def test_malformed_yaml_is_told_once(path):
    base = patched(pod_patch("priority: 1\n"))
    head = base | {path: base[path] + "a: b: c\n"}
    (finding,) = review(head, base).findings
    assert (finding.rule, line_at(head, finding.location)) == ("yaml/invalid", (path, "a: b: c"))


def test_a_new_template_is_skipped_and_not_called_invalid():
    report = review(overlay() | {"base/web.yaml": DEPLOYMENT.replace("example.com/web:1", "{{ image }}")})
    assert (rules_of(report), {entry.path for entry in report.skipped}) == ([], {"base/web.yaml"})


def test_a_duplicate_key_is_told_once():
    head = overlay() | {"base/web.yaml": DEPLOYMENT + "        image: other\n"}
    assert rules_of(review(head, overlay())) == ["yaml/duplicate-key"]


@pytest.mark.parametrize(
    ("fault", "skipped"), [("secretGenerator: [{name: s, envs: [generated.env]}]\n", []), ("unknown: 1\n", [TOP])]
)
def test_a_change_under_a_kustomization_that_never_built_is_reviewed_with_its_patches(fault, skipped):
    base = patched(pod_patch("hostIPC: null\n"))
    base[TOP] += fault
    head = base | {"base/web.yaml": DEPLOYMENT + "      hostPID: true\n      hostIPC: true\n"}
    report = review(head, base)
    assert [line_at(head, finding.location)[1] for finding in report.findings] == ["hostPID: true"]
    assert [entry.path for entry in report.skipped] == skipped


def test_mending_a_build_does_not_make_old_faults_news():
    faulty = {"base/web.yaml": DEPLOYMENT + "      hostPID: true\n"}
    assert rules_of(review(overlay() | faulty, overlay("- gone.yaml\n") | faulty)) == []


def _places(value):
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, step
        if isinstance(child, dict | list):
            yield from _places(child)


@pytest.mark.parametrize("config", ["", "render: false"])
def test_values_of_the_wrong_type_never_crash(config):
    settings = (
        "namespace: n1\ncommonLabels: {a: b}\nimages: [{name: a}]\nconfigMapGenerator: [{name: c, literals: [a=b]}]\n"
        "transformers: [t.yaml]\npatches: [{path: m.yaml}, {path: j.yaml, target: {kind: Deployment}}]\n"
    )
    files = overlay(
        settings,
        m=pod_patch("containers: [{name: app, env: [{name: A}]}]\n"),
        j="[{op: add, path: /spec/a, value: [1]}, {op: move, from: /spec/a/0, path: /spec/b}]",
        t="{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, path: m.yaml}",
    )
    chance = random.Random(5)
    located = 0
    for _ in range(200 if config else 25):
        path = chance.choice(sorted(files))
        holder = [yaml.safe_load(files[path])]
        parent, step = chance.choice(list(_places(holder)))
        parent[step] = chance.choice([None, 1, True, "", "x", "\0", "/", [], [None], [[]], {}, {"a": 1}])
        head = files | {path: yaml.safe_dump(holder[0])}
        for unit in render(head, config=config)[1].units:
            assert unit.failure is None or unit.failure.location.path in head
            assert all(each.origin.locate((*POD, "containers", 0, "image")).path in head for each in unit.resources)
            located += len(unit.resources)
    assert located > 10


@pytest.mark.parametrize(("missing", "count"), [("web.clusterserviceversion.yaml", 0), ("web.yaml", 1)])
def test_the_base_csv_that_make_bundle_writes_is_no_gap(missing, count):
    base = {
        "config/manifests/kustomization.yaml": f"resources: [bases/{missing}, ../default]\n",
        "config/default/kustomization.yaml": "resources: [web.yaml]\n",
        "config/default/web.yaml": DEPLOYMENT,
    }
    head = base | {"config/default/web.yaml": DEPLOYMENT + "      hostPID: true\n"}
    report = review(head | {"config/default/kustomization.yaml": "resources: [./web.yaml]\n"}, base)
    assert (rules_of(report), len(report.skipped)) == (["security/host-namespaces"], count)


@pytest.mark.parametrize("broken", ["- gone.yaml\n", "images: [{name: a, newTag: 1.2}]\n"])
def test_mending_a_build_makes_no_news_of_an_old_link(broken):
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
    service += "spec: {selector: {app: web}, ports: [{port: 80, targetPort: https}]}\n"
    sound = {"base/web.yaml": f"{DEPLOYMENT}---\n{service}"}
    head = overlay("images: [{name: a, newTag: '1.2'}]\n") | sound

    assert rules_of(review(head)) == ["reference/missing"]
    assert rules_of(review(head, overlay(broken) | sound)) == []
