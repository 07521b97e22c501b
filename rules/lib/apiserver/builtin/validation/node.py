"""A value under validation, and the complaints that it can get."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rules.lib.openapi import wording
from rules.lib.yaml.fields import FieldPath, dotted


class Complaint(NamedTuple):
    field: FieldPath  # What to mend.
    error: str  # The server's words, without the path.
    path: str  # The path that the server names, which is not always the field's.
    rests_on: tuple[FieldPath, ...] = ()  # The other fields that take part.
    choices: tuple[str, ...] = ()  # The values that would do.

    def __str__(self) -> str:
        return f"{self.path}: {self.error}"

    def given(self, *others: "Node") -> "Complaint":
        return self._replace(rests_on=(*self.rests_on, *(other.field for other in others)))

    def at(self, place: "Node", rest: str = "") -> "Complaint":
        return self._replace(path=place.path + rest)


Complaints = Iterator[Complaint]


class Node:
    """Steps into what is absent give absent nodes. It is true where Go has more than the zero value."""

    __slots__ = ("field", "minor", "parent", "value")

    def __init__(self, value: Any, minor: int, field: FieldPath = (), parent: "Node | None" = None) -> None:
        self.value, self.minor, self.field = value, minor, field
        self.parent: Node = self if parent is None else parent

    def __getitem__(self, key: str) -> "Node":
        return Node(self.value.get(key) if self.value else None, self.minor, (*self.field, key), self)

    def __iter__(self) -> Iterator["Node"]:
        """A list's items, or a map's values."""
        pairs = self.value.items() if isinstance(self.value, dict) else enumerate(self.value or ())
        return (Node(value, self.minor, (*self.field, step), self) for step, value in pairs)

    def __len__(self) -> int:
        return len(self.value or ())

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def is_set(self) -> bool:
        return self.value is not None

    @property
    def key(self) -> str:
        return str(self.field[-1])

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def number(self) -> int:
        return self.value if isinstance(self.value, int) else 0

    @property
    def path(self) -> str:
        return dotted(self.field)

    def set_among(self, *keys: str) -> list["Node"]:
        return [self[key] for key in keys if self.value and key in self.value]

    def complaint(self, error: str) -> Complaint:
        return Complaint(self.field, error, self.path)

    def invalid(self, detail: str, shown: Any = None) -> Complaint:
        value = shown if shown is not None else ... if isinstance(self.value, dict | list | None) else self.value
        return self.complaint(wording.invalid(value, detail))

    def required(self, detail: str = "") -> Complaint:
        return self.complaint(wording.required(detail))

    def forbidden(self, detail: str) -> Complaint:
        return self.complaint(wording.forbidden(detail))

    def duplicate(self) -> Complaint:
        return self.complaint(wording.duplicate(... if isinstance(self.value, dict | list | None) else self.value))

    def unsupported(self, choices: Iterable[str]) -> Complaint:
        choices = tuple(choices)
        return self.complaint(wording.unsupported(self.text, choices))._replace(choices=choices)

    def not_found(self, choices: Iterable[str]) -> Complaint:
        return self.complaint(f"Not found: {wording.quoted(self.text)}")._replace(choices=tuple(choices))
