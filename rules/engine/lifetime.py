"""What an object tells its installer about keeping it, and about making it anew."""

import re
from typing import Literal, NamedTuple

from rules.engine.unit import Installer
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import mapping_at

HELM_HOOK = "helm.sh/hook"
ARGO_HOOK = "argocd.argoproj.io/hook"
ARGO_OPTIONS = "argocd.argoproj.io/sync-options"
UPGRADE_EVENTS = frozenset({"pre-upgrade", "post-upgrade"})

# Annotations and labels, each with a pattern for its value.
_KEPT_BY_HELM = {"helm.sh/resource-policy": "keep", HELM_HOOK: ""}
_KEPT_BY_ARGO = {ARGO_OPTIONS: "prune=(false|confirm)"}
_KEPT_BY_FLUX = {"kustomize.toolkit.fluxcd.io/prune": "disabled", "kustomize.toolkit.fluxcd.io/reconcile": "disabled"}
_SPARED_BY_ARGO = {ARGO_OPTIONS: "force=true", ARGO_HOOK: ""}
_SPARED_BY_FLUX = {
    "kustomize.toolkit.fluxcd.io/force": "enabled",
    "kustomize.toolkit.fluxcd.io/ssa": "ifnotpresent|ignore",
    "kustomize.toolkit.fluxcd.io/reconcile": "disabled",
}
_SPARED_BY_KAPP = {"kapp.k14s.io/update-strategy": "replace|skip", "kapp.k14s.io/versioned": ""}


class Hook(NamedTuple):
    events: frozenset[str]
    weight: int
    deleted_on: frozenset[str]


def helm_hook(resource: Resource) -> Hook | None:
    annotations = mapping_at(resource.data, "metadata", "annotations")

    def words(key: str) -> frozenset[str]:
        return frozenset(re.findall(r"[^,\s]+", str(annotations.get(key) or "").lower()))

    if not words(HELM_HOOK):
        return None
    weight = str(annotations.get("helm.sh/hook-weight"))
    return Hook(
        words(HELM_HOOK),
        int(weight) if re.fullmatch(r"[+-]?[0-9]{1,18}", weight) else 0,
        words("helm.sh/hook-delete-policy") or frozenset({"before-hook-creation"}),
    )


def is_kept(resource: Resource, installer: Installer) -> bool:
    """Whether it stays on the cluster when it leaves its unit. Installers read that from the live object."""
    known = {"helm": _KEPT_BY_HELM, "argocd": _KEPT_BY_ARGO, "flux": _KEPT_BY_FLUX}
    return has_mark(resource, known.get(installer, _KEPT_BY_ARGO | _KEPT_BY_FLUX))


def is_updated(old: Resource, new: Resource, installer: Installer) -> Literal["yes", "no", "by kubectl"]:
    """Whether an upgrade writes `new` over `old`, rather than make it anew or leave it alone.

    "kubectl" also stands for an installer that is not known, so a mark for another one counts there.
    """
    if "name" not in mapping_at(new.data, "metadata") or has_mark(new, _SPARED_BY_KAPP):
        return "no"
    if installer != "flux" and has_mark(new, _SPARED_BY_ARGO):
        return "no"
    if installer not in ("helm", "argocd") and has_mark(new, _SPARED_BY_FLUX):
        return "no"
    was, hook = helm_hook(old), helm_hook(new)
    if installer in ("flux", "olm"):
        return "yes"
    is_gone = was is not None and "hook-succeeded" in was.deleted_on
    is_run = hook is not None and bool(hook.events & UPGRADE_EVENTS or (installer == "argocd" and _runs_on_sync(hook)))
    if not is_gone and (hook is None or (is_run and "before-hook-creation" not in hook.deleted_on)):
        return "yes"
    return "by kubectl" if installer == "kubectl" else "no"


def _runs_on_sync(hook: Hook) -> bool:
    return bool(hook.events & {"pre-install", "post-install"})


def has_mark(resource: Resource, patterns: dict[str, str]) -> bool:
    metadata = mapping_at(resource.data, "metadata")
    marks = {**mapping_at(metadata, "labels"), **mapping_at(metadata, "annotations")}
    return any(key in marks and re.search(it, str(marks[key]).lower()) for key, it in patterns.items())
