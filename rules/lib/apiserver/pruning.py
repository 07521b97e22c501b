"""Pruning and defaulting, which come before validation. Both leave their input as it is."""

from typing import Any

from rules.lib.apiserver.metadata import METADATA_TYPES
from rules.lib.openapi.schema import EMBEDDED, META_FIELDS, PRESERVE, Schema, child, node, properties_of
from rules.lib.yaml.fields import FieldPath

# Defaults that hold lists of objects with defaults multiply.
MOST_DEFAULTED_VALUES = 100_000


class TooManyDefaults(Exception):
    pass


def prune(schema: Schema, value: Any, *, root: bool = False) -> tuple[Any, list[FieldPath]]:
    """The value without its unknown fields, and their paths."""
    unknown: list[FieldPath] = []

    def pruned(schema: Schema, value: Any, field: FieldPath, keeps: bool = False) -> Any:
        keeps = keeps or schema.get(PRESERVE) is True
        if isinstance(value, list):
            items = node(schema.get("items"))
            return [pruned(items, item, (*field, index), keeps) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        is_resource = schema.get(EMBEDDED) is True or (root and not field)
        result = {}
        for key, item in value.items():
            if is_resource and key in META_FIELDS:
                result[key] = _metadata(item, (*field, key), unknown) if key == "metadata" else item
            elif found := child(schema, key):
                result[key] = pruned(found[0], item, (*field, key))
            elif isinstance(schema.get("additionalProperties"), bool):
                result[key] = pruned({}, item, (*field, key))
            elif keeps:
                result[key] = item
            else:
                unknown.append((*field, key))
        return result

    return pruned(schema, value, ()), unknown


def _metadata(metadata: Any, field: FieldPath, unknown: list[FieldPath]) -> Any:
    if not isinstance(metadata, dict):
        return {} if metadata is None else metadata
    unknown += [(*field, key) for key in metadata if key not in METADATA_TYPES]
    empty = {"string": "", "object": {}, "array": [], "integer": 0}
    return {
        key: value
        for key, value in metadata.items()
        if key in METADATA_TYPES and value not in (None, empty[METADATA_TYPES[key]])
    }


def with_defaults(schema: Schema, value: Any) -> Any:
    """Also drops the nulls that are not allowed, except in lists. Raises TooManyDefaults."""
    budget = MOST_DEFAULTED_VALUES

    def defaulted(schema: Schema, value: Any, is_default: bool) -> Any:
        nonlocal budget
        if value is None and schema.get("nullable") is not True:
            value, is_default = schema.get("default"), True
        budget -= is_default
        if budget < 0:
            raise TooManyDefaults
        if isinstance(value, list) and (found := child(schema, 0)):
            return [defaulted(found[0], item, is_default) for item in value]
        if not isinstance(value, dict):
            return value
        result = {}
        for key, item in value.items():
            if (
                not (found := child(schema, key))
                or (item := defaulted(found[0], item, is_default)) is not None
                or found[0].get("nullable") is True
            ):
                result[key] = item
        return result | {
            key: defaulted(declared, declared["default"], True)
            for key, declared in properties_of(schema).items()
            if key not in value and node(declared).get("default") is not None
        }

    return defaulted(schema, value, False)
