"""Keeps the schemas of CRDs out of a build: kustomize is slow on them, and they are parsed already."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from bot.trees.workspace import Workspace
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.edits import Set, apply_edits
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at, string_at
from rules.lib.yaml.text import Splice

SCHEMA_KEY = "openAPIV3Schema"
_STAND_IN = "manifest-review-schema"


def without_schemas(file: SourceFile, named: Collection[str]) -> bytes:
    """The file, with each schema replaced by a note of where it is written.

    Patches that reach into a schema have the `named` words, and what they may mean stays.
    """
    splices = []
    for number, document in enumerate(file.documents):
        roots = _schema_fields(document.data)
        fields = (it for root in roots for it in _unnamed(dig(document.data, *root), root, named)) if named else roots
        edits = [Set(field, {_STAND_IN: [file.path, number, *field]}) for field in fields]
        if edits and not document.duplicates:
            text = json.dumps(apply_edits(document.data, edits), ensure_ascii=False)
            splices.append(Splice(document.data.start, document.data.end, text))
    return file.spliced(splices, 0, len(file.text)).encode()


def with_schemas(data: dict[str, Any], workspace: Workspace) -> dict[str, Any]:
    """A built object, with the very schemas that were left out of it."""
    edits = []
    for field in (it for root in _schema_fields(data) for it in _stand_ins(dig(data, *root), root)):
        match dig(data, *field, _STAND_IN):
            case [str(path), int(number), *source] if all(isinstance(step, str | int) for step in source):
                if (file := workspace.file(path)) and 0 <= number < len(file.documents):
                    edits.append(Set(field, dig(file.documents[number].data, *source)))
    restored: dict[str, Any] = apply_edits(data, edits)
    return restored


def _schema_fields(data: Any) -> Iterator[FieldPath]:
    if string_at(data, "kind") == "CustomResourceDefinition":
        versions = [("spec", "versions", index, "schema") for index in range(len(list_at(data, "spec", "versions")))]
        for holder in [("spec", "validation"), *versions]:
            if isinstance(dig(data, *holder, SCHEMA_KEY), dict):
                yield (*holder, SCHEMA_KEY)


def _unnamed(schema: Any, field: FieldPath, named: Collection[str]) -> Iterator[FieldPath]:
    for name, child in mapping_at(schema, "properties").items():
        if name.isalnum() and name not in named:
            yield *field, "properties", name
        else:
            yield from _unnamed(child, (*field, "properties", name), named)
    for key in ("items", "additionalProperties"):
        if child := mapping_at(schema, key):
            yield from _unnamed(child, (*field, key), named)


def _stand_ins(value: Any, field: FieldPath) -> Iterator[FieldPath]:
    if isinstance(value, dict) and _STAND_IN in value:
        yield field
    elif isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _stand_ins(child, (*field, step))
