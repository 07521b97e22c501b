"""Whether a patch that lets a refused object through can harm."""

from typing import Any

from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dig, dotted, list_at
from rules.object.common.subjects import Subject

# Their every field says who may do what.
_GUARDING_GROUPS = ("rbac.authorization.k8s.io", "admissionregistration.k8s.io")
_GRAVE_FIELDS = frozenset(
    """securityContext automountServiceAccountToken shareProcessNamespace mountPropagation readOnly immutable
    persistentVolumeReclaimPolicy reclaimPolicy persistentVolumeClaimRetentionPolicy volumeMode""".split()  # noqa: SIM905
)
_POD_PARTS = ("containers", "initContainers", "securityContext")


def guards_access(api_version: str, kind: str) -> bool:
    return api_version.rpartition("/")[0] in _GUARDING_GROUPS or kind == "NetworkPolicy"


def is_grave(subject: Subject, field: FieldPath, value: Any) -> bool:
    """The value decides about privileges, who is let in, or whether data or pods are kept."""
    resource = subject.resource
    return (
        (guards_access(resource.api_version, resource.kind) and field[0] != "metadata")
        or any(step in _GRAVE_FIELDS or step.startswith("host") for step in _steps(field))
        or (resource.kind == "Service" and value in ("LoadBalancer", "NodePort"))
        or (field[-1], value) in (("replicas", 0), ("suspend", True))
    )


def restores(subject: Subject, field: FieldPath, value: Any) -> bool:
    """The base had that value, and ran the same images with it."""
    if value is None or subject.before(field) != value:
        return False
    at = next((index for index, step in enumerate(field) if step in _POD_PARTS), None)
    if at is None:
        return True
    own = field[: at + 2]
    if field[at] != "securityContext" and len(field) > at + 2:
        return field[at + 2] == "image" or _has_its_image(subject, own)
    lists = [(*field[:at], key) for key in _POD_PARTS[:2]]
    return all(_has_its_image(subject, (*it, n)) for it in lists for n in range(len(list_at(subject.data, *it))))


def frozen_condition(subject: Subject, field: FieldPath, value: Any) -> str:
    """Where the value would change a field that no update may. `upgrade/` is silent while the object has a fault."""
    from rules.lib.apiserver.updates.kinds import KINDS, refusals

    resource = subject.resource
    if subject.root:
        parts: list[FieldPath] = [("spec", "selector")] if subject.before(("spec", "selector")) else []
    else:
        old = subject.snapshot.change.previous(resource) if resource.kind in KINDS else None
        parts = resource.kept((refusals, old), lambda: [it.part for it in refusals(old, resource)] if old else [])
    frozen = next((part for part in parts if field[: len(part)] == part), None)
    if frozen is None or subject.before(field) == value:
        return ""
    return f"Only if no cluster has the object yet: an upgrade may not change {code(dotted(frozen))}."


def _has_its_image(subject: Subject, container: FieldPath) -> bool:
    return bool(subject.before((*container, "image")) == dig(subject.data, *container, "image"))


def _steps(field: FieldPath) -> list[str]:
    return [step for step in field if isinstance(step, str)]
