"""Breaks outside the schemas: names, scope, versions and subresources."""

from collections.abc import Iterator
from typing import Any

from rules.crd.compare.breaks import NAME_BATCH, Break, api_name
from rules.crd.compare.consequence import is_deprecated
from rules.engine.finding import Finding, Grouping
from rules.lib.apiserver.definition import Definition, Version
from rules.lib.apiserver.outcome import no_matches
from rules.lib.crd_diff.witness.command import CREATE
from rules.lib.crd_diff.witness.verdict import smallest_resource
from rules.lib.openapi.wording import quoted
from rules.lib.quoting import code
from rules.lib.severity import Severity, Witness
from rules.lib.yaml.edits import Add, Edit, Set
from rules.lib.yaml.fields import FieldPath, dig, mapping_at

VERSION_RULES = ("crd/stored-version-removed", "crd/served-version-removed")

_SUBRESOURCE_USERS = {"status": "controllers that write the status", "scale": "`kubectl scale` and autoscalers"}


def breaks(old: Definition, new: Definition) -> Iterator[Break]:
    if old.scope != new.scope and {old.scope, new.scope} == {"Namespaced", "Cluster"}:
        found = _immutable("crd/scope-changed", old, new, ("spec", "scope"), old.scope, new.scope)
        yield found._replace(marker="+kubebuilder:resource:scope")
    for field, was, now in (
        (("spec", "names", "kind"), old.kind, new.kind),
        (("spec", "names", "plural"), old.plural, new.plural),
        (("spec", "group"), old.group, new.group),
    ):
        # A CRD whose name is not `plural.group` was never installed.
        if now and was and was != now and old.name == f"{old.plural}.{old.group}":
            yield _immutable("crd/names-changed", old, new, field, was, now)
    for before in old.versions if new.versions else ():  # A CRD without versions is refused.
        after = new.version(before.name)
        if after is None:
            yield deleted(old, new, before)
        elif before.served and not after.served:
            yield _unserved(old, new, before, after)
        elif before.served:
            yield from _subresources(old, before, after)


def _refusal(definition: Definition, problem: str) -> str:
    return f"The CustomResourceDefinition {quoted(definition.name)} is invalid: {problem}"


def _immutable(rule: str, old: Definition, new: Definition, field: FieldPath, was: str, now: str) -> Break:
    name = ".".join(map(str, field))
    finding = Finding(
        new.resource,
        field,
        f"`{name}` of {code(old.name)} changes from {code(was)} to {code(now)}. It is immutable, so every cluster "
        "that has the CRD refuses the update.",
        error=_refusal(new, f"{name}: Invalid value: {quoted(now)}: field is immutable"),
        advice="Keep it, and add a CRD with another name. Deleting this one to recreate it deletes all its objects.",
        grouping=Grouping(comment_key=NAME_BATCH if field[-1] in ("plural", "group") else None),
    )
    return Break(rule, "", name, "", finding)


def deleted(old: Definition, new: Definition, version: Version) -> Break:
    api = api_name(old, version.name)
    finding = Finding(old.resource, (*version.field, "name"), "", side="base")
    kept = [Add(("spec", "versions"), _entry(old, new, version))] if dig(new.resource.data, "spec", "versions") else []
    if version.storage:
        finding.message = (
            f"{api} is deleted, but clusters store objects in it. Every cluster with the CRD refuses the update, "
            "even one without any such object."
        )
        finding.error = _refusal(
            new,
            f"status.storedVersions[0]: Invalid value: {quoted(version.name)}: missing from spec.versions; "
            f"{version.name} was previously a storage version, and must remain in spec.versions until a storage "
            f"migration ensures no data remains persisted in {version.name} and removes {version.name} from "
            "status.storedVersions",
        )
        finding.advice = (
            "Keep it with `served: true` and `storage: false`. Delete it in a later release, after its objects are "
            "migrated and it is cleared from `status.storedVersions`."
        )
        return Break(VERSION_RULES[0], version.name, "", version.name, finding, kept, "+kubebuilder:storageversion")
    if version.served:
        finding.message = f"{api} is deleted, so its clients and manifests get 404."
        finding.advice, finding.severity = _retirement(old, version)
        finding = with_unserved(finding, old, version)
        return Break(VERSION_RULES[1], version.name, "", version.name, finding, kept, "+kubebuilder:deprecatedversion")
    finding.message = f"{api} is deleted. A cluster in which it was ever the storage version refuses the update."
    finding.advice = "If it ever was, make sure that upgrades clear it from `status.storedVersions` first."
    finding.severity = "notice"
    return Break(VERSION_RULES[0], version.name, "", version.name, finding)


def _entry(old: Definition, new: Definition, version: Version) -> dict[str, Any]:
    """The version as the new CRD must list it to keep it."""
    if old.legacy == new.legacy and (written := mapping_at(old.resource.data, *version.field)):
        return {**written, "storage": False}
    entry: dict[str, Any] = {"name": version.name, "served": version.served, "storage": False}
    if not new.legacy:
        entry["schema"] = {"openAPIV3Schema": version.schema}
        entry |= {"subresources": version.subresources} if version.subresources else {}
    return entry


def _retirement(old: Definition, version: Version) -> tuple[str, Severity | None]:
    """The advice and severity for no longer serving a version."""
    if is_deprecated(old, version):
        advice = "It was deprecated; make sure that its users have had time to move."
        return advice, "warning" if version.storage else "notice"
    return "Keep it with `deprecated: true` for at least one release, so that clients can move.", None


def _unserved(old: Definition, new: Definition, before: Version, version: Version) -> Break:
    field = (*version.field, "served")
    message = f"{api_name(new, version.name)} is no longer served, so its clients and manifests get 404."
    finding = with_unserved(Finding(new.resource, field, message), old, before)
    finding.advice, finding.severity = _retirement(old, before)
    edits: list[Edit] = [Set(field, True)]
    return Break(VERSION_RULES[1], version.name, "", version.name, finding, edits, "+kubebuilder:unservedversion")


def _subresources(old: Definition, before: Version, after: Version) -> Iterator[Break]:
    for name, users in _SUBRESOURCE_USERS.items():
        if name in before.subresources and name not in after.subresources:
            message = f"{api_name(old, before.name)} loses its `{name}` subresource, so {users} get 404."
            finding = Finding(old.resource, (*before.subresources_field, name), message, advice="Keep it.", side="base")
            edits = [Set((*after.subresources_field, name), before.subresources[name])]
            marker = f"+kubebuilder:subresource:{name}"
            yield Break("crd/subresource-removed", before.name, "", name, finding, edits, marker)


def with_unserved(finding: Finding, old: Definition, version: Version) -> Finding:
    """Adds a resource of a version that is no longer served, if one is found."""
    resource = smallest_resource(old, version)
    return finding.but(witness=Witness(resource, CREATE), error=no_matches(resource)) if resource else finding
