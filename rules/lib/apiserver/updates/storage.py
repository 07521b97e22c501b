"""Updates of claims, volumes, ConfigMaps and Secrets."""

from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from rules.lib.apiserver.builtin.quantities import quantity
from rules.lib.apiserver.updates.refusal import IMMUTABLE, Refusal, changed, refused
from rules.lib.apiserver.updates.stored import claim_spec
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.openapi.wording import ELIDED
from rules.lib.yaml.fields import dig, mapping_at

Data = dict[str, Any]

SIZE = ("spec", "resources", "requests", "storage")
NOT_EXPANDABLE = (
    "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize"
)
_CLAIM = f"spec: Forbidden: spec is immutable after creation except resources.requests and {ELIDED}"
_FROZEN = "Forbidden: field is immutable when `immutable` is set"
_SOURCE = "spec.persistentvolumesource: Forbidden: spec.persistentvolumesource is immutable after creation"
_NOT_A_SOURCE = frozenset(
    """accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName
    volumeAttributesClassName volumeMode""".split()  # noqa: SIM905
)


def claim(old: Data, new: Data) -> Iterator[Refusal]:
    """Of one that is bound."""
    before, after = old["spec"], new["spec"] = claim_spec(old["spec"]), claim_spec(new["spec"])
    if not (before.get("accessModes") and after.get("accessModes")):
        return
    for key in "accessModes", "volumeMode", "selector":
        yield from changed(old, new, "spec", key, text=_CLAIM)
    written = "dataSourceRef" if mapping_at(after, "dataSourceRef") else "dataSource"
    for spec in before, after:
        if source := mapping_at(spec, "dataSourceRef") or mapping_at(spec, "dataSource"):
            spec[written] = {"apiGroup": ""} | source
    # Each of the two is filled in from the other, and so outlives its line.
    if written in after:
        yield from changed(old, new, "spec", written, text=_CLAIM)
    yield from changed(old, new, "spec", "resources", "limits", text=_CLAIM)
    for key, unless in (
        ("storageClassName", "that is the class that the claim was given"),
        ("volumeName", "that is the volume that the claim is bound to"),
    ):
        yield from changed(old, new, "spec", key, text=_CLAIM, unless="" if key in before else unless)
    was, now = quantity(str(dig(old, *SIZE))), quantity(str(dig(new, *SIZE)))
    if was and now and now < was:
        text = "spec.resources.requests.storage: Forbidden: field can not be less than status.capacity"
        yield from changed(old, new, *SIZE, text=text)
    elif was and now:
        unless = "" if before.get("storageClassName") == "" else "its StorageClass has `allowVolumeExpansion`"
        yield from changed(old, new, *SIZE, text=NOT_EXPANDABLE, unless=unless)


def volume(old: Data, new: Data) -> Iterator[Refusal]:
    before, after = old["spec"], new["spec"] = claim_spec(old["spec"]), claim_spec(new["spec"])
    if not (before.get("capacity") and after.get("capacity")):
        return
    if "csi" in before and not dig(before, "csi", "controllerExpandSecretRef"):
        mapping_at(after, "csi").pop("controllerExpandSecretRef", None)
    for source in (key for key in after | before if key not in _NOT_A_SOURCE):
        if refusals := list(changed(old, new, "spec", source, text=_SOURCE)):
            yield from refusals
            break
    for key in filter(before.__contains__, ("volumeMode", "nodeAffinity")):
        yield from changed(old, new, "spec", key, text=refused(after, key, detail=IMMUTABLE))


def config_map(old: Data, new: Data) -> Iterator[Refusal]:
    for key in ("data", "binaryData", "immutable") if old.get("immutable") is True else ():
        yield from changed(old, new, key, text=f"{key}: {_FROZEN}")


def secret(old: Data, new: Data) -> Iterator[Refusal]:
    """No refusal holds a Secret's values."""
    written = mapping_at(new, "stringData")
    # `stringData` is never stored, so an installer cannot take back a key that came from there.
    stuck = mapping_at(old, "stringData").keys() - mapping_at(old, "data").keys()
    for side in old, new:
        side.setdefault("type", "Opaque")
        texts = mapping_at(side, "stringData").items()
        side["data"] = mapping_at(side, "data") | {key: _encoded(str(text)) for key, text in texts}
    new["data"] = {key: old["data"][key] for key in stuck} | new["data"]
    yield from changed(old, new, "type")
    for refusal in config_map(old, new):
        if refusal.part == ("data",):
            field = ("stringData", refusal.field[-1]) if refusal.field[-1] in written else refusal.field
            refusal = refusal._replace(field=field, old=..., new=...)
        yield refusal


def _encoded(text: str) -> str:
    return text if is_placeholder(text) else b64encode(text.encode(errors="replace")).decode()
