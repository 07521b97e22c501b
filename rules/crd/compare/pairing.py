"""Pairs each CRD of the new tree with the old one that it replaces."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from rules.core.finding import code
from rules.core.snapshot import Snapshot
from rules.core.versions import Order, version_order
from rules.crd.compare.lookup import copies_in
from rules.crd.copies import is_current, is_set_apart, release_in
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
    """The one whose path has most in common with this one's, and of several releases the latest."""
    own = to.resource.path
    parts = set(own.split("/"))

    def likeness(other: Definition) -> tuple[bool, bool, int, Order]:
        path = other.resource.path
        shared = len(parts.intersection(path.split("/")))
        return path == own, not is_set_apart(path, own), shared, version_order(release_in(path))

    return max(candidates, key=likeness) if len(candidates) > 1 else next(iter(candidates), None)


def with_predecessors(snapshot: Snapshot) -> Iterator[tuple[Definition, Definition | None]]:
    """Every CRD, with the nearest one of its name before the change."""
    old = _by_name(snapshot.before) if snapshot.before else {}
    in_place = {(name, each.resource.path): each for name, copies in old.items() for each in reversed(copies)}
    for new in definitions(snapshot.resources):
        yield new, in_place.get((new.name, new.resource.path)) or nearest(old.get(new.name, []), new)


def _remains(after: Snapshot, gone: Definition) -> bool:
    path = gone.resource.path
    if any(is_crd(each) and (each.name, each.path) == (gone.name, path) for each in after.resources):
        return True  # It has become incomplete.
    if any(each.kind == CRD_KIND and each.path == path for unit in after.units for each in unit.dormant):
        return True
    copies = copies_in(after.repository, gone, lambda other: is_current(other, path))
    if copies.gap:
        after.skip(path, f"cannot tell whether another file holds the CRD {code(gone.name)}: {copies.gap}")
    return bool(copies.gap) or any(is_current(other, path) for other in copies.paths)
