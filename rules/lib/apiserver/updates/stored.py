"""Objects as the server compares them: with defaults, without zero values, and with quantities as amounts."""

from typing import Any

from rules.lib.apiserver.builtin.quantities import quantity
from rules.lib.yaml.fields import dig, mapping_at, string_at

# Users choose the keys of these, so an empty value counts and nothing in them has a default.
_FREE_MAPS = frozenset(
    {"labels", "annotations", "nodeSelector", "matchLabels", "volumeAttributes", "parameters", "options", "data"}
    | {"binaryData", "stringData"}
)
_QUANTITY_MAPS = frozenset({"requests", "limits", "overhead"})
# Elsewhere Go holds a pointer, and tells `false`, `0` and `{}` from nothing.
_ZERO_IS_ABSENT = frozenset(
    """hostNetwork hostPID hostIPC stdin stdinOnce tty readOnly hostPort initialDelaySeconds timeoutSeconds
    periodSeconds successThreshold failureThreshold partition divisor resources metadata status""".split()  # noqa: SIM905
)
_EMPTY_TEXT_COUNTS = frozenset({"storageClassName", "volumeAttributesClassName", "apiGroup", "service"})

_PROBE = {"timeoutSeconds": 1, "periodSeconds": 10, "successThreshold": 1, "failureThreshold": 3}
_CONTAINER = {"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}
_FILES = {"defaultMode": 0o644}
# By the key that a mapping stands under, alone or in a list.
_DEFAULTS: dict[str, dict[str, Any]] = {
    **dict.fromkeys(("livenessProbe", "readinessProbe", "startupProbe"), _PROBE),
    **dict.fromkeys(("containers", "initContainers"), _CONTAINER),
    "ports": {"protocol": "TCP"},
    "httpGet": {"path": "/", "scheme": "HTTP"},
    "grpc": {"service": ""},
    "fieldRef": {"apiVersion": "v1"},
    "fileKeyRef": {"optional": False},
    "serviceAccountToken": {"expirationSeconds": 3600},
    "onPodConditions": {"status": "True"},
    "iscsi": {"iscsiInterface": "default"},
    "rbd": {"pool": "rbd", "user": "admin", "keyring": "/etc/ceph/keyring"},
    "azureDisk": {"cachingMode": "ReadWrite", "fsType": "ext4", "kind": "Shared"},
    "scaleIO": {"storageMode": "ThinProvisioned", "fsType": "xfs"},
    "exactly": {"allocationMode": "ExactCount"},
    "firstAvailable": {"allocationMode": "ExactCount"},
}
_POD = {
    "dnsPolicy": "ClusterFirst",
    "restartPolicy": "Always",
    "schedulerName": "default-scheduler",
    "securityContext": {},
    "terminationGracePeriodSeconds": 30,
}


class Amount(str):
    """A quantity. It prints as it was written, and equals any other way to write it."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Amount):
            return False
        mine, theirs = quantity(str(self)), quantity(str(other))
        return str(self) == str(other) or (mine is not None and mine == theirs)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = None  # type: ignore[assignment]


def stored(value: Any, key: str = "") -> Any:
    """A copy of what stands under `key`. List items keep their places."""
    if isinstance(value, list):
        # A list under `requests` asks for devices, not for amounts.
        return [stored("" if item is None else item, "" if key in _QUANTITY_MAPS else key) for item in value]
    if not isinstance(value, dict):
        return _amount(value) if key in ("sizeLimit", "divisor") else value
    if key in _FREE_MAPS:
        return {name: "" if item is None else item for name, item in value.items()}
    if key in _QUANTITY_MAPS:
        return {name: _amount(item) for name, item in value.items()}
    fields = ((name, stored(item, name)) for name, item in value.items())
    mapping = _DEFAULTS.get(key, {}) | {name: item for name, item in fields if not _is_absent(name, item)}
    if key in ("containers", "initContainers"):
        mapping.setdefault("imagePullPolicy", _pull_policy(string_at(mapping, "image")))
    elif key == "volumes":
        _complete_volume(mapping)
    elif key in ("volumeClaimTemplates", "volumeClaimTemplate"):
        mapping = {"metadata": mapping_at(mapping, "metadata"), "spec": claim_spec(mapping_at(mapping, "spec"))}
    elif mapping.get("allocationMode") == "ExactCount":
        mapping.setdefault("count", 1)
    return mapping


def pod_spec(spec: dict[str, Any]) -> dict[str, Any]:
    """Of one that went through `stored`."""
    spec = _POD | spec
    if account := spec.pop("serviceAccount", None):
        spec.setdefault("serviceAccountName", account)
    return spec


def claim_spec(spec: dict[str, Any]) -> dict[str, Any]:
    return {"volumeMode": "Filesystem"} | spec


def _amount(value: object) -> Amount:
    return Amount(0 if value is None else value)


def _is_absent(key: str, value: object) -> bool:
    if isinstance(value, Amount):
        return key == "divisor" and value == Amount(0)
    if value is None or value == []:
        return True
    if value == "":
        return key not in _EMPTY_TEXT_COUNTS
    return not value and (key in _ZERO_IS_ABSENT or key in _FREE_MAPS or key in _QUANTITY_MAPS)


def _pull_policy(image: str) -> str:
    name, _, digest = image.partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent"


def _complete_volume(volume: dict[str, Any]) -> None:
    if volume.keys() == {"name"}:
        volume["emptyDir"] = {}
    for source in "secret", "configMap", "downwardAPI", "projected":
        if isinstance(volume.get(source), dict):
            volume[source] = _FILES | volume[source]
    if reference := dig(volume, "image", "reference"):
        volume["image"].setdefault("pullPolicy", _pull_policy(str(reference)))
