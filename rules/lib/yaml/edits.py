"""Changes to a resource by path. A rule says what to change; `rewrite` works out the lines."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from rules.lib.yaml.fields import FieldPath, has_child


class Set(NamedTuple):
    """Gives a field a value, creating the mappings above it where they are missing."""

    field: FieldPath
    value: Any


class Add(NamedTuple):
    """Appends to the list at `field`, creating it where it is missing."""

    field: FieldPath
    value: Any


class Remove(NamedTuple):
    """Deletes a key or a list item. With the path `()`, the whole document."""

    field: FieldPath


Edit = Set | Add | Remove


class EditError(Exception):
    """The edit does not fit the data, or cannot be written without changing something else."""


_REMOVED = object()


def apply_edits(data: Any, edits: Iterable[Edit]) -> Any:
    """The data after the edits, whose list indexes all count in the original.

    Only the containers along the edited paths are copied; all else is shared with the original.
    """
    edits = list(edits)
    for edit in edits:
        if not isinstance(edit, Remove):
            data = _applied(data, edit, edit.field)
    # Last index first, so that one removal does not move the next.
    removals = {edit.field for edit in edits if isinstance(edit, Remove)}
    for field in sorted(removals, key=lambda field: [(isinstance(s, int), s) for s in field], reverse=True):
        data = _applied(data, Remove(field), field)
    return None if data is _REMOVED else data


def _applied(value: Any, edit: Edit, rest: FieldPath) -> Any:
    if not rest:
        if isinstance(edit, Remove):
            return _REMOVED
        if isinstance(edit, Set):
            return edit.value
        if value is None or isinstance(value, list):
            return [*(value or ()), edit.value]
        raise EditError(f"{edit.field} is not a list")
    step = rest[0]
    exists = has_child(value, step)
    if not exists and isinstance(edit, Remove):
        return value
    if not exists and not (isinstance(step, str) and (value is None or isinstance(value, dict))):
        raise EditError(f"{edit.field} does not exist")
    child = _applied(value[step] if exists else None, edit, rest[1:])
    copy: Any = list(value) if isinstance(value, list) else dict(value or {})
    if child is _REMOVED:
        del copy[step]
    else:
        copy[step] = child
    return copy
