from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import literal
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig
from rules.security.common.examples import on_container
from rules.security.common.standards import STANDARDS, judged, setter

_HANDLERS = (
    ("livenessProbe",),
    ("readinessProbe",),
    ("startupProbe",),
    ("lifecycle", "postStart"),
    ("lifecycle", "preStop"),
)
_HOSTS = [(*handler, action, "host") for handler in _HANDLERS for action in ("httpGet", "tcpSocket")]


@rule(
    "security/host-probes",
    "error",
    reads=["workloads", "Namespace"],
    summary="A probe or lifecycle hook names a host.",
    what="A `host` in the `httpGet` or `tcpSocket` of a probe or lifecycle hook, from Kubernetes 1.34.",
    why="The kubelet makes the request from the node, so a pod could make it call any address that the node reaches. "
    "The baseline level forbids it, for `localhost` too.",
    example=on_container(
        "livenessProbe:\n  httpGet:\n    host: localhost\n    port: 8080", "livenessProbe:\n  httpGet:\n    port: 8080"
    ),
    sources=[STANDARDS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        for container in pod.containers if policy.version >= (1, 34) else ():
            for place in _HOSTS:
                if host := literal(dig(container.data, *place)):
                    yield policy.violation(
                        "baseline",
                        container,
                        (*container.field, *place),
                        ".".join(place),
                        f"points its `{place[-3]}` at the host {code(host)}",
                        refusal=f'probe or lifecycle host ({setter(container)} uses probe or lifecycle host "{host}")',
                        advice="Remove `host`: the kubelet then calls the pod's own address. "
                        "To name a virtual host, use a `Host` entry in `httpHeaders`.",
                    )
