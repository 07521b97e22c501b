"""The pairs of CRDs that are compared."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from rules.crd.compare.copies import is_current, is_set_apart, release_in
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition, definitions
from rules.lib.kube.versions import Order, version_order


def with_predecessors(snapshot: Snapshot) -> Iterator[tuple[Definition, Definition | None]]:
    """Every CRD, with the one of its name that it descends from."""
    for new in definitions(snapshot.resources):
        ancestors = (it.resource for it in snapshot.change.ancestors(new.resource) if it.resource.name == new.name)
        olds = definitions(ancestors)
        yield new, next(iter(olds), None) if snapshot.change.follows_precedent(new.resource) else nearest(olds, new)


def successions(before: Snapshot, after: Snapshot) -> Iterator[tuple[Definition | None, Definition]]:
    """A CRD that several overlays build alike from one file is there once."""
    old_names = {old.name for old in definitions(before.resources)}
    seen: defaultdict[Hashable, list[object]] = defaultdict(list)
    for new, old in with_predecessors(after):
        paths = new.name, *(side and side.resource.path for side in (old, new))
        content = [side and side.resource.data.get("spec") for side in (old, new)]
        # A further copy, beside those that stay where they were, replaces nothing.
        if new.name and (old or new.name not in old_names) and content not in seen[paths]:
            seen[paths].append(content)
            yield old, new


def nearest(candidates: list[Definition], to: Definition) -> Definition | None:
    """The one whose path has most in common with this one's, and of several releases the latest."""
    own = to.resource.path
    parts = set(own.split("/"))

    def likeness(other: Definition) -> tuple[bool, bool, bool, int, Order]:
        path = other.resource.path
        shared = len(parts.intersection(path.split("/")))
        return path == own, not is_set_apart(path, own), is_current(path, own), shared, version_order(release_in(path))

    return max(candidates, key=likeness) if len(candidates) > 1 else next(iter(candidates), None)
