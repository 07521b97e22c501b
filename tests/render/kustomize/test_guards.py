"""Each guard must hold by itself, so the kernel's confinement is off here."""

import json
import posixpath
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.render.kustomize.trees import BASE, DEPLOYMENT, TOP, Tree, config_map, only_unit, overlay, pod_patch, render


def builtin(kind, **fields):
    return json.dumps({"apiVersion": "builtin", "kind": kind, "metadata": {"name": "x"}, **fields})


# The settings of an overlay, or a file beside it, with PATH where a path goes.
PATH_FIELDS = [
    *(f"{key}: ['PATH']" for key in ("bases", "Bases", "ba\u017fes", "components", "crds", "configurations")),
    *(f"{key}: ['PATH']" for key in ("generators", "transformers", "validators", "patchesStrategicMerge")),
    "- 'PATH'",
    "patches: [{path: 'PATH'}]",
    "patches: [{Path: 'PATH'}]",
    "patches: [{<<: {path: 'PATH'}}]",
    "patchesJson6902: [{path: 'PATH', target: {name: web}}]",
    "replacements: [{path: 'PATH'}]",
    "openapi: {path: 'PATH'}",
    "configMapGenerator: [{name: c, files: ['key=PATH']}]",
    "configMapGenerator: [{name: c, envs: ['PATH']}]",
    "secretGenerator: [{name: c, env: 'PATH'}]",
    f"transformers: ['{builtin('PatchTransformer', path='PATH')}']",
    f"transformers: ['{builtin('PatchStrategicMergeTransformer', paths=['PATH'])}']",
    f"transformers: ['{builtin('ReplacementTransformer', replacements=[{'path': 'PATH'}])}']",
    f"generators: ['{builtin('ConfigMapGenerator', files=['key=PATH'])}']",
]


@pytest.fixture(autouse=True)
def _unconfined(monkeypatch):
    monkeypatch.setattr("bot.render.confine.confine_this_thread", lambda *arguments: None)


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(config_map("fetched").encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/x.yaml"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def reasons(head):
    _, new = render(head)
    assert [unit.failure for unit in new.units] == [None]
    return " ".join(entry.reason for entry in new.all_gaps)


def test_kustomize_itself_would_fetch(server, kustomize, tmp_path):
    (tmp_path / "kustomization.yaml").write_text(f"resources: [{server.url}]\n")
    subprocess.run([kustomize, "build", tmp_path], env={}, check=True, capture_output=True)
    assert server.requests


@pytest.mark.parametrize("field", PATH_FIELDS)
def test_no_field_is_fetched(server, field):
    assert "is remote" in reasons(overlay(field.replace("PATH", server.url)))
    assert server.requests == []


@pytest.mark.parametrize("field", PATH_FIELDS)
@pytest.mark.parametrize("way_up", ["", "../" * 12], ids=["absolute", "relative"])
def test_no_field_leaves_the_tree(tmp_path, field, way_up):
    (tmp_path / "secret.yaml").write_text(config_map("secret"))
    assert "leads out of the repository" in reasons(overlay(field.replace("PATH", f"{way_up}{tmp_path}/secret.yaml")))


def test_an_address_is_not_fetched_even_if_a_file_has_its_name(server):
    head = overlay(f"- {server.url}\n") | {f"prod/{server.url.replace('//', '/')}": config_map("local")}
    assert "is remote" in reasons(head)
    assert server.requests == []


def test_an_address_that_reads_as_yaml_is_not_fetched(server):
    assert "is remote" in reasons(overlay(f'patchesStrategicMerge: ["{server.url}#a: b\\n"]'))
    assert server.requests == []


def test_a_list_of_plugin_configurations_is_refused(server):
    items = [json.loads(builtin("PatchTransformer", path=server.url))]
    wrapper = json.dumps({"Kind": "PatchTransformer", "apiVersion": "builtin", "kind": "List", "items": items})
    assert "is never run" in reasons(overlay("transformers: [t.yaml]", t=wrapper))
    assert server.requests == []


@pytest.mark.parametrize("name", ["system:auth-delegator.yaml", "example.com/a.yaml", "a@2.yaml", "../shared.yaml"])
def test_a_local_file_with_an_unusual_path_is_built(name):
    head = overlay(f"- {name}\n") | {posixpath.normpath(f"prod/{name}"): config_map("c")}
    assert reasons(head) == ""
    assert len(only_unit(head).resources) == 2


def test_files_and_folders_of_plugin_configurations_are_checked(server):
    files = {"prod/t/t.yaml": builtin("PatchTransformer", path=server.url)}
    assert "is remote" in reasons(overlay("transformers: [t/t.yaml]") | files)
    files["prod/t/kustomization.yaml"] = "resources: [t.yaml]"
    assert "is remote" in reasons(overlay("transformers: [t]") | files)
    assert server.requests == []


def test_a_patch_cannot_put_an_address_in_a_plugin_configuration(server):
    operations = json.dumps([{"op": "add", "path": "/path", "value": server.url}])
    listing = json.dumps({"resources": ["t.yaml"], "patches": [{"target": {"name": "x"}, "patch": operations}]})
    files = {"prod/t/t.yaml": builtin("PatchTransformer"), "prod/t/kustomization.yaml": listing}
    assert "is never run" in reasons(overlay("transformers: [t]") | files)
    assert server.requests == []


def test_plugins_and_charts_are_reported_and_the_rest_is_built(tmp_path):
    program = tmp_path / "plugin"
    program.write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
    program.chmod(0o755)
    annotations = {"config.kubernetes.io/function": f"exec: {{path: {program}}}"}
    plugin = json.dumps(
        {"apiVersion": "a.io/v1", "kind": "Vault", "metadata": {"name": "x", "annotations": annotations}}
    )
    head = overlay("namePrefix: p-\ngenerators: [plugin.yaml]\nhelmCharts: [{name: redis}]\n", plugin=plugin)
    assert "`Vault` is a kustomize plugin" in reasons(head)
    assert "never inflated" in reasons(head)
    assert [each.name for each in only_unit(head).resources] == ["p-web"]
    assert not (tmp_path / "ran").exists()


def test_links_are_followed_inside_the_tree_only(tmp_path):
    (tmp_path / "kustomization.yaml").write_text("resources: []\n")
    files = BASE | {TOP: "resources: [in, out, c.yaml]\n", "c.yaml": config_map("c")}
    links = {"prod/in": "../base", "prod/out": str(tmp_path), "prod/c.yaml": "../c.yaml"}
    _, new = render(Tree(files | links, links))
    assert {each.path for each in new.units[0].resources} == {"base/web.yaml", "c.yaml"}
    assert [entry.reason for entry in new.all_gaps] == ["`out` leads out of the repository, and is not followed"]


def test_a_patch_for_a_remote_object_is_no_failure_and_local_patches_still_apply(server):
    settings = f"- {server.url}\npatches: [{{path: far.yaml}}, {{path: near.yaml}}]\n"
    unit = only_unit(overlay(settings, far=pod_patch("priority: 1\n", "far"), near=pod_patch("priority: 2\n")))
    assert unit.failure is None
    assert [each.data["spec"]["template"]["spec"]["priority"] for each in unit.resources] == [2]


def test_workloads_are_not_judged_without_a_remote_component(server):
    head = overlay(f"components: [{server.url}]\n") | {"base/web.yaml": f"{DEPLOYMENT}---\n{config_map('c')}"}
    _, new = render(head)
    assert [each.kind for each in new.units[0].resources] == ["ConfigMap"]
    assert {entry.path for entry in new.all_gaps} == {TOP, "base/web.yaml"}


def test_bases_that_double_at_every_level_are_given_up():
    head = {f"k{level}/kustomization.yaml": f"resources: [../k{level + 1}, ../k{level + 1}]\n" for level in range(40)}
    _, new = render(head | {"k40/kustomization.yaml": "resources: [c.yaml]", "k40/c.yaml": config_map("c")})
    assert [entry.reason for entry in new.all_gaps] == [
        "not built: its bases or patches are nested too deeply or too often"
    ]
