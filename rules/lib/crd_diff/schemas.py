"""Walks two schemas side by side, past all that is equal, and yields what may break."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from rules.lib.crd_diff import constraints, fields, lists, removals
from rules.lib.crd_diff.difference import Difference, Pair
from rules.lib.openapi.schema import properties_of
from rules.lib.solver.conditions import frozen
from rules.lib.solver.shape import Shape


def changes(pair: Pair, old_crd: dict[str, Any]) -> Iterator[Difference]:
    """Parents come before their children, and a change of type before all else at its place."""
    old, new = pair.old, pair.new
    if is_equal(old, new) and _has_same_literals(old.schema, new.schema):
        return
    yield from constraints.changes(pair)
    shared = set(old.kinds) & set(new.kinds)
    if "object" in shared:
        yield from fields.changes(pair)
        yield from removals.changes(pair, old_crd)
    yield from fields.member_defaults(pair)
    yield from lists.changes(pair)
    for child in children(pair):
        yield from changes(child, old_crd)


def is_equal(old: Shape, new: Shape) -> bool:
    return (old.prunes, old.preserves) == (new.prunes, new.preserves) and old.schema == new.schema


def children(pair: Pair, is_alike: Callable[[Any, Any], bool] = operator.is_) -> Iterator[Pair]:
    """The places below that both schemas keep, but for properties that are written alike."""
    old, new = pair.old, pair.new
    if not (old.field or new.field):
        return
    shared = set(old.kinds) & set(new.kinds)
    if "array" in shared:
        yield Pair(old.items, new.items, (*pair.at, 0), pair.label_of("[]"), pair)
    if "object" in shared:
        for name in old.properties | new.properties:
            if old.prunes == new.prunes and is_alike(old.properties.get(name), new.properties.get(name)):
                continue
            if (before := old.held(name)) and (after := new.child(name)):
                yield Pair(before, after, (*pair.at, name), pair.label_of(name), pair)
        if old.entries and new.entries:
            yield Pair(old.entries, new.entries, (*pair.at, 0), pair.label_of("*"), pair)


def _has_same_literals(old: Any, new: Any) -> bool:
    """For schemas that Python calls equal. It also calls 1 and true equal, which only an untyped value can confuse."""
    if old is new or not isinstance(old, dict):
        return True
    if "type" not in old and any(frozen(old.get(key)) != frozen(new.get(key)) for key in ("default", "enum")):
        return False
    if "default" in old and frozen(old["default"]) != frozen(new["default"]):
        return False
    theirs = properties_of(new)
    return all(_has_same_literals(child, theirs[name]) for name, child in properties_of(old).items()) and all(
        _has_same_literals(old[key], new[key]) for key in ("items", "additionalProperties") if key in old
    )
