"""CEL rules are judged by what they admit."""

import json

import pytest

from rules.lib import cel
from tests.rules.crd.builders import changed, summary

ITEM = "{type: object, required: [type], properties: {name: {type: string}, type: {type: string, enum: [A, B%s]}}}"
FIELDS = (
    "num: {type: integer, minimum: 0}, m: {type: integer}, s: {type: string}, e: {type: string, enum: [a, b]},"
    " d: {type: string, format: duration}, max-age: {type: integer}, tags: {type: object, additionalProperties:"
    " {type: string}}, list: {type: array, maxItems: 9, items: %s}"
)


def spec(rules, *, grown=False):
    """A grown schema has the field `fresh` and the item type `C`."""
    fields = FIELDS % (ITEM % ", C") + ", fresh: {type: string}" if grown else FIELDS % (ITEM % "")
    entries = [rule if isinstance(rule, dict) else {"rule": rule} for rule in rules]
    required = "required: [num, m, s, e, d, list]"
    return f"properties: {{{fields}}}, {required}, x-kubernetes-validations: {json.dumps(entries)}"


def judged(old, new):
    return changed(spec(old), spec([new], grown=True))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([], "!has(self.fresh) || isURL(self.fresh)"),
        ([], "has(self.fresh) ? self.num > 3 : true"),
        ([], "self.?fresh.orValue('') != 'x'"),
        ([], "!has(oldSelf.fresh) || self.fresh == oldSelf.fresh"),
        ([], "self.num > -1 && self.e in ['a', 'b', 'c']"),
        ([], "self.e.lowerAscii() == self.e"),
        ([], "self.list.filter(i, i.type == 'C').size() <= 1"),
        ([], "!(self.list.exists(i, i.type == 'A') && self.list.exists(i, i.type == 'C'))"),
        (["isURL(self.s)"], "self.s == '' ||\n  isURL( self.s )"),
        (["self.num < self.m"], "self.m >= self.num"),
        (["self.num <= 5", "self.m <= 5"], "!(self.num > 9 || self.m > 9)"),
        (["self.s.startsWith('ab')"], 'self.s.matches(r"^a\\w")'),
        (["size(self.s) < 10"], "self.s.size() <= 20"),
        (["self.d < duration('1h')"], "self.d <= duration('90m')"),
        (["self.list.all(i, i.type == 'A')"], "self.list.all(j, j.type != 'B')"),
        (["self.list.filter(i, has(i.name)).size() <= 1"], "self.list.filter(i, has(i.name)).size() < 3"),
        (["has(self.tags)"], "(has(self.tags) ? 1 : 0) + (has(self.fresh) ? 1 : 0) == 1"),
        (["self.num == oldSelf.num"], "self.num >= oldSelf.num"),
    ],
)
def test_rule_that_refuses_nothing_new_is_silent(old, new):
    assert judged(old, new) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([], "self.fresh != 'x'"),
        ([], "!has(self.max__dash__age) || self.max__dash__age != 77"),
        ([], "self.num <= self.m + 5"),
        ([], "!isIP(self.s)"),
        ([], "!has(self.tags) || self.tags.all(k, self.tags[k] != 'x' || size(k) < 30)"),
        ([], "self.list.all(a, self.list.exists_one(b, a.type == b.type))"),
        ([], "size(self.list) < 2 || self.list[1].type == 'A'"),
        ([], {"rule": "oldSelf.hasValue() || self.num == 0", "optionalOldSelf": True}),
        (["self.num <= self.m"], "self.num < self.m"),
        (["self.d < duration('2h')"], "self.d < duration('1h')"),
        (["self.s.startsWith('a') || self.num == 40"], "self.s.startsWith('a')"),
        (["self.list.exists(i, i.type == 'A')"], "self.list.all(i, i.type == 'A')"),
        (["self.list.filter(i, has(i.name)).size() <= 2"], "self.list.filter(i, has(i.name)).size() <= 1"),
    ],
)
def test_narrower_rule_is_an_error_with_a_witness(old, new):
    findings = judged(old, new)

    assert summary(findings) == [("cel-rule-added", "error")]
    assert findings[0].witness
    assert findings[0].error.startswith('The Queue "example" is invalid')


def test_transition_rule_is_explained_with_an_update():
    [finding] = judged([], "self.e == oldSelf.e")

    assert (finding.severity, finding.witness) == ("warning", None)
    assert "`spec.e` can no longer go from `a` to `b`" in finding.message


def test_rule_that_is_neither_proved_nor_refuted_is_a_warning():
    [finding] = judged([], "self.s.lowerAscii().size() == self.s.size()")

    assert finding.severity == "warning"
    assert "neither proved nor refuted" in finding.message


def test_rule_that_became_a_keyword_is_silent():
    old = "properties: {x: {type: string, x-kubernetes-validations: [{rule: \"self == 'a' || self == 'b'\"}]}}"

    assert changed(old, "properties: {x: {type: string, enum: [a, b]}}") == []


def test_without_the_runtime_the_finding_has_no_witness(monkeypatch):
    monkeypatch.setattr(cel, "available", lambda: False)

    [finding] = judged([], "self.num != 3")

    assert (finding.severity, finding.witness) == ("error", None)


@pytest.mark.parametrize(
    "rule",
    [
        "",
        "(",
        "self.",
        "'a",
        "(" * 500,
        "1" + " + 1" * 3000,
        "has(1)",
        "size()",
        "[].all()",
        "self[self]",
        "-self",
        "{}",
    ],
)
def test_malformed_rule_does_not_crash(rule):
    assert [finding.rule for finding in judged([], rule)] in ([], ["crd/cel-rule-added"])
