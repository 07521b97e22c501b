"""Walks the nodes of a CRD's schemas, with what each inherits from above."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from rules.core.edits import Edit
from rules.core.fields import FieldPath, dig
from rules.crd.model.definition import Definition, Version
from rules.crd.model.legality.fault import Fault
from rules.crd.model.schema import EMBEDDED, LIST_TYPE, META_FIELDS, Schema, node, number_at, properties_of
from rules.crd.model.validation import JUNCTORS, branches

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


def shared_path(definition: Definition, version: Version, key: str, shared_key: str = "") -> str:
    """The server moves what all versions have alike up to `spec`, and names it there in its errors."""
    first, *others = (dig(definition.resource.data, *each.field, key) for each in definition.versions)
    is_shared = all(other == first for other in others)
    return f"spec.{shared_key or key}" if is_shared else f"spec.versions[{version.field[-1]}].{key}"


def schema_nodes(definition: Definition, before: Definition | None) -> Iterator[Node]:
    """Those that differ from `before`. Versions with one and the same schema are walked once."""
    for version in definition.versions:
        if not isinstance(dig(definition.resource.data, *version.schema_field), dict):
            continue
        path = shared_path(definition, version, "schema", "validation")
        root = Node(version.schema, version.schema_field, f"{path}.openAPIV3Schema", version)
        old = before.version(version.name) if before and not before.legacy else None
        yield from _changed(root, old.schema if old else None)
        if path == "spec.validation":
            return


def _changed(parent: Node, old: Any) -> Iterator[Node]:
    yield parent
    if _inherited(parent.schema) != _inherited(node(old)):
        old = None
    for steps, below in _children(parent):
        previous = dig(old, *steps)
        if previous != below.schema or below.role == "branch":
            yield from _changed(below, previous)


def _inherited(schema: Schema) -> list[Any]:
    """A change to any of this can make an unchanged node below invalid."""
    keywords = ("type", "maxItems", "maxProperties", LIST_TYPE, EMBEDDED)
    return [schema.get("additionalProperties") is None, *map(schema.get, keywords)]


def _children(parent: Node) -> Iterator[tuple[FieldPath, Node]]:
    schema = parent.schema

    def at(steps: FieldPath, value: Schema, role: Any, **changes: Any) -> tuple[FieldPath, Node]:
        place = {"field": (*parent.field, *steps), "path": parent.path + printed(steps), "may_name_type": False}
        return steps, parent._replace(
            schema=value, role="branch" if parent.role == "branch" else role, **place | changes
        )

    def copies(keyword: str) -> int | None:
        most = number_at(schema, keyword)
        return None if most is None or parent.most_copies is None else parent.most_copies * max(int(most), 0)

    of_a_field = parent.most_copies if schema.get("additionalProperties") is None else copies("maxProperties")
    for name, value in properties_of(schema).items():
        meta = name if parent.role == "root" and name in META_FIELDS else parent.top_level_meta
        yield at(("properties", name), node(value), "field", top_level_meta=meta, most_copies=of_a_field)
    if isinstance(values := schema.get("additionalProperties"), dict):
        yield at(("additionalProperties",), values, "field", most_copies=of_a_field)
    if isinstance(items := schema.get("items"), dict):
        unkeyed = parent.unkeyed_list or ("" if schema.get(LIST_TYPE) == "map" else parent.path)
        yield at(("items",), items, "item", unkeyed_list=unkeyed, most_copies=copies("maxItems"))
    for junctor in JUNCTORS:
        if junctor in schema:
            is_spelled_out = junctor == "anyOf" and schema[junctor] == _INTEGER_OR_STRING
            is_in_place = parent.role != "branch" or parent.field[-2:] == ("allOf", 0)
            for steps, branch in branches(schema, junctor):
                yield at(steps, branch, "branch", may_name_type=is_spelled_out and is_in_place)
