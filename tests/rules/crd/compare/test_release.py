"""Breaks, held against the latest release."""

import pytest

from bot.config import parse_config
from bot.review import pipeline
from tests.harness import review, tree
from tests.programs import require
from tests.rules.crd.builders import PATH, comparisons, crd, field, summary, version
from tests.rules.crd.compare.test_findings import BOTH, DIVERGED, TEAM, WEBHOOK, between


@pytest.mark.parametrize(
    ("release", "severity"), [(crd(version(BOTH)), "error"), (crd(), "notice"), ("", "notice"), (None, "error")]
)
def test_break_of_something_unreleased_is_a_notice(release, severity):
    [finding] = between(crd(version(BOTH)), crd(), release)

    assert (finding.severity, "`v1.0.0`" in finding.message) == (severity, severity == "notice")


def test_release_is_found_at_another_path():
    report = review({PATH: crd()}, {PATH: crd(version(BOTH))}, {"old/queues.yaml": crd(version(BOTH))})

    assert summary(report.findings) == [("field-removed", "error")]


@pytest.mark.parametrize("served", [True, False])
def test_version_that_the_release_stored_counts_as_stored(served):
    old = crd(version(), version(name="v0", served=served))

    findings = between(old, crd(), release=crd(version(name="v0", storage=True)))

    assert summary(findings) == [("stored-version-removed", "error")]


@pytest.mark.parametrize(
    ("new", "config"),
    [(crd(version(BOTH)), b""), (crd(version(TEAM)), b"crd: {baseline: base}")],
    ids=["no break", "baseline: base"],
)
def test_release_is_not_read_without_need(new, config):
    report = pipeline.review(
        tree({PATH: crd()}), tree({PATH: new}), parse_config(config), tags=lambda: pytest.fail("was read")
    )

    assert report.fails == ("owner" not in new)


@pytest.mark.parametrize("served", [True, False])
@pytest.mark.parametrize(
    ("released", "conversion", "severity"),
    [(BOTH, {}, "error"), (TEAM, {}, "notice"), (BOTH, {"conversion": WEBHOOK}, "notice")],
)
def test_released_objects_pass_through_an_unreleased_storage_version(served, released, conversion, severity):
    old, new = (crd(version(released, "v0", served=served), version(spec), **conversion) for spec in (BOTH, TEAM))

    findings = between(old, new, release=crd(version(released, "v0", storage=True)))

    assert summary(findings) == [("field-removed", severity)]


@pytest.mark.parametrize(
    ("released", "old", "new", "severity"),
    [
        ("type: number", "type: integer", "type: integer, maximum: 5", "error"),
        (
            "type: object, additionalProperties: {type: string}",
            f"type: object, {BOTH}",
            f"type: object, {TEAM}",
            "error",
        ),
        ("type: boolean", "type: integer", "type: integer, maximum: 5", "notice"),
    ],
)
def test_what_the_release_admitted_by_other_means_was_shipped(released, old, new, severity):
    released, old, new = (crd(version(field(schema))) for schema in (released, old, new))

    assert [finding.severity for finding in between(old, new, released)] == [severity]


def test_the_default_of_an_unreleased_field_may_change():
    old, new = (crd(version(field(f"type: integer, default: {default}"))) for default in (1, 2))

    assert summary(between(old, new, release=crd(version(TEAM)))) == [("default-changed", "notice")]


def test_versions_that_lose_data_matter_before_the_first_release():
    assert summary(between(crd(), DIVERGED, release="")) == [("versions-incompatible", "warning")]


def test_of_several_past_releases_the_latest_decides():
    release = {"olm/0.9.0/q.yaml": crd(), "olm/0.10.0/q.yaml": crd(version(BOTH)), "test/crds/queue.yaml": crd()}

    assert summary(review({PATH: crd()}, {PATH: crd(version(BOTH))}, release).findings) == [("field-removed", "error")]


def test_a_field_that_a_patch_added_may_have_been_shipped():
    require("kustomize")
    path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/team"
    patch = f"{{target: {{name: 'queues.*'}}, patch: '[{{op: add, path: {path}, value: {{type: string}}}}]'}}"
    head = {PATH: crd(), "crds/kustomization.yaml": "resources: [queue.yaml]\n"}
    base = head | {"crds/kustomization.yaml": f"resources: [queue.yaml]\npatches: [{patch}]\n"}

    assert summary(comparisons(review(head, base, base))) == [("field-removed", "error")]


SHIPPED = crd().replace("queue", "topic").replace("Queue", "Topic")
CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: queue\nversion: 1.0.0\n", "chart/crds/topic.yaml": SHIPPED}


@pytest.mark.parametrize(
    ("others", "severity"),
    [
        (CHART, "warning"),
        ({}, "error"),
        (CHART | {"chart/crds/all.yaml": crd(version(BOTH))}, "error"),
        (CHART | {"kustomization.yaml": f"resources: [{PATH}]\n"}, "error"),
        (CHART | {"crds/log.yaml": SHIPPED.replace("topic", "log").replace("Topic", "Log")}, "error"),
    ],
    ids=["held back", "no chart", "in the chart", "in a kustomization", "the chart lacks others too"],
)
def test_crd_that_the_released_chart_leaves_out(others, severity):
    old = {PATH: crd(version(BOTH))}

    report = review({PATH: crd()}, old, old | {"crds/topic.yaml": SHIPPED} | others)

    assert summary(report.findings) == [("field-removed", severity)]
