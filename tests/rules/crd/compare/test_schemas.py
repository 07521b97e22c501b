"""Changes to one version's schema, through the whole review."""

from itertools import permutations

import pytest

from rules.crd.compare.comparison import breaks_between
from tests.harness import fixed, review
from tests.rules.crd.builders import PATH, changed, comparisons, crd, field, summary, version
from tests.rules.crd.generate import as_definition, crd_for

PRESERVE = "x-kubernetes-preserve-unknown-fields: true"
STRINGS = "type: array, items: {type: string}"
TWO = "properties: {a: {type: integer}, b: {type: integer}}"
PORTS = (
    "type: array, x-kubernetes-list-type: map, items: {type: object, required: [name, port],"
    " properties: {name: {type: string}, port: {type: integer}}}, x-kubernetes-list-map-keys: "
)

HARMLESS_FIELDS = [
    ("type: string, pattern: '^[a-z]+$'", "type: string, pattern: '^\\pL+$'"),
    ("type: string, pattern: '^[a-z]{1,5}$'", "type: string, minLength: 1, maxLength: 5"),
    ("type: string, maxLength: 3, pattern: '^a*$'", "type: string, pattern: '^a{0,3}$'"),
    ("type: string, enum: [ab, abc]", "type: string, pattern: ^ab, maxLength: 3"),
    ("type: string, pattern: '^(a|b)$'", "type: string, enum: [a, b]"),
    ("type: string, format: uuid4", "type: string, format: uuid, maxLength: 36"),
    ("type: string", "type: string, format: url, minLength: 0, description: New."),
    ("type: string, pattern: '(?!a)'", "type: string, pattern: ^b"),
    ("type: integer, minimum: 1", "type: number, minimum: 0, exclusiveMinimum: true"),
    ("type: integer, minimum: 1, maximum: 3", "type: integer, enum: [1, 2, 3]"),
    ("type: integer, multipleOf: 4", "type: integer, multipleOf: 2"),
    ("type: integer", "x-kubernetes-int-or-string: true, pattern: ^a, anyOf: [{type: integer}, {type: string}]"),
    ("type: number, enum: [1, 2]", "type: integer"),
    ("description: No type.", "type: string"),
    (f"{STRINGS}, maxItems: 1", f"{STRINGS}, maxItems: 1, x-kubernetes-list-type: set"),
    (PORTS + "[name]", PORTS + "[port, name]"),
    (f"type: object, {TWO}", f"type: object, {PRESERVE}"),
    (f"type: object, {TWO}", "type: object, additionalProperties: {type: number}, maxProperties: 2"),
    ("type: object, default: {}", "type: object, default: {a: 1}, properties: {a: {type: integer}}"),
]
HARMLESS_OBJECTS = [
    (f"{TWO}, oneOf: [{{required: [a]}}, {{required: [b]}}]", f"{TWO}, anyOf: [{{required: [b]}}, {{required: [a]}}]"),
    (f"{TWO}, required: [a]", f"{TWO}, minProperties: 1, allOf: [{{required: [a]}}]"),
    (f"{TWO}, allOf: [{{required: [a]}}]", f"{TWO}, required: [a]"),
    (
        "properties: {a: {type: integer}}, oneOf: [{required: [a]}]",
        f"{TWO}, oneOf: [{{required: [b]}}, {{required: [a]}}], not: {{required: [a, b]}}",
    ),
    ("", field("type: string, default: a") + ", required: [x]"),
    ("", field(f"type: object, {TWO}, required: [a]")),
]
BROKEN_FIELDS = [
    ("type: string, pattern: '^[a-z]*$'", "type: string, pattern: '^[a-z]+$'", "validation-tightened", ""),
    ("type: string, pattern: '^\\pL$'", "type: string, pattern: '^[a-zA-Z]$'", "validation-tightened", "é"),
    ("type: string, pattern: '^x+$'", "type: string, maxLength: 63", "validation-tightened", "x" * 64),
    ("type: string, enum: [a, b]", "type: string, enum: [a, c]", "validation-tightened", "b"),
    ("type: integer, multipleOf: 5", "type: integer, maximum: 12", "validation-tightened", 15),
    ("type: number, minimum: 0", "type: number, minimum: 0, exclusiveMinimum: true", "validation-tightened", 0),
    (f"{PRESERVE}, enum: [1]", f"{PRESERVE}, enum: [true]", "validation-tightened", 1),
    ("type: number", "type: integer, minimum: 3", "type-changed", 0.5),
    (f"type: object, {TWO}", f"type: object, {TWO}, required: [b]", "required-added", {}),
    (f"type: object, {PRESERVE}", "type: object", "field-removed", {"example": "example"}),
    (STRINGS, f"{STRINGS}, x-kubernetes-list-type: set", "list-type-changed", ["example", "example"]),
    (
        PORTS + "[name, port]",
        PORTS + "[name]",
        "list-type-changed",
        [{"name": "example", "port": 1}, {"name": "example", "port": 2}],
    ),
    (
        "type: object, properties: {a: {type: integer}}, maxProperties: 1",
        "type: object, properties: {a: {type: integer}, b: {type: integer, default: 1}}, maxProperties: 1",
        "validation-tightened",
        {"a": 1},
    ),
    (
        f"type: object, {TWO}, oneOf: [{{required: [a]}}]",
        f"type: object, {TWO}, oneOf: [{{required: [a]}}, {{required: [b]}}]",
        "validation-tightened",
        {"a": 1, "b": 1},
    ),
]


@pytest.mark.parametrize(("old", "new"), [*((field(a), field(b)) for a, b in HARMLESS_FIELDS), *HARMLESS_OBJECTS])
def test_harmless_change_is_silent(old, new):
    assert changed(old, new) == []


@pytest.mark.parametrize(("old", "new", "rule", "value"), BROKEN_FIELDS)
def test_break_is_one_error_with_the_smallest_witness(old, new, rule, value):
    findings = changed(field(old), field(new))

    assert summary(findings) == [(rule, "error")]
    assert findings[0].witness.resource == {
        "apiVersion": "example.com/v1",
        "kind": "Queue",
        "metadata": {"name": "example"},
        "spec": {"x": value},
    }


def test_witness_satisfies_its_siblings():
    siblings = (
        "required: [id, at, ports], properties: {id: {type: string, pattern: '^Q-\\d{3}$'},"
        f" at: {{type: string, format: date}}, ports: {{minItems: 2, {PORTS}[port]}}"
    )
    [finding] = changed(f"{siblings}, x: {{type: boolean}}}}", f"{siblings}}}")

    spec = finding.witness.resource["spec"]
    assert (spec["id"], spec["at"], [port["port"] for port in spec["ports"]]) == ("Q-111", "2001-01-01", [1, 2])
    assert finding.error == 'strict decoding error: unknown field "spec.x"'


def test_free_form_object_that_declares_fields():
    [finding] = changed(field(f"type: object, {PRESERVE}"), field(f"type: object, {PRESERVE}, {TWO}"))

    assert (finding.rule, finding.witness.resource["spec"]) == ("crd/type-changed", {"x": {"a": "example"}})


def test_default_change_is_shown_by_leaving_the_field_out():
    [finding] = changed(field(f"{PRESERVE}, default: 1"), field(f"{PRESERVE}, default: true"))

    assert (finding.rule, finding.witness.resource["spec"]) == ("crd/default-changed", {})


def test_required_field_that_loses_its_default():
    findings = changed(field("type: string, default: a") + ", required: [x]", field("type: string") + ", required: [x]")

    assert summary(findings) == [("required-added", "error")]
    assert findings[0].error.endswith("spec.x: Required value")


def test_pattern_past_the_limits_is_a_warning_that_says_so():
    [finding] = changed(field("type: string, pattern: 'a[ab]{20}$'"), field("type: string, pattern: 'a[abc]{20}$'"))

    assert (finding.severity, finding.witness) == ("warning", None)
    assert "neither proved nor refuted" in finding.message


def test_bound_too_large_to_show_is_still_told():
    [finding] = changed(field(STRINGS), field(f"{STRINGS}, maxItems: 1000000000"))

    assert (finding.severity, finding.witness) == ("warning", None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"{STRINGS}, x-kubernetes-list-type: set", STRINGS),
        ("type: object", "type: object, x-kubernetes-map-type: atomic"),
    ],
)
def test_merge_behaviour_is_explained_in_words(old, new):
    [finding] = changed(field(old), field(new))

    assert (finding.rule, finding.severity, finding.witness) == ("crd/list-type-changed", "warning", None)


def test_removed_subtree_is_one_finding_at_its_old_lines():
    old = crd(version(field(f"type: object, {TWO}")))
    [finding] = comparisons(review({PATH: crd()}, {PATH: old}))

    lines = old.splitlines()[finding.location.line - 1 : finding.location.end_line]
    assert (finding.side, lines[0].strip(), len(lines)) == ("base", "x:", 7)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (TWO, field("type: string")),
        (field("type: string, enum: [a, b, c]"), field("type: string, enum: [b, d]")),
        (TWO, f"{TWO}, required: [a]"),
        (f"{TWO}, required: [b]", f"{TWO}, required: [a, b]"),
        (field("type: string, nullable: true"), field("type: string")),
        (PRESERVE, ""),
    ],
)
def test_patch_mends_the_break(old, new):
    base, head = {PATH: crd(version(old))}, {PATH: crd(version(new))}
    findings = comparisons(review(head, base))

    assert len(comparisons(review(fixed(head, findings[0]), base))) == len(findings) - 1


def test_v1beta1_that_never_prunes_may_add_and_drop_fields():
    base = {PATH: crd(version(TWO), api_version="v1beta1")}

    assert comparisons(review({PATH: crd(api_version="v1beta1")}, base)) == []


def test_leaving_v1beta1_empties_free_form_objects():
    entry = version(field("type: object"))
    findings = comparisons(review({PATH: crd(entry)}, {PATH: crd(entry, api_version="v1beta1")}))

    assert summary(findings) == [("field-removed", "notice"), ("field-removed", "error")]


@pytest.mark.parametrize("junk", [None, 1, 2.5, "x", True, [], [None, [1]], {"a": [{}]}], ids=str)
def test_any_value_under_any_keyword_is_passed_over(junk):
    keywords = (
        "type properties items additionalProperties required enum default pattern format minimum multipleOf maxItems"
        " minProperties oneOf allOf not x-kubernetes-validations x-kubernetes-list-type x-kubernetes-list-map-keys"
    )
    sound = {"type": "object", "properties": {"a": {"type": "integer"}}}

    def definition(properties):
        spec = {"type": "object", "properties": properties}
        return as_definition(crd_for({"type": "object", "properties": {"spec": spec}}, "example.com"))

    for keyword in keywords.split():
        for old, new in permutations([sound, sound | {keyword: junk}]):
            breaks = breaks_between(definition({"x": old, "y": sound}), definition({"x": new}), lambda _: False)
            assert ("crd/field-removed", "spec.y") in [(found.rule, found.label) for found in breaks]


@pytest.mark.parametrize("most", [1, 2])
@pytest.mark.parametrize(
    "distinct",
    [
        "x-kubernetes-list-type: set, items: {type: string, enum: [a, b]}",
        "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k],"
        " items: {type: object, required: [k], properties: {k: {type: string, enum: [a, b]}}}",
    ],
)
def test_list_of_distinct_enum_values_is_bounded_already(distinct, most):
    findings = changed(field(f"type: array, {distinct}"), field(f"type: array, {distinct}, maxItems: {most}"))

    assert summary(findings) == [("validation-tightened", "error")] * (most < 2)


def test_isbn_takes_both_of_its_forms():
    assert changed(field("type: string, format: isbn10"), field("type: string, format: isbn")) == []
