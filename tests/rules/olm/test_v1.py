import pytest

from rules.olm.v1.preflight import refusals
from tests.harness import review
from tests.rules.bundle.test_validation import hooks, intercepting, webhook
from tests.rules.manifests import GROUP, bundle, configured, crd, csv, found, owned, text
from tests.rules.olm.builders import blobs, bundle_blob, catalog, entry

V1 = configured(olm="v1")
NEEDS_DB = {"type": "olm.package.required", "value": {"packageName": "db", "versionRange": ">1.0.0"}}


@pytest.mark.parametrize(
    ("head", "error"),
    [
        (bundle(csv(installModes=[{"type": "OwnNamespace", "supported": True}])), "AllNamespaces"),
        (bundle(csv(apiservicedefinitions={"owned": [{"deploymentName": "manager"}]})), "apiServiceDefintions"),
        (bundle(csv(customresourcedefinitions={"required": [owned()]})), "olm.gvk.required"),
        (bundle(csv(annotations={"olm.properties": '[{"type": "olm.constraint"}]'})), "olm.constraint"),
        (bundle() | {"bundle/metadata/properties.yaml": text({"properties": [NEEDS_DB]})}, "olm.package.required"),
        (catalog(*blobs(entry("1.0.0"))[:2], bundle_blob("1.0.0", NEEDS_DB)), "olm.package.required"),
        (bundle(csv(**hooks(webhook(generateName="Cache")))), "invalid name"),
        (bundle(csv(**intercepting("olm.operatorframework.io"))), "forbidden rule"),
    ],
)
def test_what_is_not_installed_is_told_only_under_v1(head, error):
    [finding] = found("olm/", head | V1)

    assert error in finding.error
    assert found("olm/", head) == []


def with_field(schema, versions=("v1",)):
    definition = crd(versions=versions)
    for version in definition["spec"]["versions"]:
        version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"size": schema} if schema else {}}}
    return definition


@pytest.mark.parametrize(
    ("old", "new", "check"),
    [
        ({}, {"description": "a"}, None),
        ({"enum": ["a"]}, {"enum": ["a", "b"]}, None),
        ({"maxLength": 1, "minLength": 1}, {"maxLength": 2}, None),
        ({"required": ["a"]}, {"properties": {"b": {"default": 1}}}, None),
        ({}, {"nullable": False}, None),
        ({}, {"default": "a"}, "default"),
        ({"default": "a"}, {"default": "b"}, "default"),
        ({"enum": ["a"]}, {}, "enum"),
        ({}, {"minLength": 0}, "minLength"),
        ({"maxItems": 2}, {"maxItems": 1}, "maxItems"),
        ({"pattern": "a"}, {}, "pattern"),
        ({}, {"nullable": True}, "nullable"),
        ({}, {"required": ["a"]}, "required"),
        ({}, {"type": "integer"}, "type"),
        ({"x-kubernetes-validations": [{"rule": "true"}]}, {}, "unhandled"),
        ({"additionalProperties": {}}, {"additionalProperties": {"description": "a"}}, "unhandled"),
        ({}, {"oneOf": [{"format": "ipv4"}]}, "oneOf"),
        ({"items": {"properties": {"a": {}}}}, {"items": {}}, "existingFieldRemoval"),
    ],
)
def test_the_preflight(old, new, check):
    before, after = (with_field({"type": "string", **schema}) for schema in (old, new))

    assert [refusal.check for refusal in refusals(before, after)] == ([check] if check else [])


def test_served_versions_are_compared_unless_a_webhook_converts():
    old, new = with_field({"type": "string"}, ["v1beta1"]), with_field({"type": "string"}, ["v1beta1", "v1"])
    new["spec"]["versions"][1]["schema"]["openAPIV3Schema"]["properties"] = {}

    assert [refusal.place for refusal in refusals(old, new)] == ["v1beta1 -> v1: ^.size"]
    converting = hooks(webhook(type="ConversionWebhook", conversionCRDs=[f"caches.{GROUP}"]))
    for more, count in ({}, 1), (converting, 0):
        head, base = (bundle(csv(owns=[owned()], **more), crd=each) | V1 for each in (new, old))
        assert len(found("olm/", head, base)) == count
    new["spec"]["conversion"] = {"strategy": "Webhook"}
    assert not list(refusals(old, new))


@pytest.mark.parametrize(("released", "count"), [({"type": "string"}, 1), (None, 0)])
def test_a_field_that_no_release_has_may_change(released, count):
    def files(schema):
        return bundle(csv(owns=[owned()]), crd=with_field(schema)) | V1

    report = review(files({"type": "string", "default": "a"}), files({"type": "string"}), release=files(released))

    errors = [finding.error for finding in report.findings if finding.rule == "olm/v1-refused"]
    refusal = "v1: ^.size: default: default added when there was none previously"
    assert errors == [f'validating upgrade for CRD "caches.{GROUP}": {refusal}'] * count


def test_a_refusal_in_two_bundles_is_one_comment():
    def files(schema):
        one = bundle(csv(owns=[owned()]), crd=with_field(schema))
        return one | {path.replace("bundle/", "bundle-ocp/"): it for path, it in one.items()} | V1

    (comment,) = review(files({"type": "string"}), files({"type": "string", "pattern": "a"})).comments
    assert (comment.lead.rule, len(comment.findings), len(comment.copies)) == ("olm/v1-refused", 1, 1)


@pytest.mark.parametrize(("earlier", "count"), [([NEEDS_DB], 0), ([], 1)])
def test_a_catalog_is_told_of_a_dependency_when_its_package_first_has_it(earlier, count):
    first, entries = bundle_blob("1.0.0", *earlier), (entry("1.0.0"), entry("1.1.0", "1.0.0"))
    head = catalog(*blobs(*entries)[:2], first, bundle_blob("1.1.0", NEEDS_DB))

    assert len(found("olm/", head | V1, catalog(*blobs(entries[0])[:2], first) | V1)) == count
