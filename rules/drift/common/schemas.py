"""What a change to Go types should have done to a version of a CRD, and did not."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.lib.apiserver.definition import Definition, Version
from rules.lib.go.facts import LIST_KEYS, REQUIRED, RULES, UNKNOWN, Aspect, Fact, GeneratorVersion, in_schema, is_same
from rules.lib.go.kinds import facts_of_kind, in_definition, members_of
from rules.lib.go.values import ITEMS, VALUES, Value
from rules.lib.quoting import code
from rules.lib.severity import Side
from rules.lib.yaml.text import Location

_WITH_ENTRIES = {
    RULES: "the rule",
    LIST_KEYS: "the list key",
    "subresources": "the subresource",
    "shortNames": "the short name",
    "categories": "the category",
    "additionalPrinterColumns": "the column",
}


class Lag(NamedTuple):
    label: str  # The field, as users write it. Empty for the kind itself.
    aspect: Aspect | None
    location: Location
    what: str  # Follows the label in a sentence.
    side: Side = "head"


class Generated(NamedTuple):
    """One side of the change at one place: the Go type, and the schema that stands for it."""

    value: Value
    schema: dict[str, Any]
    generator: GeneratorVersion = ()


def lags_of_schema(old: Generated | None, new: Generated, label: str = "") -> Iterator[Lag]:
    """Only what the old types are seen to have generated is held against the new, and what is new and sure."""
    for aspect in {**new.value.facts, **(old.value.facts if old else {})}:
        if aspect.keyword == REQUIRED and not (aspect.entry in members_of(new.schema) and aspect in new.value.facts):
            continue
        wanted, has = new.value.fact(aspect), in_schema(new.schema, aspect)
        if _lags(aspect, wanted, has, old, new):
            where = _label(label, aspect.entry) if aspect.keyword == REQUIRED else label
            lag = Lag(where, aspect, wanted.location, _difference(aspect, wanted.value, has))
            yield _at_a_constant(lag, old.value.fact(aspect), wanted) if old else lag
            if aspect.keyword == "type":
                return
    members, old_members = members_of(new.schema), members_of(old.schema) if old else {}
    old_children = old.value.children if old else {}
    # A schema without fields was cut short by hand or by a flag, or its type has another encoding.
    has_fields = bool(members) or (old is not None and not old_children and old.value.is_known)
    for name, child in new.value.children.items():
        if not label and name == "metadata":
            continue
        if name in members and (name in old_children) <= (name in old_members):
            was = Generated(old_children[name], old_members[name]) if name in old_children else None
            yield from lags_of_schema(was, Generated(child, members[name], new.generator), _label(label, name))
        elif name not in members and name not in old_children and child.field and has_fields:
            is_kept = new.schema.get("x-kubernetes-preserve-unknown-fields")
            fate = "does not validate it" if is_kept else "drops it from every resource"
            what = f"is in the Go type and not in the CRD, so the API server {fate}"
            yield Lag(_label(label, name), None, child.location, what)
    for name, child in old_children.items() if new.value.is_known else ():
        if name not in new.value.children and name in members and child.field:
            what = "is gone from the Go type and still in the CRD, so users can set it to no effect"
            yield Lag(_label(label, name), None, child.location, what, "base")
    if label and old_members and old_members.keys() <= old_children.keys() and new.value.is_known:
        holder = new.value.declarations[0].location if new.value.declarations else new.value.location
        for name in sorted(members.keys() - old_members.keys() - new.value.children.keys() - old_children.keys()):
            what = "is new in the CRD and not in the Go type, so users can set it to no effect"
            yield Lag(_label(label, name), None, holder, what)


def _at_a_constant(lag: Lag, was: Fact, wanted: Fact) -> Lag:
    if added := wanted.entries_beyond(was):
        return lag._replace(location=added[0].location)
    gone = was.entries_beyond(wanted)
    return lag._replace(location=gone[0].location, side="base") if gone else lag


def lags_of_kind(
    roots: tuple[Value, Value], old: tuple[Definition, Version], new: tuple[Definition, Version]
) -> Iterator[Lag]:
    """Of the markers that concern the CRD as a whole."""
    before, after = (facts_of_kind(root.declarations[0]) for root in roots)
    for aspect in {**after, **before}:
        was, wanted = (facts.get(aspect, Fact(None, roots[1].location)) for facts in (before, after))
        had, has = in_definition(*old, aspect), in_definition(*new, aspect)
        # The versions share these, and the only version is stored with no marker.
        may_stay = wanted.value is None and (
            aspect.keyword in ("plural", "storage")
            or (aspect.keyword in ("scope", "shortNames", "categories") and len(new[0].versions) > 1)
        )
        if was.value == had == has != wanted.value and not may_stay:
            yield Lag("", aspect, wanted.location, _difference(aspect, wanted.value, has))


def _lags(aspect: Aspect, wanted: Fact, has: Any, old: Generated | None, new: Generated) -> bool:
    if wanted.value is UNKNOWN or has is UNKNOWN or is_same(aspect, wanted.value, has):
        return False
    if old is None or (aspect.keyword == REQUIRED and aspect not in old.value.facts):
        return wanted.is_sure_for(new.generator)
    was, had = old.value.fact(aspect), in_schema(old.schema, aspect)
    if is_same(aspect, was.value, wanted.value) or not is_same(aspect, was.value, had):
        return False
    if wanted.value is not None or aspect.keyword == REQUIRED:
        is_spelt_in_doubt = aspect.keyword in ("default", "format")
        return wanted.is_sure_for(new.generator) or (is_spelt_in_doubt and is_same(aspect, had, has))
    if new.value.has_unread_markers:
        return False
    # Another project's type may say what the marker did.
    return new.value.is_known or (not old.value.is_known and old.value.written == new.value.written)


def _label(above: str, name: str) -> str:
    return above + name if name == ITEMS or not above else f"{above}.{name}" if name != VALUES else f"{above}.*"


def _difference(aspect: Aspect, wanted: Any, has: Any) -> str:
    def shown(value: Any) -> str:
        return code(f"{aspect.keyword}: {value if isinstance(value, str) else json.dumps(value, default=str)}")

    if aspect.keyword == REQUIRED:
        return "is {} in the Go type and {} in the CRD".format(*("required", "optional")[:: 1 if wanted else -1])
    if aspect.keyword in _WITH_ENTRIES:
        wanted, has = (value and f"{_WITH_ENTRIES[aspect.keyword]} {code(aspect.entry)}" for value in (wanted, has))
        if wanted and has:
            return f"has another path for {wanted} in the Go type than in the CRD"
    else:
        wanted, has = (None if value is None else shown(value) for value in (wanted, has))
    if wanted and has:
        return f"has {wanted} in the Go type and {has} in the CRD"
    return f"has {wanted} in the Go type and not in the CRD" if wanted else f"has {has} in the CRD and no longer in Go"
