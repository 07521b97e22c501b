"""What became of each object: worked out once, for all rules and for the report."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from rules.engine.pairing import Member, Pairing, members_of, moved_units
from rules.engine.precedents import Precedents
from rules.engine.settings import Standing
from rules.engine.unit import Unit, UnitKey
from rules.lib.kube.resource import Resource


class Removal(NamedTuple):
    """An object that its unit no longer installs."""

    resource: Resource
    unit: Unit
    # That unit after the change, if it is a chart or kustomization that was seen whole: its upgrade deletes the object.
    upgrade: Unit | None
    descendants: list[Member]


class Change:
    """Two relations, which must not be confused.

    `previous` is the same object on the cluster, which the upgrade updates. `ancestors` are what an object descends
    from: that one; or what was moved, renamed or copied; or its namesake in the last release's folder or file.
    """

    def __init__(
        self,
        old: Sequence[Unit] = (),
        new: Sequence[Unit] = (),
        *,
        old_paths: Collection[str] = (),
        new_paths: Collection[str] = (),
        unread: Collection[str] = (),  # Files of the new tree whose objects could not be made out.
        unread_before: Collection[str] = (),  # Those of the old tree.
        precedents: Precedents | None = None,
        standing: Callable[[str], Standing] = lambda path: "installed",
    ) -> None:
        self._old_units, self._new_units, self._old_paths, self._new_paths = old, new, old_paths, new_paths
        self._unread, self._precedents, self._standing = unread, precedents, standing
        self._unread_before = unread_before

    def previous(self, resource: Resource) -> Resource | None:
        """The object that an upgrade to this one updates."""
        old = self.previous_member(resource)
        return old.resource if old else None

    def previous_member(self, resource: Resource) -> Member | None:
        member = self._members.get(resource)
        old = self._pairing.same.get(member) if member else None
        # What lay among tests or examples was never installed.
        return old if old and old in self.ancestors(resource) else None

    def ancestor(self, resource: Resource) -> Resource | None:
        """The nearest that was seen in full."""
        return next((old.resource for old in self.ancestors(resource) if not old.resource.is_dormant), None)

    def ancestors(self, resource: Resource) -> list[Member]:
        """Nearest first. None for an object that was only looked up for context."""
        if not (member := self._members.get(resource)):
            return []
        if self._precedents and not self._pairing.ancestors.get(member) and resource.path not in self._old_paths:
            olds = self._precedents.of(member)
        else:
            olds = self._pairing.ancestors.get(member, [])
        # What reaches users for the first time is news, however long it lay among tests, examples or vendored files.
        return [old for old in olds if not self._is_kept_from_users(old) or self._is_kept_from_users(member)]

    def _is_kept_from_users(self, member: Member) -> bool:
        return self._standing(member.unit.entry or member.resource.path) != "installed"

    def follows_precedent(self, resource: Resource) -> bool:
        """Whether its ancestors stay where they are, untouched: in the last release's files, or in those it copies."""
        return bool(self.ancestors(resource)) and not self._pairing.ancestors.get(self._members[resource])

    def previous_unit(self, unit: Unit) -> Unit | None:
        return self._old_by_home.get(unit.key)

    def is_unknown_before(self, resource: Resource) -> bool:
        """Whether its unit or file was there and could not be seen, so that it may be older than it seems."""
        member = self._members.get(resource)
        old = member and self.previous_unit(member.unit)
        was_hidden = bool(member and old and old.hides_more_than(member.unit)) or resource.path in self._unread_before
        return was_hidden and not self.ancestor(resource)

    @cached_property
    def removed(self) -> list[Removal]:
        """Nothing is removed from what could not be seen after the change."""
        successors = {old: new for new, old in self._pairing.same.items()}
        descendants: defaultdict[Member, list[Member]] = defaultdict(list)
        for heir, olds in self._pairing.ancestors.items():
            for old in olds:
                descendants[old].append(heir)
        now = {unit.key: unit for unit in self._new_units}
        removals = []
        for old in self._old:
            unit, new = now.get(old.home), successors.get(old)
            if (
                old.resource.is_dormant
                or old.resource.path in self._unread
                or (unit and unit.hides_more_than(old.unit))
            ):
                continue
            upgrade = unit if unit and unit.is_built and old.unit.is_built else None
            if new is None or (upgrade and not _stays_installed(old, new)):
                removals.append(Removal(old.resource, old.unit, upgrade, descendants[old]))
        return removals

    @cached_property
    def _old(self) -> list[Member]:
        return members_of(self._old_units, self._moved)

    @cached_property
    def _members(self) -> dict[Resource, Member]:
        return {member.resource: member for member in members_of(self._new_units)}

    @cached_property
    def _moved(self) -> dict[UnitKey, UnitKey]:
        return moved_units(self._old_units, self._new_units, self._new_paths)

    @cached_property
    def _old_by_home(self) -> dict[UnitKey, Unit]:
        return {self._moved.get(unit.key, unit.key): unit for unit in self._old_units}

    @cached_property
    def _pairing(self) -> Pairing:
        return Pairing(self._old, list(self._members.values()), self._old_paths, self._new_paths)


def _stays_installed(old: Member, new: Member) -> bool:
    if new.resource in new.unit.created_once:
        return old.resource in old.unit.created_once
    return new.home == old.home
