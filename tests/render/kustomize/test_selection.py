import pytest

from bot.render.kustomize import build, graph, renderer
from bot.trees.workspace import Cache
from tests.harness import review, rules_of
from tests.render.kustomize.trees import (
    BASE,
    CRD,
    DEPLOYMENT,
    TOP,
    Tree,
    config_map,
    folders,
    only_unit,
    overlay,
    patched,
    pod_patch,
    render,
)

DEV = {"dev/kustomization.yaml": "resources:\n- ../base\n"}
CHANGED = {"base/web.yaml": DEPLOYMENT.replace("web:1", "web:2")}
FAULTY = {"base/web.yaml": DEPLOYMENT + "      hostPID: true\n"}


def test_a_changed_base_builds_every_top_level_overlay_on_both_sides():
    base = overlay() | DEV
    old, new = render(base | CHANGED, base)
    assert folders(old) == folders(new) == ["dev", "prod"]
    assert new.units[1].inputs == {TOP, *BASE}
    assert new.claimed == {"base/web.yaml"}


def test_a_changed_patch_builds_only_its_overlay():
    old, new = render(patched(pod_patch("priority: 2\n")) | DEV, patched(pod_patch("priority: 1\n")) | DEV)
    assert folders(old) == folders(new) == ["prod"]


def test_a_file_that_nothing_reads_is_left_to_others():
    _, new = render(overlay() | {"prod/other.yaml": DEPLOYMENT}, overlay())
    assert (new.units, new.claimed) == ([], set())


@pytest.mark.parametrize("name", ["kustomization.yml", "Kustomization"])
def test_every_file_name_counts(name):
    unit = only_unit({f"app/{name}": "bases: [../base]\n"} | BASE)
    assert (unit.path, len(unit.resources)) == ("app", 1)


def test_a_kustomization_at_the_root_saved_on_windows():
    head = {"kustomization.yaml": "\ufeffresources:\r\n- web.yaml", "web.yaml": DEPLOYMENT.replace("\n", "\r\n")}
    unit = only_unit(head)
    assert (unit.path, unit.failure, [each.path for each in unit.resources]) == ("", None, ["web.yaml"])


@pytest.mark.parametrize(
    ("settings", "content"),
    [
        ("configMapGenerator:\n- name: c\n  files: [key=x]\n", "a"),
        ("secretGenerator:\n- name: c\n  envs: [x]\n", "A=b\n"),
        ("configurations: [x]\n", "nameReference: []\n"),
        ("crds: [x]\n", "{}"),
        ("openapi: {path: x}\n", '{"definitions": {}}'),
        ("replacements:\n- path: x\n", "source: {kind: Deployment}\ntargets: [{select: {kind: Pod}}]\n"),
        ("patchesStrategicMerge: [x]\n", pod_patch("priority: 1\n")),
        ("transformers: [x]\n", "apiVersion: builtin\nkind: LabelTransformer\nmetadata: {name: p}\n"),
        ("generators: [x]\n", "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: c}\n"),
    ],
)
def test_every_kind_of_input_is_followed(settings, content):
    base = overlay(settings) | {"prod/x": content}
    unit = only_unit(base | {"prod/x": content + "\n"}, base)
    assert (unit.path, unit.failure) == ("prod", None)


@pytest.mark.parametrize("before", [BASE, BASE | DEV, {"base/web.yaml": ""}], ids=["base", "overlay", "plain"])
def test_a_new_overlay_does_not_make_old_faults_news(before):
    assert rules_of(review(overlay() | FAULTY)) == ["security/host-namespaces"]
    assert rules_of(review(before | overlay() | FAULTY, before | FAULTY)) == []


@pytest.mark.parametrize("after", [BASE, BASE | DEV, {}], ids=["base", "overlay", "plain"])
def test_a_deleted_overlay_removes_nothing_that_is_still_there(after):
    files = {"base/web.yaml": CRD + "---\n" + FAULTY["base/web.yaml"]}
    old, new = render(after | files, after | overlay() | files)
    assert {each.kind for unit in new.units for each in unit.resources} == {"CustomResourceDefinition", "Deployment"}
    assert "prod" in folders(old)
    assert rules_of(review(after | files, after | overlay() | files)) == []


@pytest.mark.parametrize("config", ["{}", "render: false"])
@pytest.mark.parametrize("entries", ["- crd.yaml\n", "- crd.yaml\n- gone.yaml\n"])
def test_listing_a_file_that_was_there_removes_nothing(config, entries):
    files = {"prod/crd.yaml": CRD, ".github/manifest-review.yml": config}
    assert "crd/removed" not in rules_of(review(overlay(entries) | files, overlay() | files))


def test_a_crd_is_removed_with_its_file_unless_a_chart_may_bring_it():
    base = overlay("- crd.yaml\n", crd=CRD)
    assert rules_of(review(overlay(), base)) == ["crd/removed"]
    assert rules_of(review(overlay("helmCharts: [{name: caches}]\n"), base)) == []


def test_an_ignored_overlay_is_not_built():
    assert folders(render(overlay() | DEV, config="ignore: [dev/]")[1]) == ["prod"]


def test_a_component_that_nothing_includes_is_not_built():
    component = "kind: Component\nresources: [c.yaml]\npatches: [{path: p.yaml}]\n"
    head = {"c/kustomization.yaml": component, "c/c.yaml": config_map("c"), "c/p.yaml": pod_patch("priority: 1\n")}
    unit = only_unit(head)
    assert (unit.failure, [each.kind for each in unit.resources]) == (None, ["ConfigMap"])


def test_reads_are_bounded_and_find_an_overlay_of_the_same_name():
    base = {}
    for number in range(1000):
        base[f"apps/base/app{number}/kustomization.yaml"] = f"resources: [c.yaml] # {number}\n"
        base[f"apps/base/app{number}/c.yaml"] = config_map(f"c{number}")
        base[f"clusters/prod/app{number}/kustomization.yaml"] = f"resources: [../../../apps/base/app{number}]\n"
    head = Tree(base | {"apps/base/app999/c.yaml": config_map("new")})
    _, new = render(head, base)
    assert folders(new) == ["clusters/prod/app999"]
    assert [entry[:2] for entry in new.all_gaps] == [("apps/base/app999/c.yaml", renderer.NOT_ALL_READ)]
    assert sum(-(-len(batch) // 100) for batch in head.batches) <= 3
    assert sum(map(len, head.batches)) < graph.NEAREST + 10


def test_every_one_of_some_hundred_overlays_is_built(monkeypatch):
    built = []
    monkeypatch.setattr(renderer, "render_all", lambda tops, *_: built.extend(tops) or {})
    base = BASE | {f"sites/{number}/kustomization.yaml": "resources: [../../base]\n" for number in range(400)}
    assert render(base | CHANGED, base)[1].all_gaps == []
    assert len(built) == 2 * 400


def test_a_change_to_source_code_reads_nothing():
    head = Tree(overlay() | {"main.go": "package main"})
    render(head, overlay())
    assert head.batches == []


def test_builds_past_the_limit_are_reported(monkeypatch):
    monkeypatch.setattr(renderer, "MAX_BUILDS", 1)
    _, new = render(overlay("namePrefix: p-\n") | {path: f"{text}namePrefix: d-\n" for path, text in DEV.items()})
    assert [unit.resources[0].name for unit in new.units] == ["d-web", "web"]
    assert {entry.path for entry in new.all_gaps} == {TOP, "base/kustomization.yaml", "base/web.yaml"}


def test_equal_inputs_are_built_once(monkeypatch):
    runs, run = [], build.run_confined
    monkeypatch.setattr(build, "run_confined", lambda *args, **more: runs.append(args) or run(*args, **more))
    cache = Cache()
    for _ in range(2):
        render(overlay() | CHANGED, overlay(), cache=cache)
    assert len(runs) == 2
