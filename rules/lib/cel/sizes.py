"""A schema as CEL's checker sees it: the type of a node, its fields, and how large it can be."""

from rules.lib.cel.tokens import spellings
from rules.lib.openapi.schema import EMBEDDED, INT_OR_STRING, Schema, node, number_at, properties_of
from rules.lib.yaml.fields import list_at, mapping_at, string_at, strings_at

REQUEST_BYTES = 3 * 1024 * 1024  # All that bounds what the schema does not.

STRING = {"type": "string"}
_KINDS = {"boolean": "bool", "integer": "int", "number": "double", "array": "list"}
_KINDS_BY_FORMAT = {"byte": "bytes", "date": "timestamp", "date-time": "timestamp", "duration": "duration"}
_RESOURCE_FIELDS = {
    "apiVersion": STRING,
    "kind": STRING,
    "metadata": {"type": "object", "properties": {"name": STRING, "generateName": STRING}},
}


def kind_of(schema: Schema) -> str:
    """The name of its CEL type, or `object`. Empty where it is dynamic or not known."""
    kind = string_at(schema, "type")
    if schema.get(INT_OR_STRING):
        return ""
    if kind == "string":
        return _KINDS_BY_FORMAT.get(string_at(schema, "format"), kind)
    if kind == "object":
        return "map" if isinstance(schema.get("additionalProperties"), dict) else "object"
    return _KINDS.get(kind, "")


def has_type(schema: Schema) -> bool:
    """Rules see nothing of a value that has none, nor of a list or map of such values."""
    if kind_of(schema) in ("list", "map"):
        return has_type(element_of(schema))
    return bool(schema.get("type") or schema.get(INT_OR_STRING))


def element_of(schema: Schema) -> Schema:
    return mapping_at(schema, "items" if kind_of(schema) == "list" else "additionalProperties")


def field_of(schema: Schema, name: str) -> Schema | None:
    """None if an object has no field that a rule can read by this name."""
    properties = properties_of(schema)
    if schema.get(EMBEDDED) and name in _RESOURCE_FIELDS:
        # A resource's own schema for these counts only if it declares all of them.
        declared = properties_of(mapping_at(properties, "metadata"))
        is_whole = _RESOURCE_FIELDS.keys() <= properties.keys() and {"name", "generateName"} <= declared.keys()
        return node((properties if is_whole else _RESOURCE_FIELDS)[name])
    names = [name] if name in properties else [key for key in properties if name in spellings(key)]
    return next((properties[key] for key in names if has_type(node(properties[key]))), None)


def largest_size(schema: Schema) -> int:
    """In bytes or items, as the server's cost estimate assumes it. 0 for a scalar, and where it is not known."""
    kind = kind_of(schema)
    if kind == "string":
        if (longest := number_at(schema, "maxLength")) is not None:
            return 4 * max(int(longest), 0)
        return max(map(len, strings_at(schema, "enum")), default=0 if list_at(schema, "enum") else REQUEST_BYTES - 2)
    if kind in ("list", "map"):
        if (most := number_at(schema, "maxItems" if kind == "list" else "maxProperties")) is not None:
            return max(int(most), 0)
        return (REQUEST_BYTES - 2) // (fewest_bytes(element_of(schema)) + (1 if kind == "list" else 6))
    return 0


def fewest_bytes(schema: Schema) -> int:
    """Of its JSON."""
    kind = kind_of(schema)
    if kind in ("list", "map") or schema.get("type") != "object":
        by_format = {"duration": 3, "date": 12, "date-time": 21}.get(string_at(schema, "format"), 2)
        return {"bool": 4, "int": 1, "double": 1}.get(kind, 1 if schema.get(INT_OR_STRING) else by_format)
    properties = properties_of(schema)
    needed = {name: node(properties[name]) for name in strings_at(schema, "required") if name in properties}
    return 2 + sum(
        len(name) + fewest_bytes(each) + 4
        for name, each in needed.items()
        if each.get("default") is None and has_type(each)
    )
