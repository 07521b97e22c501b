from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import literal
from rules.lib.kube.versions import KubeVersion
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig
from rules.security.common.examples import on_container
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, setter

_TYPES_SINCE: dict[str, KubeVersion] = {
    **dict.fromkeys(("container_t", "container_init_t", "container_kvm_t"), (1, 0)),
    "container_engine_t": (1, 31),
}


@rule(
    "security/selinux",
    "error",
    reads=["workloads", "Namespace"],
    summary="A pod or container picks its own SELinux user, role or type.",
    what="`seLinuxOptions` with a `user` or `role`, or with a `type` other than `container_t`, `container_init_t`, "
    "`container_kvm_t` and, from Kubernetes 1.31, `container_engine_t`.",
    why="A type such as `spc_t` takes the container out of SELinux confinement. The baseline level forbids it.",
    example=on_container("securityContext:\n  seLinuxOptions:\n    type: spc_t"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for scope in pod.scopes:
            for key in ("type", "user", "role"):
                value = literal(dig(scope.context, "seLinuxOptions", key))
                if not value or (key == "type" and value in _TYPES_SINCE and policy.version >= _TYPES_SINCE[value]):
                    continue
                detail = f'type "{value}"' if key == "type" else f"{key} may not be set"
                yield policy.violation(
                    "baseline",
                    scope,
                    scope.context_field("seLinuxOptions", key),
                    f"seLinuxOptions.{key} {value}",
                    f"asks for the SELinux {key} {code(value)}",
                    refusal=f"seLinuxOptions ({setter(scope)} set forbidden securityContext.seLinuxOptions: {detail})",
                    advice=f"Remove `seLinuxOptions.{key}`. " + ON_PURPOSE.format("security/selinux"),
                )
