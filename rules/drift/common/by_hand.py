"""What a change writes into a generated role by hand. Markers are read as lines, so no Go is parsed."""

import re
from collections.abc import Iterable, Iterator

from rules.engine.generated import RBAC_MARKERS, generator_of
from rules.engine.snapshot import Snapshot
from rules.lib.go.layout import MOST_GO_FILES, MOST_LIKELY_FILES, is_go_source, likeliest_with_markers
from rules.lib.go.markers import Marker
from rules.lib.go.rbac import grant_of
from rules.lib.kube.grants import Role, roles_in
from rules.lib.kube.permissions import Permission, beyond, permissions_in
from rules.lib.kube.repository import Repository
from rules.lib.yaml.fields import list_at
from rules.lib.yaml.text import Location


def unmarked_grants(before: Snapshot, after: Snapshot, path: str) -> Iterator[tuple[Role, set[Permission]]]:
    """New permissions that no marker asks for, in a file that held nothing but what markers did."""
    roles, old_roles = (_roles(side.repository, path) for side in (after, before))
    had = _allowed(old_roles)
    unmarked = beyond(_allowed(roles), had)
    if not (had and unmarked) or generator_of(after, roles[0].resource) != RBAC_MARKERS:
        return
    project = after.repository.project(path)
    sources = list(filter(is_go_source, after.repository.below(project)))
    touched = [it for it in sources if it in after.touched]
    for paths in touched, likeliest_with_markers(sources)[:MOST_LIKELY_FILES], sources:
        if len(paths) > MOST_GO_FILES or not (unmarked := beyond(unmarked, marked_in(after.repository, paths))):
            return
    if not beyond(had, marked_in(before.repository, filter(is_go_source, before.repository.below(project)))):
        yield from ((role, own) for role in roles if (own := unmarked & _allowed([role])))


def _roles(repository: Repository, path: str) -> list[Role]:
    return [role for file in repository.files([path]) for resource in file.resources for role in roles_in(resource)]


def _allowed(roles: Iterable[Role]) -> frozenset[Permission]:
    return permissions_in(rule for role in roles for rule in list_at(role.resource.data, *role.field))


def marked_in(repository: Repository, paths: Iterable[str]) -> set[Permission]:
    markers = (
        Marker(text.strip(), Location(file.path, 1, 1))
        for file in repository.files(paths)
        for text in re.findall(r"//[ \t]*\+(kubebuilder:rbac:.*)", file.text)
    )
    return {permission for marker in markers if (grant := grant_of(marker)) for permission in grant.permissions}
