"""CRDs that an upgrade deletes, or that the project no longer has."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rules.crd.compare.breaks import Break, api_name
from rules.crd.compare.consequence import confined, is_deprecated
from rules.crd.compare.copies import is_current, release_in
from rules.crd.compare.lookup import copies_in
from rules.engine.change import Removal
from rules.engine.finding import Finding, Roundup
from rules.engine.lifetime import is_kept
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.apiserver.definition import CRD_KIND, Definition, definition_of, is_crd
from rules.lib.kube.pods import WORKLOAD_KINDS
from rules.lib.kube.resource import Resource
from rules.lib.kube.versions import loose_version
from rules.lib.quoting import code
from rules.lib.severity import Severity

if TYPE_CHECKING:
    from semver import Version

_DEPRECATE = "Keep it for a release with its versions marked `deprecated: true`, so that users can move their data."
_KEEP = {
    "chart": "Release it with `helm.sh/resource-policy: keep` first: Helm reads that from the cluster.",
    "kustomization": "Keep it in the build, or first release it with `kustomize.toolkit.fluxcd.io/prune: disabled` and "
    "`argocd.argoproj.io/sync-options: Prune=false`.",
}


def departures(snapshot: Snapshot) -> Iterator[tuple[Definition, Break]]:
    for removal in snapshot.change.removed:
        old = definition_of(removal.resource)
        if old and old.name and (finding := _judged(snapshot, removal, old)):
            # A chart or kustomization that goes takes all its CRDs along, for one reason.
            is_retired = _goes_with_its_controller(snapshot, removal)
            is_bundled = removal.unit.kind == "bundle"
            retired = (
                posixpath.dirname(removal.unit.path) if is_bundled else removal.unit.entry or removal.resource.path
            )
            roundup = Roundup(f"Other CRDs that go with {code(retired)}") if is_retired else None
            if not roundup and finding.severity == "warning":
                roundup = Roundup(f"Other CRDs that leave {code(removal.resource.path)}")
            found = _with_witness(finding, old)._replace(roundup=roundup)
            yield old, confined(found, "It was deprecated.") if _was_deprecated(old) else found


def _was_deprecated(old: Definition) -> bool:
    served = [it for it in old.versions if it.served]
    return bool(served) and all(is_deprecated(old, it) for it in served)


def _judged(snapshot: Snapshot, removal: Removal, old: Definition) -> Finding | None:
    is_pruned = (removal.upgrade or removal.unit).prunes and not is_kept(old.resource, removal.unit.installer)
    if removal.upgrade and is_pruned and old.resource not in removal.unit.created_once:
        return _deleted_by(removal.upgrade, removal, old)
    if _is_of_a_past_release(snapshot, old) or _remains(snapshot, removal, old):
        return None
    is_left_by_helm = removal.unit.installer == "helm" and old.resource in removal.unit.created_once
    if removal.unit.is_built and (is_left_by_helm or not is_pruned):
        message = f"The CRD {code(old.name)} is removed. Clusters that have it keep it, and new installs lack it."
        return Finding(old.resource, (), message, severity="warning" if is_pruned else "notice", side="base")
    message = (
        f"The CRD {code(old.name)} is removed. Once it is pruned from a cluster, every {api_name(old)} there is "
        "deleted and none can be made."
    )
    severity: Severity | None = "warning" if _goes_with_its_controller(snapshot, removal) else None
    return Finding(old.resource, (), message, advice=_DEPRECATE, severity=severity, side="base")


def _is_of_a_past_release(snapshot: Snapshot, gone: Definition) -> bool:
    """If a later release that stays never had it, the CRD went with that one."""
    path = gone.resource.path
    if not (release := loose_version(release_in(path))):
        return False
    folder = posixpath.dirname(path.partition(release_in(path))[0])
    last, names = snapshot.memo.kept((_last_release, snapshot, folder), lambda: _last_release(snapshot, folder))
    return last is not None and last > release and gone.name not in names


def _last_release(snapshot: Snapshot, folder: str) -> tuple["Version | None", set[str]]:
    """Of those in a folder that stay, with the CRDs that it had."""
    before = (snapshot.before or snapshot).repository
    staying = (it for it in before.below(folder) if it in snapshot.repository.paths)
    kept = {it: version for it in staying if (version := loose_version(release_in(it)))}
    last = max(kept.values(), default=None)
    files = before.files(it for it in kept if kept[it] == last and it.endswith((".yaml", ".yml", ".json")))
    return last, {it.name for file in files for it in file.resources if is_crd(it)}


def _goes_with_its_controller(snapshot: Snapshot, removal: Removal) -> bool:
    """A whole operator, chart, kustomization or install file is retired, as its owner means it to be."""
    unit = removal.unit
    beside = (it for it in unit.resources if unit.entry or it.path == removal.resource.path)
    is_gone = (unit.entry or removal.resource.path) not in snapshot.repository.paths
    project = snapshot.before.repository.project(removal.resource.path) if snapshot.before else ""
    if project and not snapshot.repository.below(project):
        return True
    if unit.kind == "bundle":
        return not snapshot.repository.below(posixpath.dirname(unit.path))  # With all its package.
    return is_gone and (unit.kind == "chart" or any(it.kind in WORKLOAD_KINDS for it in beside))


def _deleted_by(unit: Unit, removal: Removal, old: Definition) -> Finding | None:
    """Wherever else the CRD is written, this unit's upgrade deletes the one that it installed."""
    heirs = [it for it in removal.descendants if it.resource.name == old.name and not it.resource.is_dormant]
    is_switched_off = any(it.path == old.resource.path and it.kind == CRD_KIND for it in unit.dormant)
    where = f"the {unit.kind} in {code(unit.path or '.')}"
    if any(it.resource in unit.created_once for it in heirs):
        what = f"moves from the templates of {where} to `crds/`, which is no part of a release"
    elif is_switched_off:
        what = f"is now switched off in {where}{f' with {code(unit.variant)}' if unit.variant else ' by default'}"
    else:
        what = f"is removed from {where}"
    deleter = "`helm upgrade`" if unit.installer == "helm" else "The next sync that prunes"
    message = f"The CRD {code(old.name)} {what}. {deleter} deletes it, and every {api_name(old)} with it."
    finding = Finding(old.resource, (), message, advice=_KEEP[unit.kind], side="base")
    if unit.kind == "kustomization" and any(it.unit.kind == "kustomization" for it in heirs):
        finding.message += " Only users who apply the kustomization that now has it first are spared."
        finding.severity = "warning"
    return finding


def _remains(after: Snapshot, removal: Removal, gone: Definition) -> bool:
    path = gone.resource.path
    if any(is_crd(it.resource) and it.resource.name == gone.name for it in removal.descendants):
        return True
    if any(each.kind == CRD_KIND and each.path == path for unit in after.units for each in unit.dormant):
        return True
    if any(each.name == gone.name and is_current(each.path, path) for each in after.shared(_definitions)):
        return True
    copies = copies_in(after.repository, gone, lambda other: is_current(other, path))
    if copies.gap:
        after.skip(path, f"cannot tell whether another file holds the CRD {code(gone.name)}: {copies.gap}")
    return bool(copies.gap) or any(is_current(other, path) for other in copies.paths)


def _definitions(snapshot: Snapshot) -> list[Resource]:
    return [resource for resource in snapshot.resources if definition_of(resource)]


def _with_witness(finding: Finding, old: Definition) -> Break:
    from rules.crd.compare.versions import with_unserved

    version = max(old.versions, key=lambda version: (version.served, version.storage), default=None)
    return Break("crd/removed", "", "", "", with_unserved(finding, old, version) if version else finding)
