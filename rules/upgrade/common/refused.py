"""Words and weighs an update that the API server refuses."""

import posixpath
import re
from collections.abc import Iterator

from rules.engine.assets import is_asset
from rules.engine.finding import Cause, Finding, Grouping, Roundup
from rules.engine.rendered import CHART_VERSION, depends_on
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.engine.updates import Update, refused_updates
from rules.lib.apiserver.updates.kinds import KINDS, refusals
from rules.lib.apiserver.updates.refusal import Refusal
from rules.lib.apiserver.updates.storage import NOT_EXPANDABLE
from rules.lib.kube.grants import BINDING_KINDS, CSV_INSTALL
from rules.lib.kube.kustomization import kustomizations_above
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.fields import FieldPath, dig, dotted, integer, mappings_at, string_at

_SOON = 3600  # Seconds. A Job that is cleaned up so soon is seldom there when the next upgrade comes.
_A_PATTERN = r"(?i)(?<![a-z])(example|sample|template)[-_.][^/]*$"
_RENAME = "Keep the old value, or give the object a new name."
_UNVERSION = (
    "This label holds the chart's version, so every bump is refused. Take it out there, and tell users to delete the "
    "object once before they upgrade, with `--cascade=orphan` if its pods must stay."
)
_ADVICE = {
    "spec.selector": "Keep the selector as it was, and put further labels on the pod template only. Otherwise users "
    "must delete the object before they upgrade.",
    "spec.volumeClaimTemplates": "Keep the claim templates as they were. Otherwise users must first run "
    "`kubectl delete statefulset --cascade=orphan`, and change their claims by hand.",
    "StatefulSet": "Keep the old value. Otherwise users must first run `kubectl delete statefulset --cascade=orphan`.",
    "Job": "Put the version in the Job's name, or have it made anew: as a hook of Helm or Argo CD, or with "
    "`kustomize.toolkit.fluxcd.io/force: enabled`.",
    "PersistentVolumeClaim": "Keep the old value. A claim with a new name starts empty, so its data must be copied.",
    "PersistentVolume": "Keep the old value, or make a second volume and move the claim to it.",
}


def refused(snapshot: Snapshot) -> Iterator[tuple[Unit, Finding]]:
    for update, refusal in refused_updates(snapshot, KINDS.difference(BINDING_KINDS)):
        if finding := _finding(update, refusal, _is_run_by_hand(snapshot, update)):
            yield update.unit, finding
    for unit in (it for it in snapshot.units if it.kind == "bundle"):
        for csv in (it for it in unit.resources if it.kind == "ClusterServiceVersion"):
            if old := snapshot.change.ancestor(csv):
                yield from ((unit, finding) for finding in _in_csv(old, csv, unit))


def _in_csv(old: Resource, new: Resource, unit: Unit) -> Iterator[Finding]:
    """OLM updates the Deployments of the last release in place."""
    before = {it.name: it for _, it in _deployments(old)}
    for place, deployment in _deployments(new):
        for refusal in refusals(before[deployment.name], deployment) if deployment.name in before else ():
            if finding := _finding(Update(before[deployment.name], deployment, unit, is_hook=False), refusal):
                yield finding.but(
                    subject=new,
                    field=(*place, *refusal.field),
                    key=f"{deployment.name}:{finding.key}",
                    grouping=finding.grouping._replace(is_copy=True),
                )


def _deployments(csv: Resource) -> Iterator[tuple[FieldPath, Resource]]:
    for place, entry in mappings_at(csv.data, *CSV_INSTALL, "deployments"):
        data = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": entry.get("name")}}
        yield place, Resource(data | {"spec": entry.get("spec")}, csv.path, csv.origin)


def _is_run_by_hand(snapshot: Snapshot, update: Update) -> bool:
    """A Job or Pod in a file that the kustomization or chart above it leaves out, or that is a pattern."""
    path, unit = update.new.path, update.unit
    if update.new.kind not in ("Job", "Pod") or unit.kind != "plain" or unit.ordered_in:
        return False
    if is_asset(snapshot.repository, path):
        return True
    is_beside_a_chart = posixpath.join(posixpath.dirname(path), "Chart.yaml") in snapshot.repository.paths
    return is_beside_a_chart or bool(re.search(_A_PATTERN, path) or kustomizations_above(snapshot.repository, path))


def _finding(update: Update, refusal: Refusal, is_run_by_hand: bool = False) -> Finding | None:
    resource, part = update.new, dotted(refusal.part)
    severity, proviso = _weighed(update, refusal)
    if severity == "error" and is_run_by_hand:
        severity, proviso = "warning", " unless the last one is deleted first"
    if severity is None:
        return None
    is_label = "labels" in refusal.field or "matchLabels" in refusal.field
    follows_version = is_label and update.unit.kind == "chart" and _followed_the_version(update.old, refusal)
    verdict = f"so upgrades fail{proviso}. A fresh install works."
    return Finding(
        resource,
        refusal.field,
        f"{named(resource)} {_what_changes(refusal)}. The API server refuses that wherever it exists, {verdict}",
        error=refusal.text,
        advice=_UNVERSION if follows_version else _ADVICE.get(part) or _ADVICE.get(resource.kind, _RENAME),
        severity=severity,
        key=part,
        cause=Cause(was=str(refusal.old or ""), now=str(refusal.new or "")),
        grouping=Grouping(
            comment_key="immutable",
            fault_key=f"{resource.kind}:{refusal.field}:{refusal.new}",
            roundup=Roundup(f"Each other {resource.kind} whose {code(part)} changes"),
        ),
    )


def _what_changes(refusal: Refusal) -> str:
    field, old, new = code(dotted(refusal.field)), refusal.old, refusal.new
    if new is None:
        return f"loses {field}"
    if not isinstance(new, str | int):
        return f"{'gains' if old is None else 'changes'} {field}"
    return (
        f"gains {field}, with {_shown(new)}" if old is None else f"changes {field} from {_shown(old)} to {_shown(new)}"
    )


def _shown(value: object) -> str:
    return code(str(value).lower() if isinstance(value, bool) else value)


def _weighed(update: Update, refusal: Refusal) -> tuple[Severity | None, str]:
    if refusal.text == NOT_EXPANDABLE and refusal.unless:
        name = string_at(update.new.data, "spec", "storageClassName")
        for it in update.unit.resources:
            if it.kind == "StorageClass" and it.name == name:
                return (None if it.data.get("allowVolumeExpansion") else "error"), ""
        # Who grows a claim on a cluster of their own knows its class. A chart's users have any.
        return ("warning" if update.unit.installer == "helm" else "notice"), f" unless {refusal.unless}"
    if refusal.unless:
        return "warning", f" unless {refusal.unless}"
    if (seconds := integer(dig(update.old.data, "spec", "ttlSecondsAfterFinished"))) is not None:
        return ("notice" if seconds <= _SOON else "warning"), f" until {seconds:,} seconds after the old Job has ended"
    if update.unit.invented and _followed_the_version(update.old, refusal):
        return "notice", ", as they did with each earlier version of the chart"
    if update.new.kind == "Job" and update.unit.invented and update.unit.invented.settings:
        return "warning", " for those who leave it switched on"
    if update.is_hook:
        return "warning", " with `kubectl apply`, which knows no hooks"
    return "error", ""


def _followed_the_version(old: Resource, refusal: Refusal) -> bool:
    holds_one = re.search(r"\d\.\d", str(refusal.old)) and refusal.new is not None
    return bool(holds_one) and depends_on(old, refusal.field, CHART_VERSION)
