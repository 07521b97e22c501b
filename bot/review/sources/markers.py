"""From a rule of a generated role to the `+kubebuilder:rbac` marker that asks for it."""

import posixpath
from collections.abc import Sequence
from functools import cache

from bot.review.occurrence import Occurrence, Source
from rules.engine.generated import RBAC_MARKERS, generator_of
from rules.engine.snapshot import Snapshot
from rules.lib.go.layout import MOST_LIKELY_FILES, is_go_source, likeliest_with_markers
from rules.lib.go.rbac import Grant, grants_in
from rules.lib.go.rewrite import patch_for_role
from rules.lib.kube.grants import roles_in
from rules.lib.kube.permissions import Permission, beyond, permissions_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.edits import Edit, apply_edits
from rules.lib.yaml.fields import dig, list_at
from rules.lib.yaml.text import Patch


class _Markers:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.of_project = cache(self._of_project)
        self.generated = cache(self._generated)
        olds = snapshot.before.repository.files(filter(is_go_source, snapshot.touched)) if snapshot.before else []
        self._old = {(grant.marker.location.path, grant.marker.text) for grant in grants_in(olds)}

    def is_new(self, grant: Grant) -> bool:
        path = grant.marker.location.path
        return path in self._snapshot.touched and (path, grant.marker.text) not in self._old

    def _of_project(self, project: str) -> list[Grant]:
        repository = self._snapshot.repository
        paths = repository.below(project)
        touched = (path for path in paths if path in self._snapshot.touched and is_go_source(path))
        files = repository.files([*touched, *likeliest_with_markers(paths)[:MOST_LIKELY_FILES]])
        return [grant for grant in grants_in(files) if grant.is_read]

    def _generated(self, project: str) -> frozenset[Permission]:
        files = self._snapshot.repository.files([posixpath.join(project, "config/rbac/role.yaml")])
        roles = (it for file in files for it in file.resources if generator_of(self._snapshot, it) == RBAC_MARKERS)
        return permissions_in(rule for role in roles for rule in list_at(role.data, "rules"))


def source_in_markers(occurrence: Occurrence, resource: Resource) -> Source | None:
    snapshot, field = occurrence.snapshot, occurrence.finding.field
    rules = (rule for role in roles_in(resource) for rule in role.rules if field[: len(rule.field)] == rule.field)
    if occurrence.finding.side == "base" or not (rule := next(rules, None)):
        return None
    markers, project = snapshot.shared(_Markers), snapshot.repository.project(resource.path)
    written = dig(resource.data, *rule.field)
    entry = field[len(rule.field) :]
    meant = permissions_in([written | {entry[0]: [dig(written, *entry)]} if len(entry) == 2 else written])
    if not meant or not meant <= markers.generated(project):  # A CSV also holds roles that are written by hand.
        return None
    grants = markers.of_project(project)

    def likeliness(grant: Grant) -> tuple[bool, bool, int]:
        return markers.is_new(grant), grant.marker.location.path in snapshot.touched, len(grant.permissions & meant)

    grant = max((it for it in grants if it.permissions & meant), key=likeliness, default=None)
    if grant is None:
        return None

    def patch(edited: Resource, edits: Sequence[Edit]) -> Patch:
        at = rule.field[:-1]
        if edited is not resource or not all(edit.field[: len(at)] == at for edit in edits):
            return ()
        now, then = (permissions_in(list_at(data, *at)) for data in (resource.data, apply_edits(resource.data, edits)))
        others = {permission for it in grants if it != grant for permission in it.permissions}
        removed, added = set(now - then), beyond(then - now, others | grant.permissions)
        is_its_own = removed <= grant.permissions and removed.isdisjoint(others)
        return patch_for_role(snapshot.repository, grant, removed, added) if is_its_own and (removed or added) else ()

    location = grant.marker.location
    return Source(location, location.path in snapshot.touched, [location], patch)
