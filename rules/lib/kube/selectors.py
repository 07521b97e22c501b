"""Label selectors, and what they select."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rules.lib.yaml.fields import FieldPath, list_at, mapping_at, mappings_at, string_at


class Requirement(NamedTuple):
    field: FieldPath
    key: str
    operator: str
    values: tuple[str, ...]

    def is_met(self, labels: Mapping[str, str]) -> bool:
        is_there = self.key in labels and (not self.operator.endswith("In") or labels[self.key] in self.values)
        return is_there != (self.operator in ("NotIn", "DoesNotExist"))

    def __str__(self) -> str:
        if self.operator == "In" and len(self.values) == 1:
            return f"{self.key}={self.values[0]}"
        return f"{self.key} {self.operator} {','.join(self.values)}".strip()


def labels_at(data: Any, *field: str | int) -> dict[str, str]:
    return {str(key): "" if value is None else str(value) for key, value in mapping_at(data, *field).items()}


def equalities(data: Any, *field: str | int) -> Iterator[Requirement]:
    """Of a selector that is a plain mapping, as a Service's is."""
    return (Requirement((*field, key), key, "In", (value,)) for key, value in labels_at(data, *field).items())


def requirements(data: Any, *field: str | int) -> Iterator[Requirement]:
    yield from equalities(data, *field, "matchLabels")
    for place, it in mappings_at(data, *field, "matchExpressions"):
        yield Requirement(place, string_at(it, "key"), string_at(it, "operator"), (*map(str, list_at(it, "values")),))
