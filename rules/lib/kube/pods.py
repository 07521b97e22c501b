"""Finds the pod specs in resources of every kind, and the containers in them."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at, mappings_at, stable_name, string_at

_TEMPLATE = ("spec", "template", "spec")
_APPS = ("apps", "extensions")
_KNATIVE = "serving.knative.dev"
# For each kind, the groups in which it is that workload, and where its pod spec is.
_WORKLOADS: dict[str, tuple[tuple[str, ...], FieldPath]] = {
    "Pod": (("",), ("spec",)),
    "PodTemplate": (("",), ("template", "spec")),
    "ReplicationController": (("",), _TEMPLATE),
    "Deployment": (_APPS, _TEMPLATE),
    "StatefulSet": (_APPS, _TEMPLATE),
    "DaemonSet": (_APPS, _TEMPLATE),
    "ReplicaSet": (_APPS, _TEMPLATE),
    "Job": (("batch",), _TEMPLATE),
    "CronJob": (("batch",), ("spec", "jobTemplate", *_TEMPLATE)),
    "DeploymentConfig": (("apps.openshift.io", ""), _TEMPLATE),
    "Rollout": (("argoproj.io",), _TEMPLATE),
    "ScaledJob": (("keda.sh",), ("spec", "jobTargetRef", "template", "spec")),
    "Service": ((_KNATIVE,), _TEMPLATE),
}
WORKLOAD_KINDS = tuple(kind for kind in _WORKLOADS if kind != "Service")
# In these groups, what looks like a pod spec is a pattern to match or a test's expectation.
_POLICY_GROUPS = (
    "admissionregistration.k8s.io",
    "gatekeeper.sh",
    "kubewarden.io",
    "kuttl.dev",
    "kyverno.io",
    "policy.open-cluster-management.io",
)
_NEVER_PODS = frozenset({"openAPIV3Schema", "metadata", "status", "matchingCriteria"})


class Scope:
    """A pod or a container: what has a `securityContext`."""

    pod: "Pod"

    def __init__(self, field: FieldPath, data: dict[str, Any], name: str) -> None:
        self.field = field
        self.data = data
        self.name = name
        self.context = mapping_at(data, "securityContext")

    def context_field(self, *steps: str | int) -> FieldPath:
        return (*self.field, "securityContext", *steps)

    @property
    def label(self) -> str:
        """How a message starts that is about it."""
        return self.pod.owner

    def heirs(self, key: str) -> "list[Container]":
        """The containers for which a setting in this security context would count."""
        if isinstance(self, Container):
            return [self]
        return [container for container in self.pod.containers if container.context.get(key) is None]


class Container(Scope):
    def __init__(self, pod: "Pod", field: FieldPath, data: dict[str, Any]) -> None:
        super().__init__(field, data, string_at(data, "name"))
        self.pod = pod
        self.image = string_at(data, "image")
        self.old_name = self.name  # Its name before the change, so that renaming it brings up no old fault.

    @property
    def program(self) -> str:
        """The image's name without its registry, owner, tag and digest."""
        return self.image.rpartition("/")[2].partition("@")[0].partition(":")[0]

    def effective(self, key: str) -> Any:
        """A setting of its security context, or else the pod's."""
        own = self.context.get(key)
        return self.pod.context.get(key) if own is None else own

    @property
    def label(self) -> str:
        return f"Container {code(self.name)} of {self.pod.owner}" if self.name else f"A container of {self.pod.owner}"


class Pod(Scope):
    """A pod spec. Its `name` tells it from the resource's other pod specs, and is empty for a workload's only one."""

    def __init__(self, resource: Resource, field: FieldPath, name: str = "", *, guessed: bool = False) -> None:
        super().__init__(field, mapping_at(resource.data, *field), name)
        self.pod = self
        self.resource = resource
        self.identity = (*resource.identity, name)
        self.before: Pod | None = None  # The same pod before the change.
        self.guessed = guessed  # Known by its shape alone, in a custom resource.
        self.annotations_field = (*field[:-1], "metadata", "annotations")
        self.annotations = mapping_at(resource.data, *self.annotations_field)
        self.account = string_at(self.data, "serviceAccountName") or string_at(self.data, "serviceAccount") or "default"
        self.is_windows = dig(self.data, "os", "name") == "windows"
        self.containers = [
            Container(self, (*field, *place), data)
            for group in ("initContainers", "containers", "ephemeralContainers")
            for place, data in mappings_at(self.data, group)
        ]

    @property
    def scopes(self) -> list[Scope]:
        return [self, *self.containers]

    @property
    def is_in_csv(self) -> bool:
        return self.resource.kind == "ClusterServiceVersion"

    @property
    def owner(self) -> str:
        return f"Deployment {code(self.name)} in the CSV" if self.is_in_csv else named(self.resource)

    @cached_property
    def is_complete(self) -> bool:
        """Whether a field that is absent here is absent from the running pod.

        A controller may add to a custom resource's pod spec, and a patch is merged into something else.
        """
        resource = self.resource
        if self.guessed or resource.group == _KNATIVE:
            return False
        if resource.api_version == "apps/v1" and dig(resource.data, "spec", "selector") is None:
            return False
        # A trigger fills in the images of a DeploymentConfig.
        return resource.kind == "DeploymentConfig" or all("image" in container.data for container in self.containers)


def pods_in(resource: Resource) -> Iterator[Pod]:
    data = resource.data
    groups, field = _WORKLOADS.get(resource.kind, ((), ()))
    if resource.group in groups:
        # The template of a Rollout with `workloadRef` is that of another workload.
        if mapping_at(data, *field) and not dig(data, "spec", "workloadRef"):
            yield Pod(resource, field)
    elif resource.kind == "ClusterServiceVersion":
        for place, deployment in mappings_at(data, "spec", "install", "spec", "deployments"):
            if mapping_at(deployment, *_TEMPLATE):
                yield Pod(resource, (*place, *_TEMPLATE), string_at(deployment, "name"))
    elif _may_embed_pods(resource):
        for field in _pod_shapes(data, ()):
            yield Pod(resource, field, stable_name(data, field), guessed=True)


def _may_embed_pods(resource: Resource) -> bool:
    if resource.kind == "CustomResourceDefinition" or (resource.kind == "Template" and "objects" in resource.data):
        return False  # A Template's objects are resources of their own.
    return "." in resource.group and not resource.group.endswith(_POLICY_GROUPS)


def _pod_shapes(node: Any, field: FieldPath) -> Iterator[FieldPath]:
    containers = list_at(node, "containers") if "containers" in node else ()
    if containers and any(string_at(item, "name") and string_at(item, "image") for item in containers):
        yield field
        return
    for step, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict | list) and step not in _NEVER_PODS:
            yield from _pod_shapes(child, (*field, step))
