"""How two copies of a CRD differ in what the API server makes of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.drift.common.outlines import FILLED_IN
from rules.lib.apiserver.definition import Definition, Version
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at, string_at, strings_at

_PROSE = ("description", "title", "example", "externalDocs", "message", "messageExpression")
_SETS = ("required", "enum", "x-kubernetes-list-map-keys")
_DATA = ("default", "enum")


class Difference(NamedTuple):
    field: FieldPath  # In the copy.
    what: str  # Follows "this copy".


def differences(original: Definition, copy: Definition) -> Iterator[Difference]:
    """Metadata, conversion and prose do not count: each way of installing has its own."""
    if original.resource.data.get("spec") == copy.resource.data.get("spec"):
        return
    for key, (one, other) in {"scope": (original.scope, copy.scope), "names": (_names(original), _names(copy))}.items():
        if one != other and not _is_open(other):
            yield Difference(("spec", key), f"differs in its {key}")
    for version in copy.versions:
        if not original.version(version.name):
            yield Difference(version.field, f"also has the version {code(version.name)}")
    for version in original.versions:
        if not (own := copy.version(version.name)):
            yield Difference((*copy.versions[0].field, "name") if copy.versions else (), f"lacks {code(version.name)}")
            continue
        wanted, has = _settings(original, version), _settings(copy, own)
        for key in wanted:
            if wanted[key] != has[key] and not (_is_open(has[key]) or _is_open(wanted[key])):
                field = (*own.field, key if dig(copy.resource.data, *own.field, key) is not None else "name")
                yield Difference(field, f"differs in {code(key)} of {code(version.name)}")
        yield from _in_schema(version.schema, own.schema, own.schema_field, version.name)


def agree(one: Definition, other: Definition) -> bool:
    return next(differences(one, other), None) is None


def _names(definition: Definition) -> object:
    names = mapping_at(definition.resource.data, "spec", "names")
    return (
        definition.kind,
        definition.plural,
        set(strings_at(names, "shortNames")),
        set(strings_at(names, "categories")),
    )


def _settings(definition: Definition, version: Version) -> dict[str, Any]:
    entry = mapping_at(definition.resource.data, *version.field)
    columns = list_at(entry, "additionalPrinterColumns")
    return {
        "served": entry.get("served", version.served),
        "storage": entry.get("storage", version.storage),
        "deprecated": bool(entry.get("deprecated")),
        "subresources": version.subresources,
        "selectableFields": list_at(entry, "selectableFields"),
        "additionalPrinterColumns": [(string_at(it, "name"), string_at(it, "jsonPath")) for it in columns],
    }


def _is_open(value: Any) -> bool:
    return isinstance(value, str) and (FILLED_IN in value or is_placeholder(value))


def _in_schema(original: Any, copy: Any, field: FieldPath, label: str) -> Iterator[Difference]:
    if original is copy or original == copy:
        return
    wanted, has = mapping_at(original, "properties"), mapping_at(copy, "properties")
    for name in {**wanted, **has}:
        inner, inner_label = (*field, "properties", name), f"{label}.{name}"
        if name not in has:
            # The field before it marks the place in fewer lines than all of them do.
            beside = max((other for other in has if str(other) < str(name)), key=str, default=next(iter(has), None))
            yield Difference((*field, "properties", beside) if beside else field, f"lacks {_shown(inner_label)}")
        elif name not in wanted:
            yield Difference(inner, f"also has {_shown(inner_label)}")
        else:
            yield from _in_schema(wanted[name], has[name], inner, inner_label)
    original, copy = mapping_at(original), mapping_at(copy)
    for keyword in {**original, **copy}:
        one, other = original.get(keyword), copy.get(keyword)
        if keyword in ("items", "additionalProperties") and isinstance(one, dict) and isinstance(other, dict):
            yield from _in_schema(one, other, (*field, keyword), label + ("[]" if keyword == "items" else ".*"))
        elif keyword == "properties" or keyword in _PROSE or _is_open(one) or _is_open(other):
            continue
        elif _bare(one, keyword) != _bare(other, keyword):
            where = (*field, keyword) if keyword in copy else (*field, "type")
            yield Difference(where, f"differs in {code(keyword)} of {_shown(label)}")


def _bare(value: Any, keyword: str) -> Any:
    """Without prose, order that does not count, and what says no more than its absence."""
    if keyword in _SETS and isinstance(value, list):
        return set(map(str, value)) or None
    if keyword in _DATA or not isinstance(value, dict | list):
        return None if value is False and keyword not in (*_DATA, "additionalProperties") else value
    if isinstance(value, list):
        return sorted(repr(_bare(item, "")) for item in value) or None
    return sorted((str(key), repr(_bare(inner, key))) for key, inner in value.items() if key not in _PROSE)


def _shown(label: str) -> str:
    version, _, field = label.partition(".")
    return f"{code(field)} in {code(version)}" if field else code(version)
