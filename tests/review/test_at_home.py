"""A repository that installs on its own clusters gets no advice that is meant for other people's."""

import pytest

from tests.harness import review
from tests.programs import require
from tests.render.installers.trees import POD, flux
from tests.rules.manifests import allow, crd, role, text
from tests.samples import CONFIG, deployment

CLUSTER = {"clusters/flux.yaml": flux("./apps")}
LAX = {"old/old.yaml": POD.replace("NAME", "old")}
NEW = {"new/new.yaml": POD.replace("NAME", "new").replace("example.com/web", "example.com/new")}
ROUTE = {"old/route.yaml": "apiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {name: web}\n"}


def severities(head, base, family):
    return {it.severity for it in review(head, base).findings if it.rule.startswith(family)}


@pytest.mark.parametrize(
    ("beside", "severity"),
    [
        (CLUSTER | LAX, "notice"),
        ({"ansible/site.yml": "- hosts: all\n"} | LAX, "notice"),
        (LAX, "warning"),
        (CLUSTER | {"old/old.yaml": deployment("old")}, "warning"),
        (CLUSTER | LAX | {CONFIG: "podSecurity: restricted\n"}, "warning"),
        (CLUSTER | LAX | {CONFIG: "rules: {security: warning}\n"}, "warning"),
    ],
    ids=["as the others", "by Ansible", "for others", "the first", "level asked for", "severity asked for"],
)
def test_a_new_pod_that_only_lacks_the_restricted_settings(beside, severity):
    assert severities(beside | NEW, beside, "security/") == {severity}


def test_a_pod_that_loses_a_setting_is_still_told():
    base = CLUSTER | LAX | {"new/web.yaml": deployment()}
    head = base | {"new/web.yaml": deployment().replace("          allowPrivilegeEscalation: false\n", "")}

    assert severities(head, base, "security/") == {"warning"}


@pytest.mark.parametrize(("beside", "severity"), [(CLUSTER, "notice"), (CLUSTER | ROUTE, "warning"), ({}, "warning")])
def test_finalizers_that_only_openshift_asks_for(beside, severity):
    rules = allow("update", "caches/status"), allow("create", "deployments", "apps")
    base = beside | {"new/crd.yaml": text(crd())}

    assert severities(base | {"new/role.yaml": text(role(*rules))}, base, "rbac/") == {severity}


def test_a_new_program_in_the_one_build_of_a_cluster_has_the_privileges_it_was_made_for():
    require("kustomize")
    base = CLUSTER | {f"apps/{it}/web.yaml": deployment(it) for it in "abc"}
    privileged = deployment("runner", pod="hostPID: true\n").replace("example.com/web", "example.com/runner")

    assert severities(base | {"apps/runner/web.yaml": privileged}, base, "security/") == {"warning"}
    assert severities(base | {"apps/a/runner.yaml": privileged}, base, "security/") == {"error"}


def test_values_that_hold_an_object_are_no_manifest_to_flux():
    require("kustomize")
    base = CLUSTER | {"apps/web.yaml": deployment()}
    values = "extraObjects:\n  - apiVersion: v1\n    kind: ConfigMap\n"

    assert severities(base | {"apps/web-values.yaml": values}, base, "render/") == set()


@pytest.mark.parametrize(("others", "severity"), [("abc", "warning"), ("a", "error")])
def test_programs_that_arrive_together_are_a_collection_too(others, severity):
    base = {"README.md": ""}
    head = base | {f"apps/{it}/web.yaml": deployment(it) for it in others}

    assert severities(head | {"apps/agent/web.yaml": deployment(pod="hostPID: true\n")}, base, "security/") == {
        severity
    }
