"""The bundle, RBAC and API rules pass over a value of the wrong type, wherever it stands."""

import copy
import json
import os
import random

import pytest

from tests.harness import review
from tests.rules.api.random_objects import random_object
from tests.rules.manifests import (
    account,
    allow,
    binding,
    bundle,
    configured,
    crd,
    csv,
    load,
    manifest,
    owned,
    project,
    role,
    subject,
    text,
)

JUNK = [None, True, 0, 1.5, "", "*", [], {}, [None], [[]], [{}], {"a": []}]
RULES = (
    allow("update", "caches/status"),
    allow("* use", "* securitycontextconstraints", "apps,security.openshift.io", resourceNames=["privileged"]),
)
ONLY_THESE = configured(render=False, rules={"security": "off", "crd": "off"})


def old_objects():
    rng = random.Random(3)
    built_in = [
        ("extensions/v1beta1", "DaemonSet"),
        ("extensions/v1beta1", "Ingress"),
        ("autoscaling/v2beta1", "HorizontalPodAutoscaler"),
        ("admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration"),
        ("flowcontrol.apiserver.k8s.io/v1beta1", "PriorityLevelConfiguration"),
        ("discovery.k8s.io/v1beta1", "EndpointSlice"),
        ("policy/v1beta1", "PodDisruptionBudget"),
    ]
    return [
        *(random_object(rng, *api) for api in built_in),
        manifest(
            "cert-manager.io/v1alpha2", "Certificate", spec={"keyAlgorithm": "rsa", "keySize": 1, "privateKey": {}}
        ),
        manifest("cert-manager.io/v1alpha2", "Issuer", spec={"acme": {"solvers": [{"dns01": {"acmedns": {}}}]}}),
    ]


def full_csv():
    return csv(
        *RULES,
        owns=[owned(version="v2")],
        annotations={"alm-examples": json.dumps([manifest("v1", "ConfigMap")])},
        replaces="a",
        minKubeVersion="1.28",
        relatedImages=[{"image": "a"}],
        webhookdefinitions=[{"conversionCRDs": ["a"]}],
    )


AGGREGATE = {
    "aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]},
    "metadata": {"labels": {"a": "b"}},
}
TREES = {
    "bundle": bundle(
        full_csv(),
        caches=crd(),
        worker=account("worker", "jobs"),
        role=role(RULES[0]),
        binding=binding("manager", subject("worker", "jobs")),
    ),
    "rbac": {
        "deploy/role.yaml": text(role(*RULES, **AGGREGATE)),
        "deploy/binding.yaml": text(binding()),
        "deploy/admin.yaml": text(binding("cluster-admin", subject("ci"), name="admin")),
        "deploy/account.yaml": text(account(namespace="other")),
        "deploy/scc.yaml": text(
            manifest("security.openshift.io/v1", "SecurityContextConstraints", "privileged", users=["a"])
        ),
        "deploy/crd.yaml": text(crd()),
    },
    "sources": project(worker=account("worker", "jobs")),
    **{each["kind"]: {"deploy/old.yaml": text(each)} for each in old_objects()},
}


def fields(value, above=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (*above, step)
        yield from fields(child, (*above, step))


def with_value(data, field, value):
    changed = parent = copy.deepcopy(data)
    for step in field[:-1]:
        parent = parent[step]
    parent[field[-1]] = value
    return changed


@pytest.mark.parametrize("name", TREES)
def test_no_value_crashes_a_rule(name):
    """Each field gets one junk value, on either side of the change. With TRIALS set it gets them all."""
    rng = random.Random(name)
    tree = {**TREES[name], **ONLY_THESE}
    assert review(tree).findings
    for path, content in TREES[name].items():
        data = load(content)
        for field in fields(data):
            for junk in JUNK if "TRIALS" in os.environ else [rng.choice(JUNK)]:
                broken = {**tree, path: text(with_value(data, field, junk))}
                report = review(broken, rng.choice([tree, None])) if rng.random() < 0.8 else review(tree, broken)
                assert all(finding.message and finding.location.path in tree for finding in report.findings)
