"""Seeded random schemas that the API server accepts, and resources that mostly fit them."""

import os
from copy import deepcopy

from rules.lib.apiserver.admission import validate
from rules.lib.apiserver.definition import definition_of
from rules.lib.apiserver.pruning import prune
from rules.lib.kube.resource import Resource
from rules.lib.openapi.schema import EMBEDDED, INT_OR_STRING, LIST_MAP_KEYS, LIST_TYPE, PRESERVE, VALIDATIONS
from tests.rules.crd.samples import FORMATS, JUNK, NUMBERS, PATTERNS, RULES, STRINGS

NAMES = ["size", "mode", "host", "items", "max-age", "namespace", "a.b", "kind"]


def trial_seeds(count):
    first = int(os.environ.get("FIRST_SEED", "0"))
    return range(first, first + int(os.environ.get("TRIALS", count)))


def crd_for(schema, group, *, subresources=None):
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"widgets.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [version | ({"subresources": subresources} if subresources else {})],
        },
    }


def as_definition(crd):
    return definition_of(Resource(crd, "crd.yaml", origin=None))


def random_schema(rng, depth=3):
    schema = {"type": "object", "properties": {"spec": _object(rng, depth)}}
    if rng.random() < 0.3:
        schema["properties"]["status"] = _object(rng, 1)
    return schema | _some(rng, 0.15, required=["spec"]) | _some(rng, 0.05, **{PRESERVE: True})


def random_node(rng, depth):
    makers = [_string, _string, _formatted, _integer, _integer, _number, _boolean, _int_or_string, _anything]
    if depth > 0:
        makers += [_object, _object, _object, _list, _list, _set, _keyed_list, _map, _embedded]
    schema = rng.choice(makers)(rng, depth) | _some(rng, 0.12, nullable=True)
    if schema.get("nullable") and "enum" in schema and rng.random() < 0.5:
        schema["enum"].append(None)
    if rng.random() < 0.2:
        value = random_value(rng, schema)
        if value is not None and not prune(schema, value)[1] and _holds_always(schema, value):
            schema["default"] = value
    return schema


def _holds_always(schema, value):
    return validate(schema, value).intact and validate(schema, value, old=value).intact


def _some(rng, chance, **keywords):
    return {keyword: deepcopy(value) for keyword, value in keywords.items() if rng.random() < chance}


def _with_rule(rng, schema, kind, chance=0.2):
    if rng.random() < chance:
        schema[VALIDATIONS] = [{"rule": rng.choice(RULES[kind])} | _some(rng, 0.3, message="not so")]
        # Bounds keep the rule's estimated cost within the server's budget.
        bound = {"string": "maxLength", None: "maxLength", "array": "maxItems"}.get(schema.get("type"))
        if bound:
            schema.setdefault(bound, 40)
    return schema


def _with_junctor(rng, schema, branch):
    if rng.random() < 0.12:
        junctor = rng.choice(["anyOf", "oneOf", "allOf", "not"])
        schema[junctor] = branch() if junctor == "not" else [branch(), branch()]
    return schema


def _string(rng, depth=0):
    schema = {"type": "string"} | _some(
        rng,
        0.18,
        minLength=rng.randint(0, 3),
        maxLength=rng.randint(3, 12),
        pattern=rng.choice(PATTERNS),
        enum=rng.sample(STRINGS, 3),
    )
    return _with_rule(rng, _with_junctor(rng, schema, lambda: {"pattern": rng.choice(PATTERNS)}), "string")


def _formatted(rng, depth):
    return {"type": "string", "format": rng.choice(list(FORMATS))}


def _bounds(rng, choices):
    low, high = sorted(rng.sample(choices, 2))
    return _some(rng, 0.35, minimum=low, maximum=high) | _some(rng, 0.15, exclusiveMinimum=True, exclusiveMaximum=True)


def _integer(rng, depth=0):
    schema = {"type": "integer"} | _bounds(rng, range(-2, 11))
    schema |= _some(rng, 0.1, multipleOf=rng.randint(2, 3), enum=rng.sample(range(8), 3), format="int32")
    return _with_rule(rng, _with_junctor(rng, schema, lambda: _bounds(rng, range(8))), "integer")


def _number(rng, depth):
    schema = {"type": "number"} | _bounds(rng, NUMBERS)
    schema |= _some(rng, 0.1, multipleOf=rng.choice([0.5, 0.1, 2, 2.5]), enum=rng.sample(NUMBERS, 3))
    return _with_rule(rng, schema, "number")


def _boolean(rng, depth):
    return {"type": "boolean"} | _some(rng, 0.1, enum=[True])


def _int_or_string(rng, depth):
    schema = {INT_OR_STRING: True} | _some(
        rng, 0.3, anyOf=[{"type": "integer"}, {"type": "string"}], pattern=rng.choice(PATTERNS), maximum=5
    )
    return _with_rule(rng, schema, "int-or-string")


def _anything(rng, depth):
    return {PRESERVE: True} | _some(rng, 0.5, type="object")


def _object(rng, depth):
    names = rng.sample(NAMES, rng.randint(1, 4))
    properties = {name: random_node(rng, depth - 1) for name in names}
    schema = {"type": "object", "properties": properties}
    schema |= _some(rng, 0.4, required=rng.sample(names, 1))
    schema |= _some(rng, 0.06, minProperties=1, maxProperties=3, additionalProperties=True, **{PRESERVE: True})
    if "additionalProperties" in schema:
        schema.setdefault("maxProperties", 8)
    readable = [
        name for name in ("size", "mode", "host") if properties.get(name, {}).get("type") in ("string", "integer")
    ]
    if readable and "additionalProperties" not in schema and rng.random() < 0.3:
        one, other = rng.choice(readable), rng.choice(readable)
        rules = [f"has(self.{one})", f"has(self.{one}) == has(self.{other})", f"dyn(self.{one}) != 1"]
        schema[VALIDATIONS] = [{"rule": rng.choice(rules)}]
    return _with_junctor(rng, schema, lambda: {"required": [rng.choice(names)]})


def _list(rng, depth):
    schema = {"type": "array", "items": random_node(rng, depth - 1), "maxItems": rng.randint(2, 5)}
    return schema | _some(rng, 0.15, minItems=rng.randint(1, 2), **{LIST_TYPE: "atomic"})


def _set(rng, depth):
    items = rng.choice([_string, _integer])(rng)
    schema = {"type": "array", "items": items, LIST_TYPE: "set"}
    if VALIDATIONS in items:
        schema["maxItems"] = 8
    return _with_rule(rng, schema, "integers") if items["type"] == "integer" else schema


def _keyed_list(rng, depth):
    items = _object(rng, depth - 1)
    items["properties"] |= {"name": {"type": "string"}, "port": {"type": "integer", "default": 80}}
    items["required"] = [*items.get("required", []), "name"]
    keys = rng.choice([["name"], ["name", "port"]])
    return {"type": "array", "items": items, "maxItems": 5, LIST_TYPE: "map", LIST_MAP_KEYS: keys}


def _map(rng, depth):
    return {"type": "object", "additionalProperties": random_node(rng, depth - 1), "maxProperties": rng.randint(2, 5)}


def _embedded(rng, depth):
    content = rng.choice([{PRESERVE: True}, {"properties": {"spec": _object(rng, depth - 1)}}])
    return {"type": "object", EMBEDDED: True, **content}


def random_resource(rng, crd, noise=0.0):
    """Of the CRD's first version."""
    spec = crd["spec"]
    version = spec["versions"][0]
    return _random_object(rng, version["schema"]["openAPIV3Schema"], noise) | {
        "apiVersion": f"{spec['group']}/{version['name']}",
        "kind": spec["names"]["kind"],
        "metadata": {"name": "example"},
    }


def random_value(rng, schema, noise=0.0):
    """`noise` is the chance, at each node, of a value that pays no heed to the schema."""
    if rng.random() < noise:
        return deepcopy(rng.choice(JUNK))
    if schema.get("nullable") and rng.random() < 0.2:
        return None
    if schema.get("type") == "object":
        return _random_object(rng, schema, noise)
    if schema.get("type") == "array":
        size = rng.randint(schema.get("minItems", 0), max(schema.get("minItems", 0), min(schema.get("maxItems", 3), 3)))
        return [random_value(rng, schema["items"], noise) for _ in range(size + (rng.random() < noise))]
    candidates = _scalars(schema)
    for _ in range(1 if rng.random() < 3 * noise else 12):
        value = rng.choice(candidates)
        if validate(schema, value).intact:
            break
    return deepcopy(value)


def _scalars(schema):
    if schema.get("enum"):
        return [*schema["enum"] * 3, *_scalars({**schema, "enum": None})[:3]]
    integers = list(range(-3, 13))
    if schema.get(INT_OR_STRING):
        return integers + STRINGS
    by_type = {"string": FORMATS.get(schema.get("format"), STRINGS), "integer": integers, "number": NUMBERS}
    return (by_type | {"boolean": [True, False]}).get(schema.get("type"), JUNK)


def _random_object(rng, schema, noise):
    value = {
        name: random_value(rng, declared, noise)
        for name, declared in schema.get("properties", {}).items()
        if rng.random() < (1 - noise if name in schema.get("required", []) or name == "spec" else 0.65)
    }
    additional = schema.get("additionalProperties")
    if isinstance(additional, dict):
        value |= {key: random_value(rng, additional, noise) for key in rng.sample(NAMES, rng.randint(0, 2))}
    elif rng.random() < (0.5 if additional or schema.get(PRESERVE) else noise):
        value["extra"] = deepcopy(rng.choice(JUNK))
    if schema.get(EMBEDDED):
        meta = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}
        odd = {"apiVersion": "a/b/c", "kind": "a b", "metadata": {"name": "a/b", "labels": {"-": "-"}, "extra": 1}}
        value |= _some(rng, 1 - noise, **meta) | _some(rng, noise, **odd)
    return value
