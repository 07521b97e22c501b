"""Runs the example in each rule's explanation."""

import re

import pytest

from rules.engine.registry import all_rules
from tests.harness import fixed, review, rules_of, tier_of
from tests.programs import require


@pytest.mark.parametrize("rule", all_rules().values(), ids=all_rules())
def test_example(rule):
    example = rule.example
    if any(path.endswith("Chart.yaml") for path in example.beside):
        require("helm")
    base = {**example.beside, **({} if example.old is None else {example.path: example.old})}
    wrong = {**example.beside, example.path: example.wrong}

    findings = [finding for finding in review(wrong, base).findings if finding.rule == rule.id]

    assert {tier_of(finding) for finding in findings} == {example.patch}
    assert rule.id not in rules_of(review({**example.beside, example.path: example.right}, base))
    for finding in findings if example.patch else ():
        assert rules_of(review(fixed(wrong, finding), base)).count(rule.id) < len(findings)
        assert example.patch == "safe" or re.fullmatch(r"Only if .+\.", finding.unsafe_fix.condition)


@pytest.mark.parametrize("rule", [rule for rule in all_rules().values() if rule.example.patch], ids=lambda it: it.id)
def test_a_rule_with_a_patch_says_when_it_is_safe(rule):
    assert "safe" in rule.patch.lower()
