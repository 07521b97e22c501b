"""Walks two schemas side by side, past all that is equal, and yields what may break."""

import operator
from collections.abc import Callable, Iterator
from typing import Any

from rules.core.edits import Set
from rules.core.fields import FieldPath, dig
from rules.crd.compare import constraints, fields, lists
from rules.crd.compare.change import Change, Pair
from rules.crd.logic.conditions import frozen
from rules.crd.logic.shape import Shape
from rules.crd.model.schema import META_FIELDS, PRESERVE, properties_of


def changes(pair: Pair, old_crd: dict[str, Any]) -> Iterator[Change]:
    """Parents come before their children, and a change of type before all else at its place."""
    old, new = pair.old, pair.new
    if is_equal(old, new) and _has_same_literals(old.schema, new.schema):
        return
    yield from constraints.changes(pair)
    shared = set(old.kinds) & set(new.kinds)
    if "object" in shared:
        yield from fields.changes(pair)
        yield from _removals(pair, old_crd)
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
        yield Pair(old.items, new.items, (*pair.at, 0), pair.label_of("[]"))
    if "object" in shared:
        for name in old.properties | new.properties:
            if old.prunes == new.prunes and is_alike(old.properties.get(name), new.properties.get(name)):
                continue
            if (before := old.held(name)) and (after := new.child(name)):
                yield Pair(before, after, (*pair.at, name), pair.label_of(name))
        if old.entries and new.entries:
            yield Pair(old.entries, new.entries, (*pair.at, 0), pair.label_of("*"))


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


def _removals(pair: Pair, old_crd: dict[str, Any]) -> Iterator[Change]:
    old, new = pair.old, pair.new
    if new.entries or pair.label == "metadata":  # No schema prunes that.
        return

    def restore(*steps: str) -> list[Set]:
        written = dig(old_crd, *old.field, *steps) if old.field and new.field else None
        return [] if written is None else [Set((*new.field, *steps), written)]

    def removal(step: str | int, field: FieldPath, what: str) -> Change:
        change = pair.change("field-removed", "", lambda world, ref: world.has(ref.path, step), field, what)
        consequence = "stored values vanish from reads at once and are lost at the next write"
        return change._replace(consequence=consequence, effect="pruned", side="base")

    for name in old.properties:
        if name not in new.properties:
            yield removal(name, (*old.field, "properties", name), "is removed")._replace(
                label=pair.label_of(name),
                advice="Keep the field and mark it deprecated, or remove it in a new version.",
                edits=restore("properties", name),
            )
    if not old.entries:
        return
    keyword = "additionalProperties" if old.schema.get("additionalProperties") else PRESERVE
    change = removal(0, (*old.field, keyword), "no longer keeps keys that it does not declare")._replace(
        aspect="undeclared",
        group=pair.declarations,
        advice=f"Keep `{keyword}`.",
        edits=restore(keyword) if keyword == PRESERVE or not new.properties else (),
        marker="+kubebuilder:pruning:PreserveUnknownFields" if keyword == PRESERVE else "",
    )
    if keyword not in old.schema and new.field:
        change = change._replace(field=new.field, side="head", edits=[Set((*new.field, PRESERVE), True)])
        change = change._replace(advice=f"Declare its keys, or set `{PRESERVE}: true`.")
        if not old.prunes and old.properties.keys() - META_FIELDS and not old.preserves:
            change = change._replace(label="", aspect="starts pruning", group="", severity="notice", edits=())
    yield change
