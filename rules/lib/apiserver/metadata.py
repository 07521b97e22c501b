"""`apiVersion`, `kind` and `metadata`, which the server checks whatever the schema says."""

from collections.abc import Iterator
from typing import Any

from rules.lib.openapi import names
from rules.lib.openapi.schema import type_of
from rules.lib.openapi.wording import invalid, quoted, required
from rules.lib.yaml.fields import FieldPath, mapping_at, string_at

METADATA_TYPES = {
    **dict.fromkeys(("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion"), "string"),
    **dict.fromkeys(("creationTimestamp", "deletionTimestamp"), "string"),
    **dict.fromkeys(("generation", "deletionGracePeriodSeconds"), "integer"),
    **dict.fromkeys(("labels", "annotations"), "object"),
    **dict.fromkeys(("ownerReferences", "finalizers", "managedFields"), "array"),
}

Complaints = Iterator[tuple[FieldPath, str]]


def root_complaints(resource: dict[str, Any]) -> Complaints:
    name, prefix = string_at(resource, "metadata", "name"), string_at(resource, "metadata", "generateName")
    if not name and not prefix:
        yield ("metadata", "name"), required("name or generateName is required")
    if name:
        yield from _each(("metadata", "name"), name, names.subdomain(name))
    if prefix:
        yield from _each(("metadata", "generateName"), prefix, names.subdomain(names.as_prefix(prefix)))
    yield from _metadata_complaints(resource)


def embedded_complaints(resource: dict[str, Any]) -> Complaints:
    for key in ("apiVersion", "kind"):
        value = resource.get(key)
        if key not in resource:
            yield (key,), required()
        elif not isinstance(value, str):
            yield (key,), invalid(value, "must be a string")
        elif not value:
            yield (key,), invalid(value, "must not be empty")
        elif key == "kind":
            yield from _each((key,), value, names.kind(value))
        elif value.count("/") > 1:
            yield (key,), invalid(value, f"unexpected GroupVersion string: {value}")
    name = string_at(resource, "metadata", "name")
    if name in (".", ".."):
        yield ("metadata", "name"), invalid(name, f"may not be '{name}'")
    yield from _each(("metadata", "name"), name, [f"may not contain '{sign}'" for sign in "/%" if sign in name])
    if namespace := string_at(resource, "metadata", "namespace"):
        yield from _each(("metadata", "namespace"), namespace, names.label(namespace))
    yield from _metadata_complaints(resource)


def _metadata_complaints(resource: dict[str, Any]) -> Complaints:
    if type_of(resource.get("metadata")) not in ("object", "null"):
        yield ("metadata",), invalid(resource["metadata"], "must be an object")
    for key, value in mapping_at(resource, "metadata").items():
        if key in METADATA_TYPES and type_of(value) not in (METADATA_TYPES[key], "null"):
            yield ("metadata", key), invalid(value, f"must be of type {METADATA_TYPES[key]}")
    for section in ("labels", "annotations"):
        field = ("metadata", section)
        for key, value in mapping_at(resource, *field).items():
            yield from _each(field, key, names.qualified_name(key if section == "labels" else key.lower()))
            if not isinstance(value, str | None):
                yield field, invalid(value, f"{quoted(key)} must be a string")
            elif value and section == "labels":
                yield from _each(field, value, names.label_value(value))


def _each(field: FieldPath, value: str, complaints: list[str]) -> Complaints:
    return ((field, invalid(value, complaint)) for complaint in complaints)
