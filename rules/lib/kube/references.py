"""The names by which one object refers to another."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rules.lib.kube.address import is_cluster_scoped
from rules.lib.kube.grants import Binding, is_binding
from rules.lib.kube.pods import Pod, pods_in
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import FieldPath, dig, mapping_at, mappings_at, string_at

CLAIM = "PersistentVolumeClaim"
_CA_FROM = {"cert-manager.io/inject-ca-from": "Certificate", "cert-manager.io/inject-ca-from-secret": "Secret"}
_SCALED = ("Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "Rollout")


class Part(NamedTuple):
    """A key of a ConfigMap or Secret, or a Service's port by name or number."""

    field: FieldPath
    value: str | int


class Reference(NamedTuple):
    resource: Resource
    field: FieldPath  # Where the name stands.
    kind: str
    name: str
    namespace: str  # Empty for the installer's choice, and for a kind that has none.
    effect: str  # What comes of it if it leads nowhere, as the end of a sentence.
    parts: tuple[Part, ...] = ()
    is_vital: bool = True  # Whether its object does nothing of use without it.


def references_in(resource: Resource) -> list[Reference]:
    """Optional ones are left out."""
    return [*resource.kept(_references_in, lambda: _references_in(resource))]


def _references_in(resource: Resource) -> list[Reference]:
    found = [it for pod in pods_in(resource) if not pod.guessed and not pod.is_in_csv for it in _of_pod(pod)]
    groups, of_kind = _BY_KIND.get(resource.kind, ((), None))
    if of_kind and resource.group in groups:
        found += of_kind(resource)
    if is_binding(resource):
        found += _of_binding(resource)
    found += _of_injection(resource)
    return [it for it in found if it.name]


def _to(resource: Resource, kind: str, field: FieldPath, effect: str, *parts: FieldPath, **more: Any) -> Reference:
    """A `namespace` beside the name counts."""
    namespace = string_at(resource.data, *field[:-1], "namespace") or resource.namespace
    written = (Part(at, value) for at in parts if type(value := dig(resource.data, *at)) in (str, int) and value)
    name = string_at(resource.data, *field)
    return Reference(
        resource, field, kind, name, "" if is_cluster_scoped(kind) else namespace, effect, (*written,), **more
    )


def _of_pod(pod: Pod) -> Iterator[Reference]:
    resource, data = pod.resource, pod.resource.data

    def needed(kind: str, *field: str | int) -> Iterator[Reference]:
        holder = field[:-1]
        if dig(data, *holder, "optional") is not True:
            keys = [(*holder, "key"), *((*at, "key") for at, _ in mappings_at(data, *holder, "items"))]
            yield _to(resource, kind, field, "its pods cannot start", *keys)

    account = "serviceAccountName" if pod.data.get("serviceAccountName") else "serviceAccount"
    yield _to(resource, "ServiceAccount", (*pod.field, account), "its pods are refused")
    yield _to(resource, "PriorityClass", (*pod.field, "priorityClassName"), "its pods are refused")
    for at, _ in mappings_at(data, *pod.field, "imagePullSecrets"):
        yield _to(resource, "Secret", (*at, "name"), "its images are pulled without it", is_vital=False)
    for container in pod.containers:
        for at, variable in mappings_at(data, *container.field, "env"):
            if "valueFrom" in variable:
                yield from needed("ConfigMap", *at, "valueFrom", "configMapKeyRef", "name")
                yield from needed("Secret", *at, "valueFrom", "secretKeyRef", "name")
        for at, _ in mappings_at(data, *container.field, "envFrom"):
            yield from needed("ConfigMap", *at, "configMapRef", "name")
            yield from needed("Secret", *at, "secretRef", "name")
    # The kubelet sets up only the volumes that a container uses, and a claim template takes its namesake's place.
    mounts: defaultdict[str, list[FieldPath]] = defaultdict(list)
    for container in pod.containers:
        for key in "volumeMounts", "volumeDevices":
            for at, mount in mappings_at(data, *container.field, key):
                mounts[string_at(mount, "name")].append((*at, "subPath"))
    replaced = {string_at(it, "metadata", "name") for _, it in mappings_at(data, "spec", "volumeClaimTemplates")}
    for at, volume in mappings_at(data, *pod.field, "volumes"):
        if string_at(volume, "name") in replaced:
            continue
        yield from needed(CLAIM, *at, "persistentVolumeClaim", "claimName")
        if sub_paths := mounts.get(string_at(volume, "name")):
            yield from needed("Secret", *at, "secret", "secretName")
            yield from needed("ConfigMap", *at, "configMap", "name")
            for place, _ in mappings_at(data, *at, "projected", "sources"):
                yield from needed("Secret", *place, "secret", "name")
                yield from needed("ConfigMap", *place, "configMap", "name")
            source = mapping_at(volume, "configMap")
            if not (source.get("items") or source.get("optional")) and any(dig(data, *it) for it in sub_paths):
                field, effect = (*at, "configMap", "name"), "an empty folder is mounted in its place"
                yield _to(resource, "ConfigMap", field, effect, *sub_paths, is_vital=False)


def _of_binding(resource: Resource) -> Iterator[Reference]:
    binding = Binding(resource)
    yield _to(resource, binding.role_kind, ("roleRef", "name"), "it grants nothing")
    for subject in binding.subjects:
        if subject.kind == "ServiceAccount":
            yield _to(resource, subject.kind, (*subject.field, "name"), "nobody gets its role", is_vital=False)


def _of_injection(resource: Resource) -> Iterator[Reference]:
    for key, kind in _CA_FROM.items():
        field = "metadata", "annotations", key
        namespace, _, name = string_at(resource.data, *field).partition("/")
        yield Reference(resource, field, kind, name, namespace, "it gets no CA bundle, and calls fail")


def _of_ingress(ingress: Resource) -> Iterator[Reference]:
    rules = (at for at, _ in mappings_at(ingress.data, "spec", "rules"))
    paths = (at for rule in rules for at, _ in mappings_at(ingress.data, *rule, "http", "paths"))
    for backend in ("spec", "defaultBackend"), *((*at, "backend") for at in paths):
        port = *backend, "service", "port"
        # AWS's controller takes such a backend from an annotation.
        if dig(ingress.data, *port, "name") != "use-annotation":
            yield _to(ingress, "Service", (*backend, "service", "name"), _NO_ANSWER, (*port, "name"), (*port, "number"))


def _of_route(route: Resource) -> Iterator[Reference]:
    for rule, _ in mappings_at(route.data, "spec", "rules"):
        for at, backend in mappings_at(route.data, *rule, "backendRefs"):
            if backend.get("kind", "Service") == "Service" and not backend.get("group"):
                yield _to(route, "Service", (*at, "name"), _NO_ANSWER, (*at, "port"))


def _called(resource: Resource, *service: str | int) -> Reference:
    reference = _to(resource, "Service", (*service, "name"), "the API server's calls to it fail", (*service, "port"))
    return reference._replace(parts=reference.parts or (Part(reference.field, 443),))


def _of_webhooks(resource: Resource) -> Iterator[Reference]:
    return (_called(resource, *at, "clientConfig", "service") for at, _ in mappings_at(resource.data, "webhooks"))


def _of_scaler(scaler: Resource) -> Iterator[Reference]:
    field = "spec", "targetRef" if scaler.kind == "VerticalPodAutoscaler" else "scaleTargetRef"
    if (kind := mapping_at(scaler.data, *field).get("kind", "Deployment")) in _SCALED:
        yield _to(scaler, kind, (*field, "name"), "it scales nothing")


def _of_certificate(certificate: Resource) -> Iterator[Reference]:
    issuer = mapping_at(certificate.data, "spec", "issuerRef")
    if issuer.get("group") in (None, "", "cert-manager.io"):
        kind = string_at(issuer, "kind") or "Issuer"
        yield _to(certificate, kind, ("spec", "issuerRef", "name"), "it is never issued")


_NO_ANSWER = "requests to it fail"
_Finder = Callable[[Resource], Iterator[Reference] | list[Reference]]
_BY_KIND: dict[str, tuple[tuple[str, ...], _Finder | None]] = {
    **dict.fromkeys(
        ("HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute"), (("gateway.networking.k8s.io",), _of_route)
    ),
    **dict.fromkeys(
        ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
        (("admissionregistration.k8s.io",), _of_webhooks),
    ),
    "APIService": (("apiregistration.k8s.io",), lambda it: [_called(it, "spec", "service")]),
    "Certificate": (("cert-manager.io",), _of_certificate),
    "CustomResourceDefinition": (
        ("apiextensions.k8s.io",),
        lambda it: [_called(it, "spec", "conversion", "webhook", "clientConfig", "service")],
    ),
    "HorizontalPodAutoscaler": (("autoscaling",), _of_scaler),
    "Ingress": (("networking.k8s.io",), _of_ingress),
    "Route": (("route.openshift.io",), lambda it: [_to(it, "Service", ("spec", "to", "name"), _NO_ANSWER)]),
    "ScaledObject": (("keda.sh",), _of_scaler),
    "StatefulSet": (
        ("apps",),
        lambda it: [_to(it, "Service", ("spec", "serviceName"), "its pods get no DNS names", is_vital=False)],
    ),
    "VerticalPodAutoscaler": (("autoscaling.k8s.io",), _of_scaler),
}
REFERRING_KINDS = frozenset(_BY_KIND)
