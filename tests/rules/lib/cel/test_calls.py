"""Calls and comparisons that do not compile, held against a real kube-apiserver."""

import pytest

from rules.lib.apiserver.legality import faults
from rules.lib.cel.calls import _FUNCTIONS, _MISNAMED
from rules.lib.openapi.schema import INT_OR_STRING, PRESERVE, VALIDATIONS
from tests.apiserver import unique_group
from tests.rules.crd.generate import as_definition, crd_for
from tests.rules.lib.apiserver.comparison import is_among

STRING = {"type": "string", "maxLength": 9}
TYPES = [
    STRING,
    STRING | {"nullable": True},
    *({"type": name} for name in ("integer", "number", "boolean")),
    *(STRING | {"format": name} for name in ("duration", "date", "date-time", "byte", "uuid")),
    {INT_OR_STRING: True, "maxLength": 9},
    {"type": "array", "maxItems": 3, "items": STRING},
    {"type": "object", "maxProperties": 3, "additionalProperties": STRING},
    {"type": "object", "properties": {"a": STRING}},
    {"type": "object", "additionalProperties": True},
    {"type": "object", PRESERVE: True},
]


def with_rule(schema, rule):
    entry = rule if isinstance(rule, dict) else {"rule": rule}
    return crd_for({"type": "object", "properties": {"f": schema | {VALIDATIONS: [entry]}}}, unique_group())


def assert_agreement(apiserver, crd):
    found, response = faults(as_definition(crd)), apiserver.create(crd, dry_run=True)
    assert response.ok == (not found), (crd["spec"]["versions"], response.message)
    assert all(is_among(fault.text, response.causes) for fault in found), (found, response.causes)
    return response.ok


@pytest.mark.parametrize("rule", ["self != null", "null == self", "size(self) > 0", "self.size() > 0"])
def test_types_that_take_a_size_or_a_null(apiserver, rule):
    assert {assert_agreement(apiserver, with_rule(schema, rule)) for schema in TYPES} == {True, False}


@pytest.mark.parametrize("call", ["matches('a')", "contains('a')", "endsWith('a')", "lowerAscii() == 'a'"])
def test_string_function_is_faulted_only_where_the_server_refuses_it(apiserver, call):
    crds = [with_rule(schema, f"self.{call}") for schema in TYPES]
    faulted = [crd for crd in crds if faults(as_definition(crd))]

    assert faulted
    assert not any(assert_agreement(apiserver, crd) for crd in faulted)


@pytest.mark.parametrize(
    "rule",
    [
        "self.matches('^(?!a)')",
        "true || self.matches('a{2000}')",
        r"self.matches(r'(a)\1')",
        r"self.matches('\d')",
        "matches(self, '(')",
        "self.find('(') == ''",
        "self.findAll('[', 1).size() == 0",
        {"rule": "true", "messageExpression": "self.find('(')"},
        "duration(self) > duration('1d')",
        "duration(self) > duration('')",
        "self.startswith('a')",
        "self.starts_with('a')",
        "isUrl(self)",
        "self.split('/').any(part, part == 'a')",
        *(f"self.{name}() == 1" for names in _MISNAMED.values() for name in names.split()),
    ],
    ids=str,
)
def test_rule_is_refused_in_the_servers_words(apiserver, rule):
    assert not assert_agreement(apiserver, with_rule(STRING, rule))


@pytest.mark.parametrize(
    "rule",
    [
        "self.matches('(' + '')",
        r"self.matches('^\\d\\.\\pL(?i)a\\z')",
        r"self.matches(r'(?P<name>\d)') || self == '\'\"\?\`\x41\101\u00e9\U0001F600\U0010FFFF'",
        "'('.matches(self)",
        "dyn(self) != null && null == null",
        {"rule": "oldSelf != null", "optionalOldSelf": True},
        "[duration('0'), duration('-1.5h.5m'), duration('1.µs'), duration('1μs')].size() > 0",
        "[self].existsOne(index, part, part == 'a') && [self].exists_one(length, length == 'a')",
    ],
    ids=str,
)
def test_near_miss_is_accepted(apiserver, rule):
    assert assert_agreement(apiserver, with_rule(STRING, rule))


def test_every_name_that_is_suggested_exists(apiserver):
    for name in set(_FUNCTIONS.split()) - {"all", "exists", "exists_one", "existsOne", "filter", "map", "has"}:
        assert "undeclared" not in apiserver.create(with_rule(STRING, f"self.{name}()"), dry_run=True).message


def test_function_of_a_later_release_is_passed_over():
    assert faults(as_definition(with_rule(STRING, "self.includes('a') && fromTheFuture(self)"))) == []
