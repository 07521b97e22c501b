"""A conversion webhook's certificate, and its way into a bundle."""

import base64
import ssl

import pytest

from tests.apiserver import unique_group
from tests.harness import fixed, tier_of
from tests.rules.manifests import GROUP, bundle, configured, crd, csv, found, load, owned, text

PATH = "deploy/crd.yaml"


def hooked(ca_bundle, group=GROUP):
    client = {"service": {"name": "hook", "namespace": "shop"}, **({"caBundle": ca_bundle} if ca_bundle else {})}
    definition = crd(group=group)
    webhook = {"conversionReviewVersions": ["v1"], "clientConfig": client}
    definition["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
    return definition


def severities(new, old=None, **beside):
    base = old and {PATH: text(old), **beside}
    return [finding.severity for finding in found("crd/invalid", {PATH: text(new), **beside}, base)]


def test_a_ca_bundle_is_an_error_where_the_server_refuses_the_upgrade(apiserver):
    group = unique_group()
    old = crd(group=group)
    apiserver.install(old)
    certificate = base64.encodebytes(ssl.get_server_certificate(("127.0.0.1", apiserver.port)).encode()).decode()

    for ca_bundle, is_taken in ("", True), (certificate, True), ("Cg==", False), ("\\n", False), ("Cg", False):
        new = hooked(ca_bundle, group)
        response = apiserver.replace(new, dry_run=True)
        findings = found("crd/invalid", {PATH: text(new)}, {PATH: text(old)})

        assert response.ok == is_taken
        assert [(it.severity, it.error in response.message) for it in findings] == [("error", True)] * (not is_taken)


def test_a_placeholder_ca_bundle_does_not_stop_a_new_crd(apiserver):
    assert severities(hooked("Cg==")) == ["warning"]
    assert apiserver.create(hooked("Cg==", unique_group()), dry_run=True).ok


def test_a_ca_bundle_that_is_old_or_filled_in_or_unchecked_is_left_alone():
    assert severities(hooked("Cg==") | {"status": {}}, hooked("Cg==")) == []
    assert severities(hooked("${CA}"), crd()) == severities(hooked("CA_BUNDLE"), crd()) == []
    assert severities(hooked("Cg=="), crd(), **configured(kubernetes="1.30")) == []


@pytest.mark.parametrize(("annotations", "tier"), [({"cert-manager.io/inject-ca-from": "a/b"}, "safe"), ({}, "unsafe")])
def test_the_patch_deletes_the_placeholder(annotations, tier):
    definition = hooked("Cg==")
    definition["metadata"]["annotations"] = annotations
    [finding] = found("crd/invalid", head := {PATH: text(definition)})

    assert (tier_of(finding), load(fixed(head, finding)[PATH])["spec"]) == (tier, hooked("")["spec"])


def shipped(*, is_declared, versions=("v2", "v1")):
    definition = crd(versions=versions)
    for version in definition["spec"]["versions"]:
        version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {version["name"]: {"type": "string"}}}}
    hooks = [{"type": "ConversionWebhook", "conversionCRDs": [f"caches.{GROUP}"]}] * is_declared
    return {**bundle(csv(owns=[owned()], webhookdefinitions=hooks), caches=definition), PATH: text(hooked(""))}


def test_only_its_own_csv_converts_a_crd_in_a_bundle():
    rule, one_version = "crd/versions-incompatible", shipped(is_declared=False, versions=["v1"])

    assert found(rule, shipped(is_declared=True), one_version) == []
    for base in one_version, shipped(is_declared=True):
        assert [finding.severity for finding in found(rule, shipped(is_declared=False), base)] == ["error"]
