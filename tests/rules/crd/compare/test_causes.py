"""One cause gives one finding."""

import pytest

from tests.harness import review, rules_of
from tests.rules.crd.builders import PATH, changed, comparisons, crd, field, summary, version

OBJECT = "type: object, properties: {a: {type: string}}"
FREE_FORM = "type: object, x-kubernetes-preserve-unknown-fields: true"
OBJECTS = f"type: array, items: {{{OBJECT}}}"
TEAM = "properties: {team: {type: string}}"
BOTH = "properties: {owner: {type: string}, team: {type: string}}"


def between(old, new):
    return review({PATH: new}, {PATH: old})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("type: string", "type: string, x-kubernetes-validations: [{rule: 'self =='}]"),
        ("type: string", "type: string, x-kubernetes-validations: [{rule: self.a == 1}]"),
        ("type: integer", "type: integer, default: a"),
        ("type: string, default: a", "type: string, default: a, enum: [b]"),
        (OBJECT, "$ref: '#/a'"),
        (OBJECTS, f"{OBJECTS}, x-kubernetes-list-type: set"),
        (OBJECTS, f"{OBJECTS}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]"),
        (FREE_FORM, FREE_FORM.replace("true", "false")),
    ],
)
def test_keyword_that_the_server_refuses_is_only_invalid(old, new):
    assert rules_of(between(crd(version(field(old))), crd(version(field(new))))) == ["crd/invalid"]


def test_refused_keyword_hides_no_other_break():
    new = f"{TEAM}, required: [team], x-kubernetes-validations: [{{rule: has(self.owner)}}]"

    report = between(crd(version(BOTH)), crd(version(new)))

    assert rules_of(report) == ["crd/field-removed", "crd/invalid", "crd/required-added"]


def test_crd_that_is_refused_for_lack_of_versions_deletes_none():
    assert rules_of(between(crd(), crd(versions=[]))) == ["crd/invalid"]


def test_new_plural_under_the_old_name_is_one_comment():
    [comment] = between(crd(), crd(names={"kind": "Queue", "plural": "lines"})).comments

    assert {finding.rule for finding in comment.findings} == {"crd/invalid", "crd/names-changed"}


@pytest.mark.parametrize(
    ("new", "rule"),
    [(OBJECT, "field-removed"), (f"{FREE_FORM}, x-kubernetes-embedded-resource: true", "required-added")],
)
def test_free_form_object_that_gets_a_schema(new, rule):
    assert summary(changed(field(FREE_FORM), field(new))) == [(rule, "error")]


def test_v1beta1_crd_without_a_schema_loses_data_once_it_has_one():
    old = crd({"name": "v1", "served": True, "storage": True}, api_version="v1beta1")

    [finding] = between(old, crd()).findings

    assert (finding.rule, finding.severity, bool(finding.witness)) == ("crd/field-removed", "error", True)


def test_field_that_a_new_version_renames():
    [finding] = between(crd(), crd(version(), version(TEAM, "v2"))).findings

    assert finding.message.startswith("Queue `v2` has `spec.team`, which the storage version `v1` lacks")
    assert finding.message.endswith("A write through `v2` also erases `spec.owner`.")


def test_storage_that_moves_to_the_fuller_version_is_not_news():
    old = crd(version(), version(BOTH, "v2"))

    assert comparisons(between(old, crd(version(storage=False), version(BOTH, "v2", storage=True)))) == []


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("type: array, items: {}", "because `type` is missing in the schema of `spec.x[]`."),
        ("type: string, pattern: '(?=a)'", "because of `pattern` in the schema of `spec.x`."),
    ],
)
def test_refusal_names_its_cause(schema, cause):
    [finding] = between(crd(), crd(version(f"properties: {{owner: {{type: string}}, x: {{{schema}}}}}"))).findings

    assert finding.message.endswith(cause)
