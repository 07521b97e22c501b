"""Everything inside a parsed value."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from rules.lib.yaml.fields import FieldPath


def nodes(value: Any, field: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    """A value and all under it, each with its path."""
    yield field, value
    if isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from nodes(child, (*field, step))


def scalars(value: Any, field: FieldPath = ()) -> Iterator[tuple[FieldPath, Any]]:
    return (node for node in nodes(value, field) if not isinstance(node[1], dict | list))


def nested(values: Mapping[FieldPath, Any]) -> dict[str | int, Any]:
    """The mapping that has each value at its path. A longer path wins over one that it passes through."""
    root: dict[str | int, Any] = {}
    for path, value in values.items():
        mapping = root
        for step in path[:-1]:
            if not isinstance(mapping.get(step), dict):
                mapping[step] = {}
            mapping = mapping[step]
        mapping.setdefault(path[-1], value)
    return root


def shared_steps(one: FieldPath, other: FieldPath) -> int:
    """How many steps two paths start with alike."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
