"""Breaks that the project announced or confined."""

import pytest

from tests.harness import review
from tests.rules.crd.builders import PATH, changed, comparisons, crd, field, summary, version
from tests.rules.crd.compare.test_findings import BOTH, between

EXPERIMENTAL = {"example.com/channel": "experimental"}


@pytest.mark.parametrize(
    ("description", "severity"),
    [
        ("Deprecated: use y.", "warning"),
        ("The owner. Deprecated, use y.", "warning"),
        ("The owner (deprecated).", "warning"),
        ("X is deprecated and does nothing.", "warning"),
        ("The owner. This field has been deprecated.", "warning"),
        ("DEPRECATED - the owner.", "warning"),
        ("Replaces the deprecated y.", "error"),
        ("Use this, since y is deprecated.", "error"),
        ("Deprecated APIs are listed here.", "error"),
        ("This is not deprecated.", "error"),
    ],
)
def test_removed_field(description, severity):
    [finding] = changed(field(f"type: string, description: '{description}'"), "properties: {y: {type: string}}")

    assert (finding.severity, "mark it deprecated" in finding.advice) == (severity, severity == "error")


def test_field_inside_a_deprecated_one():
    old, new = (field(f"type: object, description: Deprecated., properties: {{{it}: {{type: string}}}}") for it in "ab")

    assert summary(changed(old, new)) == [("field-removed", "warning")]


def test_deprecating_a_field_does_not_excuse_breaking_it_at_once():
    findings = changed(field("type: string"), field("type: integer, description: Deprecated."))

    assert summary(findings) == [("type-changed", "error")]


@pytest.mark.parametrize(("part", "severity"), [("status", "warning"), ("statusCodes", "error")])
def test_status(part, severity):
    old, new = (crd(version(spec)).replace("          spec:", f"          {part}:") for spec in (BOTH, "title: a"))

    assert summary(between(old, new)) == [("field-removed", severity)] * 2


@pytest.mark.parametrize(
    ("path", "was", "now", "severity"),
    [
        (PATH, EXPERIMENTAL, EXPERIMENTAL, "warning"),
        (PATH, None, EXPERIMENTAL, "error"),
        ("crds/experimental/queue.yaml", None, None, "warning"),
        ("crds/experimental/queue.yaml", {"a.io/channel": "standard"}, {"a.io/channel": "standard"}, "error"),
        ("experimental-operator/queue.yaml", None, None, "error"),
    ],
)
def test_experimental_channel(path, was, now, severity):
    report = review({path: crd(annotations=now)}, {path: crd(version(BOTH), annotations=was)})

    assert summary(report.findings) == [("field-removed", severity)]


@pytest.mark.parametrize(
    ("new", "was_stored", "expected"),
    [
        (crd(), False, ("served-version-removed", "notice")),
        (crd(), True, ("stored-version-removed", "error")),
        (crd(version(), version(name="v0", served=False)), False, ("served-version-removed", "notice")),
        (crd(version(), version(name="v0", served=False)), True, ("served-version-removed", "warning")),
    ],
)
def test_deprecated_version(new, was_stored, expected):
    old = crd(version(), version(name="v0", deprecated=True))

    assert summary(between(old, new, crd(version(name="v0", storage=True)) if was_stored else old)) == [expected]


@pytest.mark.parametrize(("stored", "expected"), [("v1", []), ("v0", [("versions-incompatible", "error")])])
def test_new_field_that_a_deprecated_version_lacks(stored, expected):
    frozen = version(name="v0", deprecated=True, storage=stored == "v0")
    old, new = (crd(version(*spec, storage=stored == "v1"), frozen) for spec in ((), (BOTH,)))

    assert summary(between(old, new)) == expected


@pytest.mark.parametrize(
    ("description", "severity"), [("Deprecated. Use owner.", "notice"), ("Who runs it.", "warning")]
)
def test_a_status_field_that_the_next_version_leaves_out(description, severity):
    spec = f"properties: {{owner: {{type: string}}, team: {{type: string, description: {description}}}}}"
    old = crd(version(spec, name="v0", storage=True))
    new = crd(version(), version(spec, name="v0", deprecated=True))
    old, new = (text.replace("          spec:", "          status:") for text in (old, new))

    assert summary(between(old, new)) == [("versions-incompatible", severity)]


def templated(text):
    return (
        "{{- if .Values.crds }}\n"
        + text.replace("metadata:\n", "metadata:\n  {{- include 'labels' . }}\n")
        + "{{- end }}\n"
    )


@pytest.mark.parametrize(
    ("release", "severity"),
    [
        (templated(crd()), "notice"),
        (templated(crd(version(BOTH))), "error"),
        (templated(crd()).replace("served: true", "served: {{ .Values.served }}"), "error"),
        (templated(crd()).replace("              owner:", "{{ include 'more' . }}\n              owner:"), "error"),
        (templated(crd()).replace("{{- end", "{{ include 'versions' . }}\n{{- end"), "error"),
    ],
)
def test_release_that_has_the_crd_as_a_template(release, severity):
    report = review({PATH: crd()}, {PATH: crd(version(BOTH))}, {"chart/templates/crd.yaml": release})

    assert summary(comparisons(report)) == [("field-removed", severity)]


@pytest.mark.parametrize(
    ("rule", "refuses"),
    [
        ("self.filter(a, self.filter(b, b == a).size() > 1).size() == 0", False),
        ("!self.exists(a, size(self.filter(b, b == a)) >= 2)", False),
        ("self.filter(a, self.filter(b, b == a).size() == 1).size() == 0", True),
        ("self.exists(a, self.filter(b, b == a).size() > 1)", True),
    ],
)
def test_set_that_becomes_a_rule(rule, refuses):
    items = "type: array, maxItems: 5, items: {type: string, maxLength: 5}"
    as_set, ruled = f"{items}, x-kubernetes-list-type: set", f"{items}, x-kubernetes-validations: [{{rule: '{rule}'}}]"

    assert any(it.rule == "crd/cel-rule-added" for it in changed(field(as_set), field(ruled))) == refuses
    assert refuses or not changed(field(ruled), field(as_set))


@pytest.mark.parametrize(("declared", "severity"), [("", "warning"), ("y: {type: string}, ", "notice")])
@pytest.mark.parametrize("schema", ["type: string", "type: object, required: [a], properties: {a: {type: string}}"])
def test_field_that_is_declared_where_unknown_ones_were_kept(declared, schema, severity):
    old, new = (
        f"x-kubernetes-preserve-unknown-fields: true, properties: {{{declared}{added}}}"
        for added in ("", f"x: {{{schema}}}")
    )

    assert {finding.severity for finding in changed(old, new)} == {severity}


@pytest.mark.parametrize(
    ("old", "new", "severity"), [("", 253, "warning"), ("", 63, "error"), (", maxLength: 4096", 1024, "error")]
)
def test_ceiling(old, new, severity):
    findings = changed(field(f"type: string{old}"), field(f"type: string, maxLength: {new}"))

    assert summary(findings) == [("validation-tightened", severity)]


@pytest.mark.parametrize(("name", "severity"), [("conditions", "notice"), ("events", "warning")])
def test_a_list_in_the_status_that_is_keyed_by_type(name, severity):
    items = "type: array, items: {type: object, required: [type], properties: {type: {type: string}}}"
    keyed = f"{items}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [type]"
    old, new = (crd(version(f"properties: {{{name}: {{{it}}}}}")) for it in (items, keyed))
    old, new = (text.replace("          spec:", "          status:") for text in (old, new))

    assert summary(between(old, new)) == [("list-type-changed", severity)]


@pytest.mark.parametrize(
    ("old", "new", "more", "expected"),
    [
        ("type: string, nullable: true", "type: string", "", ("validation-tightened", "warning")),
        ("type: string, nullable: true", "type: string", ", required: [x]", ("validation-tightened", "error")),
        ("type: boolean, default: false", "type: boolean", "", ("default-changed", "notice")),
        ("type: integer, default: 0", "type: integer", "", ("default-changed", "warning")),
        ("type: integer, default: a", "type: string, default: a", "", ("type-changed", "notice")),
        (
            "type: integer, description: deprecated size kept for compatibility",
            "type: string",
            "",
            ("type-changed", "warning"),
        ),
    ],
)
def test_changes_that_harm_few(old, new, more, expected):
    assert summary(changed(field(old) + more, field(new) + more)) == [expected]


@pytest.mark.parametrize(
    ("old", "check", "severity"),
    [
        ("type: integer", "minimum: 0", "warning"),
        ("type: integer", "minimum: 1", "error"),
        ("type: integer", "maximum: 10000", "warning"),
        ("type: integer", "maximum: 9999", "error"),
        ("x-kubernetes-preserve-unknown-fields: true", "type: object", "warning"),
        ("type: string", "minLength: 1", "warning"),
        ("type: string, description: One of fast or slow.", "enum: [fast, slow]", "warning"),
        ("type: string, description: The pace - fast or slow.", "enum: [fast, slow]", "warning"),
        ("type: string", "enum: [fast, slow]", "error"),
        ("type: string", "x-kubernetes-validations: [{rule: isIP(self)}]", "warning"),
        ("type: integer", "x-kubernetes-validations: [{rule: self >= 0}]", "warning"),
        ("type: string", "x-kubernetes-validations: [{rule: self == oldSelf}]", "warning"),
        ("type: string", "x-kubernetes-validations: [{rule: self.size() < 9}]", "error"),
    ],
)
def test_a_first_check(old, check, severity):
    assert [it.severity for it in changed(field(old), field(f"{old}, {check}"))] == [severity]


def packaged(spec, release="1.0.0", app="1.0"):
    metadata = f"apiVersion: v2\nname: queue\nversion: {release}\nappVersion: '{app}'\n"
    return {"chart/Chart.yaml": metadata, "chart/crds/queue.yaml": crd(version(spec))}


@pytest.mark.parametrize(
    ("metadata", "beside", "severity"),
    [
        ({"release": "1.1.0"}, {}, "error"),
        ({"release": "2.0.0"}, {}, "warning"),
        ({"app": "1.1"}, {}, "error"),
        ({}, {"CHANGELOG.md": "- Remove `spec.x`.\n"}, "warning"),
        ({}, {"CHANGELOG.md": "- Remove `spec.y`.\n- Document `spec.x`.\n"}, "error"),
    ],
)
def test_what_the_change_announces(metadata, beside, severity):
    head = packaged("properties: {y: {type: string}}", **metadata) | beside

    assert summary(comparisons(review(head, packaged(field("type: string"))))) == [("field-removed", severity)]


@pytest.mark.parametrize(("other", "severity"), [("key", "notice"), ("size", "warning")])
def test_a_reference_that_becomes_atomic(other, severity):
    old = f"type: object, properties: {{name: {{type: string}}, {other}: {{type: string}}}}"

    findings = changed(field(old), field(f"{old}, x-kubernetes-map-type: atomic"))

    assert summary(findings) == [("list-type-changed", severity)]


def test_long_defaults_that_differ_only_at_their_ends():
    [finding] = changed(*(field(f"type: string, default: {'a' * 300}{end}") for end in "bc"))

    assert "has another default" in finding.message


@pytest.mark.parametrize(("inner", "severity"), [(", required: [x]", "warning"), ("", "error")])
def test_a_spec_that_becomes_required(inner, severity):
    old = version(field("type: string") + inner)
    new = old | {"schema": {"openAPIV3Schema": old["schema"]["openAPIV3Schema"] | {"required": ["spec"]}}}

    assert summary(comparisons(review({PATH: crd(new)}, {PATH: crd(old)}))) == [("required-added", severity)]


def test_immutability_that_moves_down_from_what_holds_a_field():
    fixed = "x-kubernetes-validations: [{rule: self == oldSelf}]"
    old, new = (f"type: object, properties: {{a: {{type: string, {it}}}}}" for it in ("", fixed))

    assert (changed(field(f"{old}, {fixed}"), field(new)), len(changed(field(old), field(new)))) == ([], 1)


@pytest.mark.parametrize(("counted", "severity"), [("abc", "warning"), ("ac", "error")])
@pytest.mark.parametrize(
    ("term", "joint", "whole"),
    [("(has(self.%s)?1:0)", "+", "%s == 1"), ("has(self.%s)", ", ", "[%s].exists_one(x, x)")],
)
def test_one_more_choice_in_a_rule_that_allows_one(counted, severity, term, joint, whole):
    def one_of(names):
        rule = whole % joint.join(term % it for it in names)
        fields = ", ".join(f"{it}: {{type: string}}" for it in "abc")
        return field(f"type: object, properties: {{{fields}}}, x-kubernetes-validations: [{{rule: '{rule}'}}]")

    assert [it.severity for it in changed(one_of("ab"), one_of(counted))] == [severity]


def test_one_more_choice_that_also_demands_one():
    fields = ", ".join(f"{it}: {{type: string}}" for it in "abc")
    rules = "(has(self.a)?1:0)+(has(self.b)?1:0) <= 1", "(has(self.a)?1:0)+(has(self.b)?1:0)+(has(self.c)?1:0) == 1"
    schemas = (f"type: object, properties: {{{fields}}}, x-kubernetes-validations: [{{rule: '{it}'}}]" for it in rules)

    assert [it.severity for it in changed(*map(field, schemas))] == ["error"]
