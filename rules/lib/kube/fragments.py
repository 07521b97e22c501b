"""Tells part of an object, as in a patch or an excerpt, from a whole one."""

from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig, list_at

_WITH_SELECTOR = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")


def is_fragment(resource: Resource) -> bool | None:
    """None where its kind has no part whose lack would tell."""
    data = resource.data
    if "$patch" in data:
        return True
    if resource.kind == "CustomResourceDefinition":
        return not (dig(data, "spec", "group") and dig(data, "spec", "names"))
    if resource.kind == "ClusterServiceVersion":
        return not list_at(data, "spec", "install", "spec", "deployments")
    if resource.kind in _WITH_SELECTOR and resource.api_version == "apps/v1":  # Before, a selector was optional.
        return not dig(data, "spec", "selector")
    if pods := [pod for pod in pods_in(resource) if not pod.guessed]:
        return not all(pod.containers and all(container.image for container in pod.containers) for pod in pods)
    return None
