"""What the cluster, an operator or another unit supplies is not missing."""

import re
from collections.abc import Callable, Iterator

from rules.lib.kube.address import RELEASE_NAME
from rules.lib.kube.groups import is_custom_group
from rules.lib.kube.pods import pods_in
from rules.lib.kube.references import Reference
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, list_at, mapping_at, mappings_at, string_at
from rules.reference.common.scopes import LINKED_KINDS, Scope

_IN_EVERY_CLUSTER = {
    "ClusterRole": r"view|edit|admin|cluster-admin|cluster-reader|cluster-monitoring-\w+|system:.*",
    "Role": r"extension-apiserver-authentication-reader|system:.*",
    "ServiceAccount": "default",
    "ConfigMap": r"kube-root-ca\.crt|openshift-service-ca\.crt|istio-ca-root-cert",
    "PriorityClass": "system-.*",
    "Service": "kubernetes",
}
# Custom resources that are known to make no pod, Service, account or role.
_INERT_GROUPS = (
    "cert-manager.io",
    "external-secrets.io",
    "bitnami.com",
    "networking.istio.io",
    "security.istio.io",
    "traefik.io",
    "cilium.io",
    "kyverno.io",
    "security.openshift.io",
)
_INERT_KINDS = LINKED_KINDS | {"PrometheusRule", "ClusterServiceVersion", "GrafanaDashboard"}
_COPIED = ("reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/", "kubed.appscode.com/")


def operated(scope: Scope) -> list[Resource]:
    """Custom resources for which an operator may make anything."""
    custom = (it for it in scope.resources if is_custom_group(it.group))
    return [it for it in custom if it.kind not in _INERT_KINDS and not it.group.endswith(_INERT_GROUPS)]


def is_supplied(scope: Scope, reference: Reference) -> bool:
    """Judged from its own unit."""
    kind, name = reference.kind, reference.name
    if re.fullmatch(_IN_EVERY_CLUSTER.get(kind, ""), name):
        return True
    if any(dependency in name for dependency in scope.unit.idle.values()):
        return True  # Whoever leaves a dependency off runs it apart.
    if any(_makes(it, kind, name) for it in scope.resources if it.kind != kind):
        return True
    if any(
        key.startswith(_COPIED)
        for it in scope.named(kind, name)
        for key in mapping_at(it.data, "metadata", "annotations")
    ):
        return True
    return any(it.name and f"-{it.name}-" in f"-{name}-" for it in operated(scope))


def _makes(resource: Resource, kind: str, name: str) -> bool:
    if kind == "PersistentVolumeClaim" and resource.kind == "StatefulSet":
        templates = mappings_at(resource.data, "spec", "volumeClaimTemplates")
        return any(name.startswith(f"{string_at(it, 'metadata', 'name')}-{resource.name}-") for _, it in templates)
    if kind == "ServiceAccount" and resource.kind == "ClusterServiceVersion":
        return True
    if kind not in ("Secret", "ConfigMap") or resource.kind == "CustomResourceDefinition":
        return False
    if is_custom_group(resource.group) and resource.name == name and re.search("Secret|Bundle|Password", resource.kind):
        return string_at(resource.data, "spec", "target", "name") in ("", name)
    is_named = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])").search
    return any(name in text and is_named(text) for text in _orders(resource))


def _orders(resource: Resource) -> Iterator[str]:
    """Texts in which something may be told to make a Secret or a ConfigMap."""
    data = resource.data
    yield str(dig(data, "metadata", "annotations")) if resource.kind in ("Service", "Ingress", "Gateway") else ""
    if resource.kind == "Ingress":
        yield str(dig(data, "spec", "tls"))
    elif resource.kind == "Certificate":
        yield string_at(data, "spec", "secretName")
    elif resource.kind.endswith("Role"):
        writing = (
            it
            for _, it in mappings_at(data, "rules")
            if {"create", "update", "patch", "*"} & {*map(str, list_at(it, "verbs"))}
        )
        yield str([rule.get("resourceNames") for rule in writing])
    elif is_custom_group(resource.group) and resource.kind not in LINKED_KINDS:
        yield str({key: value for key, value in data.items() if key != "metadata"})
    for pod in pods_in(resource):
        for container in pod.containers:
            values = [it.get("value") for _, it in mappings_at(container.data, "env")]
            texts = (*list_at(container.data, "command"), *list_at(container.data, "args"), *values)
            yield " ".join(
                str(it) for it in texts if not str(it).partition("=")[2].startswith("/") and not str(it).startswith("/")
            )


def is_elsewhere(scope: Scope, reference: Reference, gone_from: str = "") -> bool:
    """Whether another unit has it, or may have. `gone_from` is the file that gave it before."""
    kind, name, referrer = reference.kind, reference.name, reference.resource
    if RELEASE_NAME in name:
        return False

    def is_it(it: Resource) -> bool:
        if it.kind != kind:
            return is_custom_group(it.group) and _makes(it, kind, name)
        return it.name == name and scope.shares_namespace(reference.namespace, it) != "no"

    def in_template(file: SourceFile) -> bool:
        return "{{" in file.text and all(
            re.search(rf"""(?m)^ *{key}: *["']?{re.escape(it)}["']? *\r?$""", file.text)
            for key, it in (("kind", kind), ("name", name))
        )

    question = f"whether another file has the {kind} {code(name)}"
    return in_other_units(scope, referrer, is_it, name, question, gone_from, in_template)


def in_other_units(
    scope: Scope,
    referrer: Resource,
    fits: Callable[[Resource], bool],
    word: str,
    question: str,
    gone_from: str = "",
    in_template: Callable[[SourceFile], bool] = lambda file: False,
) -> bool:
    """A unit or file that has the referrer too is another build of the same, or a copy, and supplies nothing."""
    unit, snapshot = scope.unit, scope.snapshot

    def supplies(resources: list[Resource]) -> bool:
        names = (it.written_name for it in resources if it.kind == referrer.kind)
        return any(map(fits, resources)) and not any(it.endswith(referrer.written_name) for it in names)

    if any(supplies(it.resources) for it in snapshot.units if it.path != unit.path):
        return True
    own = {gone_from, *unit.inputs, *(it.path for it in scope.resources)}

    def is_supplier(file: SourceFile) -> bool:
        if file.path in own or (unit.kind == "chart" and file.path.startswith(f"{unit.path}/templates/".lstrip("/"))):
            return False
        return in_template(file) or (file.may_hold_manifests and supplies(file.resources))

    files = snapshot.repository.search([word], near=referrer.path, hints=[word.lower()])
    return files.has(is_supplier, question) is not False
