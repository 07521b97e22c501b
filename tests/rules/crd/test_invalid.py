import random
from copy import deepcopy

import pytest
import yaml

from rules.lib.apiserver.example import queue_crd
from rules.lib.apiserver.legality import faults
from tests.harness import fixed, patch_of, review
from tests.rules.crd.generate import as_definition, crd_for, random_schema
from tests.rules.crd.samples import JUNK

PATH = "crds/queue.yaml"
VALID = queue_crd("size: {type: integer}")
LIST = "topics:\n  type: array\n  items: {type: string}\n"


def found(text, before=None):
    report = review({PATH: text}, before and {PATH: before})
    return [finding for finding in report.findings if finding.rule == "crd/invalid"]


def ruled(rule, schema="type: object\n  properties: {size: {type: integer}}"):
    return queue_crd(f'limits:\n  {schema}\n  x-kubernetes-validations:\n    - rule: "{rule}"')


def test_a_fault_is_told_on_its_line_in_the_servers_words():
    text = queue_crd("name:\n  type: string\n  pattern: ^(?!kube-)")
    [finding] = found(text)
    assert text.splitlines()[finding.location.line - 1].strip() == "pattern: ^(?!kube-)"
    assert finding.severity == "error"
    assert "`spec.name`" in finding.message
    assert finding.error == (
        "spec.validation.openAPIV3Schema.properties[spec].properties[name].pattern: Invalid value: "
        '"^(?!kube-)": must be a valid regular expression, but isn\'t: '
        "error parsing regexp: invalid or unsupported Perl syntax: `(?!`"
    )


@pytest.mark.parametrize(
    "text",
    [
        VALID.replace("name: queues.", "name: queue."),
        VALID.replace("storage: true", "storage: false"),
        queue_crd(LIST + "  uniqueItems: true"),
        queue_crd("a:\n  properties: {b: {type: string}}"),
        queue_crd("a:\n  type: object\n  x-kubernetes-preserve-unknown-fields: false"),
        queue_crd("a:\n  type: object\n  properties: {b: {type: string}}\n  additionalProperties: false"),
        queue_crd("a:\n  type: string\n  maxlength: 3"),
        queue_crd("a:\n  type: array\n  x-kubernetes-list-type: set\n  items:\n    type: object"),
        queue_crd(
            "a:\n  type: array\n  x-kubernetes-list-type: map\n  x-kubernetes-list-map-keys: [b]\n"
            "  items:\n    type: object\n    properties: {b: {type: string}}"
        ),
    ],
)
def test_the_server_refuses_the_crd_and_takes_it_once_fixed(apiserver, text):
    [finding] = found(text)
    mended = fixed({PATH: text}, finding)[PATH]
    assert not apiserver.create(yaml.safe_load(text), dry_run=True, strict=True).ok
    assert apiserver.create(yaml.safe_load(mended), dry_run=True, strict=True).ok


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (ruled("self.sise > 0"), "undefined field 'sise'"),
        (ruled("self.size == '1'"), "no matching overload for '_==_' applied to '(int, string)'"),
        (ruled("size > 0"), "undeclared reference to 'size'"),
        (ruled("self.size >"), "Syntax error"),
        (ruled("self.size"), "must evaluate to a bool"),
        (ruled("self.all(a, a.matches('^[a-z]+$'))", "type: array\n  items: {type: string}"), "more than 100x"),
        (queue_crd("a: {type: integer, minimum: 1, default: 0}"), "should be greater than or equal to 1"),
        (queue_crd("a: {type: integer, exclusiveMinimum: 0}"), "cannot unmarshal number"),
    ],
)
def test_faults_that_have_no_fix(text, error):
    [finding] = found(text)
    assert error in finding.error
    assert not patch_of(finding)


@pytest.mark.parametrize(
    "rule",
    [
        "self.size.fromTheFuture()",
        "[1].future(x, x > self.size)",
        "{'a': 1}.a < self.size",
        "self.?size.optMap(s, s > 0).orValue(true)",
        "type(self.size) == int && self.size < 1.5 && -1.5 < 0.0",
        "sets.contains([1], [self.size])",
    ],
)
def test_cel_that_the_checker_does_not_know_is_left_alone(rule):
    assert not found(ruled(rule))


def test_an_unknown_keyword_is_a_warning():
    [finding] = found(queue_crd("a: {type: string, const: b}"))
    assert finding.severity == "warning"
    assert finding.error.startswith("strict decoding error: unknown field")


def test_an_old_fault_is_not_news_but_one_beside_it_is():
    before = queue_crd("a: {description: Old.}")
    assert not found(before.replace("Old.", "New."), before)
    [finding] = found(queue_crd("a: {description: New.}\nb: {}"), before)
    assert "`spec.b`" in finding.message


def test_an_unchanged_rule_is_checked_again_when_a_bound_above_it_goes():
    item = "{type: string, maxLength: 99, x-kubernetes-validations: [{rule: \"self.matches('^[a-z]+$')\"}]}"
    after = queue_crd(f"a:\n  type: array\n  items: {item}")
    before = after.replace("type: array", "type: array\n" + " " * 18 + "maxItems: 9")
    assert not found(before)
    [finding] = found(after, before)
    assert "exceeds budget" in finding.error


def test_a_crd_that_exists_is_not_renamed_by_a_fix():
    [finding] = found(VALID.replace("plural: queues", "plural: lines"), VALID)
    assert not patch_of(finding)


def test_a_patch_is_not_an_incomplete_crd():
    assert not found(VALID[: VALID.index("  group:")] + "  conversion: {strategy: Webhook}\n")


def test_a_placeholder_in_a_name_is_left_to_the_tool_that_fills_it():
    assert not found(VALID.replace("example.com", "${GROUP}"))


def test_v1beta1_needs_no_structural_schema():
    head = VALID[: VALID.index("  versions:")].replace("k8s.io/v1", "k8s.io/v1beta1")
    assert not found(head + "  version: v1\n  validation: {openAPIV3Schema: {properties: {a: {}}}}\n")


def test_no_value_in_any_place_crashes_the_check():
    refused = 0
    for seed in range(400):
        rng = random.Random(seed)
        crd = crd_for(random_schema(rng, depth=2), "example.com", subresources={"status": {}})
        container, step = rng.choice(list(_slots(crd)))
        container[step] = deepcopy(rng.choice(JUNK))
        definition = as_definition(crd)
        refused += bool(definition and faults(definition))
    assert refused > 200


def _slots(value):
    for step in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, step
        yield from _slots(value[step])


@pytest.mark.parametrize(("count", "comments"), [(3, 3), (4, 1)])
def test_many_faults_without_a_patch_are_one_comment(count, comments):
    fields = (f"f{it}: {{type: string, pattern: '(?!{it})'}}" for it in range(count))
    report = review({PATH: queue_crd("\n".join(fields))})

    assert (len(report.findings), len(report.comments)) == (count, comments)
