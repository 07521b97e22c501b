"""A value together with the place where it is written, also inside a YAML string."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rules.lib.kube.resource import Origin
from rules.lib.kube.source import SourceFile, Written
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, dig
from rules.lib.yaml.text import Location, Patch, split_lines

EACH = "*"


class Located(NamedTuple):
    origin: Origin
    field: FieldPath
    value: Any
    file: SourceFile

    @property
    def location(self) -> Location:
        return self.origin.locate(self.field)

    def child(self, step: str | int) -> "Located":
        return Located(self.origin, (*self.field, step), dig(self.value, step), self.file)

    def select(self, *steps: str) -> Iterator["Located"]:
        """What lies at a path, in which `EACH` stands for a list's items. Keys match in any case, as in kustomize."""
        if not steps:
            yield self
            return
        for step in _matching(self.value, steps[0]):
            yield from self.child(step).select(*steps[1:])

    def strings(self, *steps: str) -> list["Located"]:
        return [located for located in self.select(*steps) if located.value and isinstance(located.value, str)]

    def string(self, *steps: str) -> str:
        return _first_string(self.value, steps)

    def embedded(self) -> list["Located"]:
        """The YAML documents that a string holds."""
        inner = SourceFile(self.file.path, self.value)
        return [Located(Embedded(self, Written(inner, doc)), (), doc.data, self.file) for doc in inner.documents]


def _matching(value: Any, step: str) -> Sequence[str | int]:
    if isinstance(value, dict):
        wanted = step.casefold()
        return [key for key in value if key.casefold() == wanted]
    return range(len(value)) if step == EACH and isinstance(value, list) else ()


def _first_string(value: Any, steps: Sequence[str]) -> str:
    """Asked so often that no place is worked out on the way."""
    if not steps:
        return value if isinstance(value, str) else ""
    for step in _matching(value, steps[0]):
        if found := _first_string(value[step], steps[1:]):
            return found
    return ""


def documents_of(file: SourceFile) -> list[Located]:
    return [Located(Written(file, document), (), document.data, file) for document in file.documents]


class Embedded:
    """The origin of a document in a string. In a `|` block, its lines are lines of the file."""

    def __init__(self, string: Located, inner: Written) -> None:
        self._string = string
        self._inner = inner

    def locate(self, field: FieldPath) -> Location:
        shift = self._shift()
        if shift is None:
            return self._string.location
        path, line, end_line = self._inner.locate(field)
        return Location(path, line + shift, end_line + shift)

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        shift, file = self._shift(), self._string.file
        if shift is None:
            return
        number, first = next((n, line) for n, line in enumerate(split_lines(self._string.value), 1) if line.strip())
        indent = " " * (_indentation(file.lines(number + shift)) - _indentation(first))
        for patch in self._inner.patches(edits):
            yield tuple(
                file.replace_lines(
                    edit.line + shift,
                    edit.end_line + shift,
                    "".join((indent + line).rstrip() + file.newline for line in split_lines(edit.text)),
                )
                for edit in patch
            )

    def _shift(self) -> int | None:
        """How many lines of the file come before the string's first. None if its lines are not the file's."""
        _, line, end_line = self._string.location
        inner = [text.strip() for text in split_lines(self._string.value.rstrip())]
        shift = end_line - len(inner)
        outer = [text.strip() for text in split_lines(self._string.file.lines(max(line, shift) + 1, end_line))]
        return shift if outer == inner else None


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
