"""The server's second step: what it refuses in an object that it could read.

Importing a module of this package registers its checks. Beside those, the schema's `required` and `enum` hold.
"""

from functools import cache
from importlib import import_module
from typing import Any

from rules.lib.apiserver.builtin.catalogue import newest_run
from rules.lib.apiserver.builtin.schema import Struct, is_struct, struct
from rules.lib.apiserver.builtin.validation.checks import BY_FIELD, BY_STRUCT
from rules.lib.apiserver.builtin.validation.node import Complaint, Complaints, Node
from rules.lib.yaml.fields import FieldPath, dig

__all__ = ["Complaint", "complaints", "first_absent"]

# Beside `metadata`, which serves all groups. The checks of one struct run in the order of their modules.
_MODULES_BY_GROUP = {
    "admissionregistration": "admission",
    "apiregistration": "cluster",
    "apps": "workloads",
    "autoscaling": "autoscaling",
    "batch": "jobs",
    "certificates": "cluster",
    "coordination": "cluster",
    "core": "resources cluster configuration containers volumes workloads pods pod_security scheduling "
    "services storage",
    "discovery": "services",
    "events": "cluster",
    "flowcontrol": "cluster",
    "networking": "networking",
    "node": "resources cluster",
    "policy": "autoscaling",
    "rbac": "access",
    "resource": "volumes devices",
    "scheduling": "cluster",
    "storage": "storage",
}
# The server that was run does not validate these, or `status`. Most are behind a feature gate that is off.
_DROPPED = {
    "autoscaling/v2.MetricIdentifier": ("selector",),
    "core/v1.NodeSpec": ("configSource",),
    "core/v1.Container": ("restartPolicyRules",),
    "core/v1.Volume": ("image",),
    "core/v1.Lifecycle": ("stopSignal",),
    "core/v1.EnvVarSource": ("fileKeyRef",),
    "core/v1.VolumeProjection": ("podCertificate", "clusterTrustBundle"),
    "resource/v1.Device": ("taints", "consumesCounters", "capacity", "nodeName", "nodeSelector"),
    "resource/v1.ResourceSliceSpec": ("sharedCounters",),
    "resource/v1.ExactDeviceRequest": ("tolerations",),
    "resource/v1.DeviceSubRequest": ("tolerations",),
}


def complaints(data: dict[str, Any], struct_name: str, minor: int) -> list[Complaint]:
    """`data` is from `Decoded`. A field gets one complaint, and so does all that an absent field would hold."""
    found: dict[object, Complaint] = {}
    for complaint in _walk(Node(data, minor), struct_name):
        found.setdefault(first_absent(data, complaint.field), complaint)
    return list(found.values())


def first_absent(data: dict[str, Any], field: FieldPath) -> FieldPath:
    """The shortest part of a path that leads to nothing, or else all of it."""
    return next((field[:length] for length in range(1, len(field)) if dig(data, *field[:length]) is None), field)


@cache
def register_checks(group: str) -> None:
    """A run imports the checks of only those groups that it meets."""
    for module in ("metadata", *_MODULES_BY_GROUP.get(group, "").split()):
        import_module(f"{__name__}.{module}")


def _walk(node: Node, name: str) -> Complaints:
    register_checks(name.partition("/")[0])
    schema, own, written = struct(name), BY_FIELD.get(name, {}), node.value or {}
    for key, check in own.items():
        yield from check(node[key])
    for key in schema.required:
        if key not in own and key not in schema.inline and written.get(key) in (None, "", []):
            yield from [node[key].required()] if not schema.fields[key].startswith(("int", "any")) else ()
    for key in schema.enums:
        if key not in own and key in written and _is_validated(name, key, schema):
            yield from _outside_enum(node[key], schema)
    for check in BY_STRUCT.get(name, ()):
        yield from check(node)
    for key in (*written, *(key for key in schema.inline if key not in written)):
        type_name = schema.fields[key]
        if "/" in type_name and _is_validated(name, key, schema):
            for child in [node[key]] if is_struct(type_name) else node[key]:
                yield from _walk(child, type_name.lstrip("[]{}"))


def _is_validated(name: str, key: str, schema: Struct) -> bool:
    is_dropped = key == "status" or key in _DROPPED.get(name, ())
    return not is_dropped and schema.since.get(key, 0) <= newest_run()[1]


def _outside_enum(node: Node, schema: Struct) -> Complaints:
    choices = schema.enums[node.key]
    later = schema.later_values.get(node.key, ()) if node.minor > newest_run()[1] else ()
    for item in node if isinstance(node.value, list) else filter(None, [node]):
        if item.value not in (*choices, *later):
            complaint = item.unsupported(filter(None, choices))
            yield complaint.at(node) if node.key == "accessModes" else complaint
