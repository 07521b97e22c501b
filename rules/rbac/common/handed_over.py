"""What a role takes over from other roles, and so does not newly allow."""

import posixpath
import re

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.grants import ROLE_KINDS, PolicyRule, Role, roles_in
from rules.lib.kube.resource import Resource
from rules.rbac.common.access import account_of, grants_of

# Where Operator SDK keeps the roles that it writes into a CSV.
_SOURCE_FOLDERS = ("deploy", "config/rbac")
_MOST_GIVERS = 20
_SOURCE_NAME = r"(cluster[-_]?)?role\.ya?ml"


def handed_over(snapshot: Snapshot, role: Role) -> list[Role]:
    """For a CSV, the roles that it is made from. For a new role, the rules that others give up in the same change."""
    if account_of(role):
        return _sources(snapshot, role.resource)
    if snapshot.change.ancestors(role.resource):
        return []
    unit = snapshot.unit_of(role.resource)
    if not unit:
        return []
    given_up = snapshot.shared(_given_up)
    return [old for it in _holders(snapshot, unit, role) for old in given_up.get((unit.path, it), [])[:_MOST_GIVERS]]


def _holders(snapshot: Snapshot, unit: Unit, role: Role) -> set[str]:
    """By name. A role that nothing is seen to bind has the empty one."""
    return {it.name for binding in grants_of(snapshot, unit).bindings_to(role) for it in binding.subjects} or {""}


def _sources(snapshot: Snapshot, csv: Resource) -> list[Role]:
    if not snapshot.before:
        return []
    repository, project = snapshot.before.repository, snapshot.repository.project(csv.path)
    folders = [posixpath.join(project, folder) for folder in _SOURCE_FOLDERS]
    paths = (it for folder in folders for it in repository.below(folder) if posixpath.dirname(it) == folder)
    files = repository.files(it for it in paths if re.fullmatch(_SOURCE_NAME, posixpath.basename(it)))
    return [Role(it) for file in files for it in file.resources if it.kind in ROLE_KINDS]


def _given_up(snapshot: Snapshot) -> dict[tuple[str, str], list[Role]]:
    """By the folder of their unit and by holder: old roles, with only the rules that no descendant has."""
    kept = {
        (old.resource, _terms(rule))
        for resource in snapshot.resources
        for role in roles_in(resource)
        for old in snapshot.change.ancestors(resource)
        for rule in role.rules
    }
    found: dict[tuple[str, str], list[Role]] = {}
    if not snapshot.before:
        return found
    for unit in snapshot.before.units:
        for old in (Role(it) for it in unit.resources if it.kind in ROLE_KINDS):
            old.rules = [rule for rule in old.rules if (old.resource, _terms(rule)) not in kept]
            for holder in _holders(snapshot.before, unit, old) if old.rules else ():
                found.setdefault((unit.path, holder), []).append(old)
    return found


def _terms(rule: PolicyRule) -> tuple[frozenset[str], ...]:
    return tuple(map(frozenset, (rule.groups, rule.resources, rule.verbs, rule.names)))
