from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.security.common.examples import on_pod
from rules.security.common.standards import ON_PURPOSE, STANDARDS, judged, quoted_boolean

_SHARED = {"hostNetwork": "network", "hostPID": "process IDs", "hostIPC": "IPC namespace"}


@rule(
    "security/host-namespaces",
    "error",
    reads=["workloads", "Namespace"],
    summary="A pod shares the node's network, process IDs or IPC namespace.",
    what="`hostNetwork`, `hostPID` or `hostIPC` set to `true`.",
    why="The pod can then see and reach what runs on the node. The baseline level forbids it.",
    patch="Only a boolean in quotes gets one. It is safe: it takes the quotes away.",
    example=on_pod("hostPID: true"),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for key, shared in _SHARED.items():
            yield from quoted_boolean(pod, key)
            if pod.data.get(key) is True:
                yield policy.violation(
                    "baseline",
                    pod,
                    (*pod.field, key),
                    key,
                    f"shares the node's {shared}",
                    refusal=f"host namespaces ({key}=true)",
                    advice=f"Remove `{key}`. " + ON_PURPOSE.format("security/host-namespaces"),
                )
