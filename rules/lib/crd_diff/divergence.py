"""Tells cheaply that a change leaves a CRD's versions no further apart, as nearly all changes do."""

from typing import Any

from rules.lib.apiserver.definition import Definition
from rules.lib.openapi.schema import properties_of


def drifts_no_further(old: Definition, new: Definition) -> bool:
    """Whether each part of the schemas is either unchanged, or now alike in all versions."""
    was, now = ([(it.name, it.served, it.storage) for it in side.versions] for side in (old, new))
    schemas = ([version.schema for version in side.versions] for side in (old, new))
    return was == now and old.prunes == new.prunes and _adds_no_difference(*schemas)


def _adds_no_difference(old: list[Any], new: list[Any]) -> bool:
    """Each list holds one place of the schema, in every version."""
    if old == new or all(schema == new[0] for schema in new):
        return True
    if not all(isinstance(schema, dict) and schema.get("type") == "object" for schema in (*old, *new)):
        return False
    own_old, own_new = ([{**schema, "properties": None} for schema in side] for side in (old, new))
    fields = [list(map(properties_of, side)) for side in (old, new)]
    names = {name for side in fields for version in side for name in version}
    places = (([version.get(name) for version in side] for side in fields) for name in names)
    return own_old == own_new and all(_adds_no_difference(*place) for place in places)
