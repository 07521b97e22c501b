"""Reads one node of an OpenAPI schema, whatever it holds."""

from typing import Any

from rules.core.fields import FieldPath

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


def rules_of(schema: Schema) -> list[tuple[int, dict[str, Any]]]:
    """The node's own CEL rules, each with its index."""
    rules = schema.get(VALIDATIONS)
    if not isinstance(rules, list):
        return []
    return [(index, rule) for index, rule in enumerate(rules) if isinstance(node(rule).get("rule"), str)]
