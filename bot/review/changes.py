"""How the rendered objects differ: what the diff of a chart or an overlay does not show."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from bot.review.result import ChangedField, ChangedObject, HowChanged
from bot.review.secrecy import OPEN_IN_A_SECRET, holds_a_secret
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.helm.secrets import HIDDEN, Secrets
from rules.lib.kube.address import address_of
from rules.lib.kube.resource import Resource
from rules.lib.yaml.differences import MISSING, Differing, differences, without_common_ends

MOST_FIELDS = 30  # Of one object.
MOST_WITH_FIELDS = 1000  # Further objects are only named.
_LONGEST_VALUE = 120


class _Pair(NamedTuple):
    unit: Unit
    old: Resource | None
    new: Resource | None


class _Concealed(NamedTuple):
    """A Secret's value. It can be compared, and is never printed."""

    value: Any


def changed_objects(snapshot: Snapshot, secrets: Secrets) -> tuple[ChangedObject, ...]:
    """Further values add a row only for what the chart's defaults do not show."""
    rows: dict[object, ChangedObject] = {}
    named: set[object] = set()
    pairs = sorted(_pairs(snapshot), key=lambda it: (it.unit.path, bool(it.unit.invented), it.unit.variant))
    for pair in pairs:
        if row := _row(pair, secrets, with_fields=len(rows) < MOST_WITH_FIELDS):
            name = row.unit, row.kind, row.namespace, row.name
            if not (pair.unit.invented and name in named):
                rows.setdefault(row._replace(variant=""), row)
                named.add(name)
    return tuple(sorted(rows.values(), key=lambda row: (row.unit, row.variant, row.kind, row.namespace, row.name)))


def _pairs(snapshot: Snapshot) -> Iterator[_Pair]:
    change = snapshot.change

    def counts(unit: Unit, resource: Resource) -> bool:
        """An untouched file is read as a plain one only to follow it into or out of a kustomization."""
        return unit.kind != "plain" or resource.path in snapshot.touched

    for unit in snapshot.units:
        for resource in unit.resources:
            old = change.previous_member(resource)
            if old and old.home != unit.key and unit.kind != "plain":
                old = None
            if counts(unit, resource) and not change.is_unknown_before(resource):
                yield _Pair(unit, old.resource if old else None, resource)
    for removal in change.removed:
        if counts(removal.unit, removal.resource):
            yield _Pair(removal.upgrade or removal.unit, removal.resource, None)


def _row(pair: _Pair, secrets: Secrets, *, with_fields: bool) -> ChangedObject | None:
    unit, old, new = pair
    resource = new or old
    if resource is None or (old and new and old.data == new.data):
        return None
    fields = []
    if old and new:
        found = differences(_without_secrets(old.data), _without_secrets(new.data))
        fields = list(islice(found, MOST_FIELDS + 1))
        if not fields:
            return None
    how: HowChanged = "changed" if old and new else "added" if new else "removed"
    shown = tuple(_field(it, secrets) for it in fields[: MOST_FIELDS * with_fields])
    namespace = address_of(resource).namespace
    return ChangedObject(
        unit.path,
        unit.kind,
        unit.variant,
        resource.kind,
        namespace,
        resource.name,
        how,
        shown,
        len(fields) > len(shown),
    )


def _without_secrets(data: Any) -> Any:
    """A Secret may also lie inside another object, as in a Template, or in its text. A CRD holds none, and is large."""
    if isinstance(data, str):
        return _Concealed(data) if holds_a_secret(data) else data
    if isinstance(data, list):
        return list(map(_without_secrets, data))
    if not isinstance(data, dict) or data.get("kind") == "CustomResourceDefinition":
        return data
    if data.get("kind") != "Secret" or "apiVersion" not in data:
        return {key: _without_secrets(value) for key, value in data.items()}
    kept = {key: value if key in OPEN_IN_A_SECRET else _conceal(value) for key, value in data.items()}
    if isinstance(metadata := data.get("metadata"), dict):
        # An annotation may repeat the data, as `last-applied-configuration` does.
        kept["metadata"] = {key: _conceal(value) if key == "annotations" else value for key, value in metadata.items()}
    return kept


def _conceal(value: Any) -> Any:
    return {key: _Concealed(each) for key, each in value.items()} if isinstance(value, dict) else _Concealed(value)


def _field(difference: Differing, secrets: Secrets) -> ChangedField:
    path, old, new = difference.path, secrets.hidden(difference.old), secrets.hidden(difference.new)
    if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > _LONGEST_VALUE:
        # Of a long text, such as a file in a ConfigMap, the lines or words that differ.
        separator = "\n" if "\n" in old + new else " "
        _, before, after = without_common_ends(old.split(separator), new.split(separator))
        old, new = (f"…{separator.join(part)}…" for part in (before, after))
    return ChangedField(path, _shown(old), _shown(new))


def _shown(value: Any) -> str | None:
    if value is MISSING:
        return None
    text = HIDDEN if isinstance(value, _Concealed) else json.dumps(_printable(value), ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "…"


def _printable(value: Any) -> Any:
    if isinstance(value, _Concealed):
        return HIDDEN
    if isinstance(value, dict):
        return {key: _printable(each) for key, each in islice(value.items(), _LONGEST_VALUE)}
    return list(map(_printable, value[:_LONGEST_VALUE])) if isinstance(value, list) else value
