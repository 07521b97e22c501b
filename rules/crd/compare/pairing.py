"""Pairs each CRD of the new tree with the old one that it replaces."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from rules.core.snapshot import Repository, Snapshot
from rules.core.source import SourceFile
from rules.crd.model.definition import CRD_KIND, Definition, definitions, is_crd


class Succession(NamedTuple):
    """`old` is None for a CRD that is new, `new` for one that is gone."""

    old: Definition | None
    new: Definition | None


def successions(before: Snapshot, after: Snapshot) -> Iterator[Succession]:
    """A CRD that several overlays build alike from one file is there once."""
    old, new = _by_name(before), _by_name(after)
    for name in old | new:
        if name not in new:
            pairs = [Succession(gone, None) for gone in old[name] if not _remains(after, gone)]
        elif name not in old:
            pairs = [Succession(None, added) for added in new[name]]
        else:
            pairs = list(_matched(old[name], new[name], before, after))
        seen: defaultdict[Hashable, list[object]] = defaultdict(list)
        for pair in pairs:
            paths = tuple(side and side.resource.path for side in pair)
            content = [side and side.resource.data.get("spec") for side in pair]
            if content not in seen[paths]:
                seen[paths].append(content)
                yield pair


def _by_name(snapshot: Snapshot) -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    for definition in definitions(snapshot.resources):
        if definition.name:
            found.setdefault(definition.name, []).append(definition)
    return found


def _matched(old: list[Definition], new: list[Definition], before: Snapshot, after: Snapshot) -> Iterator[Succession]:
    def place(definition: Definition) -> Hashable:
        unit = after.unit_of(definition.resource) or before.unit_of(definition.resource)
        return definition.resource.path, unit and unit.key

    def file(definition: Definition) -> Hashable:
        return definition.resource.path

    files = set(map(file, new))
    moved = [definition for definition in old if file(definition) not in files]
    keys: tuple[Callable[[Definition], Hashable], ...] = (place, file)
    indexes = [(key, {key(definition): definition for definition in reversed(old)}) for key in keys]
    for definition in new:
        match = next((index[key(definition)] for key, index in indexes if key(definition) in index), None)
        # A further copy, beside those that stay where they were, replaces nothing.
        if match := match or nearest(moved, definition):
            yield Succession(match, definition)


def nearest(candidates: list[Definition], to: Definition) -> Definition | None:
    """The one whose path has most in common with this one's."""
    parts = set(to.resource.path.split("/"))
    return max(candidates, key=lambda other: len(parts.intersection(other.resource.path.split("/"))), default=None)


def _remains(after: Snapshot, gone: Definition) -> bool:
    path = gone.resource.path
    if any(is_crd(each) and (each.name, each.path) == (gone.name, path) for each in after.resources):
        return True  # It has become incomplete.
    if any(each.kind == CRD_KIND and each.path == path for unit in after.units for each in unit.dormant):
        return True
    copies, is_templated = copies_in(after.repository, gone)
    return bool(copies) or is_templated


def copies_in(repository: Repository, wanted: Definition) -> tuple[list[Definition], bool]:
    """The CRD as it is written in a tree, and whether a file that is not plain YAML may hold it too."""

    def copies(files: list[SourceFile]) -> list[Definition]:
        return [found for file in files for found in definitions(file.resources) if found.name == wanted.name]

    path = wanted.resource.path
    at_same_path = repository.files([path])
    if found := copies(at_same_path):
        return found, False
    named = repository.search([wanted.name], near=path, hints=[wanted.plural or "crd", "crd"])
    files = [file for file in (*at_same_path, *named) if CRD_KIND in file.text]
    return copies(files), any(file.parsed.problem or ("{{" in file.text and not file.resources) for file in files)
