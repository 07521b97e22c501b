"""Seeded random changes to a schema: some break it, some only look as if they did."""

from copy import deepcopy

from rules.lib.apiserver.legality import faults
from rules.lib.openapi.schema import INT_OR_STRING, LIST_MAP_KEYS, LIST_TYPE, PRESERVE, VALIDATIONS
from tests.rules.crd.generate import as_definition, crd_for, random_node, random_schema
from tests.rules.crd.samples import FORMATS, PATTERNS, RULES

_STRUCTURE = ("type", "properties", "items", "additionalProperties")


def random_change(rng):
    """An old and a new CRD that differ, and that the API server both accepts."""
    while True:
        old = random_schema(rng, depth=2)
        for _ in range(rng.randint(0, 2)):
            _add_rule(rng, rng.choice(list(_nodes(old["properties"]["spec"]))))
        new = deepcopy(old)
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            rng.choice(_MUTATIONS)(
                rng, rng.choice([node for top in new["properties"].values() for node in _nodes(top)])
            )
        crds = [crd_for(schema, "example.com") for schema in (old, new)]
        if old != new and not any(faults(as_definition(crd)) for crd in crds):
            return crds if rng.random() < 0.6 else crds[::-1]


def _nodes(schema):
    yield schema
    for child in [*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(child, dict):
            yield from _nodes(child)


def _replace(rng, schema):
    schema.clear()
    schema.update(random_node(rng, 1))


def _borrow_keyword(rng, schema):
    for _ in range(30):
        other = random_node(rng, 1)
        keywords = [keyword for keyword in other if keyword not in _STRUCTURE]
        if other.get("type") == schema.get("type") and keywords:
            keyword = rng.choice(keywords)
            schema[keyword] = other[keyword]
            return


def _drop_keyword(rng, schema):
    schema.pop(rng.choice(list(schema) or [None]), None)


def _nudge(rng, schema):
    for keyword, value in schema.items():
        if keyword.startswith(("min", "max")) and rng.random() < 0.6:
            schema[keyword] = max(0, value + rng.choice([-1, 1]))
        elif keyword in ("pattern", "format"):
            schema[keyword] = rng.choice(PATTERNS if keyword == "pattern" else list(FORMATS))
        elif keyword in ("enum", "anyOf", "oneOf", "allOf", LIST_MAP_KEYS):
            schema[keyword] = rng.sample(value, rng.randint(1, len(value)))


def _change_property(rng, schema):
    if "properties" in schema:
        name = rng.choice([*schema["properties"], "fresh", "extra"])
        if name not in schema["properties"]:
            schema["properties"][name] = random_node(rng, 1)
        elif rng.random() < 0.5:
            del schema["properties"][name]
            return
        if rng.random() < 0.5:
            schema["required"] = sorted({name} ^ set(schema.get("required", [])))


def _widen_type(rng, schema):
    if schema.get("type") == "integer" and rng.random() < 0.5:
        schema["type"] = "number"
    elif schema.get("type") in ("integer", "string"):
        del schema["type"]
        schema[INT_OR_STRING] = True
    elif schema.get("type") == "array":
        schema[LIST_TYPE] = rng.choice(["set", "atomic"])
        schema.pop(LIST_MAP_KEYS, None)
    else:
        schema[rng.choice([PRESERVE, "nullable"])] = True


def _condition(rng, schema, subject="self"):
    kind = schema.get("type")
    if kind in ("integer", "number"):
        return f"{subject} {rng.choice(['<', '<=', '>', '>='])} {rng.randint(-1, 8)}"
    if kind == "string" and "format" not in schema:
        tests = [*RULES["string"], "size(self) <= 12", "self != ''", "!self.endsWith('c')", "self.contains('b')"]
        return "(" + rng.choice(tests).replace("self", subject) + ")"
    if kind == "boolean":
        return subject
    if kind == "array":
        item = f"x{len(subject)}"
        test = _condition(rng, schema.get("items", {}), item)
        forms = [f"all({item}, {test})", f"exists({item}, {test})", f"filter({item}, {test}).size() <= 1", "size() < 3"]
        return f"{subject}.{rng.choice(forms)}"
    if names := [name for name in schema.get("properties", {}) if name.isalpha() and name != "namespace"]:
        name = rng.choice(names)
        field = f"{subject}.{name}"
        test = _condition(rng, schema["properties"][name], field)
        return rng.choice([f"has({field})", f"(!has({field}) || {test})", f"(has({field}) && {test})", test])
    return "true"


def _add_rule(rng, schema):
    one, other = _condition(rng, schema), _condition(rng, schema)
    rule = rng.choice([one, one, f"!({one})", f"{one} || {other}", f"{one} ? {other} : true", "self == oldSelf"])
    schema.setdefault(VALIDATIONS, []).append({"rule": rule})


def _extend_rule(rng, schema):
    for entry in schema.get(VALIDATIONS, []):
        form = rng.choice(["({0}) || {1}", "({0}) && {1}", "{1} ? ({0}) : true", "!(!({0}) && {1})"])
        entry["rule"] = form.format(entry["rule"], _condition(rng, schema))


def _add_guarded_rule(rng, schema):
    if "properties" in schema:
        rule = f"!has(self.fresh) || {_condition(rng, schema)}"
        schema["properties"]["fresh"] = random_node(rng, 0)
        schema.setdefault(VALIDATIONS, []).append({"rule": rule})


_MUTATIONS = [
    *(_replace, _borrow_keyword, _borrow_keyword, _drop_keyword, _nudge, _nudge, _change_property, _change_property),
    *(_widen_type, _add_rule, _add_rule, _extend_rule, _extend_rule, _add_guarded_rule),
]
