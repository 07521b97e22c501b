"""Claims, persistent volumes, and the `storage.k8s.io` group."""

from rules.lib.apiserver.builtin.quantities import canonical
from rules.lib.apiserver.builtin.validation.checks import (
    all_of,
    amount,
    between,
    checks,
    dns_label,
    each,
    fields,
    label_key,
    needed,
    not_negative,
    one_of,
    spelt,
    subdomain,
    syntax,
    unchecked,
    unique,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.apiserver.builtin.validation.resources import size
from rules.lib.apiserver.builtin.validation.volumes import driver_name, sources_of
from rules.lib.openapi import names

_provisioner = needed(syntax(lambda text: names.qualified_name(text.lower())))

fields(
    "PersistentVolumeClaimSpec PersistentVolumeSpec",
    storageClassName=written(subdomain),
    volumeAttributesClassName=written(subdomain),
)
fields("VolumeNodeAffinity", required=needed(detail="must specify required node constraints"))
fields("TopologySelectorLabelRequirement", key=needed(label_key), values=needed(unique()))
fields("TopologySelectorTerm", matchLabelExpressions=unique("key"))
fields("storage/v1.StorageClass", provisioner=_provisioner, reclaimPolicy=written(one_of("Delete Retain")))
fields(
    "storage/v1.VolumeAttributesClass",
    driverName=_provisioner,
    parameters=needed(detail="must contain at least one key/value pair"),
)
fields(
    "storage/v1.CSIDriverSpec",
    fsGroupPolicy=one_of("File None ReadWriteOnceWithFSType"),
    volumeLifecycleModes=each(one_of("Persistent Ephemeral")),
    tokenRequests=unique("audience"),
)
fields(
    "storage/v1.TokenRequest", audience=unchecked, expirationSeconds=between(600, 2**32, "may not specify a duration …")
)
fields("storage/v1.CSINodeSpec", drivers=unique("name"))
fields("storage/v1.CSINodeDriver", name=driver_name, topologyKeys=all_of(each(label_key), unique()))
fields("storage/v1.VolumeNodeResources", count=not_negative)
fields("storage/v1.CSIStorageCapacity", storageClassName=spelt(subdomain), capacity=amount)
fields("storage/v1.VolumeAttachmentSpec", attacher=driver_name, nodeName=spelt(subdomain))
fields("storage/v1.VolumeAttachmentSource", persistentVolumeName=subdomain)
checks("storage/v1.CSIDriver")(lambda driver: written(driver_name)(driver["metadata"]["name"]))


@checks("PersistentVolumeClaimSpec PersistentVolumeSpec")
def _access_modes(spec: Node) -> Complaints:
    modes = spec["accessModes"]
    if not modes:
        yield modes.required("at least 1 access mode is required" * (spec.parent["kind"].text != "PersistentVolume"))
    elif "ReadWriteOncePod" in modes.value and len(set(modes.value)) > 1:
        yield modes.forbidden("may not use ReadWriteOncePod with other access modes")


@checks("PersistentVolumeClaimSpec")
def _claim(spec: Node) -> Complaints:
    storage = spec["resources"]["requests"]["storage"]
    if not storage.is_set:
        yield storage.required().at(spec["resources"], "[storage]")
    elif size(storage) <= 0:
        yield storage.invalid("must be greater than zero", canonical(storage.value)).at(spec["resources"], "[storage]")


fields("TypedLocalObjectReference TypedObjectReference", kind=unchecked, name=unchecked)


@checks("PersistentVolumeSpec")
def _volume(spec: Node) -> Complaints:
    if spec.key != "spec":
        return
    capacity, sources = spec["capacity"], sources_of(spec, "core/v1.PersistentVolumeSpec")
    if not capacity:
        yield capacity.required()
    elif list(capacity.value) != ["storage"]:
        yield capacity.complaint('Unsupported value: …: supported values: "storage"')
    elif size(capacity["storage"]) <= 0:
        yield capacity["storage"].invalid("must be greater than …").at(capacity, "[storage]")
    if not sources:
        yield spec.required("must specify a volume type")
    for surplus in sources[1:]:
        yield surplus.forbidden("may not specify more than 1 volume type").at(spec, "…").given(sources[0])
    if spec["local"].is_set and not spec["nodeAffinity"].is_set:
        yield spec["nodeAffinity"].required("Local volume requires node affinity")
    for reference in (it for it in spec["csi"] if it.key.endswith("SecretRef") and it.key != "nodeStageSecretRef"):
        yield from needed(subdomain)(reference["name"])
        yield from needed(dns_label)(reference["namespace"])


@checks("storage/v1.VolumeAttachmentSource")
def _attachment_source(source: Node) -> Complaints:
    if len(source.set_among("persistentVolumeName", "inlineVolumeSpec")) != 1:
        yield source.required("must specify exactly one of inlineVolumeSpec and persistentVolumeName")
