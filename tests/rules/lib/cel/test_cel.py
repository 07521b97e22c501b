"""Each expression is given to the model and to a real kube-apiserver, with values on both sides of it."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from rules.lib import cel
from rules.lib.apiserver.admission import admit
from rules.lib.apiserver.legality.meaning import COST_BUDGET
from rules.lib.cel.checker import check
from rules.lib.openapi.schema import INT_OR_STRING, LIST_MAP_KEYS, LIST_TYPE, VALIDATIONS
from tests.apiserver import unique_group
from tests.rules.crd.generate import crd_for
from tests.rules.crd.samples import FORMATS
from tests.rules.lib.apiserver.comparison import disagreement

STRING = {"type": "string", "maxLength": 80}
INTEGER = {"type": "integer"}
QUANTITIES = ["1", "1Gi", "1024Mi", "500m", "0.5", "1e3", "1k", "1K", "-1", "+2", "1.5Gi", "", "1 Gi", "abc", "0"]
VERSIONS = ["1.2.3", "1.10.0", "v1.2.3", "1.2", "01.2.3", "1.2.3-rc.1", "1.2.3-rc.01", "1.2.3+b", "2", "", "1.2.3-a"]
WORDS = ["", "a", "Ab", "a,b", " a ", "é€", "a1b22", "12", "a-", "a.b", "a/b", "a" * 64]


def listed(items, **keywords):
    return {"type": "array", "items": items, "maxItems": 10, **keywords}


def fields(**properties):
    return {"type": "object", "properties": properties}


def formatted(name):
    return {"type": "string", "format": name, "maxLength": 40}


# The schema, its values, and rules.
TABLE = {
    "strings": (STRING, WORDS, [
        "self.lowerAscii() == self", "self.upperAscii() == 'A'", "self.trim() == 'a'", "size(self) == 2",
        "self.split(',') == ['a', 'b']", "self.replace('a', 'b') == 'b'", "self.indexOf('b') == 2",
        "self.lastIndexOf('a') == 0", "size(self) > 1 && self.substring(1) == '€'", "'%s!'.format([self]) == 'a!'",
        "self.find('[0-9]+') == '1'", "self.findAll('[0-9]+') == ['1', '22']", "self.findAll('[0-9]*', 2).size() == 2",
        "self.matches(r'^\\w+$')", "int(self) > 5", "self != 'oldSelf' // a comment", "self.indexOf('a', 0) == 0",
        "matches(self, '^([0-9]{1,5}(h|m)?){1,4}$')",
    ]),
    "formats": (STRING, WORDS, [
        *(f"!format.{name}().validate(self).hasValue()" for name in (
            "dns1123Label", "dns1123Subdomain", "dns1035Label", "qualifiedName", "dns1123LabelPrefix", "labelValue",
            "dns1123SubdomainPrefix", "uri", "byte",
        )),
        "format.named('labelValue').value().validate(self).orValue([]).size() == 0",
        "!format.named(self).hasValue()",
    ]),
    "urls": (STRING, FORMATS["uri"], [
        "isURL(self)", "url(self).getScheme() == 'http'", "isURL(self) && url(self).getHost() == 'a:80'",
        "isURL(self) && url(self).getHostname() in ['a', '::1']", "isURL(self) && url(self).getPort() == '80'",
        "isURL(self) && url(self).getEscapedPath() in ['/x', '/%20b', '/%C3%A9']",
        "isURL(self) && url(self).getQuery() == {'y': ['1', '2'], 'z': ['']}",
    ]),
    "addresses": (STRING, FORMATS["ipv4"], [
        "isIP(self)", "ip(self).family() == 4", "ip.isCanonical(self)", "isIP(self) && string(ip(self)) == self",
        *(f"isIP(self) && ip(self).is{what}()" for what in (
            "Unspecified", "Loopback", "LinkLocalUnicast", "LinkLocalMulticast", "GlobalUnicast",
        )),
        "isIP(self) && cidr('10.0.0.0/8').containsIP(ip(self))",
    ]),
    "networks": (STRING, FORMATS["cidr"], [
        "isCIDR(self)", "cidr(self).prefixLength() == 8", "isCIDR(self) && cidr(self) == cidr(self).masked()",
        "isCIDR(self) && cidr(self).ip().family() == 6", "isCIDR(self) && cidr(self).containsCIDR('10.1.0.0/16')",
    ]),
    "quantities": (STRING, QUANTITIES, [
        "isQuantity(self)", "quantity(self).isGreaterThan(quantity('1'))", "quantity(self) == quantity('1Gi')",
        "quantity(self).compareTo(quantity('0.5')) == 0", "sign(quantity(self)) == 1",
        "quantity(self).add(1).sub(quantity('500m')).isLessThan(quantity('2'))",
        "quantity(self).asApproximateFloat() < 0.75",
    ]),
    "whole quantities": (STRING, ["1", "1Gi", "500m", "1k", "-1"], [
        "quantity(self).isInteger()", "quantity(self).asInteger() == 1000",
    ]),
    "versions": (STRING, VERSIONS, [
        "isSemver(self)", "isSemver(self, true)", "semver(self).isLessThan(semver('1.2.3'))",
        "isSemver(self, true) && semver(self, true).minor() == 2", "semver(self) == semver('1.2.3')",
        "semver(self).compareTo(semver('1.2.3-b')) > 0", "semver(self).major() + semver(self).patch() == 4",
    ]),
    "lists": (listed(INTEGER), [[], [1], [2, 1], [1, 2, 2]], [
        "self.isSorted()", "self.sum() == 3", "self.min() == 1", "self.max() == 2", "self.indexOf(2) == 1",
        "self.lastIndexOf(2) == 2", "sets.contains(self, [2])", "sets.equivalent(self, [1, 2])",
        "sets.intersects(self, [2, 3])", "self.all(i, v, v > i)", "self.all(a, self.exists_one(b, a == b))",
        "self.filter(x, x > 1).map(x, x * 2) == [4]", "self[1] == 1", "self[?0].orValue(0) == 1",
    ]),
    "joined": (listed(STRING), [[], ["a", "b"]], ["self.join('-') == 'a-b'", "self.indexOf('b') == 1"]),
    "objects": (
        fields(**{"a": INTEGER | {"nullable": True}, "max-age": INTEGER, "namespace": STRING, "x.y/z__": INTEGER}),
        [{}, {"a": None}, {"a": 1, "max-age": 2}, {"namespace": "a", "x.y/z__": 1}],
        [
            "has(self.a)", "self.a == 1", "self.max__dash__age > self.a", "self.__namespace__ == 'a'",
            "has(self.namespace)", "has(self.x__dot__y__slash__z__underscores__)", "self.?a.orValue(1) == 1",
            "self.a == 1 || !has(self.a)",
        ],
    ),
    "maps": ({"type": "object", "additionalProperties": INTEGER, "maxProperties": 5}, [{}, {"a-b": 1}, {"c": 2}], [
        "'a-b' in self", "self.all(k, self[k] == 1)", "self['c'] == 2", "self.exists(k, v, k == 'c' && v == 2)",
    ]),
    "numbers": ({"type": "number"}, [0, 1, 1.5], ["self / 2.0 == 0.5", "self > 1", "type(self) == double", "1 < 1.5"]),
    "int or string": ({INT_OR_STRING: True, "maxLength": 9}, [1, 2, "1", "50%"], [
        "type(self) == int ? self == 1 : self.endsWith('%')", "self == 1",
    ]),
    "durations": (formatted("duration"), ["5s", "1h30m", "-1.5h", "1d", "3 days"], [
        "self >= duration('1h')", "self.getHours() == 24",
    ]),
    "times": (
        listed(fields(at=formatted("date-time"), on=formatted("date"), note=STRING)),
        [[], [{"at": "2024-01-01T01:00:00+02:00", "on": "2024-01-01"}], [{"at": "2024-06-01T00:00:00Z", "note": "a"}]],
        ["self.all(x, x.at < x.on)", "self.exists(x, x.at + duration('1h') == timestamp('2024-01-01T00:00:00Z'))"],
    ),
    "bytes": (formatted("byte"), ["YQ==", "YWJj"], ["self == b'a'", "size(self) == 3"]),
    "entries": (fields(a=INTEGER), [{"a": 1}, {"a": 2}], [
        {"rule": "self.a == 1", "messageExpression": "'a is %d'.format([self.a])", "fieldPath": ".a"},
        {"rule": "self.a == 1", "message": " Not one. ", "reason": "FieldValueForbidden"},
        {"rule": "self.a == 1", "reason": "FieldValueRequired"},
        {"rule": "self.a == 1", "reason": "FieldValueDuplicate"},
        {"rule": "self == oldSelf && false"},
        {"rule": "oldSelf.hasValue() || self.a == 1", "optionalOldSelf": True},
        {"rule": "oldSelf.?a.orValue(1) == self.a", "optionalOldSelf": True},
    ]),
}  # fmt: skip


def with_rule(schema, rule):
    return schema | {VALIDATIONS: [{"rule": rule} if isinstance(rule, str) else rule]}


@pytest.fixture(scope="module")
def installed(apiserver):
    """One CRD, with a field for each rule."""
    properties = {
        f"{topic} {index}": with_rule(schema, rule)
        for topic, (schema, _, rules) in TABLE.items()
        for index, rule in enumerate(rules)
    }
    properties |= {name: {"type": "string", "format": name} for name in FORMATS}
    crd = crd_for(with_rule(fields(**properties), "self.metadata.name != self.kind"), unique_group())
    apiserver.install(crd)

    def compare(field, value):
        meta = {"apiVersion": f"{crd['spec']['group']}/v1", "kind": "Widget", "metadata": {"name": "a"}}
        return disagreement(apiserver, crd, meta | {field: value})

    return compare


@pytest.mark.parametrize("topic", TABLE)
def test_rules_are_decided_as_the_server_decides_them(installed, topic):
    _, values, rules = TABLE[topic]
    results = [(rule, value, *installed(f"{topic} {i}", value)) for i, rule in enumerate(rules) for value in values]
    wrong = [result for result in results if result[2] == "undecided" or result[3]]
    assert not wrong, "\n".join(map(str, wrong))
    assert {result[2] for result in results} == {"accepted", "refused"}


def test_every_rule_compiles_and_its_cost_is_never_overestimated(apiserver):
    """With as many copies of each field as the budget has units, the factor in the server's error is the cost."""
    rules = [(schema, rule) for schema, _, rules in TABLE.values() for rule in rules if isinstance(rule, str)]
    item = fields(**{f"f{index}": with_rule(schema, rule) for index, (schema, rule) in enumerate(rules)})
    crd = crd_for(fields(copies=listed(item, maxItems=COST_BUDGET + 1)), unique_group())
    refusal = apiserver.create(crd, dry_run=True).message
    factors = dict(
        re.findall(r"\[f(\d+)\]\S+ Forbidden: estimated rule cost exceeds budget by factor of (.*?)x", refusal)
    )
    assert len(factors) > 0.9 * len(rules)
    for index, (schema, rule) in enumerate(rules):
        cost, factor = check(rule, {"self": schema}).cost, factors.get(str(index), "0")
        assert factor == "more than 100" or cost <= float(factor), rule


def test_formats_are_checked_as_the_server_checks_them(installed):
    results = [(name, value, *installed(name, value)) for name, values in FORMATS.items() for value in values]
    wrong = [result for result in results if result[2] == "undecided" or result[3]]
    assert not wrong, "\n".join(map(str, wrong))


def test_transition_rules_pair_the_items_of_a_keyed_list():
    item = fields(name=STRING, size=with_rule(INTEGER, "self >= oldSelf"))
    schema = listed(item, **{LIST_TYPE: "map", LIST_MAP_KEYS: ["name"]})
    old = [{"name": "a", "size": 5}, {"name": "b", "size": 1}]
    outcome = admit(schema, [{"name": "b", "size": 2}, {"name": "a", "size": 4}, {"name": "c", "size": 0}], old=old)
    assert [error.field for error in outcome.errors] == [(1, "size")]


@pytest.mark.parametrize(("old", "holds"), [(1, True), (2, False)])
def test_an_optional_old_value_is_wrapped(old, holds):
    assert cel.evaluate({"rule": "oldSelf.value() == self", "optionalOldSelf": True}, INTEGER, 1, old).holds is holds


@pytest.mark.parametrize(
    ("schema", "rule", "value"),
    [
        (STRING, "self.fromTheFuture() || self.x", "a"),
        (STRING, "self ==", "a"),
        (STRING, "size(self) == 1", "a\0b"),
        (STRING, "size(self)", "a"),
        (formatted("uuid"), "size(self) == 1", ["a"]),
        (STRING, "lists.range(9000000000).size() > 0", "a"),
        (STRING, "quantity(self).isInteger()", "1000m"),
        ({"type": "array", "items": INTEGER}, "self.all(a, self.all(b, a + b >= 0))", list(range(500))),
        (fields(a=listed(INTEGER, **{LIST_TYPE: "set"})), "self == oldSelf", {"a": [2, 1]}),
    ],
)
def test_what_cannot_be_evaluated_is_undecided(schema, rule, value):
    old = {"a": [1, 2]} if isinstance(value, dict) else value
    assert admit(with_rule(schema, rule), value, old=old).verdict == "undecided"


def run_python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()


def test_without_the_runtime_rules_are_undecided_and_all_else_works():
    program = f"""
import sys
sys.modules["cel_expr_python"] = None
from rules.lib.apiserver.admission import admit
from rules.lib.apiserver.legality import faults
from tests.rules.crd.generate import as_definition, crd_for
schema = {with_rule(INTEGER | {"maximum": 5}, "self > 1")}
print(admit(schema, 0).verdict, admit(schema, 2).verdict, admit(schema, 6).verdict)
print(len(faults(as_definition(crd_for({with_rule(fields(), "self ==")}, "a.example")))))
"""
    assert run_python(program) == ["undecided", "undecided", "refused", "0"]


def test_the_runtime_is_loaded_only_for_a_rule_on_a_field_that_is_present():
    program = f"""
import sys
from rules.lib.apiserver.admission import admit
for value in {{}}, {{"a": 2}}:
    print(admit({fields(a=with_rule(INTEGER, "self > 1"))}, value).verdict, "cel_expr_python" in sys.modules)
"""
    assert run_python(program) == ["accepted", "False", "accepted", "True"]


@pytest.mark.parametrize(
    ("platform", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.11", True),
        ("linux", "aarch64", "3.14", True),
        ("darwin", "arm64", "3.12", True),
        ("win32", "AMD64", "3.13", True),
        ("linux", "x86_64", "3.15", False),
        ("linux", "s390x", "3.11", False),
        ("win32", "ARM64", "3.11", False),
    ],
)
def test_the_runtime_is_required_only_where_it_has_a_wheel(platform, machine, python, has_wheel):
    project = tomllib.loads((Path(__file__).parents[4] / "pyproject.toml").read_text())["project"]
    [runtime] = [Requirement(line) for line in project["dependencies"] if line.startswith("cel-expr-python")]
    environment = {"sys_platform": platform, "platform_machine": machine, "python_version": python}
    assert runtime.marker.evaluate(environment) is has_wheel
