"""Which roles in a project are copies of one another. Their names differ, so what they allow decides."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from rules.drift.common.copies import Copies
from rules.drift.common.homes import Home
from rules.engine.snapshot import Snapshot
from rules.lib.kube.grants import Role, roles_in
from rules.lib.kube.permissions import Permission, beyond, permissions_in
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import list_at, string_at

_HINTS = ("rbac", "role", "clusterserviceversion", "install")
_DECLARES_ROLES = lazy_pattern(r"""(?m)^[ {"']*kind["']?: *["']?((Cluster)?Role\b|ClusterServiceVersion|\{\{.*Role)""")
_LEAST_SHARE = 0.5  # Of a copy that also holds other rules.
_FEWEST_UNNAMED = 10  # Permissions, for roles whose names are not alike. Small roles are equal by chance.


class Versions(NamedTuple):
    """A role on both sides of the change."""

    role: Role
    old: frozenset[Permission]
    new: frozenset[Permission]

    @property
    def path(self) -> str:
        return self.role.resource.path

    @property
    def gained(self) -> set[Permission]:
        return beyond(self.new, self.old)

    @property
    def lost(self) -> set[Permission]:
        return beyond(self.old, self.new)

    @property
    def is_in_csv(self) -> bool:
        return len(self.role.field) > 1


class Roles:
    def __init__(self, copies: Copies) -> None:
        self._copies = copies
        self.in_file = cache(self._in_file)
        self._by_home = cache(self._homes)

    def changed(self) -> Iterator[Versions]:
        paths = self._copies.changed_files("rules")
        for file in self._copies.after.repository.files(paths):
            if _DECLARES_ROLES.search(file.text):
                yield from (it for it in self.in_file(file.path) if it.old and it.old != it.new)

    def beside(self, role: Versions) -> list[Versions]:
        """Those that are installed with it."""
        return self._by_home(role.path).get(self._copies.home(role.path), [role])

    def originals(self, role: Versions) -> list[Versions]:
        """The roles in `config/`, for one that lies elsewhere."""
        own = self._copies.home(role.path)
        homes = self._by_home(role.path).items()
        return [it for home, roles in homes if home.kind == "config" != own.kind for it in roles]

    def patches_beside(self, role: Versions) -> list[str]:
        """The texts of JSON patches that may add to it."""
        files = self._copies.search(["verbs", "rules"], role.path, _HINTS)
        own = (file for file in files if self._copies.home(file.path) == self._copies.home(role.path))
        return [file.text for file in own if re.search(r"path: *\W?/rules\b", file.text)]

    def copies_of(self, role: Versions) -> Iterator[Versions]:
        """The one in each other home that agreed with it, if it also has no likelier original."""
        for others in self._by_home(role.path).values():
            if self._copies.may_be_copies(role.path, others[0].path):
                copy = _likest(role, others)
                if copy and (copy.is_in_csv or _likest(copy, self.beside(role)) == role):
                    yield copy

    def _homes(self, near: str) -> dict[Home, list[Versions]]:
        homes: dict[Home, list[Versions]] = {}
        files = self._copies.search(["verbs", "rules"], near, _HINTS)
        for path in self._copies.in_order(file.path for file in files if _DECLARES_ROLES.search(file.text)):
            for role in self.in_file(path):
                homes.setdefault(self._copies.home(path), []).append(role)
        return homes

    def _in_file(self, path: str) -> list[Versions]:
        old, new = (self._named(side, path) for side in (self._copies.before, self._copies.after))
        return [Versions(role, _allowed(old.get(key)), _allowed(role)) for key, role in new.items()]

    def _named(self, side: Snapshot, path: str) -> dict[tuple[object, ...], Role]:
        named: dict[tuple[object, ...], Role] = {}
        for role in (role for resource in self._copies.objects(side, path) for role in roles_in(resource)):
            key: tuple[object, ...] = role.resource.kind, _name(role), role.field[3:4]
            while key in named:
                key += ("again",)
            named[key] = role
        return named


def _allowed(role: Role | None) -> frozenset[Permission]:
    return permissions_in(list_at(role.resource.data, *role.field)) if role else frozenset()


def _name(role: Role) -> str:
    return string_at(role.resource.data, *role.field[:-1], "serviceAccountName") or role.resource.name


def _likest(role: Versions, others: list[Versions]) -> Versions | None:
    def likeness(other: Versions) -> tuple[int, float]:
        return -len(role.old ^ other.old), SequenceMatcher(None, _name(role.role), _name(other.role)).ratio()

    return max((other for other in others if _agreed(role, other)), key=likeness, default=None)


def _agreed(one: Versions, other: Versions) -> bool:
    """A CSV merges all the roles of an account, and a chart often adds those for leader election and metrics."""
    small, large = sorted((one, other), key=lambda it: len(it.old))
    if not small.old or not small.old <= large.old:
        return False
    names = sorted((_name(it.role) for it in (one, other)), key=len)
    if small.old == large.old and (names[1].endswith(names[0]) or one.is_in_csv or other.is_in_csv):
        return True
    is_telling = len(small.old) >= _FEWEST_UNNAMED or (large.is_in_csv and "manager" in _name(small.role))
    return is_telling and (large.is_in_csv or len(small.old) >= _LEAST_SHARE * len(large.old))
