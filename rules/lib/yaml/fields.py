"""Paths into parsed manifests, and lookups that tolerate any shape.

A pull request may put a string where a list belongs, so rules read through these.
"""

from collections.abc import Iterator
from typing import Any

FieldPath = tuple[str | int, ...]


def dig(value: Any, *field: str | int) -> Any:
    """The value at a path, or None where the path does not exist."""
    for step in field:
        if isinstance(value, dict):  # Asked millions of times in a large review, so the usual case comes first.
            value = value.get(step)
        elif has_child(value, step):
            value = value[step]
        else:
            return None
    return value


def has_child(value: Any, step: str | int) -> bool:
    if isinstance(value, dict):
        return step in value
    return isinstance(value, list) and isinstance(step, int) and 0 <= step < len(value)


def mapping_at(value: Any, *field: str | int) -> dict[str, Any]:
    found = dig(value, *field)
    return found if isinstance(found, dict) else {}


def list_at(value: Any, *field: str | int) -> list[Any]:
    found = dig(value, *field)
    return found if isinstance(found, list) else []


def string_at(value: Any, *field: str | int) -> str:
    found = dig(value, *field)
    return found if isinstance(found, str) else ""


def strings_at(value: Any, *field: str | int) -> list[str]:
    return [item for item in list_at(value, *field) if isinstance(item, str)]


def mappings_at(value: Any, *field: str | int) -> Iterator[tuple[FieldPath, dict[str, Any]]]:
    """Each mapping in the list at a path, with its own path."""
    for index, item in enumerate(list_at(value, *field)):
        if isinstance(item, dict):
            yield (*field, index), item


def dotted(field: FieldPath) -> str:
    """A path as the API server prints it: `spec.containers[0].image`."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in field).removeprefix(".")


def stable_name(value: Any, field: FieldPath) -> str:
    """A path that survives reordering: list items go by their name or value, not their index."""
    steps = []
    for step in field:
        value = dig(value, step)
        if isinstance(step, str):
            steps.append(step)
        elif isinstance(value, dict | list):
            steps.append(f"[{string_at(value, 'name')}]")
        else:
            steps.append(f"[{value}]")
    return ".".join(steps)


def integer(value: object) -> int | None:
    return value if isinstance(value, int) and not isinstance(value, bool) else None
