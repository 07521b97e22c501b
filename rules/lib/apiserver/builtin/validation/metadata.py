"""Names, labels, annotations and selectors."""

import re
from collections.abc import Callable

from rules.lib.apiserver.builtin.catalogue import kind_of
from rules.lib.apiserver.builtin.validation.checks import (
    checks,
    dns_label,
    each,
    fields,
    keys,
    label_key,
    label_value,
    labels,
    path_segment,
    spelt,
    syntax,
    unchecked,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names, wording

_MOST_ANNOTATION_BYTES = 256 * 1024
_RELAXED_SERVICE_NAMES = 36
_ANY_SEGMENT = """rbac/v1.Role rbac/v1.ClusterRole rbac/v1.RoleBinding rbac/v1.ClusterRoleBinding Event
    policy/v1.PodDisruptionBudget certificates/v1.CertificateSigningRequest apiregistration/v1.APIService
    networking/v1.IPAddress"""
_SUBDOMAIN = """ConfigMap Endpoints LimitRange Node PersistentVolume PersistentVolumeClaim Pod PodTemplate
    ReplicationController ResourceQuota Secret ServiceAccount apps/v1.ControllerRevision apps/v1.DaemonSet
    apps/v1.Deployment apps/v1.ReplicaSet autoscaling/v1.HorizontalPodAutoscaler autoscaling/v2.HorizontalPodAutoscaler
    batch/v1.Job batch/v1.CronJob coordination/v1.Lease discovery/v1.EndpointSlice events/v1.Event
    flowcontrol/v1.FlowSchema flowcontrol/v1.PriorityLevelConfiguration networking/v1.Ingress
    networking/v1.IngressClass networking/v1.NetworkPolicy networking/v1.ServiceCIDR node/v1.RuntimeClass
    admissionregistration/v1.MutatingWebhookConfiguration admissionregistration/v1.ValidatingWebhookConfiguration
    admissionregistration/v1.ValidatingAdmissionPolicy admissionregistration/v1.ValidatingAdmissionPolicyBinding
    admissionregistration/v1.MutatingAdmissionPolicy admissionregistration/v1.MutatingAdmissionPolicyBinding
    resource/v1.DeviceClass resource/v1.ResourceClaim resource/v1.ResourceClaimTemplate resource/v1.ResourceSlice
    scheduling/v1.PriorityClass storage/v1.CSINode storage/v1.CSIStorageCapacity storage/v1.StorageClass
    storage/v1.CSIDriver storage/v1.VolumeAttachment storage/v1.VolumeAttributesClass"""


def _object_metadata(metadata: Node, name_complaints: Callable[[str], list[str]]) -> Complaints:
    if len(metadata.field) > 1:  # A StatefulSet's claim template.
        return
    name, prefix = metadata["name"], metadata["generateName"]
    if not name and not prefix and metadata.parent["kind"].text != "LimitRange":  # That is given one.
        yield name.required("name or generateName is required")
    yield from written(syntax(name_complaints))(name)
    yield from written(syntax(lambda text: name_complaints(names.as_prefix(text))))(prefix)
    kind = kind_of(metadata.parent["apiVersion"].text, metadata.parent["kind"].text)
    if kind and kind.is_namespaced:  # On any other it is ignored.
        yield from written(dns_label)(metadata["namespace"])
    yield from labels_and_annotations(metadata)
    for finalizer in metadata["finalizers"]:
        yield from (complaint.at(metadata["finalizers"]) for complaint in label_key(finalizer))
    owners = metadata["ownerReferences"]
    for owner in owners:
        for key in "apiVersion", "kind", "name", "uid":
            if not owner[key]:
                detail = f"{'version' if key == 'apiVersion' else key} must not be empty"
                yield owner[key].invalid(detail, "").at(owners, f".{key}")
    distinct = {repr(owner.value): owner for owner in owners}.values()  # The server drops an exact repeat.
    for surplus in [owner["controller"] for owner in distinct if owner["controller"]][1:]:
        yield surplus.invalid("Only one reference can have Controller set to true.", ...).at(owners)


def labels_and_annotations(metadata: Node) -> Complaints:
    yield from labels(metadata["labels"])
    annotations = metadata["annotations"]
    yield from keys(lambda key: names.qualified_name(key.lower()))(annotations)
    if sum(len(f"{it.key}{it.text}".encode(errors="replace")) for it in annotations) > _MOST_ANNOTATION_BYTES:
        yield annotations.complaint(wording.too_long(_MOST_ANNOTATION_BYTES))


checks(_SUBDOMAIN)(lambda node: _object_metadata(node["metadata"], names.subdomain))
checks(_ANY_SEGMENT)(lambda node: _object_metadata(node["metadata"], path_segment))
checks("Namespace apps/v1.StatefulSet")(lambda node: _object_metadata(node["metadata"], names.label))
fields("meta/v1.OwnerReference", apiVersion=unchecked, kind=unchecked, name=unchecked, uid=unchecked)


@checks("Service")
def _service_metadata(service: Node) -> Complaints:
    is_relaxed = service.minor >= _RELAXED_SERVICE_NAMES
    return _object_metadata(service["metadata"], names.label if is_relaxed else names.identifier)


def service_name(name: Node) -> Complaints:
    return syntax(names.label if name.minor >= _RELAXED_SERVICE_NAMES else names.identifier)(name)


@checks("ConfigMap Endpoints LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod PodTemplate")
@checks("ReplicationController ResourceQuota Secret Service ServiceAccount")
def _core_finalizers(node: Node) -> Complaints:
    return each(finalizer_name)(node["metadata"]["finalizers"])


def finalizer_name(name: Node) -> Complaints:
    if "/" not in name.text and name.text not in ("kubernetes", "orphan", "foregroundDeletion"):
        yield name.invalid("name is neither a standard finalizer name nor is it fully qualified")


@checks("PodTemplateSpec")
def _template_metadata(template: Node) -> Complaints:
    for complaint in labels_and_annotations(template["metadata"]):
        yield complaint._replace(path=re.sub(r"metadata\.(?=\w+$)", "", complaint.path))


fields("meta/v1.LabelSelector", matchLabels=labels)
fields("meta/v1.LabelSelectorRequirement", key=spelt(label_key), operator=unchecked, values=each(label_value))


def requirement(node: Node, operators: tuple[str, ...] = ("In", "NotIn", "Exists", "DoesNotExist")) -> Complaints:
    operator, values = node["operator"], node["values"]
    if operator.text not in operators:
        yield operator.invalid("not a valid selector operator", operator.text)._replace(choices=operators)
    elif operator.text in ("In", "NotIn") and not values:
        yield values.required("must be specified when `operator` is 'In' or 'NotIn'").given(operator)
    elif operator.text in ("Exists", "DoesNotExist") and values:
        yield values.forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'").given(operator)
    elif operator.text in ("Gt", "Lt") and len(values) != 1:
        yield values.required("must be specified single value when `operator` is 'Lt' or 'Gt'").given(operator)


checks("meta/v1.LabelSelectorRequirement")(requirement)


def unmet_part(selector: Node, labels_: Node) -> Node | None:
    """The first part of a selector that the labels do not satisfy."""
    for wanted in selector["matchLabels"]:
        if labels_[wanted.key].value != wanted.value:
            return wanted
    for expression in selector["matchExpressions"]:
        value, operator = labels_[expression["key"].text].value, expression["operator"].text
        holds = value in (expression["values"].value or ()) if operator in ("In", "NotIn") else value is not None
        if holds != (operator in ("In", "Exists")):
            return expression
    return None
