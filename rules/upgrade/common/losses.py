"""What becomes of the data of a claim, a Namespace or a StatefulSet that leaves its unit."""

import re
from collections.abc import Iterator

from rules.engine.change import Removal
from rules.engine.finding import Cause, Finding
from rules.engine.lifetime import HELM_HOOK, UPGRADE_EVENTS, helm_hook, is_kept
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.engine.updates import is_new_each_time
from rules.lib.kube.address import address_of
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.fields import dig, mappings_at, string_at

_KEEP = {
    "helm": "`helm.sh/resource-policy: keep`",
    "argocd": "`argocd.argoproj.io/sync-options: Prune=false`",
    "flux": "`kustomize.toolkit.fluxcd.io/prune: disabled`",
}
_CLAIM = "PersistentVolumeClaim"


def holds_data(resource: Resource) -> bool:
    if resource.kind == "StatefulSet":
        return resource.group == "apps" and bool(dig(resource.data, "spec", "volumeClaimTemplates"))
    return resource.kind in (_CLAIM, "Namespace") and not resource.group


class Loss:
    def __init__(self, snapshot: Snapshot, removal: Removal) -> None:
        self._snapshot, self._removal, self._old = snapshot, removal, removal.resource
        self.unit = removal.upgrade or next((it for it in snapshot.units if it.key == removal.unit.key), None)
        self._beside = self.unit.resources if self.unit else []
        self._installer = (self.unit or removal.unit).installer

    def finding(self) -> Finding | None:
        old, installer = self._old, self._installer
        is_elsewhere = any(address_of(it) == address_of(old) for it in self._snapshot.resources if it.kind == old.kind)
        if not (self.unit and self.unit.is_applied) or (is_elsewhere and self.unit.adopts) or helm_hook(old):
            return None
        is_pruned = self.unit.prunes and (self._removal.upgrade is not None or installer in ("argocd", "flux"))
        takes_data = old.kind != "StatefulSet" or _retention(old) == "Delete"
        is_deleted = is_pruned and takes_data and not is_kept(old, installer) and not self._has_retained_volume()
        heir = self._heir()
        if heir and is_new_each_time(heir):
            return None
        if heir and not self._is_for_another_application(heir):
            return self._renamed(heir, is_deleted)
        if is_deleted:
            return self._deleted()
        return self._left_behind() if old.kind == "StatefulSet" and not is_kept(old, installer) else None

    def _heir(self) -> Resource | None:
        """The same object under another name, or in another namespace."""
        heirs = (
            it.resource
            for it in self._removal.descendants
            if it.unit is self.unit and it.resource.kind == self._old.kind
        )
        return next((it for it in heirs if not it.is_dormant and not self._snapshot.change.previous(it)), None)

    def _is_for_another_application(self, heir: Resource) -> bool:
        """All Namespaces look alike. One is another's new name only if something moves there.

        So do claims. Across files, it takes a word of the name or a workload that stays.
        """
        if heir.kind == _CLAIM and heir.path != self._old.path:
            return _words(heir).isdisjoint(_words(self._old)) and not self._is_still_needed()
        before = {it.identity for it in self._removal.unit.resources if it.namespace == self._old.name}
        now = {it.identity for it in self._beside if it.namespace == heir.name}
        return heir.kind == "Namespace" and bool(before and now) and before.isdisjoint(now)

    def _renamed(self, heir: Resource, is_deleted: bool) -> Finding | None:
        old = self._old
        key = "name" if heir.name != old.name else "namespace"
        was, now = (string_at(it.data, "metadata", key) for it in (old, heir))
        # Where no namespace is written, the installer chooses one, and it may well be the other.
        if key == "namespace" and not (address_of(old).namespace and address_of(heir).namespace):
            return None
        if not is_deleted and (old.kind == "Namespace" or _takes_over_data(heir)):
            return None
        what = f"is renamed to {code(now)}" if key == "name" else f"moves from the namespace {code(was)} to {code(now)}"
        fate = self._deletion() if is_deleted else "Its data stays behind, where no pod reads it."
        fresh = "" if old.kind == "Namespace" or _takes_over_data(heir) else " The pods start on empty volumes."
        return Finding(
            heir,
            ("metadata", key),
            f"{named(old)} {what}. {fate}{fresh}",
            advice=f"Keep the old {key}, or tell users how to move their data before they upgrade.",
            severity=self._severity() if is_deleted else "warning",
            cause=Cause(was=was, now=now),
        )

    def _deleted(self) -> Finding:
        old, unit = self._old, self.unit
        is_off = unit is not None and any(it.path == old.path and it.kind == old.kind for it in unit.dormant)
        keep = _KEEP.get(self._installer) or f"{_KEEP['flux']} and {_KEEP['argocd']}"
        return Finding(
            old,
            (),
            f"{named(old)} is {'now switched off' if is_off else 'removed'}. {self._deletion()}",
            advice=f"Keep it, or release it with {keep} first: the installer reads that from the cluster.",
            severity=self._severity() if self._installer == "helm" or self._is_still_needed() else "notice",
            side="base",
        )

    def _left_behind(self) -> Finding | None:
        old = self._old
        prefixes = tuple(f"{name}-{old.name}-" for name in _claim_templates(old))
        if any(name.startswith(prefixes) for name in _mounted_claims(self._beside)):
            return None
        successor = next((it for it in self._beside if it.name == old.name and any(pods_in(it))), None)
        if not (successor or (self._installer == "helm" and self._removal.upgrade)):
            return None
        what = f"becomes a {successor.kind}" if successor else "is removed"
        return Finding(
            successor or old,
            (),
            f"{named(old)} {what}. Its claims stay behind, where no pod reads them.",
            advice="Tell users how to move their data, and to delete the claims afterwards.",
            severity="warning",
            side="head" if successor else "base",
            key="claims",
        )

    def _deletion(self) -> str:
        deleter = "`helm upgrade`" if self._installer == "helm" else "The next sync that prunes"
        lost = {_CLAIM: "and its volume with it", "Namespace": "and everything in it"}
        return f"{deleter} deletes it, {lost.get(self._old.kind, 'and its claims, since `whenDeleted` is `Delete`')}."

    def _severity(self) -> Severity:
        """Argo CD and kubectl prune only on request."""
        return "error" if self._installer in ("helm", "flux") else "warning"

    def _is_still_needed(self) -> bool:
        """Otherwise its application goes too, as its owner means it to."""
        old = self._old
        if old.kind == "Namespace":
            return any(it.namespace == old.name for it in self._beside)
        users = [it for it in self._removal.unit.resources if old.name in _mounted_claims([it])] or [old]
        return any(it.name == user.name and any(pods_in(it)) for it in self._beside for user in users)

    def _has_retained_volume(self) -> bool:
        name = string_at(self._old.data, "spec", "volumeName")
        volumes = (it for it in self._removal.unit.resources if it.kind == "PersistentVolume" and it.name == name)
        return any(dig(it.data, "spec", "persistentVolumeReclaimPolicy") in (None, "Retain") for it in volumes)


def new_hooks(snapshot: Snapshot, unit: Unit) -> Iterator[Finding]:
    """A hook is no part of the release, so the upgrade deletes the object that was."""
    for new in unit.resources if unit.installer == "helm" else ():
        hook = helm_hook(new) if holds_data(new) and new.kind != "StatefulSet" else None
        old = snapshot.change.previous(new) if hook else None
        if not (hook and old):
            continue
        was = helm_hook(old)
        is_replaced, was_replaced = (
            it is not None and bool(it.events & UPGRADE_EVENTS) and "before-hook-creation" in it.deleted_on
            for it in (hook, was)
        )
        if (is_replaced and not was_replaced) or not is_kept(old, "helm"):
            yield Finding(
                new,
                ("metadata", "annotations", HELM_HOOK),
                f"{named(new)} becomes a hook{' of upgrades' if was else ''}. `helm upgrade` deletes the one that is "
                "installed, and all that it holds.",
                advice="Leave it an ordinary object of the chart.",
                key="hook",
            )


def _retention(stateful_set: Resource) -> str:
    return string_at(stateful_set.data, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")


def _claim_templates(stateful_set: Resource) -> list[str]:
    return [
        string_at(it, "metadata", "name") for _, it in mappings_at(stateful_set.data, "spec", "volumeClaimTemplates")
    ]


def _takes_over_data(heir: Resource) -> bool:
    specs = [it for _, it in mappings_at(heir.data, "spec", "volumeClaimTemplates")] or [heir.data]
    return any(
        dig(it, "spec", key) for it in specs for key in ("volumeName", "dataSource", "dataSourceRef", "selector")
    )


def _mounted_claims(resources: list[Resource]) -> set[str]:
    volumes = (volume for it in resources for pod in pods_in(it) for _, volume in mappings_at(pod.data, "volumes"))
    return {string_at(volume, "persistentVolumeClaim", "claimName") for volume in volumes}


def _words(claim: Resource) -> set[str]:
    return set(re.split(r"[-.]", claim.name))
