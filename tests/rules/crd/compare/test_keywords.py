"""A finding names the keyword that causes it, and its patch restores that."""

import pytest

from tests.harness import fixed, review
from tests.rules.crd.builders import PATH, changed, comparisons, crd, field, summary, version

PRESERVE = "x-kubernetes-preserve-unknown-fields: true"
EMBEDDED = "x-kubernetes-embedded-resource: true"
ANY_MAP = "additionalProperties: true"
OWN = "properties: {spec: {type: string}}"
META = "properties: {apiVersion: {type: string}, kind: {type: string}, metadata: {type: object}}"
LARGEST = "maximum: 9223372036854775807"


@pytest.mark.parametrize(
    ("old", "new", "side", "line"),
    [
        (f"type: object, {PRESERVE}", f"type: object, {ANY_MAP}", "head", ANY_MAP),
        (f"type: object, {PRESERVE}", f"type: object, {PRESERVE}, {ANY_MAP}", "head", ANY_MAP),
        (f"type: object, additionalProperties: {{type: object, {META}}}", f"type: object, {ANY_MAP}", "head", ANY_MAP),
        (f"type: object, additionalProperties: {{{PRESERVE}}}", f"type: object, {ANY_MAP}", "head", ANY_MAP),
        (f"type: object, {OWN}, {EMBEDDED}", f"type: object, {OWN}", "base", EMBEDDED),
        (f"type: object, {META}, {EMBEDDED}", f"type: object, {META}", "base", EMBEDDED),
        (f"type: object, {META}, {PRESERVE}, {EMBEDDED}", f"type: object, {META}, {PRESERVE}", "base", EMBEDDED),
        (
            f"type: object, {OWN}, {EMBEDDED}",
            f"type: object, {OWN}, x-kubernetes-embedded-resource: false",
            "head",
            "x-kubernetes-embedded-resource: false",
        ),
        (
            f"type: object, {PRESERVE}",
            f"type: object, additionalProperties: {{{PRESERVE}}}",
            "head",
            "additionalProperties:",
        ),
        ("type: integer", f"type: integer, {LARGEST}", "head", LARGEST),
        ("type: integer, format: int64, maximum: 9", f"type: integer, format: int64, {LARGEST}", "head", LARGEST),
    ],
)
def test_one_error_on_the_keyword(old, new, side, line):
    trees = {"base": {PATH: crd(version(field(old)))}, "head": {PATH: crd(version(field(new)))}}
    [finding] = comparisons(review(trees["head"], trees["base"]))

    assert (finding.severity, finding.side) == ("error", side)
    assert trees[side][PATH].splitlines()[finding.location.line - 1].strip() == line
    assert finding.witness
    assert comparisons(review(fixed(trees["head"], finding), trees["base"])) == []


def test_object_that_keeps_everything_need_not_be_embedded():
    assert changed(field(f"type: object, {PRESERVE}, {EMBEDDED}"), field(f"type: object, {PRESERVE}")) == []


def test_overflowing_bound_may_go_but_a_lower_one_is_tighter():
    old = field(f"type: integer, {LARGEST}")

    assert changed(old, field("type: integer")) == []
    assert changed(old, field("type: integer, maximum: 1.0e+30")) == []
    assert summary(changed(old, field("type: integer, maximum: 5"))) == [("validation-tightened", "error")]


@pytest.mark.parametrize(
    ("template", "marker"),
    [
        ("type: string@", "MaxLength"),
        ("type: array, items: {type: string@}", "items:MaxLength"),
        ("type: array, items: {description: Topic is a named type., type: string@}", "MaxLength"),
        ("type: array, items: {type: object, properties: {a: {type: string@}}}", "MaxLength"),
        ("type: array, items: {type: array, items: {type: string@}}", "MaxLength"),
    ],
)
def test_marker_of_scalar_items(template, marker):
    generated = {"controller-gen.kubebuilder.io/version": "v0.19.0"}
    base, head = (
        {PATH: crd(version(field(template.replace("@", bound))), annotations=generated)}
        for bound in ("", ", maxLength: 3")
    )
    [finding] = comparisons(review(head, base))

    assert f"`+kubebuilder:validation:{marker}`" in finding.advice
