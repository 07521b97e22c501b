"""What an object tells its installer about keeping it, and about making it anew."""

from rules.engine.unit import Installer
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import mapping_at

# Annotations and labels, each with a word of its value.
_KEPT_BY_HELM = {"helm.sh/resource-policy": "keep", "helm.sh/hook": ""}
_KEPT_BY_OTHERS = {"argocd.argoproj.io/sync-options": "prune=false", "kustomize.toolkit.fluxcd.io/prune": "disabled"}


def is_kept(resource: Resource, installer: Installer) -> bool:
    """Whether it stays on the cluster when it leaves its unit. Installers read that from the live object."""
    return has_mark(resource, _KEPT_BY_HELM if installer == "helm" else _KEPT_BY_OTHERS)


def has_mark(resource: Resource, words: dict[str, str]) -> bool:
    metadata = mapping_at(resource.data, "metadata")
    marks = {**mapping_at(metadata, "labels"), **mapping_at(metadata, "annotations")}
    return any(key in marks and word in str(marks[key]).lower() for key, word in words.items())
