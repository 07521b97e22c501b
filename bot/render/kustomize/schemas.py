"""Keeps the schemas of CRDs out of a build: kustomize is slow on them, and they are parsed already."""

import json
from collections.abc import Iterator
from typing import Any

from bot.trees.workspace import Workspace
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.edits import Set, apply_edits
from rules.lib.yaml.fields import FieldPath, dig, list_at, string_at
from rules.lib.yaml.text import Splice

SCHEMA_KEY = "openAPIV3Schema"
_STAND_IN = "manifest-review-schema"


def without_schemas(file: SourceFile) -> bytes:
    """The file, with each schema replaced by a note of where it is written."""
    splices = []
    for number, document in enumerate(file.documents):
        edits = [Set(field, {_STAND_IN: [file.path, number, *field]}) for field in _schema_fields(document.data)]
        if edits and not document.duplicates:
            text = json.dumps(apply_edits(document.data, edits), ensure_ascii=False)
            splices.append(Splice(document.data.start, document.data.end, text))
    return file.spliced(splices, 0, len(file.text)).encode()


def with_schemas(data: dict[str, Any], workspace: Workspace) -> dict[str, Any]:
    """A built object, with the very schemas that were left out of it."""
    edits = []
    for field in _schema_fields(data):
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
