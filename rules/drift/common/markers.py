"""The generated roles that a change to `+kubebuilder:rbac` markers leaves behind."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from rules.drift.common.homes import is_shipped, may_be_generated_from, rank
from rules.drift.common.outlines import written_objects
from rules.engine.snapshot import Snapshot
from rules.lib.go.layout import MOST_GO_FILES, MOST_LIKELY_FILES, is_go_source, likeliest_with_markers
from rules.lib.go.rbac import Grant, grants_in
from rules.lib.kube.grants import is_role
from rules.lib.kube.permissions import Permission, beyond, permissions_in
from rules.lib.kube.repository import Repository
from rules.lib.yaml.fields import list_at

_MOST_ROLE_FILES = 40


class Unmet(NamedTuple):
    grant: Grant
    permissions: set[Permission]
    path: str  # Of the role.
    is_removed: bool = False


def roles_behind(before: Snapshot, after: Snapshot, touched: list[str]) -> Iterator[Unmet]:
    repository = after.repository
    old, new = (list(grants_in(side.repository.files(touched))) for side in (before, after))
    for project in sorted({repository.project(grant.marker.location.path) for grant in (*old, *new)}):
        own = ([it for it in side if repository.project(it.marker.location.path) == project] for side in (old, new))
        yield from _Project(before, after, project, *own).unmet()


def _granted(grants: Iterable[Grant]) -> set[Permission]:
    return {permission for grant in grants if grant.is_read for permission in grant.permissions}


def _allowed_by_file(repository: Repository, paths: Iterable[str]) -> dict[str, frozenset[Permission]]:
    """controller-gen writes the ClusterRole and all Roles into one file."""
    return {
        file.path: permissions_in(
            rule for role in written_objects(file) or () if is_role(role) for rule in list_at(role.data, "rules")
        )
        for file in repository.files(paths)
    }


class _Project:
    """`old` and `new` are the markers of its touched files."""

    def __init__(self, before: Snapshot, after: Snapshot, folder: str, old: list[Grant], new: list[Grant]) -> None:
        self._before, self._after, self._folder, self._old, self._new = before, after, folder, old, new

    def unmet(self) -> Iterator[Unmet]:
        had, has = _granted(self._old), _granted(self._new)
        written = {permission for grant in self._old for permission in grant.permissions}
        for grant in self._new:
            added = beyond(grant.permissions, had if grant.is_read else written)
            if added and (role := self._role_for(grant)):
                lacking = beyond(beyond(added, self._roles[role]), self._gained)
                if lacking and not grant.is_read:
                    lacking = beyond(lacking, has)
                if lacking:
                    yield Unmet(grant, lacking, role)
        for grant in self._old:
            removed = beyond(grant.permissions, has) if grant.is_read else set()
            role = self._role_for(grant) if removed else None
            if role and (left := self._ungranted(removed & self._roles[role], role, had)):
                yield Unmet(grant, left, role, is_removed=True)

    def _role_for(self, grant: Grant) -> str | None:
        """The file that is seen to be generated from the markers in this one's file, or else from those nearest."""
        path = grant.marker.location.path
        known = _granted(it for it in self._old if it.marker.location.path == path)
        if not known and self._roles and may_be_generated_from(path):
            others = [it for it in (*self._old, *self._likely) if it.is_read]
            shared = {it: len(posixpath.commonpath([path, it.marker.location.path])) for it in others}
            nearest = max(shared.values(), default=0)
            known = _granted(it for it in others if shared[it] == nearest)
        fitting = (it for it, held in self._old_roles.items() if known and not beyond(known, held))
        return next((it for it in fitting if it in self._roles), None)

    def _ungranted(self, permissions: set[Permission], role: str, had: set[Permission]) -> set[Permission]:
        """Those that no marker of the project grants, if the role held nothing but what markers did."""
        if not (permissions and beyond(permissions, _granted(self._likely))):
            return set()
        if len(self._untouched) > MOST_GO_FILES:
            self._after.skip(role, f"cannot tell if a marker still grants all of it: over {MOST_GO_FILES:,} Go files")
            return set()
        elsewhere = _granted(grants_in(self._after.repository.files(self._untouched)))
        return set() if beyond(self._old_roles[role], had | elsewhere) else beyond(permissions, elsewhere)

    @cached_property
    def _role_paths(self) -> list[str]:
        repository = self._after.repository
        is_named_so = re.compile(r"(^|/)(cluster[-_]?|manager[-_]?)?role\.ya?ml$").search
        paths = [path for path in repository.below(self._folder) if is_named_so(path) and is_shipped(self._after, path)]
        return sorted(paths, key=lambda path: rank(repository, path))[:_MOST_ROLE_FILES]

    @cached_property
    def _roles(self) -> dict[str, frozenset[Permission]]:
        return _allowed_by_file(self._after.repository, self._role_paths)

    @cached_property
    def _old_roles(self) -> dict[str, frozenset[Permission]]:
        return _allowed_by_file(self._before.repository, self._role_paths)

    @cached_property
    def _gained(self) -> set[Permission]:
        """A project may generate several roles, each from some of its packages."""
        generated = (path for path in self._roles if "/templates/" not in path)
        return {it for path in generated for it in self._roles[path] - self._old_roles.get(path, frozenset())}

    @cached_property
    def _untouched(self) -> list[str]:
        paths = self._after.repository.below(self._folder)
        return [path for path in paths if is_go_source(path) and path not in self._after.touched]

    @cached_property
    def _likely(self) -> list[Grant]:
        paths = likeliest_with_markers(self._untouched)[:MOST_LIKELY_FILES]
        return list(grants_in(self._after.repository.files(paths)))
