"""Works out which unit was which, and then which object was which."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from types import MappingProxyType
from typing import NamedTuple

from rules.engine.unit import Unit, UnitKey
from rules.lib.kube.address import address_of
from rules.lib.kube.pods import WORKLOAD_KINDS, pods_in
from rules.lib.kube.resource import Resource

_MOST_TRIED = 20  # Old objects that a renamed one is compared with.


class Member(NamedTuple):
    """An object in its unit."""

    resource: Resource
    unit: Unit
    home: UnitKey  # The key that its unit has after the change.

    @property
    def declaration(self) -> tuple[str, tuple[str, str]]:
        return self.resource.path, self.resource.identity


def members_of(units: Iterable[Unit], moved: Mapping[UnitKey, UnitKey] = MappingProxyType({})) -> list[Member]:
    return [
        Member(resource, unit, moved.get(unit.key, unit.key))
        for unit in units
        for resource in (*unit.resources, *unit.dormant)
    ]


def moved_units(old: Sequence[Unit], new: Sequence[Unit], new_paths: Collection[str]) -> dict[UnitKey, UnitKey]:
    """The new keys of the charts and kustomizations that went to another folder with most of their objects."""
    old_keys, new_keys = ({unit.key for unit in units} for units in (old, new))
    holders: defaultdict[Hashable, list[Unit]] = defaultdict(list)
    for unit in new:
        for address in set(map(address_of, unit.resources)) if unit.key not in old_keys else ():
            holders[unit.kind, _variant_name(unit), address].append(unit)
    moved: dict[UnitKey, UnitKey] = {}
    for unit in old:
        if unit.key in new_keys or not unit.entry or unit.entry in new_paths:
            continue
        addresses = set(map(address_of, unit.resources))
        shared: defaultdict[UnitKey, int] = defaultdict(int)
        for address in addresses:
            for holder in holders.get((unit.kind, _variant_name(unit), address), ()):
                shared[holder.key] += 1
        ranked = sorted(
            shared.keys() - moved.values(), key=lambda key: (shared[key], _likeness(key[1], unit.path), key)
        )
        if ranked and 2 * shared[ranked[-1]] >= len(addresses):
            moved[unit.key] = ranked[-1]
    return moved


def _variant_name(unit: Unit) -> str:
    return unit.variant.removeprefix(unit.path)


class Pairing:
    """Pairs by the closest likeness first. Each step sees only the new objects that the earlier ones left."""

    def __init__(
        self, old: Sequence[Member], new: Sequence[Member], old_paths: Collection[str], new_paths: Collection[str]
    ) -> None:
        self.same: dict[Member, Member] = {}  # For a new object, the one on the cluster that it updates.
        self.ancestors: dict[Member, list[Member]] = {}
        self._old, self._new, self._paths = old, new, (old_paths, new_paths)
        self._taken: set[Member] = set()

        self._one_to_one(
            lambda it: None if it.resource.is_dormant else (it.home, address_of(it.resource), it.resource.path)
        )
        self._one_to_one(lambda it: None if it.resource.is_dormant else (it.home, address_of(it.resource)))
        # What moves is seldom the copy in a past release's folder.
        self._one_to_one(lambda it: (address_of(it.resource), _names_a_release(it)) if _takes_over(it) else None)
        self._one_to_one(lambda it: address_of(it.resource) if _takes_over(it) else None)
        self.same = {member: olds[0] for member, olds in self.ancestors.items()}

        self._one_to_one(lambda it: (it.home, it.declaration))
        self._one_to_one(lambda it: (it.home, it.resource.identity))
        self._one_to_one(lambda it: (it.home, it.resource.path, it.resource.kind), fits=_is_one_dormant)
        self._inherit()
        self._move()
        self._one_to_one(self._programs_in_place)
        self._one_to_one(self._place_of_rename, fits=lambda old, new: is_alike(old.resource, new.resource))
        self._one_to_one(self._alone_in_its_template)
        self._one_to_one(self._name_in_any_kind)
        self._one_to_one(self._programs, fits=lambda old, new: is_alike(old.resource, new.resource))
        self._share_among_builds()

    def _left(self) -> list[Member]:
        return [member for member in self._new if member not in self.ancestors]

    def _one_to_one(
        self, likeness: Callable[[Member], Hashable], fits: Callable[[Member, Member], bool] = lambda old, new: True
    ) -> None:
        if not (left := self._left()):
            return
        waiting: defaultdict[Hashable, deque[Member]] = defaultdict(deque)
        for old in self._old:
            if old not in self._taken and (key := likeness(old)) is not None:
                waiting[key].append(old)
        for new in left if waiting else ():
            alike = waiting.get(likeness(new), deque())
            if partner := next((old for old in islice(alike, _MOST_TRIED) if fits(old, new)), None):
                alike.remove(partner)
                self._taken.add(partner)
                self.ancestors[new] = [partner]

    def _inherit(self) -> None:
        """A file that one more overlay builds, or a template that one more values file renders."""
        built = {(old.home, old.resource.path) for old in self._old if not old.resource.is_dormant}
        olds = grouped(self._old, lambda old: old.declaration)
        for new in self._left():
            if (new.home, new.resource.path) not in built and new.declaration in olds:
                self.ancestors[new] = olds[new.declaration]
        # One more release of a chart gives its objects other names.
        homes = {old.home for old in self._old}
        of_charts = (old for old in self._old if old.unit.kind == "chart" and not old.resource.is_dormant)
        templates = grouped(of_charts, lambda old: (old.resource.path, old.resource.kind))
        for new in self._left():
            is_release = new.unit.variant and not new.unit.invented and new.home not in homes
            if is_release and (found := templates.get((new.resource.path, new.resource.kind))):
                self.ancestors[new] = found

    def _move(self) -> None:
        """An object that left its file may have gone to several."""
        departed = (old for old in self._old if old.declaration not in self._new_declarations)
        olds = grouped(departed, lambda old: old.resource.identity)
        for new in self._left():
            if new.declaration not in self._old_declarations and (found := olds.get(new.resource.identity)):
                self.ancestors[new] = nearest_first(found, new.resource)
                self._taken.update(found)

    def _place_of_rename(self, member: Member) -> Hashable:
        """An object is renamed within its file, or together with it."""
        if self._stays(member):
            return None
        path = member.resource.path
        return member.resource.kind, path if all(path in paths for paths in self._paths) else None

    def _alone_in_its_template(self, member: Member) -> Hashable:
        """A chart's name is in all that it prints, so a renamed object may keep few of its values."""
        place = member.home, member.resource.path, member.resource.kind
        return place if member.unit.kind == "chart" and self._most_in_place[place] == 1 else None

    @cached_property
    def _most_in_place(self) -> Counter[Hashable]:
        old, new = (
            Counter[Hashable]((it.home, it.resource.path, it.resource.kind) for it in side)
            for side in (self._old, self._new)
        )
        return old | new

    def _name_in_any_kind(self, member: Member) -> Hashable:
        """A Deployment becomes a StatefulSet, or a ClusterRole a Role."""
        kind = member.resource.kind
        family = "workload" if kind in WORKLOAD_KINDS else kind.removeprefix("Cluster") if "Role" in kind else None
        return (member.home, family, member.resource.name) if family and not self._stays(member) else None

    def _programs(self, member: Member) -> Hashable:
        """A workload that is renamed as it goes to another file is known by its images."""
        programs = frozenset(it.program for pod in pods_in(member.resource) for it in pod.containers)
        return programs if any(programs) and not self._stays(member) else None

    def _programs_in_place(self, member: Member) -> Hashable:
        """One that keeps its file and its images is renamed, however much else changes."""
        programs = self._programs(member)
        return (member.home, member.resource.path, member.resource.kind, programs) if programs else None

    def _stays(self, member: Member) -> bool:
        """A chart may rename an object with one set of values, and keep its name with another."""
        if member.unit.kind == "chart":
            return (member.home, member.declaration) in self._kept_in_their_units
        return member.declaration in self._old_declarations and member.declaration in self._new_declarations

    def _share_among_builds(self) -> None:
        """A file that moves into a base is paired through one overlay, and is no newer in the others."""
        if left := self._left():
            known = {new.declaration: (new, olds) for new, olds in self.ancestors.items()}
            for new in left:
                other, olds = known.get(new.declaration, (new, []))
                if other.home != new.home and new.declaration not in self._old_declarations:
                    self.ancestors[new] = olds

    @cached_property
    def _kept_in_their_units(self) -> Collection[Hashable]:
        return {(it.home, it.declaration) for it in self._old} & {(it.home, it.declaration) for it in self._new}

    @cached_property
    def _old_declarations(self) -> set[Hashable]:
        return {member.declaration for member in self._old}

    @cached_property
    def _new_declarations(self) -> set[Hashable]:
        return {member.declaration for member in self._new}


def grouped(members: Iterable[Member], key: Callable[[Member], Hashable]) -> dict[Hashable, list[Member]]:
    groups: dict[Hashable, list[Member]] = {}
    for member in members:
        groups.setdefault(key(member), []).append(member)
    return groups


def _takes_over(member: Member) -> bool:
    """Of a kustomization that was not built, the final names are not known."""
    unit = member.unit
    return unit.adopts and (unit.is_built or unit.kind != "kustomization")


def _names_a_release(member: Member) -> bool:
    return re.search(r"\d\.\d", member.resource.path) is not None


def _is_one_dormant(old: Member, new: Member) -> bool:
    """Of an object that is not rendered, the name is seldom known."""
    return old.resource.is_dormant or new.resource.is_dormant


def nearest_first(members: Iterable[Member], to: Resource) -> list[Member]:
    def distance(member: Member) -> tuple[bool, int]:
        return member.resource.namespace != to.namespace, -_likeness(member.resource.path, to.path)

    return sorted(members, key=distance)


def _likeness(path: str, other: str) -> int:
    return len(set(path.split("/")).intersection(other.split("/")))


def is_alike(old: Resource, new: Resource) -> bool:
    """Whether at least half of an object's values stay, so that it is not another one in its place."""
    before, after = ({*_values(it.data, (old.written_name, new.written_name))} for it in (old, new))
    return 2 * len(before & after) >= len(before | after)


def _values(data: object, names: tuple[str, str]) -> Iterator[object]:
    if isinstance(data, dict):
        data = [value for key, value in data.items() if key not in ("apiVersion", "kind", "metadata")]
    if isinstance(data, list):
        yield from (value for item in data for value in _values(item, names))
    elif not (isinstance(data, str) and "/" not in data and any(name and name in data for name in names)):
        yield data
