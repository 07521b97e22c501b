"""What cannot change, kind by kind."""

from collections.abc import Callable, Iterator
from typing import Any

from rules.lib.apiserver.updates import storage, workloads
from rules.lib.apiserver.updates.refusal import IMMUTABLE, Refusal, changed, refused
from rules.lib.apiserver.updates.stored import stored
from rules.lib.kube.groups import is_custom_group
from rules.lib.kube.resource import Resource
from rules.lib.openapi.wording import ELIDED, invalid
from rules.lib.yaml.fields import dig, list_at, mapping_at

Data = dict[str, Any]

_ONCE_SET = "may not change once set"
# Plain cases: a field, and its default.
_FIXED: dict[str, dict[str, Any]] = {
    "CSIDriver": {"spec.attachRequired": True, "spec.volumeLifecycleModes": ["Persistent"]},
    "CSIStorageCapacity": {"nodeTopology": None, "storageClassName": None},
    "ControllerRevision": {"data": None},
    "EndpointSlice": {"addressType": None},
    "IPAddress": {"spec.parentRef": None},
    "IngressClass": {"spec.controller": None},
    "PriorityClass": {"value": 0, "preemptionPolicy": "PreemptLowerPriority"},
    "ResourceClaim": {"spec": None},
    "ResourceClaimTemplate": {"spec": None},
    "ResourceSlice": {"spec.driver": None, "spec.nodeName": None, "spec.pool.name": None},
    "RuntimeClass": {"handler": None},
    "StorageClass": {
        "parameters": None,
        "provisioner": None,
        "reclaimPolicy": "Delete",
        "volumeBindingMode": "Immediate",
    },
    "VolumeAttachment": {"spec": None},
    "VolumeAttributesClass": {"driverName": None, "parameters": None},
}
# Where the server does not say that the field is immutable, or misnames it.
_OWN_WORDS = {
    **{
        name: f"{name}: Forbidden: updates to {name} are forbidden."
        for name in ("parameters", "provisioner", "reclaimPolicy", "driverName")
    },
    "value": "value: Forbidden: may not be changed in an update.",
    "spec.attachRequired": f"spec.attachedRequired: {invalid(..., IMMUTABLE)}",
}


def refusals(old: Resource, new: Resource) -> list[Refusal]:
    """Of `new`, applied over `old` as installers do it: by a patch, so that what the server filled in stays."""
    if is_custom_group(new.group) or old.data == new.data or not (new.kind in _FIXED or new.kind in _CHECKS):
        return []
    before, after = (stored(side.data) | {"apiVersion": side.api_version} for side in (old, new))
    for side in before, after:
        side["spec"] = mapping_at(side, "spec")
    return list(_CHECKS.get(new.kind, _fixed)(before, after))


def _fixed(old: Data, new: Data) -> Iterator[Refusal]:
    for name, default in _FIXED[new["kind"]].items():
        part = name.split(".")
        for side in (old, new) if default is not None else ():
            mapping_at(side, *part[:-1]).setdefault(part[-1], default)
        yield from changed(old, new, *part, text=_OWN_WORDS.get(name, ""))


def _binding(old: Data, new: Data) -> Iterator[Refusal]:
    for side in old, new:
        # OpenShift's own bindings leave the kind out.
        side["roleRef"] = {"name": dig(side, "roleRef", "name"), "kind": dig(side, "roleRef", "kind") or "ClusterRole"}
    if old["roleRef"]["name"] and new["roleRef"]["name"]:
        yield from changed(old, new, "roleRef", text="cannot change roleRef")


def _service(old: Data, new: Data) -> Iterator[Refusal]:
    before, after = old["spec"], new["spec"]
    types = before.get("type", "ClusterIP"), after.get("type", "ClusterIP")
    if "ExternalName" in types:
        return
    was, now = (spec.get("clusterIP") or dig(spec, "clusterIPs", 0) for spec in (before, after))
    if now:
        before["clusterIP"], after["clusterIP"] = was, now
        unless = "" if was or now == "None" else "that is the address that the Service was given"
        text = f"spec.clusterIPs[0]: {invalid([now], _ONCE_SET)}"
        yield from changed(old, new, "spec", "clusterIP", text=text, unless=unless)
    elif was == "None" and types[1] in ("NodePort", "LoadBalancer"):
        text = "spec.clusterIPs[0]: " + invalid(was, f"may not be set to 'None' for {types[1]} services")
        yield Refusal(("spec", "type"), ("spec", "type"), *types, text)
    families = [dig(spec, "ipFamilies", 0) for spec in (before, after)]
    if all(families) and families[0] != families[1] and (was != "None" or after.get("selector")):
        yield from changed(old, new, "spec", "ipFamilies", text=refused(new, "spec", "ipFamilies", detail=_ONCE_SET))
    if types == ("LoadBalancer", "LoadBalancer"):
        part = "spec", "loadBalancerClass"
        yield from changed(old, new, *part, text=refused(new, *part, detail=_ONCE_SET))
        if before.get("healthCheckNodePort") and after.get("healthCheckNodePort"):
            text = "spec.healthCheckNodePort: Forbidden: field is immutable"
            yield from changed(old, new, "spec", "healthCheckNodePort", text=text)


def _quota(old: Data, new: Data) -> Iterator[Refusal]:
    before, after = ({*map(str, list_at(side, "spec", "scopes"))} for side in (old, new))
    if before != after:
        yield from changed(old, new, "spec", "scopes")


def _node(old: Data, new: Data) -> Iterator[Refusal]:
    for key, name in ("podCIDR", "podCIDRs"), ("providerID", "providerID"):
        # `podCIDR` is filled in again from `podCIDRs`.
        if key in old["spec"] and (key in new["spec"] or key == "providerID"):
            text = f'spec.{name}: Forbidden: node updates may not change {key} except from "" to valid'
            yield from changed(old, new, "spec", key, text=text)


def _service_cidr(old: Data, new: Data) -> Iterator[Refusal]:
    """It may gain a second family."""
    before, after = list_at(old, "spec", "cidrs"), list_at(new, "spec", "cidrs")
    if after[: len(before)] != before:
        yield from changed(old, new, "spec", "cidrs", text=f"spec.cidrs{ELIDED}: {invalid(..., IMMUTABLE)}")


_CHECKS: dict[str, Callable[[Data, Data], Iterator[Refusal]]] = {
    **dict.fromkeys(("Deployment", "DaemonSet", "ReplicaSet"), workloads.selector),
    **dict.fromkeys(("RoleBinding", "ClusterRoleBinding"), _binding),
    "ConfigMap": storage.config_map,
    "Job": workloads.job,
    "Node": _node,
    "PersistentVolume": storage.volume,
    "PersistentVolumeClaim": storage.claim,
    "Pod": workloads.pod,
    "ResourceQuota": _quota,
    "Secret": storage.secret,
    "Service": _service,
    "ServiceCIDR": _service_cidr,
    "StatefulSet": workloads.stateful_set,
}
KINDS = frozenset({*_FIXED, *_CHECKS})
