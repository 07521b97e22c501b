"""The checks that Kubernetes adds to OpenAPI: embedded resources, list types and CEL rules."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.lib import cel
from rules.lib.apiserver.metadata import embedded_complaints
from rules.lib.apiserver.outcome import Problem
from rules.lib.openapi.schema import (
    ABSENT,
    EMBEDDED,
    LIST_MAP_KEYS,
    LIST_TYPE,
    VALIDATIONS,
    Schema,
    child,
    entries,
    node,
    rule_field,
    rules_of,
)
from rules.lib.openapi.wording import duplicate, forbidden, go_json, invalid, required
from rules.lib.yaml.fields import FieldPath, string_at, strings_at


class Place(NamedTuple):
    """A value, its schema, and the value that it replaces in an update."""

    schema: Schema
    value: Any
    old: Any = ABSENT
    field: FieldPath = ()
    schema_field: FieldPath = ()
    path: str = ""  # As these checks print it, with the keys of a map in brackets.

    def problem(self, below: FieldPath, text: str, *keyword: str | int) -> Problem:
        path, schema = self.path, self.schema
        for step in below:
            found = child(schema, step)
            path, schema = _extended(path, step, found[1] if found else ()), found[0] if found else {}
        return Problem((*self.field, *below), f"{path or '<nil>'}: {text}", (*self.schema_field, *keyword))


def _extended(path: str, step: str | int, schema_steps: FieldPath) -> str:
    if isinstance(step, int) or schema_steps == ("additionalProperties",):
        return f"{path}[{step}]"
    return f"{path}.{step}" if path else step


def places(place: Place) -> Iterator[Place]:
    """This place and all below it that the schema describes."""
    yield place
    old_by_step = _old_by_step(place)
    for step, item in entries(place.value):
        if found := child(place.schema, step):
            schema, schema_steps = found
            field, schema_field = (*place.field, step), (*place.schema_field, *schema_steps)
            path = _extended(place.path, step, schema_steps)
            yield from places(Place(schema, item, old_by_step.get(step, ABSENT), field, schema_field, path))


def _old_by_step(place: Place) -> dict[Any, Any]:
    """Of a list's items, only those with keys can be told to be the same in the old value."""
    if isinstance(place.old, list) and isinstance(place.value, list) and place.schema.get(LIST_TYPE) == "map":
        by_key = {go_json(_key(place.schema, item)): item for item in place.old}
        return {i: by_key.get(go_json(_key(place.schema, item)), ABSENT) for i, item in enumerate(place.value)}
    return node(place.old)


def _key(schema: Schema, item: Any) -> Any:
    if schema.get(LIST_TYPE) == "set":
        return item
    return {key: item[key] for key in strings_at(schema, LIST_MAP_KEYS) if key in node(item)}


def structure_errors(place: Place) -> Iterator[Problem]:
    schema, value = place.schema, place.value
    if isinstance(value, dict) and schema.get(EMBEDDED) is True:
        yield from (place.problem(below, text, EMBEDDED) for below, text in embedded_complaints(value))
    if not isinstance(value, list) or schema.get(LIST_TYPE) not in ("set", "map"):
        return
    if schema[LIST_TYPE] == "map" and not all(isinstance(item, dict | None) for item in value):
        return  # Refused for its type already.
    seen = Counter[str]()
    for index, item in enumerate(value):
        key = _key(schema, item)
        seen[text := go_json(key)] += 1
        if seen[text] == 2:
            yield place.problem((index,), duplicate(key), LIST_TYPE)


def rule_results(place: Place, *, root: bool, evaluate: bool) -> Iterator[tuple[bool | None, Problem]]:
    """For each CEL rule here that does not hold: False with the error, or None with why it is undecided."""
    schema = {**place.schema, EMBEDDED: True} if root else place.schema
    for index, rule in rules_of(schema):
        if not cel.applies(rule, place.value, place.old):
            continue
        result = cel.evaluate(rule, schema, place.value, place.old) if evaluate else cel.Result(None, "not evaluated")
        if result.holds is None:
            yield None, place.problem((), result.detail, VALIDATIONS, index)
        elif result.detail:
            yield False, place.problem((), invalid(string_at(schema, "type"), result.detail), VALIDATIONS, index)
        elif not result.holds:
            below = rule_field(schema, string_at(rule, "fieldPath")) or ()
            yield False, place.problem(below, _for_reason(rule, schema, result.message), VALIDATIONS, index)


def _for_reason(rule: dict[str, Any], schema: Schema, message: str) -> str:
    match rule.get("reason"):
        case "FieldValueForbidden":
            return forbidden(message)
        case "FieldValueRequired":
            return required(message)
        case "FieldValueDuplicate":
            return duplicate(string_at(schema, "type"))
    return invalid(string_at(schema, "type"), message)
