"""What the rules of this family share: each unit's grants."""

from collections.abc import Iterator

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.grants import GRANT_KINDS, Binding, Grants, Role, Subject, is_binding
from rules.lib.kube.resource import named
from rules.lib.quoting import code
from rules.lib.yaml.fields import string_at

RBAC_DOCS = "https://kubernetes.io/docs/reference/access-authn-authz/rbac/"
GOOD_PRACTICES = "https://kubernetes.io/docs/concepts/security/rbac-good-practices/"

Identity = tuple[str, str]
UnitKey = tuple[str, str, str]


def grants_by_unit(snapshot: Snapshot) -> dict[Unit, Grants]:
    """With the untouched roles, bindings and accounts beside plain files."""
    return {unit: Grants(unit.resources) for unit in snapshot.units_with((*GRANT_KINDS, "ServiceAccount"))}


def grants_of(snapshot: Snapshot, unit: Unit) -> Grants:
    """Those of a touched unit, or of the wider one that stands in for it."""
    return snapshot.shared(_grants_by_key).get(unit.key) or Grants(unit.resources)


def _grants_by_key(snapshot: Snapshot) -> dict[UnitKey, Grants]:
    return {unit.key: grants for unit, grants in snapshot.shared(grants_by_unit).items()}


def bindings(snapshot: Snapshot) -> Iterator[tuple[Unit, Binding]]:
    """Those of the touched units."""
    return ((unit, Binding(resource)) for unit in snapshot.units for resource in unit.resources if is_binding(resource))


def account_of(role: Role) -> str:
    """The account of a CSV's permissions. Empty for a role of its own."""
    return string_at(role.resource.data, *role.field[:-1], "serviceAccountName")


def role_name(role: Role) -> str:
    account = account_of(role)
    return f"Account {code(account)} of {named(role.resource)}" if account else named(role.resource)


def subject_name(subject: Subject) -> str:
    kind = subject.kind if subject.kind in ("ServiceAccount", "User", "Group") else "subject"
    return f"{kind} {code(subject.name)}"
