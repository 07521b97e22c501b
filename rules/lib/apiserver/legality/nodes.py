"""Walks the nodes of a CRD's schemas, with what each inherits from above."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rules.lib.apiserver.definition import Definition, Version
from rules.lib.apiserver.legality.fault import Fault
from rules.lib.apiserver.validation import JUNCTORS, branches
from rules.lib.openapi.schema import EMBEDDED, LIST_TYPE, META_FIELDS, Schema, node, number_at, properties_of
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, dig

_MAPS = ("properties", "patternProperties", "definitions")
_INTEGER_OR_STRING = [{"type": "integer"}, {"type": "string"}]


class Node(NamedTuple):
    schema: Schema
    field: FieldPath
    path: str  # As the server prints it.
    version: Version
    role: Literal["root", "field", "item", "branch"] = "root"  # All below a junctor is a branch.
    top_level_meta: str = ""  # `apiVersion`, `kind` or `metadata`, at or below that field of the root.
    unkeyed_list: str = ""  # The path of the first list above whose items have no identity.
    most_copies: int | None = 1  # In one resource. None below a list or map without a bound.
    may_name_type: bool = False  # One of the two branches that spell out int-or-string.

    @property
    def is_resource(self) -> bool:
        return self.role == "root" or self.schema.get(EMBEDDED) is True

    def fault(self, steps: FieldPath, complaint: str, advice: str = "", *edits: Edit) -> Fault:
        """The steps, also those of the edits, lead from this node."""
        placed = [edit._replace(field=(*self.field, *edit.field)) for edit in edits]
        return Fault((*self.field, *steps), self.path + printed(steps), complaint, advice, placed)


def printed(steps: FieldPath) -> str:
    """Steps in a schema as the server prints them: `.properties[spec].oneOf[0]`."""
    text, is_name = "", False
    for step in steps:
        text += f"[{step}]" if is_name or isinstance(step, int) else f".{step}"
        is_name = step == "properties" and not is_name
    return text


def shared_path(definition: Definition, version: Version, key: str) -> str:
    """The server moves what all versions have alike up to `spec`, and names it there in its errors."""
    return f"spec.{key}" if _is_shared(definition, key) else f"spec.versions[{version.field[-1]}].{key}"


def _is_shared(definition: Definition, key: str) -> bool:
    first, *others = (dig(definition.resource.data, *each.field, key) for each in definition.versions)
    return all(_without_empty_maps(other) == _without_empty_maps(first) for other in others)


def _without_empty_maps(part: Any) -> Any:
    """The server takes such a keyword for an absent one when it compares versions."""
    if not isinstance(root := dig(part, "openAPIV3Schema"), dict):
        return part
    return {key: value for key, value in root.items() if value != {} or key not in _MAPS}


def schema_nodes(definition: Definition, before: Definition | None) -> Iterator[Node]:
    """Those that differ from `before`. Versions with one and the same schema are walked once."""
    is_shared = bool(definition.versions) and _is_shared(definition, "schema")
    for version in definition.versions:
        if not isinstance(dig(definition.resource.data, *version.schema_field), dict):
            continue
        path = "spec.validation" if is_shared else f"spec.versions[{version.field[-1]}].schema"
        root = Node(version.schema, version.schema_field, f"{path}.openAPIV3Schema", version)
        old = before.version(version.name) if before and not before.legacy else None
        yield from _changed(root, old.schema if old else None)
        if is_shared:
            return


def _changed(root: Node, old_root: Any) -> Iterator[Node]:
    pending = [(root, old_root)]
    while pending:
        parent, old = pending.pop()
        yield parent
        if old is not None and _inherited(parent.schema) != _inherited(node(old)):
            old = None
        for steps, schema in reversed(_below(parent.schema)):
            previous = None if old is None else dig(old, *steps)
            if previous != schema or steps[0] in JUNCTORS:
                pending.append((_child(parent, steps, schema), previous))


def _inherited(schema: Schema) -> list[Any]:
    """A change to any of this can make an unchanged node below invalid."""
    keywords = ("type", "maxItems", "maxProperties", LIST_TYPE, EMBEDDED)
    return [schema.get("additionalProperties") is None, *map(schema.get, keywords)]


def _below(schema: Schema) -> list[tuple[FieldPath, Schema]]:
    found: list[tuple[FieldPath, Schema]] = [(("properties", k), node(v)) for k, v in properties_of(schema).items()]
    for keyword, value in schema.items():
        if keyword in JUNCTORS:
            found += branches(schema, keyword)
        elif keyword in ("items", "additionalProperties") and isinstance(value, dict):
            found.append(((keyword,), value))
    return found


def _child(parent: Node, steps: FieldPath, schema: Schema) -> Node:
    keyword, above = steps[0], parent.schema
    is_item, copies = keyword == "items", parent.most_copies
    if copies is not None and (is_item or above.get("additionalProperties") is not None):
        most = number_at(above, "maxItems" if is_item else "maxProperties")
        copies = None if most is None else copies * max(int(most), 0)
    is_meta = parent.role == "root" and steps[-1] in META_FIELDS
    spells_out = keyword == "anyOf" and above["anyOf"] == _INTEGER_OR_STRING
    return Node(
        schema,
        parent.field + steps,
        parent.path + printed(steps),
        parent.version,
        role="branch" if parent.role == "branch" or keyword in JUNCTORS else "item" if is_item else "field",
        top_level_meta=str(steps[-1]) if is_meta else parent.top_level_meta,
        unkeyed_list=parent.unkeyed_list or (parent.path if is_item and above.get(LIST_TYPE) != "map" else ""),
        most_copies=copies,
        may_name_type=spells_out and (parent.role != "branch" or parent.field[-2:] == ("allOf", 0)),
    )
