"""Judges a `kind` and an `apiVersion` that name nothing, and works out what was meant."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from rules.engine.finding import Finding
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.apiserver.builtin.catalogue import all_kinds, kind_of, newest_read
from rules.lib.apiserver.builtin.decoding import Decoded
from rules.lib.apiserver.builtin.guesses import nearest
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.resource import Resource, named
from rules.lib.kube.source import type_flaw
from rules.lib.openapi.wording import quoted
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.spelling import letters, slips
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import string_at
from rules.object.common.harm import guards_access

TypeName = tuple[str, str]  # `apiVersion` and `kind`.

# OpenShift's `oc` still takes these under a bare `v1`.
_OPENSHIFT_IN_V1 = ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
_OPENSHIFTS_OWN = ("Route", "DeploymentConfig", "BuildConfig", "ImageStream", "Project", "SecurityContextConstraints")
# What the server answers with, or takes at a subresource. Nobody applies them, but they are no slips.
_NOT_APPLIED = ("Scale", "Eviction", "TokenRequest", "Status", "Config", "List", "Policy", "Template")


def unserved(snapshot: Snapshot, unit: Unit, resource: Resource) -> Iterator[Finding]:
    version, kind = resource.api_version, resource.kind
    target = snapshot.settings(resource.path).kubernetes
    error = f"no matches for kind {quoted(kind)} in version {quoted(version)}"
    if known := kind_of(version, kind):
        yield Finding(
            resource,
            ("apiVersion",),
            f"{named(resource)} uses {code(version)}, which has that kind from Kubernetes 1.{known.since} on. "
            f"The target is 1.{target[1]}.",
            error=error,
            advice="Use a version that the target has, or set `kubernetes` to the release that you run.",
            severity="warning" if known.since > newest_read()[1] else None,
            key="kind",
        )
        return
    if not _is_meant_as_built_in(unit, resource) or _is_told_as_old(version, kind):
        return
    meant = _meant(version, kind, resource.data, target[1])
    is_slip = meant is not None and (meant[1] != kind or _group(meant[0]) != resource.group)
    if not is_slip and "." in resource.group and _may_be_custom(snapshot, unit, resource):
        return
    severity: Severity | None = None
    if target > newest_read() and not is_slip:
        severity = "warning" if meant else "notice"  # It may be newer than the data.
    yield Finding(
        resource,
        ("apiVersion",) if meant and meant[1] == kind else ("kind",),
        f"{named(resource)} cannot be installed: {code(version)} has no kind {code(kind)}"
        f"{f' up to Kubernetes 1.{newest_read()[1]}' if severity else ''}.",
        error=error,
        advice=_advice(meant),
        severity=severity,
        key="kind",
        fix=_fix(snapshot, resource, (version, kind), meant, []) if meant else None,
        explains=[()],
    )


def untyped(snapshot: Snapshot, resource: Resource) -> Iterator[Finding]:
    data = resource.data
    values = data.get("apiVersion"), data.get("kind")
    if any(isinstance(it, dict) or is_placeholder(it) for it in values):
        return
    written = {key: nearest(key, data) or key for key in ("apiVersion", "kind")}
    version, kind = (string_at(data, key) for key in written.values())
    rest = {key: value for key, value in data.items() if key not in written.values()}
    meant = _meant(version, kind, rest, snapshot.settings(resource.path).kubernetes[1])
    # Other tools' files have `metadata` too. Only a built-in kind, or a version with a group, tells.
    if not (meant or "." in _group(version) or (version in _versions() and (not kind or version != "v1"))):
        return
    flaw = type_flaw(data)
    key = "kind" if "`kind`" in flaw else "apiVersion"
    unmatched = f"no matches for kind {quoted(kind)} in version {quoted(version)}"
    typos: list[Edit] = [Remove((typo,)) for key, typo in written.items() if typo != key]
    yield Finding(
        resource,
        (next(step for step in (written[key], *written.values(), "metadata") if step in data),),
        f"The manifest of {code(resource.name)} has {flaw}, so it cannot be installed.",
        error=unmatched if string_at(data, key) else f"error validating data: {key} not set",
        advice=_advice(meant),
        key="kind",
        fix=_fix(snapshot, resource, (version, kind), meant, typos) if meant else None,
        explains=[()],
    )


def _group(api_version: str) -> str:
    return api_version.rpartition("/")[0]


@cache
def _versions() -> frozenset[str]:
    return frozenset(version for version, _ in all_kinds())


@cache
def _stable_kinds() -> frozenset[str]:
    return frozenset(kind for (_, kind), known in all_kinds().items() if known.struct)


@cache
def _groups() -> frozenset[str]:
    return frozenset(map(_group, _versions()))


def _is_meant_as_built_in(unit: Unit, resource: Resource) -> bool:
    group, kind = resource.group, resource.kind
    if kind in _NOT_APPLIED or kind.endswith("List") or not resource.name or type_flaw(resource.data):
        return False
    if group == "":  # Many tools' settings start with `apiVersion: v1`.
        is_openshifts = kind in _OPENSHIFT_IN_V1 and unit.kind == "plain" and "roleRef" in resource.data
        is_openshifts = is_openshifts and "apiGroup" not in str(resource.data["roleRef"])
        if is_openshifts or kind in _OPENSHIFTS_OWN:
            return False
        return unit.kind == "chart" or bool(nearest(kind, _stable_kinds()))
    if group in _groups():
        return True
    # A CRD's group has a dot. One that has none, or is one slip from a built-in group, is meant as that.
    return kind in _stable_kinds() and any(
        other == kind and (_is_short_for(group, _group(version)) or slips(group, _group(version), 1) < 2)
        for version, other in all_kinds()
    )


def _is_short_for(group: str, built_in: str) -> bool:
    return built_in.startswith(f"{group}.") or (group in ("core", "api") and not built_in)


def _is_told_as_old(version: str, kind: str) -> bool:
    from rules.lib.lifecycle.table import old_api

    return old_api(version, kind) is not None


def _may_be_custom(snapshot: Snapshot, unit: Unit, resource: Resource) -> bool:
    """Kubernetes' own subprojects define CRDs in its groups, and distributions add to them."""
    from rules.engine.own_apis import OwnApis

    return resource.kind not in _stable_kinds() or snapshot.shared(OwnApis).serves(unit, resource)


def _meant(version: str, kind: str, data: dict[str, Any], minor: int) -> TypeName | None:
    """The stable kind that the name, or without one the fields, point to."""
    name = nearest(kind, _stable_kinds()) if kind else ""
    candidates = [
        (len(Decoded(data, known.struct, minor, is_placeholder).misfits) if _has_fields(known.struct) else 0, each)
        for each, known in all_kinds().items()
        if known.struct and known.since <= minor and (each[1] == name if kind else each[0] == version)
        if kind or _has_fields(known.struct)
    ]
    ranked = sorted((each[0] != version, misfits, each) for misfits, each in candidates)
    if not kind and (not ranked or ranked[0][1] or (len(ranked) > 1 and not ranked[1][1])):
        return None
    return ranked[0][2] if ranked else None


def _has_fields(struct: str) -> bool:
    return not struct.endswith(".CustomResourceDefinition")


def _advice(meant: TypeName | None) -> str:
    return f"Did you mean `kind: {meant[1]}` with `apiVersion: {meant[0]}`?" if meant else ""


def _fix(snapshot: Snapshot, resource: Resource, written: TypeName, meant: TypeName, typos: list[Edit]) -> Fix | None:
    keys = zip(("apiVersion", "kind"), meant, strict=True)
    edits: list[Edit] = [*typos, *(Set((key,), new) for key, new in keys if resource.data.get(key) != new)]
    olds = snapshot.before.resources if snapshot.before else ()
    restores = any((it.api_version, it.kind, it.name, it.path) == (*meant, resource.name, resource.path) for it in olds)
    if restores or (list(map(letters, written)) == list(map(letters, meant)) and not guards_access(*meant)):
        return safe(edits)
    return unsafe(
        edits, condition=f"Only if a {meant[1]} of {code(meant[0])} is what was meant, and should be installed."
    )
