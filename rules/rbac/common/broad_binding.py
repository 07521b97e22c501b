"""Reports the subjects of bindings to a role that is too broad."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.grants import Binding, Subject
from rules.lib.yaml.fields import FieldPath
from rules.rbac.common.access import bindings


class BoundSubject(NamedTuple):
    unit: Unit
    binding: Binding
    subject: Subject
    field: FieldPath  # What the change added: the subject, or the whole grant.
    key: str
    replaced: Binding | None  # The binding before the change, if it had another role.

    @property
    def fault_key(self) -> str:
        """Not the subject's name: a generated copy has it with a prefix."""
        return f"{self.binding.resource.kind} of a {self.subject.kind}"


def subjects_bound_to(snapshot: Snapshot, cluster_role: str) -> Iterator[BoundSubject]:
    accounts_of = cache(_kustomized_accounts)
    for unit, binding in bindings(snapshot):
        if (binding.role_kind, binding.role_name) != ("ClusterRole", cluster_role):
            continue
        olds = [Binding(old.resource) for old in snapshot.change.ancestors(binding.resource)]
        had_role = any(old.role_name == cluster_role for old in olds)
        seen = set()
        for subject in binding.subjects:
            key = _key(binding, subject, accounts_of(unit))
            if subject.name and key not in seen:
                seen.add(key)
                field = (*subject.field, "name") if had_role else ("roleRef", "name")
                yield BoundSubject(unit, binding, subject, field, key, None if had_role else next(iter(olds), None))


def _kustomized_accounts(unit: Unit) -> dict[tuple[str, str], str]:
    accounts = (r for r in unit.resources if r.kind == "ServiceAccount" and unit.kind == "kustomization")
    return {(account.namespace, account.name): account.written_name for account in accounts}


def _key(binding: Binding, subject: Subject, written_names: dict[tuple[str, str], str]) -> str:
    """An account that a build renames or moves along with its binding is still the same subject."""
    if subject.kind != "ServiceAccount":
        return f"{subject.kind}/{subject.name}"
    account = subject.namespace or binding.resource.namespace, subject.name
    return written_names.get(account) or ":".join(account)
