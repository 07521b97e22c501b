"""Reads one node of an OpenAPI schema, whatever it holds."""

import re
from collections.abc import Iterator
from typing import Any

from rules.lib.yaml.fields import FieldPath

Schema = dict[str, Any]

PRESERVE = "x-kubernetes-preserve-unknown-fields"
INT_OR_STRING = "x-kubernetes-int-or-string"
EMBEDDED = "x-kubernetes-embedded-resource"
LIST_TYPE = "x-kubernetes-list-type"
LIST_MAP_KEYS = "x-kubernetes-list-map-keys"
MAP_TYPE = "x-kubernetes-map-type"
VALIDATIONS = "x-kubernetes-validations"

# Every resource has these, whether or not its schema lists them.
META_FIELDS = ("apiVersion", "kind", "metadata")

ABSENT: Any = object()


def node(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def properties_of(schema: Schema) -> dict[str, Any]:
    return node(schema.get("properties"))


def child(schema: Schema, step: str | int) -> tuple[Schema, FieldPath] | None:
    """The schema that takes a key or a list index, and its path in `schema`."""
    if isinstance(step, str) and step in (properties := properties_of(schema)):
        return node(properties[step]), ("properties", step)
    keyword = "additionalProperties" if isinstance(step, str) else "items"
    return (schema[keyword], (keyword,)) if isinstance(schema.get(keyword), dict) else None


def schema_at(schema: Schema, field: FieldPath) -> Schema:
    """The schema of a field below this node. Empty if there is none."""
    for step in field:
        schema, _ = child(schema, step) or ({}, ())
    return schema


def rules_of(schema: Schema) -> list[tuple[int, dict[str, Any]]]:
    """The node's own CEL rules, each with its index."""
    rules = schema.get(VALIDATIONS)
    if not isinstance(rules, list):
        return []
    return [(index, rule) for index, rule in enumerate(rules) if isinstance(node(rule).get("rule"), str)]


def entries(value: Any) -> Iterator[tuple[str | int, Any]]:
    """The keys or indexes of a value, with what they hold. Nothing for a scalar."""
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from enumerate(value)


def number_at(schema: Schema, keyword: str) -> int | float | None:
    value = schema.get(keyword)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def type_of(value: Any) -> str:
    """The OpenAPI type of a value, as the server decodes it."""
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int):
        return "integer" if -(2**63) <= value < 2**63 else "number"
    if isinstance(value, float):
        return "number"
    if isinstance(value, str):
        return "string"
    if isinstance(value, list):
        return "array"
    return "object" if isinstance(value, dict) else "null"


def rule_field(schema: Schema, json_path: str) -> FieldPath | None:
    """The field that a path such as `.limits['cpu.max']` names. None if the schema has no such field."""
    step = r"\.([^.\[\]']+)|\['((?:[^'\\]|\\.)*)'\]"
    if not re.fullmatch(f"(?:{step})*", json_path):
        return None
    field = tuple(plain or re.sub(r"\\(.)", r"\1", bracketed) for plain, bracketed in re.findall(step, json_path))
    for key in field:
        if not (found := child(schema, key)):
            return None
        schema = found[0]
    return field


def in_schema(field: FieldPath) -> FieldPath:
    """A place in a CRD, from the root of its schema. Empty outside a schema."""
    return field[field.index("openAPIV3Schema") + 1 :] if "openAPIV3Schema" in field else ()


def resource_path(field: FieldPath) -> str:
    """The field of a resource that a place in a CRD describes: `spec.ports[].name`. Empty outside a schema."""
    path, steps = "", iter(in_schema(field)[:-1])
    for step in steps:
        if step == "properties":
            path += f".{next(steps, '')}"
        elif step in ("items", "additionalProperties"):
            path += "[]" if step == "items" else ".*"
    return path.strip(".")
