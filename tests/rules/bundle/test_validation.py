"""What `operator-sdk bundle validate` refuses beyond the CSV's required fields, and what then fails the install."""

import base64
import random

import pytest

from tests.harness import fixed
from tests.rules.manifests import CSV_PATH, GROUP, bundle, crd, csv, found, load, manifest, owned, text

ANNOTATIONS = "bundle/metadata/annotations.yaml"
ALL = {"type": "AllNamespaces", "supported": True}


def webhook(**fields):
    usual = {"type": "ValidatingAdmissionWebhook", "generateName": "v.example.com", "deploymentName": "manager"}
    return {**usual, "sideEffects": "None", "admissionReviewVersions": ["v1"], **fields}


def hooks(*webhooks):
    return {"webhookdefinitions": list(webhooks)}


def intercepting(group, resource="caches"):
    return hooks(webhook(rules=[{"apiGroups": [group], "resources": [resource]}]))


@pytest.mark.parametrize(
    ("fields", "error", "line"),
    [
        (hooks(webhook(deploymentName="old"), webhook(deploymentName="old", generateName="b")), "missing depl", "old"),
        (hooks(webhook(), webhook(type="MutatingAdmissionWebhook")), "repeated WebhookDescription", "generateName"),
        (hooks(webhook(sideEffects=None)), "sideEffects: Required", "generateName"),
        (hooks(webhook(sideEffects="Some")), "sideEffects: Unsupported", "Some"),
        (hooks(webhook(type="Validating")), "type: Unsupported", "Validating"),
        (hooks(webhook(type="ConversionWebhook")), "at least one CRD", "ConversionWebhook"),
        (hooks(webhook(type="ConversionWebhook", conversionCRDs=[f"caches.{GROUP}"])), "does not own", "caches"),
        (intercepting("*"), "all groups", "apiGroups"),
        (intercepting("operators.coreos.com"), "OLM group", "apiGroups"),
        (intercepting("admissionregistration.k8s.io", "*"), "MutatingWebhookConfiguration", "apiGroups"),
        ({"apiservicedefinitions": {"owned": [{"deploymentName": "api"}]}}, "missing deployment api", "api"),
        ({"installModes": [ALL, ALL]}, "duplicates", "AllNamespaces"),
        ({"installModes": [{**ALL, "supported": "true"}]}, "unable to parse CSV", "supported"),
        ({"annotations": {"certified": False}}, "unable to parse CSV", "certified"),
        ({"annotations": {"olm.skiprange": "<1.0.0"}}, "wrong case", "skiprange"),
        ({"skips": "cache.v0.9.0"}, "unable to parse CSV", "skips"),
        ({"version": 1.2}, "unable to parse CSV", "version"),
        ({"version": "1.0.0.1"}, "unable to parse CSV", "version"),
        ({"version": "1.0.0", "release": "2"}, 'expected name "cache-v1.0.0-2"', "name"),
    ],
)
def test_one_fault_in_a_csv_is_one_finding_on_its_line(fields, error, line):
    head = bundle(csv(**fields))
    [finding] = found("bundle/", head, bundle())

    assert error in finding.error
    assert line in head[CSV_PATH].splitlines()[finding.location.line - 1]


@pytest.mark.parametrize(
    "fields",
    [intercepting(GROUP), hooks(webhook(deploymentName="${NAME}")), {"version": "v1.0"}, {"version": "${VERSION}"}],
)
def test_accepts(fields):
    assert found("bundle/", bundle(csv(**fields))) == []


@pytest.mark.parametrize("own_namespace", [True, False])
def test_a_conversion_webhook_needs_all_namespaces_alone(own_namespace):
    modes = [ALL, {"type": "OwnNamespace", "supported": own_namespace}]
    conversion = hooks(webhook(type="ConversionWebhook", conversionCRDs=[f"caches.{GROUP}"]))
    findings = found("bundle/", bundle(csv(owns=[owned()], installModes=modes, **conversion), crd=crd()))

    assert [finding.error[:18] for finding in findings] == ["only AllNamespaces"] * own_namespace


def test_a_renamed_deployment_is_followed_in_all_webhooks():
    head = bundle(csv(**hooks(webhook(deploymentName="old"), webhook(deploymentName="old", generateName="b"))))
    [finding] = found("bundle/", head)

    webhooks = load(fixed(head, finding, "unsafe")[CSV_PATH])["spec"]["webhookdefinitions"]
    assert [each["deploymentName"] for each in webhooks] == ["manager", "manager"]


def test_the_new_file_of_a_crd_that_is_there_twice():
    base = bundle(csv(owns=[owned()]), old=crd())
    [finding] = found("bundle/", {**base, "bundle/manifests/a.yaml": text(crd())}, base)

    assert (finding.location.path, finding.error[:13]) == ("bundle/manifests/a.yaml", "duplicate CRD")


@pytest.mark.parametrize(("name", "content"), [("README.md", "# Generated\nBy: make\n"), ("empty.yaml", "")])
def test_a_file_with_no_object(name, content):
    [finding] = found("bundle/", {**bundle(), f"bundle/manifests/{name}": content}, bundle())

    assert finding.error == "unable to decode object"
    assert found("bundle/", {"cache/1.0.0/cache.csv.yaml": text(csv()), f"cache/1.0.0/{name}": content}) == []


@pytest.mark.parametrize(("random_bytes", "severities"), [(700_000, []), (780_000, ["warning"]), (850_000, ["error"])])
def test_the_compressed_size(random_bytes, severities):
    noise = base64.b64encode(random.Random(0).randbytes(random_bytes)).decode()
    head = bundle(data=manifest("v1", "ConfigMap", data={"noise": noise, "air": "a" * 500_000}))

    assert [finding.severity for finding in found("bundle/", head)] == severities


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [("registry+v1", "plain", "instead of"), ("channels.v1: stable", "channels.v1: ''", "non-empty")],
)
def test_the_values_of_annotations(old, new, error):
    head = bundle()
    [finding] = found("bundle/", {**head, ANNOTATIONS: head[ANNOTATIONS].replace(old, new)}, head)

    assert error in finding.error


@pytest.mark.parametrize(
    ("kind", "value", "errors"),
    [
        ("olm.package", {"packageName": "db", "version": ">=1.0.0 <2.0.0"}, []),
        ("olm.package", {"packageName": "db", "version": "^1.0.0"}, ["Invalid semver format version"]),
        ("olm.gvk", {"group": GROUP, "version": "v1"}, ["API Kind is empty"]),
        ("olm.crd", {}, ["couldn't parse dependency of type olm.crd"]),
    ],
)
def test_dependencies(kind, value, errors):
    head = {**bundle(), "bundle/metadata/dependencies.yaml": text({"dependencies": [{"type": kind, "value": value}]})}

    assert [finding.error for finding in found("bundle/", head, bundle())] == errors


def test_several_skips_in_one_string_are_not_made_one_item():
    [finding] = found("bundle/", bundle(csv(skips="cache.v0.8.0, cache.v0.9.0")), bundle())

    assert (finding.fix, finding.unsafe_fix) == ((), None)
