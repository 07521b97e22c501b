"""OLM v1's CRD upgrade safety check. It refuses every change to an old field that it does not know to be safe."""

import json
import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at, mappings_at, string_at

_MOST_SERVED = 12  # Each pair is compared.
_LIMITS = {f"{end}{what}": end for end in ("max", "min") for what in ("imum", "Items", "Length", "Properties")}
_ENTRIES = ("required", "x-kubernetes-validations", "x-kubernetes-list-map-keys")  # Each has a line of its own in Go.
_HANDLED = {
    "description",
    "properties",
    "items",
    "default",
    "enum",
    "required",
    "type",
    "pattern",
    "nullable",
    "oneOf",
    *_LIMITS,
}


class Refusal(NamedTuple):
    place: str  # `v1: ^.spec.size`, or empty for the whole CRD.
    check: str
    error: str
    field: FieldPath
    old_field: FieldPath = ()  # Of what is gone from its version.

    @property
    def words(self) -> str:
        return ": ".join(filter(None, self[:3]))


def refusals(old: dict[str, Any], new: dict[str, Any], *, is_converted: bool = False) -> Iterator[Refusal]:
    """`is_converted` where the CSV gives it a conversion webhook, which OLM writes into the CRD."""
    scopes = [string_at(crd, "spec", "scope") for crd in (old, new)]
    if scopes[0] != scopes[1]:
        yield Refusal("", "scope", 'scope changed : "{}" -> "{}"'.format(*scopes), ("spec", "scope"))
    olds, news = _versions(old), _versions(new)
    for name, (old_at, version) in olds.items():
        if name in news:
            at, successor = news[name]
            for refusal in _compare(f"{name}: ^", _schema(version), _schema(successor), _root(at)):
                yield refusal._replace(old_field=refusal.old_field and (*old_at, *refusal.old_field[len(at) :]))
        elif version.get("storage"):
            yield Refusal("", "storedVersionRemoval", f"stored versions removed : [{name}]", ("spec", "versions"))
    if not is_converted and string_at(new, "spec", "conversion", "strategy") != "Webhook":
        known = {refusal.words for refusal in _between_served(olds)}
        yield from (it._replace(old_field=()) for it in _between_served(news) if it.words not in known)


_Versions = dict[str, tuple[FieldPath, dict[str, Any]]]


def _versions(crd: dict[str, Any]) -> _Versions:
    return {string_at(version, "name"): (at, version) for at, version in mappings_at(crd, "spec", "versions")}


def _schema(version: dict[str, Any]) -> dict[str, Any]:
    return mapping_at(version, "schema", "openAPIV3Schema")


def _root(version: FieldPath) -> FieldPath:
    return (*version, "schema", "openAPIV3Schema")


def _between_served(versions: _Versions) -> Iterator[Refusal]:
    served = sorted((name for name, (_, version) in versions.items() if version.get("served")), key=_maturity)
    for lower, higher in combinations(served[:_MOST_SERVED], 2):
        at, version = versions[higher]
        yield from _compare(f"{lower} -> {higher}: ^", _schema(versions[lower][1]), _schema(version), _root(at))


def _maturity(name: str) -> tuple[int, ...]:
    parts = re.fullmatch(r"v(\d{1,9})(?:(alpha|beta)(\d{1,9}))?", name)
    return ({"alpha": 1, "beta": 2, None: 3}[parts[2]], int(parts[1]), int(parts[3] or 0)) if parts else (0,)


def _compare(place: str, old: dict[str, Any], new: dict[str, Any], at: FieldPath) -> Iterator[Refusal]:
    if old == new:
        return
    for keyword, check, error in _changes(old, new):
        written, gone = _only_in(new, old, keyword), _only_in(old, new, keyword)
        is_cut = not written or (keyword in _ENTRIES and len(written) < len(gone))
        yield Refusal(place, check, error, (*at, *written), (*at, *gone) if is_cut else ())
    children: list[FieldPath] = [("properties", name) for name in mapping_at(old, "properties")]
    for step in children + [("items",)] * isinstance(old.get("items"), dict):
        inner = f"{place}.{step[-1]}"
        if isinstance(dig(new, *step), dict):
            yield from _compare(inner, mapping_at(old, *step), mapping_at(new, *step), (*at, *step))
        else:
            yield Refusal(inner, "existingFieldRemoval", "removed field", at, (*at, *step))


def _only_in(schema: dict[str, Any], other: dict[str, Any], keyword: str) -> FieldPath:
    """The way to the first entry of a keyword that the other side lacks, or else to the keyword."""
    entries = enumerate(list_at(schema, keyword) if keyword in _ENTRIES else ())
    own = ((keyword, index) for index, entry in entries if entry not in list_at(other, keyword))
    return next(own, (keyword,) if keyword in schema else ())


def _changes(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    """The keyword, the check that refuses its change, and that check's words."""
    if _text(old.get("default")) != _text(new.get("default")):
        change = "value removed" if "default" not in new else "value changed"
        yield "default", "default", f"default {change if 'default' in old else 'added when there was none previously'}"
    before, after = ({_text(value) for value in list_at(schema, "enum")} for schema in (old, new))
    if after and not before:
        yield "enum", "enum", "enum constraint added when there was none previously"
    elif before - after:
        yield "enum", "enum", f"allowed enum values removed : [{' '.join(sorted(before - after))}]"
    before, after = ({_text(value) for value in list_at(schema, "oneOf")} for schema in (old, new))
    if before != after:
        change = "allowed oneOf schemas removed" if before - after else "oneOf schemas added"
        yield "oneOf", "oneOf", change if before else "oneOf constraint added"
    for keyword, end in _LIMITS.items():
        was, now = old.get(keyword), new.get(keyword)
        if now is not None and was is None:
            yield keyword, keyword, f"{end}imum constraint added when there was none previously : {now}"
        elif (
            isinstance(was, int | float) and isinstance(now, int | float) and (now < was if end == "max" else now > was)
        ):
            yield keyword, keyword, f"{end}imum {'decreased' if end == 'max' else 'increased'} : {was} -> {now}"
    if added := sorted({str(name) for name in list_at(new, "required") if name not in list_at(old, "required")}):
        yield "required", "required", f"new required fields: [{' '.join(added)}]"
    if old.get("type") != new.get("type"):
        yield "type", "type", f'type changed : "{old.get("type", "")}" -> "{new.get("type", "")}"'
    for keyword in "pattern", "nullable":
        was, now = old.get(keyword) or None, new.get(keyword) or None
        if was != now:
            yield keyword, keyword, f"{keyword} {'changed' if was and now else 'added' if now else 'removed'}"
    # That includes all below `additionalProperties`, even a description or a new field.
    for keyword in sorted({*old, *new} - _HANDLED):
        if (old.get(keyword) or None) != (new.get(keyword) or None):
            yield keyword, "unhandled", f"unhandled changes found ({keyword})"


def _text(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
