"""What is in the files, and still does not meet a reference: a Secret under its maker's new name, an unlisted file."""

import posixpath

from rules.lib.kube.kustomization import possible_paths
from rules.lib.kube.references import Reference
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, string_at
from rules.reference.common.scopes import Scope

# Where each names the Secret that it makes. The first that is set counts.
_SECRET_NAMES: dict[tuple[str, str], list[FieldPath]] = {
    ("cert-manager.io", "Certificate"): [("spec", "secretName")],
    ("external-secrets.io", "ExternalSecret"): [("spec", "target", "name"), ("metadata", "name")],
    ("bitnami.com", "SealedSecret"): [("metadata", "name")],
}


def renaming_maker(scope: Scope, reference: Reference) -> tuple[Resource, FieldPath] | None:
    """The resource that made the Secret before, with the field that now names another."""
    if reference.kind != "Secret" or not scope.before or not scope.before.has_reference_to("Secret", reference.name):
        return None
    for old in (it for _, kind in _SECRET_NAMES for it in scope.before.of_kind(kind)):
        is_near = scope.shares_namespace(reference.namespace, old) != "no"
        if is_near and _secret_of(old)[0] == reference.name and (new := scope.later(old)):
            name, field = _secret_of(new)
            return (new, field) if name and name != reference.name else None
    return None


def _secret_of(maker: Resource) -> tuple[str, FieldPath]:
    names = ((string_at(maker.data, *field), field) for field in _SECRET_NAMES.get((maker.group, maker.kind), ()))
    return next((it for it in names if it[0]), ("", ()))


def unlisted(scope: Scope, reference: Reference) -> Resource | None:
    """It comes in a new file beside a kustomization that leaves it out. Secrets are often applied by hand."""
    before = scope.snapshot.before
    if scope.unit.kind != "kustomization" or reference.kind == "Secret" or not (before and scope.before):
        return None
    plain = (it for unit in scope.snapshot.units if unit.kind == "plain" for it in unit.resources)
    for resource in (it for it in plain if (it.kind, it.name) == (reference.kind, reference.name)):
        is_beside = not scope.unit.inputs.isdisjoint(possible_paths(posixpath.dirname(resource.path)))
        if is_beside and resource.path not in before.repository.paths:
            return resource
    return None
