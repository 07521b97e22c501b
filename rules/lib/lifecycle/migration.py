"""What a migration is, and the steps that several share."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import FieldPath, dig, dotted, mapping_at


class NeedsAuthor(Exception):
    """Only the author can migrate this object. The message is a sentence that tells them why."""


class Migration(NamedTuple):
    """The edits beside `apiVersion` that keep an object's meaning."""

    edits: Callable[[Resource], Iterable[Edit]]
    changes: str = ""  # Completes "Use the new version, where". Empty only if no field can ever change.
    keys: tuple[str, ...] = ()  # Those that the new version lacks.
    needless_with: str = ""  # A key that shows, in a template that is not rendered, that no field changes.


def moved(resource: Resource, parent: FieldPath, new_places: Mapping[str, FieldPath]) -> list[Edit]:
    """Moves those keys of a mapping that it has, to paths below the same mapping."""
    mapping = mapping_at(resource.data, *parent)
    return [
        edit
        for key, place in new_places.items()
        if key in mapping
        for edit in replaced(resource, (*parent, key), (*parent, *place), mapping[key])
    ]


def replaced(resource: Resource, old: FieldPath, new: FieldPath, value: object) -> list[Edit]:
    if value is None:
        return [Remove(old)]
    if dig(resource.data, *new) is not None:
        raise NeedsAuthor(f"It sets both {code(dotted(old))} and its successor {code(dotted(new))}: keep the latter.")
    return [Remove(old), Set(new, value)]
