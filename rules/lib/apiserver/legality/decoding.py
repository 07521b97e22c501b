"""Fields of a CRD that the server cannot decode: those of the wrong type, and those that it does not know."""

from collections.abc import Iterable, Iterator
from typing import Any

from rules.lib.apiserver.definition import Definition
from rules.lib.apiserver.legality.fault import Fault
from rules.lib.apiserver.legality.nodes import Node
from rules.lib.apiserver.outcome import unknown_fields
from rules.lib.openapi.schema import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_MAP_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    PRESERVE,
    VALIDATIONS,
    entries,
    type_of,
)
from rules.lib.openapi.spelling import respelled
from rules.lib.openapi.wording import ELIDED
from rules.lib.yaml.fields import FieldPath


def _each(shape: Any, *keys: str) -> dict[str, Any]:
    return dict.fromkeys(keys, shape)


# A shape is a type's name, a dict for a struct ("*" for any key), a list of its items' shape, or None for anything.
_RULE = _each("string", "rule", "message", "messageExpression", "reason", "fieldPath")
_NODE = {
    **_each("string", "id", "$schema", "$ref", "description", "type", "format", "title", "pattern"),
    **_each("string", LIST_TYPE, MAP_TYPE),
    **_each("number", "maximum", "minimum", "multipleOf"),
    **_each("integer", "maxLength", "minLength", "maxItems", "minItems", "maxProperties", "minProperties"),
    **_each("boolean", "exclusiveMaximum", "exclusiveMinimum", "uniqueItems", "nullable"),
    **_each("boolean", PRESERVE, EMBEDDED, INT_OR_STRING),
    **_each({"*": "object"}, "properties", "patternProperties", "definitions"),
    **_each(["object"], "allOf", "oneOf", "anyOf"),
    **_each(["string"], "required", LIST_MAP_KEYS),
    **_each(None, "default", "example", "items", "additionalProperties", "additionalItems", "dependencies"),
    "not": "object",
    "enum": "array",
    "externalDocs": {"description": "string", "url": "string"},
    VALIDATIONS: [{**_RULE, "optionalOldSelf": "boolean"}],
}
_COLUMN = _each("string", "name", "type", "format", "description", "jsonPath")
_VERSION = {
    **_each("string", "name", "deprecationWarning"),
    **_each("boolean", "served", "storage", "deprecated"),
    "schema": {"openAPIV3Schema": "object"},
    "subresources": {
        "status": {},
        "scale": _each("string", "specReplicasPath", "statusReplicasPath", "labelSelectorPath"),
    },
    "additionalPrinterColumns": [{**_COLUMN, "priority": "integer"}],
    "selectableFields": [{"jsonPath": "string"}],
}
_NAMES = _each("string", "plural", "singular", "kind", "listKind")
_SPEC = {
    **_each("string", "group", "scope"),
    "names": {**_NAMES, "shortNames": ["string"], "categories": ["string"]},
    "versions": [_VERSION],
    "conversion": {"strategy": "string", "webhook": {"clientConfig": "object", "conversionReviewVersions": ["string"]}},
    "preserveUnknownFields": "boolean",
}
_GO_NAMES = {"boolean": "bool", "integer": "number"}


def decoding_faults(definition: Definition, nodes: Iterable[Node]) -> Iterator[Fault]:
    yield from _misfits(definition.resource.data["spec"], _SPEC, ("spec",), is_strict=True)
    for node in nodes:
        # What stands under these two is decoded on its own, and never strictly.
        is_lenient = ".items" in node.path or ".additionalProperties" in node.path
        yield from _misfits(node.schema, _NODE, node.field, is_strict=not is_lenient)
        if type_of(node.schema.get("additionalProperties")) not in ("object", "boolean", "null"):
            yield Fault((*node.field, "additionalProperties"), "", "boolean or JSON schema expected")


def _misfits(value: Any, shape: Any, field: FieldPath, is_strict: bool) -> Iterator[Fault]:
    if shape is None or value is None:
        return
    expected, found = shape if isinstance(shape, str) else type_of(shape), type_of(value)
    if found != expected and (found, expected) != ("integer", "number"):
        complaint = f"json: cannot unmarshal {_GO_NAMES.get(found, found)} {ELIDED}"
        yield Fault(field, "", complaint, f"It must be of type {expected}.")
    elif not isinstance(shape, str):
        for step, item in entries(value):
            if isinstance(shape, list) or step in shape or "*" in shape:
                inner = shape[0] if isinstance(shape, list) else shape.get(step, shape.get("*"))
                yield from _misfits(item, inner, (*field, step), is_strict)
            elif is_strict:
                unknown = (*field, step)
                advice = "Clients that do not ask for strict validation lose the field instead."
                yield Fault(unknown, "", unknown_fields([unknown]), advice, respelled(value, unknown, shape), True)
