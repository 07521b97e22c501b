"""Reads file-based catalogs and their templates: YAML documents, or JSON objects in a row."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rules.lib.kube.resource import Origin, Resource
from rules.lib.kube.source import SourceFile, Written
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.document import Problem
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, mappings_at, string_at
from rules.lib.yaml.text import Location, Patch

PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS = "olm.package", "olm.channel", "olm.bundle", "olm.deprecations"
SEMVER_TEMPLATE = "olm.semver"
_TEMPLATES = ("olm.template.basic", "olm.template.substitutes")
_SCHEMA = r"""[sS]chema["']?\s*:\s*["']?olm\.(package|channel|bundle|deprecations|semver|template\.\w+)\b"""
_SPACE = lazy_pattern(r"\s*")


class Blob(Resource):
    """One object of a catalog. Its schema stands for its kind."""

    def __init__(self, data: dict[str, Any], path: str, origin: Origin, *, in_template: bool = False) -> None:
        super().__init__(data, path, origin)
        self.kind = string_at(data, "schema") or string_at(data, "Schema")
        self.name = self.written_name = string_at(data, "name")
        self.package = self.name if self.kind == PACKAGE else string_at(data, "package")
        self.in_template = in_template


class Catalog(NamedTuple):
    """One file."""

    blobs: list[Blob]
    problem: Problem | None = None


def is_catalog(file: SourceFile) -> bool:
    """From the text alone. A manifest, such as a ConfigMap, may hold a catalog and is none."""
    if "olm." not in file.text or not re.search(_SCHEMA, file.text):
        return False
    if re.search(r"(?m)(^|[:-] +)#@ ", file.text):  # ytt fills it in.
        return False
    return not re.search(r"""(?m)^["']?apiVersion["']?:|\A\s*\{\s*"(apiVersion|kind)"\s*:""", file.text)


def read_catalog(file: SourceFile) -> Catalog:
    """Like opm, takes a file that starts with a brace for JSON, unless that fails at its first object."""
    if file.text.lstrip().startswith("{"):
        stream = _read_json(file)
        if stream.blobs or not stream.problem or file.parsed.problem:
            return Catalog([], stream.problem) if stream.problem else stream
    blobs = [
        Blob(data, file.path, Written(file, document, root), in_template=bool(root))
        for document in file.documents
        for root, data in _objects(document.data)
    ]
    return Catalog(blobs, file.parsed.problem)


def _objects(data: Any) -> Iterator[tuple[FieldPath, dict[str, Any]]]:
    if string_at(data, "schema") in _TEMPLATES:
        yield from mappings_at(data, "entries")
    elif isinstance(data, dict):
        yield (), data


def _read_json(file: SourceFile) -> Catalog:
    decoder, text, end = json.JSONDecoder(), file.text, 0
    blobs: list[Blob] = []
    while (space := _SPACE.match(text, end)) and (start := space.end()) < len(text):
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            return Catalog(blobs, Problem(error.pos, error.msg))
        except (RecursionError, ValueError):
            return Catalog(blobs, Problem(start, "nested too deeply, or a number is too long", past_limit=True))
        blobs += [
            Blob(data, file.path, _InStream(file, start, end, root), in_template=bool(root))
            for root, data in _objects(value)
        ]
    return Catalog(blobs)


class _InStream:
    """The origin of one of a file's JSON objects. Only one with a finding is parsed for its positions."""

    def __init__(self, file: SourceFile, start: int, end: int, root: FieldPath) -> None:
        self._file, self._start, self._end, self._root = file, start, end, root

    @cached_property
    def _alone(self) -> Written | None:
        """In a file of its own, on the same lines."""
        above = "\n" * (self._file.line_of(self._start) - 1)
        end = self._end + len(re.split(r"[^\r\n]", self._file.text[self._end : self._end + 2])[0])
        piece = SourceFile(self._file.path, above + self._file.text[self._start : end])
        return next((Written(piece, document, self._root) for document in piece.documents), None)

    def locate(self, field: FieldPath) -> Location:
        return self._alone.locate(field) if self._alone else self._file.location(self._start, self._start)

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        """None for lines that it shares with another object."""
        for patch in self._alone.patches(edits) if self._alone else ():
            if all(edit.old == self._file.lines(edit.line, edit.end_line) for edit in patch):
                yield patch
