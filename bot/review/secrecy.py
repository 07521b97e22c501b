"""Keeps a Secret's values out of what is printed, which often ends in a public log."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.edits import Edit, Set
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Patch, split_lines

OPEN_IN_A_SECRET = ("apiVersion", "kind", "type", "immutable")
_OPEN = {key.lower() for key in (*OPEN_IN_A_SECRET, "metadata")}
# For text in lower case. Each starts with a literal, which is found ten times as fast in a large file.
_KIND = r"""kind(?<!\wkind)["']?\s*:\s*["']?secret\b"""
_DATA = r"""data(?:(?<!\wdata)|(?<=stringdata))["']?\s*:"""
_CRD_BY_CONTROLLER_GEN = "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
_SEPARATOR = r"(?m)^(?=---)"


def is_secret(resource: Resource | None) -> bool:
    return resource is not None and resource.kind.lower() == "secret"


def holds_a_secret(text: str) -> bool:
    """By its words, since it may not parse."""
    text = text.lower()
    if "secret" not in text:
        return False
    return bool(re.search(_KIND, text) and re.search(_DATA, text)) or ("secretgenerator" in text and "literals" in text)


def is_in_a_secret(file: SourceFile, line: int, end_line: int) -> bool:
    """Whether these lines reach into a document that holds one."""
    if file.text.startswith(_CRD_BY_CONTROLLER_GEN) and len(file.documents) == 1:
        return False  # Spares searching its megabytes.
    return not file.once(_lines_of_secrets).isdisjoint(range(line, end_line + 1))


def _lines_of_secrets(text: str) -> frozenset[int]:
    lines: set[int] = set()
    start = 1
    for document in re.split(_SEPARATOR, text) if holds_a_secret(text) else ():
        end = start + len(split_lines(document))
        lines.update(range(start, end) if holds_a_secret(document) else ())
        start = end
    return frozenset(lines)


def shows_a_secret(snapshot: Snapshot, edits: Mapping[Resource, Sequence[Edit]], patch: Patch) -> bool:
    """A patch is printed with the lines that it replaces."""
    for resource in filter(is_secret, edits or _reached(snapshot, patch)):
        written: list[tuple[FieldPath, Any]] = [((key,), value) for key, value in resource.data.items()]
        written += [(it.field, it.value) for it in edits.get(resource, ()) if isinstance(it, Set)]
        hidden = [value for field, value in written if str(field[0]).lower() not in _OPEN]
        if any(text in edit.old or text in edit.text for text in _texts(hidden) for edit in patch):
            return True
    return False


def _reached(snapshot: Snapshot, patch: Patch) -> Iterator[Resource]:
    for edit in patch:
        for file in snapshot.repository.files([edit.path]):
            yield from file.resources if is_in_a_secret(file, edit.line, edit.end_line) else ()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
    elif value is not None:
        yield from filter(None, map(str.strip, str(value).splitlines()))
