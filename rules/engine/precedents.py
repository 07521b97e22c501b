"""What added files follow or copy: the last release's files, or the same bytes elsewhere."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache, cached_property

from rules.engine.pairing import Member, grouped, is_alike, members_of, nearest_first
from rules.engine.unit import Unit


class Precedents:
    """The change leaves them as they are, so they are read and rendered only when an added object is asked about."""

    def __init__(self, files_before: Callable[[str], Sequence[str]], units: Callable[[], Sequence[Unit]]) -> None:
        """`files_before` gives paths in the old tree for an added file, and `units` are those that hold them all."""
        self.files_before = files_before
        self._units = units
        self._in_files = cache(self._index_files)
        self._in_units = cache(self._index_units)

    def of(self, new: Member) -> list[Member]:
        """Its namesakes in the files that its own follows, or else in the units that its own follows."""
        resource = new.resource
        paths = tuple(self.files_before(resource.path))
        if found := self._in_files(paths).get(resource.identity):
            return sorted(found, key=lambda old: old.resource.namespace != resource.namespace)
        if found := self._in_units(new.unit).get(resource.identity):
            return nearest_first(found, resource)
        # A name may hold the release's version.
        kindred = (old for path in paths for old in self._by_path.get(path, ()) if old.resource.kind == resource.kind)
        return [old for old in kindred if is_alike(old.resource, resource)]

    @cached_property
    def _by_path(self) -> dict[Hashable, list[Member]]:
        return grouped(members_of(self._units()), lambda old: old.resource.path)

    def _index_files(self, paths: tuple[str, ...]) -> dict[Hashable, list[Member]]:
        return grouped((old for path in paths for old in self._by_path.get(path, ())), _identity)

    def _index_units(self, unit: Unit) -> dict[Hashable, list[Member]]:
        own = dict.fromkeys(resource.path for resource in unit.resources)
        olds = (old for path in own for before in self.files_before(path) for old in self._by_path.get(before, ()))
        return grouped(members_of(dict.fromkeys(old.unit for old in olds)), _identity)


def _identity(member: Member) -> Hashable:
    return member.resource.identity
