"""A pod's volumes."""

from rules.lib.apiserver.builtin.schema import struct
from rules.lib.apiserver.builtin.validation.checks import (
    all_of,
    any_case_subdomain,
    at_most,
    between,
    checks,
    dns_label,
    fields,
    matching,
    needed,
    no_backsteps,
    relative_path,
)
from rules.lib.apiserver.builtin.validation.metadata import labels_and_annotations
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.apiserver.builtin.validation.resources import size

_mode = between(0, 0o777, "must be a number between 0 and 0777 (octal), both inclusive")
driver_name = needed(all_of(at_most(63), any_case_subdomain))


def _file_path(path: Node) -> Complaints:
    yield from relative_path(path)
    if path.text.startswith(".."):
        yield path.invalid("must not start with '..'")


fields("Volume", name=needed(dns_label))
fields("SecretVolumeSource", secretName=needed(), defaultMode=_mode)
fields("ConfigMapVolumeSource", name=needed(), defaultMode=_mode)
fields("DownwardAPIVolumeSource ProjectedVolumeSource", defaultMode=_mode)
fields("SecretProjection ConfigMapProjection", name=needed())
fields("KeyToPath DownwardAPIVolumeFile", path=needed(_file_path), mode=_mode)
fields("HostPathVolumeSource LocalVolumeSource", path=needed(no_backsteps))
fields("NFSVolumeSource", path=needed(matching("(?s)/.*", "must be an absolute path")))
fields("CSIVolumeSource CSIPersistentVolumeSource", driver=driver_name)
fields("EphemeralVolumeSource", volumeClaimTemplate=needed())
fields("GitRepoVolumeSource", directory=relative_path)
fields(
    "AWSElasticBlockStoreVolumeSource GCEPersistentDiskVolumeSource",
    partition=between(0, 255, "must be between 1 and 255, inclusive"),
)
fields("ISCSIVolumeSource ISCSIPersistentVolumeSource FCVolumeSource", lun=between(0, 255))
fields(
    "ISCSIVolumeSource ISCSIPersistentVolumeSource",
    iqn=needed(matching("(?s)(iqn|eui|naa).*", "must be valid format…")),
)
fields(
    "ServiceAccountTokenProjection",
    path=needed(_file_path),
    expirationSeconds=between(600, 2**32, "may not specify a duration …"),
)


def sources_of(node: Node, struct_name: str) -> list[Node]:
    types = struct(struct_name).fields
    return [it for it in node if "VolumeSource" in types[it.key] or "VolumeSource" in it.key]


@checks("Volume")
def _one_source(volume: Node) -> Complaints:
    """With none it is an `emptyDir`. `image` is behind a gate."""
    first, *others = [it for it in sources_of(volume, "core/v1.Volume") if it.key != "image"] or [volume]
    for surplus in others:
        yield surplus.forbidden("may not specify more than 1 volume type").at(volume, "…").given(first)


@checks("EmptyDirVolumeSource")
def _empty_dir(volume: Node) -> Complaints:
    if size(volume["sizeLimit"]) < 0:
        yield volume["sizeLimit"].forbidden("SizeLimit field must be a valid resource quantity")


@checks("DownwardAPIVolumeFile")
def _downward_file(file: Node) -> Complaints:
    count = len(file.set_among("fieldRef", "resourceFieldRef"))
    if count == 0:
        yield file.required("one of fieldRef and resourceFieldRef is required")
    elif count == 2:
        yield file.invalid("fieldRef and resourceFieldRef can not be specified simultaneously", "resource")


@checks("ProjectedVolumeSource")
def _projection(volume: Node) -> Complaints:
    paths = set()
    for source in volume["sources"]:
        if len(source.set_among("secret", "configMap", "downwardAPI", "serviceAccountToken")) > 1:
            yield source.forbidden("may not specify more than 1 volume type per source")
        for path in (item["path"] for key in ("secret", "configMap", "downwardAPI") for item in source[key]["items"]):
            if path and path.text in paths:
                yield path.invalid("conflicting duplicate paths", ...).at(volume)
            paths.add(path.text)


@checks("PersistentVolumeClaimTemplate resource/v1.ResourceClaimTemplateSpec")
def _template_metadata(template: Node) -> Complaints:
    yield from labels_and_annotations(template["metadata"])
    for node in template["metadata"]:
        if node and node.key not in ("labels", "annotations"):
            yield node.forbidden("cannot be set")
