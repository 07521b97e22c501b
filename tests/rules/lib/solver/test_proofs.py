"""Rules over lists, quantities, durations and addresses: what is proved harmless, and what must not be."""

import json
import random
from itertools import product

import pytest

from rules.crd.compare.comparison import breaks_between
from rules.lib.apiserver.admission import admit
from rules.lib.openapi.schema import VALIDATIONS
from tests.rules.crd.builders import changed, field, summary
from tests.rules.crd.generate import as_definition, crd_for, trial_seeds

STRING = "type: string, maxLength: 64"
NUMBERS = "type: array, maxItems: 8, items: {type: integer}"
FIELDS = (
    "name: {type: string, maxLength: 9}, port: {type: integer}, note: {type: integer},"
    " age: {type: string, format: duration}"
)
ITEMS = f"type: array, maxItems: 8, items: {{type: object, required: [name, port, age], properties: {{{FIELDS}}}}}"
SET = f"{NUMBERS}, x-kubernetes-list-type: set"


def keyed(keys):
    return f"{ITEMS}, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [{keys}]"


def unique(*names):
    return f"self.all(a, self.exists_one(b, {' && '.join(f'a.{name} == b.{name}' for name in names)}))"


def ruled(schema, rule):
    return field(f"{schema}, {VALIDATIONS}: [{{rule: {json.dumps(rule)}}}]" if rule else schema)


@pytest.mark.parametrize(
    ("schema", "old", "new"),
    [
        (ITEMS, unique("name"), "self.all(x, self.exists_one(y, x.name == y.name))"),
        (NUMBERS, "self.map(a, a * 2).sum() < 9", "self.map(b, b * 2).sum() < 20"),
        (NUMBERS, "self.exists(k, k == 1)", "self.exists(k, k == 1 || k == 2)"),
        (NUMBERS, "self.exists_one(k, k > 5)", "self.exists(k, k > 3)"),
        (NUMBERS, "!self.all(k, k < 5)", "self.exists(k, k > 3)"),
        (ITEMS, "self.exists(i, i.note == 1)", "self.exists(i, i.note in [1, 2])"),
        (STRING, "quantity(self).isGreaterThan(quantity('1Gi'))", "quantity(self).isGreaterThan(quantity('1Mi'))"),
        (STRING, "quantity(self).isLessThan(quantity('500m'))", "quantity('0.5').compareTo(quantity(self)) >= 0"),
        (keyed("name"), "", unique("name")),
        (keyed("name"), "", unique("port", "name")),
        (keyed("name"), "", "self.all(a, size(self.filter(b, b.name == a.name)) == 1)"),
        (SET, "", "self.all(a, self.exists_one(b, a == b))"),
    ],
)
def test_harmless_rule_is_silent(schema, old, new):
    assert changed(ruled(schema, old), ruled(schema, new)) == []


@pytest.mark.parametrize(
    ("schema", "old", "new"),
    [
        (STRING, "duration(self) >= duration('1s')", "duration(self) >= duration('5s')"),
        (STRING, "duration(self) > duration('30s')", "duration(self) >= duration('1m')"),
        (STRING, "duration(self) < duration('45m')", "duration(self) <= duration('30m')"),
        (STRING, "isCIDR(self)", "isCIDR(self) && cidr(self).ip().family() == 4"),
        (STRING, "isCIDR(self)", "isCIDR(self) && cidr(self) == cidr(self).masked()"),
        (STRING, "isIP(self)", "isIP(self) && !ip(self).isLoopback()"),
        (STRING, "isURL(self)", "isURL(self) && url(self).getPort() == ''"),
        (STRING, "quantity(self).isGreaterThan(quantity('1G'))", "quantity(self).isGreaterThan(quantity('1Gi'))"),
        (STRING, "!quantity(self).isLessThan(quantity('1Ki'))", "quantity(self).isGreaterThan(quantity('1024'))"),
        (NUMBERS, "self.exists(k, k == 1 || k == 2)", "self.exists(k, k == 1)"),
        (NUMBERS, "self.exists(k, k == 1)", "self.exists_one(k, k == 1 || k == 2)"),
        (NUMBERS, "self.all(a, self.exists(b, a <= b))", "self.all(a, self.exists(b, a < b))"),
        (NUMBERS, "self.all(a, self.exists(a, a > 0))", "self.all(a, self.exists(b, a > 0))"),
        (keyed("name, port"), "", unique("name")),
        (keyed("name"), "", unique("name", "note")),
        (keyed("name"), "", "self.all(a, self.exists_one(b, a.name == a.name))"),
        (keyed("name"), "", "self.all(a, self.exists_one(b, a.name == b.name || a.port == b.port))"),
    ],
)
def test_narrower_rule_is_an_error_with_a_witness(schema, old, new):
    findings = changed(ruled(schema, old), ruled(schema, new))

    assert summary(findings) == [("cel-rule-added", "error")]
    assert findings[0].witness


def test_constant_of_an_old_rule_further_up_is_tried():
    def spec(inner):
        outer = json.dumps("!has(self.x) || duration(self.x) >= duration('7s')")
        return f"{ruled(STRING, inner)}, {VALIDATIONS}: [{{rule: {outer}}}]"

    [finding] = changed(spec(""), spec("duration(self) >= duration('1m')"))

    assert finding.witness


def test_keys_that_differ_may_be_one_duration():
    assert changed(ruled(keyed("age"), ""), ruled(keyed("age"), unique("age")))


@pytest.mark.parametrize(
    ("rule", "keys", "is_silent"),
    [
        (unique("name"), "name", True),
        (unique("name"), "name, port", True),
        (unique("name", "port"), "name", False),
        (f"size(self) > 1 || {unique('name')}", "name", False),
    ],
)
def test_rule_that_becomes_the_keys_of_a_list(rule, keys, is_silent):
    assert (changed(ruled(ITEMS, rule), field(keyed(keys))) == []) is is_silent


def random_loop(rng, outer=None):
    item = "b" if outer else "a"
    tests = [f"{item}.v {sign} {rng.randint(0, 1)}" for sign in ("==", "!=", ">", "<=")] + [f"has({item}.v)"]
    if outer:
        tests += [f"{item}.v {sign} {outer}.v" for sign in ("==", "<", ">=")]
    elif rng.random() < 0.3:
        tests = [random_loop(rng, item), rng.choice(tests)]
    test = rng.choice(["{}", "{} || {}", "{} && {}"]).format(*rng.sample(tests, 2))
    forms = ["all({}, {})", "exists({}, {})", "exists({}, {})", "exists_one({}, {})", "filter({}, {}).size() < 2"]
    return f"{rng.choice(['', '', '!'])}(self.{rng.choice(forms).format(item, test)})"


def test_no_short_list_contradicts_a_proof_about_loops():
    items = {"type": "array", "maxItems": 3, "items": {"type": "object", "properties": {"v": {"type": "integer"}}}}
    lists = [list(each) for size in range(4) for each in product([{}, {"v": 0}, {"v": 1}, {"v": 2}], repeat=size)]
    proved = 0
    for seed in trial_seeds(60):
        rng = random.Random(seed)
        old, new = (items | {VALIDATIONS: [{"rule": random_loop(rng)} for _ in range(count)]} for count in (2, 1))
        crds = [crd_for({"type": "object", "properties": {"x": schema}}, "example.com") for schema in (old, new)]
        if not list(breaks_between(*map(as_definition, crds), converts=None)):
            proved += 1
            broken = [each for each in lists if admit(new, each).errors and admit(old, each).intact]
            assert not broken, f"seed {seed}: {old[VALIDATIONS]} to {new[VALIDATIONS]}"
    assert proved > 5
