"""The parts of the CRDs' schemas that a change writes."""

from collections.abc import Iterator
from typing import NamedTuple

from rules.crd.compare.pairing import with_predecessors
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition, Version
from rules.lib.openapi.schema import Schema, node, properties_of
from rules.lib.yaml.fields import FieldPath


class Written(NamedTuple):
    definition: Definition
    version: Version
    schema: Schema
    old: Schema  # Empty where it is new.
    field: FieldPath  # In the CRD.


def written_schemas(snapshot: Snapshot) -> list[Written]:
    """Those of the served versions that are new or changed, and that have a default or a rule."""
    found = []
    for new, old in with_predecessors(snapshot):
        before = {version.name: version.schema for version in old.versions} if old else {}
        for version in new.versions:
            if version.served:
                differing = _differing(version.schema, before.get(version.name, {}), version.schema_field)
                found += [Written(new, version, *each) for each in differing]
    return found


def _differing(schema: Schema, old: Schema, field: FieldPath) -> Iterator[tuple[Schema, Schema, FieldPath]]:
    if schema == old:
        return
    if "default" in schema or "x-kubernetes-validations" in schema:
        yield schema, old, field
    before = properties_of(old)
    for name, child in properties_of(schema).items():
        yield from _differing(node(child), node(before.get(name)), (*field, "properties", name))
    for keyword in ("items", "additionalProperties"):
        if keyword in schema:
            yield from _differing(node(schema[keyword]), node(old.get(keyword)), (*field, keyword))
