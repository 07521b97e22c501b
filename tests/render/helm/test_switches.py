"""CRDs that a chart installs only when a value says so."""

import pytest

from tests.harness import fixed, review
from tests.render.helm.charts import chart, depends_on, places
from tests.render.helm.test_openshift import only_if
from tests.rules.crd.builders import crd, version

TEMPLATE = "web/templates/main.yaml"
WIDE = crd(version("properties: {owner: {type: string}, team: {type: string}}"))
NARROW = crd()
REFUSES_BOTH = only_if("and .Values.crds.enabled .Values.installCRDs", '{{ fail "choose one" }}\n')
VALUES = "installCRDs: false\ncrds: {enabled: false}\n"


def with_crd(text, condition=".Values.installCRDs", **more):
    return chart({"templates/check.yaml": REFUSES_BOTH}, values=VALUES, template=only_if(condition, text), **more)


@pytest.mark.parametrize("condition", [".Values.installCRDs", "or .Values.crds.enabled .Values.installCRDs"])
def test_a_break_is_found_placed_and_mended(condition):
    base, head = with_crd(WIDE, condition), with_crd(NARROW, condition)

    report = review(head, base)

    line = base[TEMPLATE].split("\n").index("              team:") + 1
    assert places(report) == [("crd/field-removed", TEMPLATE, line)]
    assert report.findings[0].witness.resource["spec"] == {"team": "example"}
    assert review(fixed(head, report.findings[0]), base).findings == []


def test_in_a_subchart_under_an_alias():
    parent = chart(metadata=depends_on("queue", alias="broker"), template="")
    base, head = (parent | with_crd(text, folder="web/charts/queue") for text in (WIDE, NARROW))

    assert [finding.rule for finding in review(head, base).findings] == ["crd/field-removed"]


def test_deleting_the_template_removes_the_crd():
    base = with_crd(WIDE)

    report = review({path: text for path, text in base.items() if path != TEMPLATE}, base)

    assert [finding.rule for finding in report.findings] == ["crd/removed"]


def test_a_harmless_change_is_silent():
    assert review(with_crd(WIDE), with_crd(NARROW)).findings == []


def test_a_switch_that_cannot_be_turned_on_removes_nothing():
    needy = '{{ if .Values.installCRDs }}{{ fail "not yet" }}{{ end }}\n' + NARROW

    assert review(with_crd(needy), with_crd(WIDE)).findings == []


def test_a_switch_that_a_parent_chart_turns_into_a_mapping():
    parent = chart(metadata=depends_on("queue"), values="queue: {installCRDs: {now: false}}\n", template="")
    condition = "and .Values.installCRDs .Values.installCRDs.now"
    base, head = (parent | with_crd(text, condition, folder="web/charts/queue") for text in (WIDE, NARROW))

    assert [finding.rule for finding in review(head, base).findings] == ["crd/field-removed"]
