"""What the server demands of each node of a schema: that it is structural, and uses only what is supported."""

from collections.abc import Iterator

from rules.lib.apiserver.legality.fault import Fault
from rules.lib.apiserver.legality.nodes import Node, printed
from rules.lib.apiserver.validation import JUNCTORS, branches
from rules.lib.openapi.patterns import pattern_error
from rules.lib.openapi.schema import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_MAP_KEYS,
    LIST_TYPE,
    MAP_TYPE,
    PRESERVE,
    VALIDATIONS,
    Schema,
    node,
    properties_of,
)
from rules.lib.openapi.wording import ELIDED, forbidden, invalid, required, unsupported
from rules.lib.yaml.edits import Add, Remove, Set
from rules.lib.yaml.fields import FieldPath, dig, mapping_at, string_at, strings_at

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_UNSUPPORTED = ("$ref", "id", "additionalItems", "patternProperties", "definitions", "dependencies")
_NOT_IN_A_BRANCH = {
    **dict.fromkeys(("type", "title", "description", LIST_MAP_KEYS, VALIDATIONS), "empty"),
    **dict.fromkeys(("nullable", PRESERVE, EMBEDDED, INT_OR_STRING), "false"),
    **dict.fromkeys(("additionalProperties", "default", LIST_TYPE, MAP_TYPE), "undefined"),
}
_NOT_AT_A_ROOT_WITH_STATUS = (
    *JUNCTORS,
    "default",
    "enum",
    "minProperties",
    "maxProperties",
    EMBEDDED,
    INT_OR_STRING,
    MAP_TYPE,
    "$schema",
)
_UNTYPED = {"root": "at the root", "field": "for specified object fields", "item": "for specified array items"}


def structure_faults(at: Node) -> Iterator[Fault]:
    yield from _keyword_faults(at)
    if at.role == "branch":
        yield from _branch_faults(at)
        return
    if "$ref" not in at.schema:  # Its lack of a type is the same fault.
        yield from _type_faults(at)
    if at.is_resource:
        yield from _resource_faults(at)
    if at.role == "root":
        yield from _root_faults(at)
    yield from _merge_faults(at)


def _keyword_faults(at: Node) -> Iterator[Fault]:
    schema = at.schema
    for keyword in _UNSUPPORTED:
        if schema.get(keyword) not in (None, "", {}):
            yield at.fault((keyword,), forbidden(f"{keyword} is not supported"))
    if schema.get("$schema") and not (at.role == "root" and "status" in at.version.subresources):
        complaint = invalid("", "OpenAPIV3Schema 'schema' is not supported")
        root = "".join(at.path.partition("openAPIV3Schema")[:2])
        yield at.fault(("$schema",), complaint, "", Remove(("$schema",)))._replace(path=root)
    if schema.get("uniqueItems"):
        detail = "uniqueItems cannot be set to true since the runtime complexity becomes quadratic"
        can_be_set = dig(schema, "items", "type") in ("string", "integer", "number") and LIST_TYPE not in schema
        edits = (Remove(("uniqueItems",)), Set((LIST_TYPE,), "set")) if can_be_set else ()
        yield at.fault(("uniqueItems",), forbidden(detail), f"`{LIST_TYPE}: set` refuses duplicates.", *edits)
    if schema.get(PRESERVE) is False:
        yield at.fault((PRESERVE,), invalid(False, "must be true or undefined"), "", Remove((PRESERVE,)))
    if schema.get("properties") and schema.get("additionalProperties") not in (None, True):
        complaint = forbidden("additionalProperties and properties are mutual exclusive")
        if schema["additionalProperties"] is False:
            advice = "Unknown fields are pruned without it."
            yield at.fault(("additionalProperties",), complaint, advice, Remove(("additionalProperties",)))
        else:
            yield at.fault(("additionalProperties",), complaint)
    if isinstance(schema.get("items"), list) and schema["items"]:
        yield at.fault(("items",), forbidden("items must be a schema object and not an array"))
    if (pattern := string_at(schema, "pattern")) and (error := pattern_error(pattern)):
        complaint = invalid(pattern, f"must be a valid regular expression, but isn't: {error}")
        advice = "Patterns are RE2, which has no lookaround, no backreferences and no repeat above 1000."
        yield at.fault(("pattern",), complaint, advice)
    if (kind := schema.get("type")) and kind not in _TYPES:
        yield at.fault(("type",), unsupported(kind, _TYPES))
    if at.top_level_meta and schema.get("default") is not None:
        yield at.fault(("default",), forbidden(f"must not be set in top-level {at.top_level_meta}"))


def _branch_faults(at: Node) -> Iterator[Fault]:
    for keyword, state in _NOT_IN_A_BRANCH.items():
        value = at.schema.get(keyword)
        if (value is not None if state == "undefined" else value) and not at.may_name_type:
            advice = "A branch may only constrain values. Describe the field outside the junctor."
            yield at.fault((keyword,), forbidden(f"must be {state} to be structural"), advice)
    if "metadata" in properties_of(at.schema):
        yield at.fault(("properties", "metadata"), forbidden("must not be specified in a nested context"))


def _must_be(at: Node, steps: FieldPath, expected: str, condition: str) -> Iterator[Fault]:
    if (found := string_at(at.schema, *steps)) != expected:
        detail = f"must be {expected} if {condition}"
        yield at.fault(steps, invalid(found, detail) if found else required(detail))


def _type_faults(at: Node) -> Iterator[Fault]:
    schema = at.schema
    if schema.get(EMBEDDED):
        yield from _must_be(at, ("type",), "object", f"{EMBEDDED} is true")
    elif not (schema.get("type") or schema.get(INT_OR_STRING) or schema.get(PRESERVE)):
        evident = "object" if at.role == "root" or "properties" in schema else "array" if "items" in schema else None
        edits = [Set(("type",), evident)] if evident else []
        advice = f"Give it a `type`, or `{PRESERVE}: true` if it may hold anything."
        yield at.fault(("type",), required(f"must not be empty {_UNTYPED[at.role]}"), advice, *edits)
    if schema.get("type") == "array" and not isinstance(schema.get("items"), dict | list):
        yield at.fault(("items",), required("must be specified"))
    for keyword in (PRESERVE, EMBEDDED):
        if schema.get(INT_OR_STRING) and schema.get(keyword):
            yield at.fault((keyword,), invalid(True, f"must be false if {INT_OR_STRING} is true"))


def _resource_faults(at: Node) -> Iterator[Fault]:
    schema, properties = at.schema, properties_of(at.schema)
    for name, expected in (("apiVersion", "string"), ("kind", "string"), ("metadata", "object")):
        if name in properties and (found := string_at(properties, name, "type")) != expected:
            yield at.fault(("properties", name, "type"), invalid(found, f"must be {expected}"))
    if schema.get("additionalProperties") is not None:
        where = "at the root" if at.role == "root" else f"if {EMBEDDED} is set"
        yield at.fault(("additionalProperties",), forbidden(f"must not be used {where}"))
    if schema.get(EMBEDDED) and not properties and not schema.get(PRESERVE):
        yield at.fault(("properties",), required(f"must not be empty if {EMBEDDED} is true without {PRESERVE}"))


def _root_faults(at: Node) -> Iterator[Fault]:
    schema = at.schema
    if schema.get("type") and schema["type"] != "object":
        yield at.fault(("type",), invalid(schema["type"], "must be object at the root"))
    if schema.get("nullable"):
        yield at.fault(("nullable",), forbidden("nullable cannot be true at the root"), "", Remove(("nullable",)))
    metadata = mapping_at(schema, "properties", "metadata")
    said = {key for key, value in metadata.items() if value} - {
        "type",
        "default",
        "properties",
        "example",
        "externalDocs",
    }
    if said or properties_of(metadata).keys() - {"name", "generateName"}:
        detail = "must not specify anything other than name and generateName, but metadata is implicitly specified"
        yield at.fault(("properties", "metadata"), forbidden(detail))
    empty_maps = [keyword for keyword in ("patternProperties", "definitions") if schema.get(keyword) == {}]
    for keyword in (*(each for each in _NOT_AT_A_ROOT_WITH_STATUS if _is_set(each, schema.get(each))), *empty_maps):
        if "status" in at.version.subresources:
            detail = f"only {ELIDED} fields are allowed at the root of the schema if the status subresource is enabled"
            yield at.fault((keyword,), invalid(..., detail))._replace(path=at.path)
    yield from _undeclared(at, schema, (), schema, ())


def _is_set(keyword: str, value: object) -> bool:
    """For most keywords the server cannot tell an empty value from none."""
    return value is not None if keyword in ("not", "default", "minProperties", "maxProperties") else bool(value)


def _undeclared(
    at: Node, branch: Schema, steps: FieldPath, declared: Schema, declared_steps: FieldPath
) -> Iterator[Fault]:
    """What the root's junctors constrain must be declared outside them. The server asks this of no other node."""
    for junctor in JUNCTORS:
        for inner_steps, inner in branches(branch, junctor):
            yield from _undeclared(at, inner, (*steps, *inner_steps), declared, declared_steps)
    if not steps:
        return
    below: list[FieldPath] = [("properties", name) for name in properties_of(branch)]
    for more in [*below, ("items",)] if "items" in branch else below:
        used, wanted = (*steps, *more), (*declared_steps, *more)
        if isinstance(found := dig(declared, *more), dict):
            yield from _undeclared(at, node(dig(branch, *more)), used, found, wanted)
        else:
            complaint = required(f"because it is defined in {at.path}{printed(used)}")
            yield at.fault(used, complaint)._replace(path=at.path + printed(wanted))


def _merge_faults(at: Node) -> Iterator[Fault]:
    schema = at.schema
    for keyword, owner, choices in (
        (MAP_TYPE, "object", ["atomic", "granular"]),
        (LIST_TYPE, "array", ["atomic", "set", "map"]),
    ):
        if schema.get(keyword) is not None:
            yield from _must_be(at, ("type",), owner, f"{keyword} is specified")
            if schema[keyword] not in choices:
                yield at.fault((keyword,), unsupported(schema[keyword], choices))
    if schema.get(LIST_MAP_KEYS):
        yield from _must_be(at, (LIST_TYPE,), "map", f"{LIST_MAP_KEYS} is non-empty")
    list_type, items = schema.get(LIST_TYPE), mapping_at(schema, "items")
    if list_type in ("set", "map") and items.get("nullable"):
        yield at.fault(("items", "nullable"), forbidden(f"cannot be nullable when {LIST_TYPE} is {list_type}"))
    if list_type == "set":
        complaint = invalid(items.get(LIST_TYPE), f"must be atomic as item of a list with {LIST_TYPE}=set")
        if items.get("type") == "object" and items.get(MAP_TYPE) != "atomic":
            yield at.fault(("items", MAP_TYPE), complaint, "", Set(("items", MAP_TYPE), "atomic"))
        elif items.get("type") == "array" and items.get(LIST_TYPE) not in (None, "atomic"):
            yield at.fault(("items", LIST_TYPE), complaint)
    elif list_type == "map":
        yield from _key_faults(at, items)


def _key_faults(at: Node, items: Schema) -> Iterator[Fault]:
    keys, in_map = strings_at(at.schema, LIST_MAP_KEYS), f"if parent array's {LIST_TYPE} is map"
    if not keys:
        yield at.fault((LIST_MAP_KEYS,), required(f"must not be empty if {LIST_TYPE} is map"))
    if items.get("type") != "object":
        if items:
            yield at.fault(("items", "type"), invalid(string_at(items, "type"), f"must be object {in_map}"))
        return
    if len(set(keys)) < len(keys):
        yield at.fault((LIST_MAP_KEYS,), invalid(keys, "must not contain duplicate entries"))
    if set(keys) - properties_of(items).keys():
        yield at.fault((LIST_MAP_KEYS,), invalid(keys, "entries must all be names of item properties"))
    for key in sorted(properties_of(items).keys() & keys):
        steps, as_key = ("items", "properties", key), f"this property is in {LIST_MAP_KEYS}, so it"
        declared = mapping_at(at.schema, *steps)
        if declared.get("type") in ("array", "object"):
            yield at.fault((*steps, "type"), invalid("object", f"must be a scalar type {in_map}"))
        if declared.get("nullable"):
            yield at.fault((*steps, "nullable"), forbidden(f"{as_key} cannot be nullable"))
        if declared.get("default") is None and key not in strings_at(items, "required"):
            complaint = required(f"{as_key} must have a default or be a required property")
            advice = "Make this key of the list required, or give it a default."
            yield at.fault((*steps, "default"), complaint, advice, Add(("items", "required"), key))
