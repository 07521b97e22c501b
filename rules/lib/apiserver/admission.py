"""A write to the API server: pruned, defaulted, validated, then pruned again by the storage version."""

from collections.abc import Iterator
from typing import Any

from rules.lib.apiserver.definition import Definition, Version
from rules.lib.apiserver.extensions import Place, places, rule_results, structure_errors
from rules.lib.apiserver.metadata import root_complaints
from rules.lib.apiserver.outcome import Outcome, Problem, no_matches
from rules.lib.apiserver.pruning import MOST_DEFAULTED_VALUES, TooManyDefaults, prune, with_defaults
from rules.lib.apiserver.validation import Validation
from rules.lib.openapi.schema import ABSENT, Schema, type_of
from rules.lib.openapi.wording import invalid
from rules.lib.yaml.fields import dig, dotted, string_at


def admit(
    schema: Schema, value: Any, *, prunes: bool = True, root: bool = False, old: Any = ABSENT, cel: bool = True
) -> Outcome:
    """Any value under any schema. `root` is for a whole resource; `old` turns on transition rules.

    Without `cel`, rules are left undecided. Ratcheting is not modelled: it never applies to a new object.
    """
    try:
        value, pruned = prune(schema, value, root=root) if prunes else (value, [])
        value = with_defaults(schema, value)
        old = old if old is ABSENT else with_defaults(schema, old)
    except TooManyDefaults:
        return _too_many_defaults(value)
    return validate(schema, value, root=root, old=old, cel=cel)._replace(pruned=pruned)


def validate(schema: Schema, value: Any, *, root: bool = False, old: Any = ABSENT, cel: bool = True) -> Outcome:
    """The value as it is, neither pruned nor defaulted. Rules are evaluated only if nothing else refuses it."""
    validation = Validation(schema, value)
    everywhere = list(places(Place(schema, value, old)))
    errors, undecided = validation.errors, validation.undecided
    errors += [error for place in everywhere for error in structure_errors(place)]
    if not errors:
        for place in everywhere:
            for holds, problem in rule_results(place, root=root and not place.field, evaluate=cel):
                (undecided if holds is None else errors).append(problem)
    return Outcome(value, [], errors, undecided, [])


def create(definition: Definition, resource: dict[str, Any], *, keep_status: bool = False, cel: bool = True) -> Outcome:
    """With `keep_status`, as if `status` were then written through its subresource."""
    group, _, name = string_at(resource, "apiVersion").rpartition("/")
    version = definition.version(name)
    if version is None or not version.served or (group, resource.get("kind")) != (definition.group, definition.kind):
        return Outcome(resource, [], [Problem(("apiVersion",), no_matches(resource))], [], [])
    storage = version if definition.has_webhook else definition.storage or version
    try:
        value, pruned = prune(version.schema, resource, root=True) if definition.prunes else (resource, [])
        value = with_defaults(version.schema, value)
        if "status" in version.subresources and not keep_status:
            value.pop("status", None)
        kept, lost = prune(storage.schema, value, root=True) if definition.prunes else (value, [])
        stored = with_defaults(storage.schema, kept)
        if storage is not version and definition.prunes:
            stored, _ = prune(version.schema, stored, root=True)  # As it is read back.
    except TooManyDefaults:
        return _too_many_defaults(resource)
    errors = [Problem(field, f"{dotted(field)}: {text}") for field, text in root_complaints(value)]
    errors += _scale_errors(version, value)
    outcome = validate(version.schema, _named(value), root=True, cel=cel and not errors)
    return Outcome(stored, pruned, errors + outcome.errors, outcome.undecided, lost)


def _named(resource: dict[str, Any]) -> dict[str, Any]:
    """The server makes a name from `generateName` before it validates."""
    prefix = string_at(resource, "metadata", "generateName")
    if not prefix or string_at(resource, "metadata", "name"):
        return resource
    return {**resource, "metadata": {**resource["metadata"], "name": f"{prefix[:58]}x7k2p"}}


def _scale_errors(version: Version, resource: dict[str, Any]) -> Iterator[Problem]:
    for key in ("specReplicasPath", "statusReplicasPath"):
        path = string_at(version.subresources, "scale", key)
        field = tuple(path.split(".")[1:])
        if not field or (replicas := dig(resource, *field)) is None:
            continue
        if type_of(replicas) != "integer":
            yield Problem(field, f"{path}: {invalid(0, f'{path} accessor error: expected int64')}")
        elif replicas < 0:
            yield Problem(field, f"{path}: {invalid(replicas, 'should be a non-negative integer')}")
        elif replicas >= 2**31:
            yield Problem(field, f"{path}: {invalid(replicas, f'should be less than or equal to {2**31 - 1}')}")


def _too_many_defaults(value: Any) -> Outcome:
    return Outcome(value, [], [], [Problem((), f"defaults add more than {MOST_DEFAULTED_VALUES:,} values")], [])
