import pytest

from tests.harness import review, rules_of
from tests.rules.crd.builders import PATH, crd, version

FIELDS = """properties: {
    size: {type: integer, default: 1}, least: {type: integer}, most: {type: integer},
    quorum: {type: object, properties: {enabled: {type: boolean}}}}"""


def ruled(*rules, more=""):
    entries = ", ".join(f'{{rule: "{rule}"}}' for rule in rules)
    return {PATH: crd(version(f"{FIELDS}, x-kubernetes-validations: [{entries}]{more}"))}


@pytest.mark.parametrize(
    ("rule", "field"),
    [
        ("!self.quorum.enabled || self.size > 1", "quorum"),
        ("!has(self.quorum) || !self.quorum.enabled || self.size > 1", "quorum.enabled"),
        ("!self.quorum.enabled || self.size % 2 == 1", "quorum"),
        ("self.least <= self.most", "least"),
        ("self.most == oldSelf.most", "most"),
    ],
)
def test_optional_field_that_a_rule_needs(rule, field):
    [finding] = review(ruled(rule)).findings

    assert (finding.rule, f"`spec.{field}`" in finding.message) == ("crd/unguarded-field", True)
    assert finding.error.startswith(f"no such key: {field.rpartition('.')[2]} ")


@pytest.mark.parametrize(
    "head",
    [
        ruled("!has(self.most) || self.most >= 0"),
        ruled("self.?most.orValue(0) >= 0"),
        ruled("self.size >= 0"),
        ruled("self.most > 0"),  # Zero is refused too, so the field is meant to be there.
        ruled("has(self.most)", "self.most >= 0"),
        ruled("self.most >= 0", more=", required: [most]"),
    ],
)
def test_field_that_is_there_or_must_be(head):
    assert rules_of(review(head)) == []


def test_break_of_existing_resources_is_told_once():
    assert rules_of(review(ruled("self.most >= 0"), ruled("self.size >= 0", "true"))) == ["crd/cel-rule-added"]


def test_old_fault_is_no_news():
    assert rules_of(review(ruled("self.most >= 0", "true"), ruled("self.most >= 0"))) == []


def test_spec_goes_without_saying():
    entry = version(FIELDS)
    entry["schema"]["openAPIV3Schema"]["x-kubernetes-validations"] = [{"rule": "!has(self.spec.most)"}]

    assert rules_of(review({PATH: crd(entry)})) == []
