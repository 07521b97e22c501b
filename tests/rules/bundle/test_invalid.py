import json

import pytest

from tests.harness import fixed
from tests.rules.manifests import CSV_PATH, account, bundle, csv, found, load, manifest, text

ANNOTATIONS = "bundle/metadata/annotations.yaml"
SETTINGS = manifest("v1", "ConfigMap")


def modes(**supported):
    return [{"type": name, "supported": value} for name, value in supported.items()]


def examples(*objects):
    return {"alm-examples": json.dumps(objects)}


def images(*references):
    return [{"name": f"image-{index}", "image": reference} for index, reference in enumerate(references)]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"installModes": []}, "install modes not found"),
        ({"installModes": modes(AllNamespaces=False)}, "none of InstallModeTypes"),
        ({"annotations": {"alm-examples": "[{},]"}}, "invalid example"),
        ({"annotations": {"alm-examples": "[" * 100_000}}, "invalid example"),
        ({"annotations": examples(SETTINGS)}, "example must have a provided API"),
        ({"name": "cache.v1.0.0+build"}, "metadata.name"),
        ({"name": "c" * 64}, "metadata.name"),
        ({"replaces": "Cache.v0.9.0"}, "spec.replaces"),
        ({"minKubeVersion": "1.28"}, "MinKubeVersion has an invalid value"),
        ({"displayName": ""}, "required field missing"),
        ({"install": None}, "required field missing"),
        ({"install": {"spec": {"deployments": []}}}, "required field missing"),
        ({"relatedImages": images("a", "")}, "relatedImages[1] has an empty"),
        ({"relatedImages": images("example.com/Cache:1")}, "relatedImages[0] has an invalid"),
        ({"relatedImages": images("example.com/cache@sha256:abc")}, "relatedImages[0] has an invalid"),
        ({"relatedImages": images("a" * 500 + "!")}, "relatedImages[0] has an invalid"),
    ],
)
def test_reports_what_the_validator_refuses_in_a_csv(fields, error):
    [finding] = found("bundle/", bundle(csv(**fields)), bundle())

    assert (finding.rule, finding.location.path) == ("bundle/invalid", CSV_PATH)
    assert error in finding.error


@pytest.mark.parametrize(
    "fields",
    [
        {"annotations": {"alm-examples": ""}},
        {"annotations": examples()},
        {
            "annotations": examples(manifest("metrics.example.com/v1", "Load")),
            "apiservicedefinitions": {
                "owned": [
                    {"group": "metrics.example.com", "version": "v1", "kind": "Load", "deploymentName": "manager"}
                ]
            },
        },
        {"minKubeVersion": "1.28.0-0", "replaces": ""},
        {"relatedImages": images("redis", "localhost:5000/a/b_c:V1.0", f"example.com/cache:1@sha256:{'0' * 64}")},
    ],
)
def test_accepts_what_the_validator_accepts(fields):
    assert found("bundle/", bundle(csv(**fields))) == []


@pytest.mark.parametrize(
    ("written", "meant"), [("1.28", "1.28.0"), ("v1.28.3", "1.28.3"), (1.28, "1.28.0"), (1.30, None)]
)
def test_completes_a_version_that_is_not_ambiguous(written, meant):
    head = bundle(csv(minKubeVersion=written))
    [finding] = found("bundle/", head)

    assert (load(fixed(head, finding)[CSV_PATH])["spec"]["minKubeVersion"] if finding.fix else None) == meant


@pytest.mark.parametrize(
    ("path", "content", "error"),
    [
        ("bundle/manifests/a.clusterserviceversion.yaml", text(csv(name="cache.v2.0.0")), "multiple CSVs"),
        ("bundle/manifests/extra/settings.yaml", text(SETTINGS), "contains directory"),
        ("bundle/manifests/.gitkeep", "", "has hidden file"),
        ("bundle/manifests/both.yaml", text(SETTINGS, account("worker")), "more than one document"),
        (ANNOTATIONS, bundle()[ANNOTATIONS].replace("channels", "channel"), "bundle.channels.v1"),
        (ANNOTATIONS, "", "Missing annotation"),
        (ANNOTATIONS, "a: b: c", "unable to load"),
    ],
)
def test_reports_a_faulty_layout_once_at_the_file_that_causes_it(path, content, error):
    head = {**bundle(), path: content}
    [finding] = found("bundle/", head, bundle())

    assert (finding.rule, finding.location.path) == ("bundle/invalid", path)
    assert error in finding.error
    assert found("bundle/", {**head, CSV_PATH: text(csv(name="cache.v1.1.0"))}, head) == []


def test_separators_around_one_document_are_fine():
    assert found("bundle/", {**bundle(), "bundle/manifests/a.yaml": f"---\n{text(SETTINGS)}---\n"}) == []


def test_reports_deleted_annotations():
    [finding] = found("bundle/", {CSV_PATH: text(csv())}, bundle())

    assert (finding.side, finding.location.path) == ("base", ANNOTATIONS)
