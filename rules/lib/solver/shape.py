"""A schema node together with what it inherits and what the API server implies."""

from functools import cached_property
from typing import Any

from rules.lib.apiserver.definition import Definition, Version
from rules.lib.openapi.schema import (
    ABSENT,
    EMBEDDED,
    INT_OR_STRING,
    LIST_MAP_KEYS,
    LIST_TYPE,
    PRESERVE,
    Schema,
    node,
    properties_of,
)
from rules.lib.solver.conditions import KINDS, PLAIN_KEYWORDS, Fact, Kind, fact_of, kinds_of_type
from rules.lib.yaml.fields import FieldPath, list_at, mappings_at, strings_at

_NAME = {"maxLength": 253, "pattern": r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"}
_API_VERSION = {"pattern": "^([^/]*/)?[^/]*$", "minLength": 1}
_KIND = {"pattern": "^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$", "maxLength": 63}


class Shape:
    def __init__(self, schema: Schema, field: FieldPath, *, prunes: bool = True, preserves: bool = False) -> None:
        """`field` is where it is written in the CRD. `prunes` is the CRD's setting, `preserves` a list's above."""
        self.schema = _with_meta_fields(schema, _API_VERSION, _KIND) if schema.get(EMBEDDED) is True else schema
        self.field = field
        self.prunes = prunes
        self.preserves = preserves or schema.get(PRESERVE) is True
        self.properties = properties_of(self.schema)
        self._children: dict[str, Shape] = {}
        self._facts: dict[Kind, tuple[Fact, ...]] = {}

    @classmethod
    def of(cls, definition: Definition, version: Version) -> "Shape":
        """The shape of a whole resource."""
        api_version, kind = {"enum": [f"{definition.group}/{version.name}"]}, {"enum": [definition.kind]}
        schema = _with_meta_fields(version.schema, api_version, kind, name=_NAME)
        return cls({**schema, "type": "object", EMBEDDED: False}, version.schema_field, prunes=definition.prunes)

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        kinds = ("integer", "string") if self.schema.get(INT_OR_STRING) is True else self._declared_kinds()
        takes_null = self.schema.get("nullable") is True or not self.field
        return (*kinds, "null") if takes_null else kinds

    def _declared_kinds(self) -> tuple[Kind, ...]:
        # v1beta1 let authors leave out a type that goes without saying.
        implied = None if self.prunes else "object" if self.properties else "array" if "items" in self.schema else None
        return kinds_of_type(self.schema.get("type") or implied) or KINDS[:-1]

    @property
    def default(self) -> Any:
        default = self.schema.get("default")
        return ABSENT if default is None else default

    def default_of(self, name: str) -> Any:
        default = node(self.properties.get(name)).get("default")
        return ABSENT if default is None else default

    @cached_property
    def required(self) -> list[str]:
        return strings_at(self.schema, "required")

    @property
    def list_type(self) -> str:
        return str(self.schema[LIST_TYPE]) if self.schema.get(LIST_TYPE) in ("set", "map") else "atomic"

    @property
    def list_keys(self) -> list[str]:
        return strings_at(self.schema, LIST_MAP_KEYS) if self.list_type == "map" else []

    @cached_property
    def entries(self) -> "Shape | None":
        """What it holds under keys that it does not declare. None where they are pruned."""
        additional = self.schema.get("additionalProperties")
        if isinstance(additional, dict):
            return Shape(additional, (*self.field, "additionalProperties"), prunes=self.prunes)
        if additional is True and self.prunes:
            return EMPTIED
        return ANYTHING if self.preserves or not self.prunes else None

    @cached_property
    def items(self) -> "Shape":
        if isinstance(items := self.schema.get("items"), dict):
            return Shape(items, (*self.field, "items"), prunes=self.prunes, preserves=self.preserves)
        return ANYTHING if self.preserves or not self.prunes else EMPTIED

    def child(self, name: str) -> "Shape | None":
        """What it keeps under a key."""
        if name not in self.properties:
            return self.entries
        if name not in self._children:
            field = (*self.field, "properties", name)
            self._children[name] = Shape(node(self.properties[name]), field, prunes=self.prunes)
        return self._children[name]

    def held(self, name: str) -> "Shape | None":
        """Like `child`, but a CRD that never prunes is not taken to invite keys beside those that it declares."""
        is_stray = not self.prunes and self.properties and name not in self.properties and not self.preserves
        return None if is_stray else self.child(name)

    def facts(self, kind: Kind) -> tuple[Fact, ...]:
        """What its plain keywords demand of a value. The size of an object also depends on its properties."""
        if kind not in self._facts:
            keywords = ["enum"] if kind == "object" else [k for k, kinds in PLAIN_KEYWORDS.items() if kind in kinds]
            schemas = [self.schema, *(branch for _, branch in mappings_at(self.schema, "allOf") if kind != "null")]
            facts = (fact_of(schema, keyword, kind) for schema in schemas for keyword in keywords if keyword in schema)
            self._facts[kind] = tuple(fact for fact in facts if fact)
        return self._facts[kind]


# Values that no schema describes. Objects are kept whole in the first, and lose all their keys in the second.
ANYTHING = Shape({}, (), preserves=True)
EMPTIED = Shape({}, ())
MAP_KEY = Shape({"type": "string"}, ("additionalProperties",))


def _with_meta_fields(schema: Schema, api_version: Schema, kind: Schema, name: Schema | None = None) -> Schema:
    """Spells out the fields that every resource has. Only one that stands alone needs a `name`."""
    properties = properties_of(schema)
    metadata = node(properties.get("metadata"))
    declared = properties_of(metadata)
    strings = {"type": "object", "additionalProperties": {"type": "string"}}
    known = {
        "name": _string(declared.get("name"), name or {}),
        "generateName": _string(declared.get("generateName"), {}),
    }
    known = {"namespace": {"type": "string"}, "labels": strings, "annotations": strings, **declared, **known}
    implied = {
        "apiVersion": _string(properties.get("apiVersion"), api_version),
        "kind": _string(properties.get("kind"), kind),
        "metadata": _requiring({**metadata, "type": "object", "properties": known}, ["name"] if name else []),
    }
    always = ["apiVersion", "kind", "metadata"] if name else ["apiVersion", "kind"]
    return _requiring({**schema, "properties": {**implied, **properties, **implied}}, always)


def _string(declared: Any, demands: Schema) -> Schema:
    return {**node(declared), "type": "string", "allOf": [*list_at(declared, "allOf"), demands]}


def _requiring(schema: Schema, names: list[str]) -> Schema:
    """The written names keep their indexes."""
    written = list_at(schema, "required")
    return {**schema, "required": written + [name for name in names if name not in written]}
