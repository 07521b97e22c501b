"""A kind's Go type beside its CRD: the markers for the CRD as a whole, and the way from a path to a value."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.lib.apiserver.definition import Definition, Version
from rules.lib.go.facts import LIST_KEYS, MARKERS, REQUIRED, RULES, Aspect, Fact, GeneratorVersion, rule_aspect
from rules.lib.go.markers import string, strings
from rules.lib.go.packages import Packages
from rules.lib.go.syntax import Declaration
from rules.lib.go.values import ITEMS, VALUES, Value, value_of
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at, string_at

_FLAGS = {
    "kubebuilder:subresource:status": Aspect("subresources", "status"),
    "kubebuilder:subresource:scale": Aspect("subresources", "scale"),
    "kubebuilder:storageversion": Aspect("storage"),
    "kubebuilder:unservedversion": Aspect("served"),
    "kubebuilder:deprecatedversion": Aspect("deprecated"),
}
COLUMNS = "additionalPrinterColumns"


class Place(NamedTuple):
    """Where a path into a schema leads in the Go types."""

    trail: list[Value]  # From the kind's own type, as far as the types go.
    schema: dict[str, Any]  # Of the last of these.
    rest: FieldPath  # What is left of the path.

    @property
    def aspect(self) -> Aspect | None:
        keyword = str(self.rest[0]) if self.rest else ""
        if keyword == RULES and len(self.rest) > 1:
            return rule_aspect(string_at(self.schema, *self.rest[:2], "rule"))
        if keyword in (REQUIRED, LIST_KEYS, RULES):
            first = dig(self.schema, keyword, self.rest[1] if len(self.rest) > 1 else 0)
            return rule_aspect(string_at(first, "rule")) if keyword == RULES else Aspect(keyword, str(first))
        return Aspect(keyword) if keyword in MARKERS else None


def root_of(packages: Packages, definition: Definition, version: str) -> Value | None:
    package = packages.with_kind(definition.group, version, definition.kind)
    return value_of(packages, *package.types[definition.kind]) if package else None


def generator_version(definition: Definition) -> GeneratorVersion:
    """Of the controller-gen that wrote it. Empty where it does not say."""
    written = string_at(definition.resource.data, "metadata", "annotations", "controller-gen.kubebuilder.io/version")
    return tuple(map(int, re.findall(r"\d{1,9}", written)[:2]))


def members_of(schema: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """The schemas inside one, under the names that `Value.children` gives them."""
    members = {**mapping_at(schema, "properties"), ITEMS: schema.get("items")}
    members[VALUES] = schema.get("additionalProperties")
    return {name: member for name, member in members.items() if isinstance(member, dict)}


def follow(root: Value, schema: dict[str, Any], field: FieldPath) -> Place:
    trail = [root]
    while field:
        length = 2 if field[0] == "properties" and len(field) > 1 else 1
        name = field[1] if length == 2 else {"items": ITEMS, "additionalProperties": VALUES}.get(str(field[0]))
        if not isinstance(name, str) or name not in trail[-1].children:
            break
        trail.append(trail[-1].children[name])
        schema, field = mapping_at(schema, *field[:length]), field[length:]
    return Place(trail, schema, field)


def facts_of_kind(kind: Declaration) -> dict[Aspect, Fact]:
    """What its markers say beyond the schema."""
    return dict(_stated(kind))


def in_definition(definition: Definition, version: Version, aspect: Aspect) -> Any:
    """The value as a fact of `facts_of_kind` holds it."""
    keyword, entry = aspect
    data = definition.resource.data
    if keyword == "subresources":
        return entry in version.subresources or None
    if keyword == COLUMNS:
        columns = list_at(data, *version.field, COLUMNS) or list_at(data, "spec", COLUMNS)
        paths = (dig(it, "jsonPath") or dig(it, "JSONPath") for it in columns if string_at(it, "name") == entry)
        return next(paths, None)
    if keyword in ("shortNames", "categories"):
        return entry in list_at(data, "spec", "names", keyword) or None
    return {
        "scope": None if definition.namespaced else "Cluster",
        "plural": definition.plural,
        "storage": version.storage or None,
        "served": None if version.served else False,
        "deprecated": dig(data, *version.field, "deprecated") or None,
    }[keyword]


def _stated(kind: Declaration) -> Iterator[tuple[Aspect, Fact]]:
    for marker in kind.markers:
        for name, aspect in _FLAGS.items():
            if marker.arguments(name) is not None:
                yield aspect, Fact(aspect.keyword != "served", marker.location)
        if column := marker.arguments("kubebuilder:printcolumn"):
            path = string(column.get("JSONPath", ""))
            yield Aspect(COLUMNS, string(column.get("name", ""))), Fact(path, marker.location)
        if resource := marker.arguments("kubebuilder:resource"):
            if string(resource.get("scope", "")) == "Cluster":
                yield Aspect("scope"), Fact("Cluster", marker.location)
            if "path" in resource:
                yield Aspect("plural"), Fact(string(resource["path"]), marker.location)
            for argument, keyword in ("shortName", "shortNames"), ("categories", "categories"):
                for entry in strings(resource.get(argument, "")):
                    yield Aspect(keyword, entry), Fact(True, marker.location)
