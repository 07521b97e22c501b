"""Defaults that make an unchanged constraint refuse a resource, and defaults of items and map values."""

import json

import pytest
import yaml

from tests.apiserver import unique_group
from tests.harness import fixed, review
from tests.rules.crd.builders import PATH, changed, comparisons, crd, field, summary, version


def rule(text):
    return f"x-kubernetes-validations: [{{rule: {json.dumps(text)}}}]"


def filled(template, default):
    return template.replace("@", "" if default is None else f", default: {default}")


TWO = "properties: {a: {type: integer@}, b: {type: integer}}"
NESTED = f"properties: {{x: {{type: object, {TWO}}}, b: {{type: integer}}}}"
ITEMS = f"type: array, maxItems: 5, items: {{type: object, required: [b], x-kubernetes-map-type: atomic, {TWO}}}"
KEYED = "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b]"
TIMES = "properties: {a: {type: string, format: duration@}, b: {type: string, format: duration}}"
INNER = "properties: {a: {type: object@, properties: {c: {type: integer}}}, b: {type: integer}}"

# A schema in which `@` stands for the default, and that default before and after.
REFUSING = [
    (f"{TWO}, {rule('self.a > 0')}", 1, None),
    (f"{TWO}, {rule('!has(self.b) || self.a <= self.b')}", 1, 3),
    (f"{TWO}, {rule('has(self.a) != has(self.b)')}", None, 1),
    (f"{TWO}, oneOf: [{{required: [a]}}, {{required: [b]}}]", None, 1),
    (f"{TWO}, anyOf: [{{required: [a]}}, {{required: [b]}}]", 1, None),
    (f"{TWO}, allOf: [{{properties: {{a: {{maximum: 2}}}}}}]", 1, 3),
    (f"{TWO}, not: {{required: [a, b]}}", None, 1),
    (f"{TWO}, maxProperties: 1", None, 1),
    (f"{TWO}, minProperties: 1", 1, None),
    (f"{NESTED}, {rule('!has(self.x) || !has(self.b) || self.x.a != self.b')}", 1, 2),
    (f"{NESTED}, not: {{required: [x, b], properties: {{x: {{required: [a]}}}}}}", None, 1),
    (f"{TIMES}, {rule('!has(self.b) || self.a < self.b')}", "1s", "1m"),
    (f"{INNER}, {rule('!has(self.b) || self.a.c < self.b')}", "{c: 1}", "{c: 5}"),
    (field(f"{ITEMS}, {rule('self.all(i, i.a <= i.b)')}"), 1, 3),
    (field(f"{ITEMS}, {rule('self.all(i, self.exists_one(j, i == j))')}"), 1, 3),
    (field(f"{ITEMS}, {KEYED}"), 1, 3),
    (field(f"{ITEMS}, x-kubernetes-list-type: set"), None, 3),
    (
        field("type: object@, maxProperties: 1, properties: {a: {type: integer, default: 1}, b: {type: integer}}"),
        None,
        "{b: 1}",
    ),
]


@pytest.mark.parametrize(("template", "was", "now"), REFUSING)
def test_default_that_gets_a_resource_refused_is_an_error_with_a_patch(template, was, now):
    base, head = ({PATH: crd(version(filled(template, default)))} for default in (was, now))
    findings = comparisons(review(head, base))

    assert summary(findings) == [("default-changed", "error")]
    assert "can now be refused by" in findings[0].message
    assert comparisons(review(fixed(head, findings[0]), base)) == []


def test_server_accepts_each_witness_before_and_refuses_it_after(apiserver):
    def installable(side):
        schemas = [version(filled(case[0], case[side]))["schema"]["openAPIV3Schema"] for case in REFUSING]
        return together(schemas)

    old, new = installable(1), installable(2)
    apiserver.install(old, new)
    for number, (template, was, now) in enumerate(REFUSING):
        [finding] = changed(filled(template, was), filled(template, now))
        sent = {f"t{number}": {"spec": finding.witness.resource["spec"]}}
        assert [written(apiserver, each, sent).status for each in (old, new)] == [201, 422], template


def together(schemas):
    """One CRD with each schema under a field of its own."""
    group, properties = unique_group(), {f"t{number}": schema for number, schema in enumerate(schemas)}
    entry = version(schema={"openAPIV3Schema": {"type": "object", "properties": properties}})
    return yaml.safe_load(crd(entry, group=group)) | {"metadata": {"name": f"queues.{group}"}}


def written(apiserver, installed, fields):
    heading = {"apiVersion": f"{installed['spec']['group']}/v1", "kind": "Queue", "metadata": {"name": "example"}}
    return apiserver.create(heading | fields, dry_run=True)


@pytest.mark.parametrize(
    ("template", "was", "now"),
    [
        (f"{TWO}, {rule('!has(self.b) || self.a <= self.b')}", 3, 1),
        (f"{TWO}, {rule('!has(self.a) || self.a > 0')}", 1, None),
        (f"{TWO}, anyOf: [{{required: [a]}}, {{required: [b]}}]", None, 1),
        (f"{TWO}, maxProperties: 2", None, 1),
        (field(f"{ITEMS}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [b]"), 1, 3),
    ],
)
def test_default_that_every_constraint_takes_is_a_warning(template, was, now):
    assert summary(changed(filled(template, was), filled(template, now))) == [("default-changed", "warning")]


def test_only_the_default_that_is_to_blame_is_an_error():
    def spec(a, b):
        fields = f"a: {{type: integer, default: {a}}}, b: {{type: integer, default: {b}}}, c: {{type: integer}}"
        return f"properties: {{{fields}}}, {rule('self.b > 0 && (!has(self.c) || self.a <= self.c)')}"

    findings = changed(spec(1, 1), spec(3, 2))

    assert {finding.message.split("`")[1]: finding.severity for finding in findings} == {
        "spec.a": "error",
        "spec.b": "warning",
    }


def test_new_field_whose_default_fails_a_junctor_further_up():
    template = "properties: {x: {type: object, properties: {%s}}}, allOf: [{properties: {x: {maxProperties: 1}}}]"
    old = "a: {type: integer}"

    [finding] = changed(template % old, template % f"{old}, b: {{type: integer, default: 1}}")

    assert (finding.severity, finding.witness.resource["spec"]) == ("error", {"x": {"a": 1}})


def test_changed_rule_sees_the_changed_default():
    old = f"{filled(TWO, 1)}, {rule('!has(self.b) || self.a <= self.b')}"
    new = f"{filled(TWO, 3)}, {rule('!has(self.b) || self.b >= self.a')}"

    assert sorted(summary(changed(old, new))) == [("cel-rule-added", "error"), ("default-changed", "warning")]


LIST, MAP = "type: array, items: {type: string@}", "type: object, additionalProperties: {type: string@}"


@pytest.mark.parametrize(
    ("template", "was", "now", "severities"),
    [
        (LIST, "a", "b", ["warning"]),
        (LIST, "a", None, ["error"]),
        (LIST, None, "a", []),
        (LIST.replace("@", ", nullable: true@"), "a", "b", []),
        (MAP, "a", "b", ["warning"]),
        (MAP, "a", None, ["warning"]),
        (MAP, None, "a", ["warning"]),
    ],
)
def test_default_of_a_member(template, was, now, severities):
    findings = changed(field(filled(template, was)), field(filled(template, now)))

    assert summary(findings) == [("default-changed", severity) for severity in severities]


def test_server_puts_the_default_of_a_member_in_the_place_of_a_null(apiserver):
    templates = [(LIST, "a"), (MAP, "a"), (MAP, None), (LIST.replace("@", ", nullable: true@"), "a"), (LIST, None)]
    apiserver.install(installed := together([yaml.safe_load(f"{{{filled(*each)}}}") for each in templates]))

    stored = written(apiserver, installed, {"t0": [None], "t1": {"k": None}, "t2": {"k": None}, "t3": [None]}).body

    assert [stored[f"t{number}"] for number in range(4)] == [["a"], {"k": "a"}, {}, [None]]
    assert written(apiserver, installed, {"t4": [None]}).status == 422


@pytest.mark.parametrize(("image", "severity"), [("example.com/web:1.1", "notice"), ("example.com/shop:1", "warning")])
def test_the_next_tag_of_a_default_image(image, severity):
    old, new = (field(f"type: string, default: '{it}'") for it in ("example.com/web:1.0", image))

    assert summary(changed(old, new)) == [("default-changed", severity)]


@pytest.mark.parametrize(
    ("was", "now", "severity"),
    [
        ("{phase: new}", "", "notice"),
        ("{phase: new, size: 1}", ", default: {size: 1}", "notice"),
        ("{phase: new, size: 1}", ", default: {size: 2}", "warning"),
        ("{phase: new, size: 1}", "", "warning"),
    ],
)
def test_a_default_that_only_loses_a_removed_field(was, now, severity):
    old = field(f"type: object, properties: {{size: {{type: integer}}, phase: {{type: string}}}}, default: {was}")
    new = field(f"type: object, properties: {{size: {{type: integer}}}}{now}")

    assert sorted(summary(changed(old, new))) == [("default-changed", severity), ("field-removed", "error")]
