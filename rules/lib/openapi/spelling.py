"""Mends a key that is wrong in its spelling alone."""

from collections.abc import Iterable
from typing import Any

from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import FieldPath


def respelled(mapping: dict[str, Any], field: FieldPath, known: Iterable[str]) -> list[Edit]:
    """Renames the key at `field` to the one known name that differs from it only by case, dashes or underscores."""

    def letters(name: object) -> str:
        return str(name).lower().replace("_", "").replace("-", "")

    meant = [name for name in known if letters(name) == letters(field[-1]) and name not in mapping]
    return [Remove(field), Set((*field[:-1], meant[0]), mapping[str(field[-1])])] if len(meant) == 1 else []
