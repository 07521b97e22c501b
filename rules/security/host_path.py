from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.quoting import code
from rules.lib.yaml.fields import mappings_at, string_at
from rules.security.common.examples import on_pod
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged


@rule(
    "security/host-path",
    "error",
    reads=["workloads", "Namespace"],
    summary="A pod mounts a path of the node.",
    what="A volume with a `hostPath` source.",
    why="The node's files include other pods' secrets and the container runtime's socket. "
    "The baseline level forbids such volumes, read-only ones too.",
    example=on_pod(
        "volumes:\n- name: cache\n  hostPath:\n    path: /var/cache", "volumes:\n- name: cache\n  emptyDir: {}"
    ),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for place, volume in mappings_at(pod.data, "volumes"):
            if isinstance(volume.get("hostPath"), dict):
                name, path = string_at(volume, "name"), string_at(volume, "hostPath", "path")
                yield policy.violation(
                    "baseline",
                    pod,
                    (*pod.field, *place, "hostPath"),
                    f"hostPath {path}",
                    f"mounts the node's {code(path)} as volume {code(name)}",
                    refusal=f'hostPath volumes (volume "{name}")',
                    advice="Use an `emptyDir` or a PersistentVolumeClaim. " + ON_PURPOSE.format("security/host-path"),
                )
