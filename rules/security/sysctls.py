from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import literal
from rules.lib.kube.versions import KubeVersion
from rules.lib.quoting import code
from rules.lib.yaml.fields import mappings_at
from rules.security.common.examples import on_pod
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged

_SAFE_SINCE: dict[str, KubeVersion] = {
    "kernel.shm_rmid_forced": (1, 0),
    "net.ipv4.ip_local_port_range": (1, 0),
    "net.ipv4.ip_unprivileged_port_start": (1, 0),
    "net.ipv4.ping_group_range": (1, 0),
    "net.ipv4.tcp_syncookies": (1, 0),
    "net.ipv4.ip_local_reserved_ports": (1, 27),
    "net.ipv4.tcp_fin_timeout": (1, 29),
    "net.ipv4.tcp_keepalive_intvl": (1, 29),
    "net.ipv4.tcp_keepalive_probes": (1, 29),
    "net.ipv4.tcp_keepalive_time": (1, 29),
    "net.ipv4.tcp_rmem": (1, 32),
    "net.ipv4.tcp_wmem": (1, 32),
    "net.ipv4.tcp_notsent_lowat": (1, 37),
    "net.ipv4.tcp_slow_start_after_idle": (1, 37),
}


@rule(
    "security/sysctls",
    "error",
    reads=["workloads", "Namespace"],
    summary="A pod sets a sysctl that is not on the safe list.",
    what="A sysctl outside the safe list of the targeted Kubernetes version.",
    why="Other sysctls can affect the node and its other pods. The baseline level forbids them, "
    "and a kubelet refuses them unless it is started with `--allowed-unsafe-sysctls`.",
    example=on_pod('securityContext:\n  sysctls:\n  - name: net.core.somaxconn\n    value: "4096"'),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for place, sysctl in mappings_at(pod.context, "sysctls"):
            name = literal(sysctl.get("name"))
            since = _SAFE_SINCE.get(name)
            if name and (since is None or policy.version < since):
                yield policy.violation(
                    "baseline",
                    pod,
                    pod.context_field(*place),
                    f"sysctl {name}",
                    f"sets the sysctl {code(name)}",
                    refusal=f"forbidden sysctls ({name})",
                    advice=f"It is allowed from Kubernetes {since[0]}.{since[1]}."
                    if since
                    else "Remove the sysctl. " + ON_PURPOSE.format("security/sysctls"),
                )
