from collections.abc import Iterator
from typing import Any

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Pod
from rules.lib.quoting import code
from rules.lib.yaml.fields import mappings_at, string_at
from rules.security.common.examples import on_pod
from rules.security.common.standards import STANDARDS, judged

# Every source but the allowed ones and `hostPath`, which has a rule of its own.
_RESTRICTED = frozenset(
    {"awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "fc", "flexVolume", "flocker"}
    | {"gcePersistentDisk", "gitRepo", "glusterfs", "iscsi", "nfs", "photonPersistentDisk", "portworxVolume"}
    | {"quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume"}
)


@rule(
    "security/volume-types",
    "warning",
    reads=["workloads", "Namespace"],
    summary="A pod mounts storage directly.",
    what="A volume whose source is not `configMap`, `csi`, `downwardAPI`, `emptyDir`, `ephemeral`, `image`, "
    "`persistentVolumeClaim`, `projected` or `secret`. A `hostPath` is reported as `security/host-path`.",
    why="Whoever may create such a pod can mount any share or disk that the node reaches. "
    "The restricted level wants storage to come through a PersistentVolume.",
    example=on_pod(
        "volumes:\n- name: media\n  nfs:\n    server: files.example.com\n    path: /media",
        "volumes:\n- name: media\n  persistentVolumeClaim:\n    claimName: media",
    ),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "restricted"):
        for place, volume in mappings_at(pod.data, "volumes"):
            name = string_at(volume, "name")
            for source in volume:
                if source in _RESTRICTED and isinstance(volume[source], dict):
                    yield policy.violation(
                        "restricted",
                        pod,
                        (*pod.field, *place, source),
                        f"{source} {name}",
                        f"mounts volume {code(name)} directly from `{source}`",
                        refusal=f'restricted volume types (volume "{name}" uses restricted volume type "{source}")',
                        advice="Describe the storage in a PersistentVolume, and mount a claim on it.",
                        once=f"{source} {_name_before(pod, source, volume)}",
                    )


def _name_before(pod: Pod, source: str, volume: dict[str, Any]) -> str:
    olds = (old for _, old in mappings_at(pod.before.data if pod.before else {}, "volumes"))
    return string_at(next((old for old in olds if old.get(source) == volume[source]), volume), "name")
