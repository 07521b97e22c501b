"""Upgrades that fail by how the installer writes, and those that the chart's next version will break."""

import re
from collections.abc import Iterator

from rules.engine.announcements import chart_field
from rules.engine.finding import Cause, Finding
from rules.engine.lifetime import ARGO_OPTIONS, HELM_HOOK, has_mark, helm_hook
from rules.engine.rendered import CHART_VERSION, depends_on
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.engine.updates import is_new_each_time, updates
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.fields import FieldPath, dig, dotted, mapping_at, mappings_at

NOT_ADOPTED = "exists and cannot be imported into the current release: invalid ownership metadata"
_STRATEGY = ("spec", "strategy", "type")
_LEFT_BY_INSTALL = frozenset({"pre-install", "post-install", "pre-upgrade", "post-upgrade"})


def recreate_strategies(snapshot: Snapshot) -> Iterator[Finding]:
    """Server-side apply leaves the `rollingUpdate` that the server filled in, since nobody owns it."""
    for old, new, unit, _ in updates(snapshot, ["Deployment"]):
        if dig(new.data, *_STRATEGY) != "Recreate" or dig(old.data, *_STRATEGY) == "Recreate":
            continue
        written = mapping_at(old.data, "spec", "strategy", "rollingUpdate")
        if (
            written
            or dig(new.data, "spec", "strategy", "rollingUpdate")
            or has_mark(new, {ARGO_OPTIONS: "replace=true"})
        ):
            continue
        on_server = unit.installer in ("helm", "flux") or has_mark(new, {ARGO_OPTIONS: "serversideapply=true"})
        severity: Severity = "warning" if on_server else "notice"
        yield Finding(
            new,
            _STRATEGY,
            f"{named(new)} changes its strategy to `Recreate`, and the cluster keeps the default `rollingUpdate`. "
            "Upgrades fail with server-side apply, as Helm 4 and Flux use it. Helm 3 and `kubectl apply` work.",
            error="spec.strategy.rollingUpdate: Forbidden: may not be specified when strategy `type` is 'Recreate'",
            advice="First release a version that writes `rollingUpdate` out, or have users patch the strategy by hand.",
            severity=severity,
            cause=Cause(now="Recreate"),
        )


def former_hooks(snapshot: Snapshot) -> Iterator[tuple[Unit, Finding]]:
    """Helm does not mark a hook as the release's own, and takes over nothing without that mark."""
    for unit in (it for it in snapshot.units if it.installer == "helm"):
        for new in unit.resources:
            old = snapshot.change.previous(new)
            hook = helm_hook(old) if old and not helm_hook(new) else None
            if not (old and hook and hook.events & _LEFT_BY_INSTALL) or "hook-succeeded" in hook.deleted_on:
                continue
            is_marked = has_mark(old, {"meta.helm.sh/release-name": ""})
            if is_marked or dig(old.data, "spec", "ttlSecondsAfterFinished") is not None or is_new_each_time(new):
                continue
            yield (
                unit,
                Finding(
                    new,
                    ("metadata", "annotations", HELM_HOOK),
                    f"{named(new)} is no longer a hook. The one that the hook made is still there and belongs to no "
                    "release, so `helm upgrade` refuses to take it over. A fresh install works.",
                    error=NOT_ADOPTED,
                    advice="Give it a new name, or first release the hook with Helm's `meta.helm.sh/release-name` and "
                    "`meta.helm.sh/release-namespace` annotations and its `app.kubernetes.io/managed-by` label.",
                    key="hook",
                ),
            )


def versioned_fields(snapshot: Snapshot) -> Iterator[Finding]:
    """In a new object. In one that is installed, the change itself is refused."""
    for unit in (it for it in snapshot.units if it.kind == "chart"):
        for resource in unit.resources:
            labels = list(_fixed_labels(resource))
            if not labels or snapshot.change.previous(resource) or helm_hook(resource):
                continue
            versions = [it for key in ("version", "appVersion") if "." in (it := chart_field(snapshot, unit, key))]
            for field, value in labels:
                if any(it in value and it not in resource.name for it in versions) and _takes_version(resource, field):
                    yield Finding(
                        resource,
                        field,
                        f"{named(resource)} has the chart's version, {code(value)}, in {code(dotted(field))}, which "
                        "cannot change. It installs, and the upgrade to the next version will be refused.",
                        advice="Use only labels that stay the same in every release there.",
                        severity="warning",
                        key=f"version in {field[1]}",
                    )
                    break


def _takes_version(resource: Resource, field: FieldPath) -> bool:
    is_in_name = re.search(r"\d[.-]\d", resource.name)
    return not is_in_name and depends_on(resource, field, CHART_VERSION)


def _fixed_labels(resource: Resource) -> Iterator[tuple[FieldPath, str]]:
    if resource.group == "apps":
        claims = (field for field, _ in mappings_at(resource.data, "spec", "volumeClaimTemplates"))
        for field in ("spec", "selector", "matchLabels"), *((*at, "metadata", "labels") for at in claims):
            yield from (((*field, key), str(value)) for key, value in mapping_at(resource.data, *field).items())
