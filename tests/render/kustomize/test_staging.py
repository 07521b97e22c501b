"""kustomize is spared what makes it slow, unless that changes what it builds or where an object comes from."""

import pytest

from bot.render.kustomize import build
from rules.lib.yaml.fields import dig
from tests.render.kustomize.trees import POD, config_map, only_unit, overlay, patched, pod_patch, resource

QUEUE = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: q}\nspec: {size: %d}\n"


@pytest.fixture
def builds(monkeypatch):
    """The top kustomization that each run was given."""
    seen, run = [], build._build

    def recorded(program, job):
        seen.append(dict(job.files)["prod/kustomization.yaml"].decode())
        return run(program, job)

    monkeypatch.setattr(build, "_build", recorded)
    return seen


def test_a_patch_to_a_custom_kind_needs_no_schemas(builds):
    files = overlay("- queue.yaml\npatches: [{path: patch.yaml}]\n", queue=QUEUE % 1, patch=QUEUE % 2)

    assert resource(files, "Queue").data["spec"] == {"size": 2}
    assert ["openapi" in it for it in builds] == [True]


@pytest.mark.parametrize("target", ["{kind: Deployment}", "{name: web}", "{kind: 'Queue|Deployment'}"])
def test_lists_of_a_built_in_kind_are_still_merged(target):
    patch = pod_patch("containers:\n- name: proxy\n  image: proxy\n").replace("apps/v1", "example.com/v1")
    files = overlay(f"patches: [{{path: patch.yaml, target: {target}}}]\n", patch=patch.replace("Deployment", "Queue"))

    assert {it["name"] for it in dig(resource(files).data, *POD, "containers")} == {"app", "proxy"}


def test_sources_are_not_asked_for_where_names_tell_them(builds):
    assert resource(patched(pod_patch("hostPID: true\n"))).path == "base/web.yaml"
    assert ["originAnnotations" in it for it in builds] == [False]


def test_objects_that_a_patch_renames_are_traced_to_their_files(builds):
    renames = "".join(
        f"- target: {{name: {old}}}\n  patch: '[{{op: replace, path: /metadata/name, value: {new}}}]'\n"
        for old, new in (("a", "one"), ("b", "two"))
    )
    files = overlay(f"- a.yaml\n- b.yaml\npatches:\n{renames}", a=config_map("a"), b=config_map("b"))

    found = {it.name: it.path for it in only_unit(files).resources if it.kind == "ConfigMap"}
    assert found == {"one": "prod/a.yaml", "two": "prod/b.yaml"}
    assert ["originAnnotations" in it for it in builds] == [True]


def test_a_namespace_that_the_kustomization_renames_needs_no_second_build(builds):
    files = overlay("- space.yaml\nnamespace: shop\n", space="apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n")

    assert (resource(files, "Namespace").path, len(builds)) == ("prod/space.yaml", 1)


def test_the_one_object_of_its_kind_that_is_renamed_is_traced_without_asking(builds):
    rename = "- target: {name: a}\n  patch: '[{op: replace, path: /metadata/name, value: one}]'\n"
    files = overlay(f"- a.yaml\n- b.yaml\npatches:\n{rename}", a=config_map("a"), b=config_map("b"))

    found = {it.name: it.path for it in only_unit(files).resources if it.kind == "ConfigMap"}
    assert (found, ["originAnnotations" in it for it in builds]) == (
        {"one": "prod/a.yaml", "b": "prod/b.yaml"},
        [False],
    )
