"""What is done without kustomize, and that it agrees with kustomize."""

import json
import random

import pytest

from tests.harness import review, rules_of
from tests.render.kustomize.trees import DEPLOYMENT, TOP, only_unit, overlay, patched, pod_patch, render

BINDING = """\
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
- {kind: ServiceAccount, name: web}
- {kind: ServiceAccount, name: web, namespace: system}
- {kind: ServiceAccount, name: default, namespace: other}
- {kind: ServiceAccount, name: monitor, namespace: other}
"""
CONTAINERS = "/spec/template/spec/containers"
PATCHES = [
    pod_patch("containers:\n- {name: proxy, image: proxy}\n"),
    pod_patch("containers:\n- {name: app, env: [{name: A, value: a}], args: [a]}\n"),
    pod_patch("containers:\n- {name: log, image: log}\n- {name: app, env: [{name: B, value: b}], args: [b]}\n"),
    pod_patch("containers:\n- {name: app, securityContext: {capabilities: null}}\n"),
    pod_patch("containers:\n- {name: proxy, $patch: delete}\n"),
    pod_patch("securityContext: {$patch: replace, runAsUser: 1}\n"),
    pod_patch("securityContext: {runAsGroup: 2}\n"),
    json.dumps([{"op": "add", "path": f"{CONTAINERS}/0/tty", "value": True}]),
    json.dumps([{"op": "add", "path": f"{CONTAINERS}/-", "value": {"name": "last", "image": "last"}}]),
    json.dumps([{"op": "replace", "path": f"{CONTAINERS}/0/image", "value": "other"}]),
    json.dumps([{"op": "copy", "from": "/spec/selector/matchLabels", "path": "/metadata/labels"}]),
    json.dumps([{"op": "add", "path": "/spec/template/metadata/labels/a~1b", "value": "c"}]),
]


def assert_replay_agrees(head):
    (replayed,) = render(head, config="render: false")[1].units
    built = only_unit(head)
    assert built.failure is None
    assert {each.kind: each.data for each in replayed.resources} == {each.kind: each.data for each in built.resources}


@pytest.mark.parametrize("seed", range(25))
def test_patches_in_any_order_give_what_kustomize_gives(seed):
    chosen = random.Random(seed).sample(PATCHES, 5)
    entries = [{"target": {"kind": "Deployment"}, "patch": patch} for patch in chosen]
    assert_replay_agrees(overlay(f"patches: {json.dumps(entries)}\n"))


def test_namespaces_and_labels_give_what_kustomize_gives():
    assert_replay_agrees(overlay("- rbac.yaml\nnamespace: shop\nlabels: [{pairs: {a: b}}]\n", rbac=BINDING))


@pytest.fixture
def _without_kustomize(kustomize, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.usefixtures("_without_kustomize")
def test_a_changed_patch_is_skipped_with_how_to_install():
    report = review(patched(pod_patch("hostPID: true\n")), overlay())
    assert rules_of(report) == []
    assert [entry.path for entry in report.skipped] == [TOP, "prod/patch.yaml"]
    assert "install it from https://" in report.skipped[0].reason


@pytest.mark.usefixtures("_without_kustomize")
def test_a_changed_resource_is_reviewed_but_not_for_what_the_overlay_supplies():
    base = patched(pod_patch("securityContext: {runAsNonRoot: true}\n"))
    base[TOP] += "namespace: shop\n"
    changed = DEPLOYMENT.replace("        runAsNonRoot: true\n", "") + "      hostPID: true\n---\n" + BINDING
    report = review(base | {"base/web.yaml": changed}, base)
    assert rules_of(report) == ["security/host-namespaces"]
    assert [(entry.path, "not on PATH" in entry.reason) for entry in report.skipped] == [("base/web.yaml", True)]


@pytest.mark.usefixtures("_without_kustomize")
def test_a_deleted_file_that_is_still_listed_is_not_passed_in_silence():
    head = {path: text for path, text in overlay().items() if path != "base/web.yaml"}
    assert [entry.path for entry in review(head, overlay()).skipped] == ["base/web.yaml"]


def test_render_false_runs_nothing(monkeypatch):
    monkeypatch.delattr("bot.render.kustomize.build.run_confined")
    _, new = render(overlay(), config="render: false")
    assert [each.name for each in new.units[0].resources] == ["web"]
    assert all("`render: false`" in entry.reason for entry in new.all_gaps)
    assert len(new.all_gaps) == 2
