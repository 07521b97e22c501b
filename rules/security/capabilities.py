from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import is_placeholder, literal
from rules.lib.kube.pods import Container
from rules.lib.quoting import code
from rules.lib.yaml.edits import Add, Edit, Set
from rules.lib.yaml.fields import dig, list_at
from rules.security.common.examples import on_container
from rules.security.common.harm import WHEN_CONFINING, confining
from rules.security.common.intent import DEFAULT_CAPABILITIES
from rules.security.common.refusals import SCC_DOCS, refusals, told_once
from rules.security.common.standards import ON_PURPOSE, STANDARDS, Level, Policy, judged, lacks, setter


@rule(
    "security/capabilities",
    "warning",
    reads=["workloads", "Namespace", "grants"],
    summary="A container adds Linux capabilities, or does not drop them all.",
    what="An added capability outside the runtime's default set breaks the baseline level, and is an error. "
    "At the restricted level, `drop` must hold `ALL` and only `NET_BIND_SERVICE` may be added. "
    "Names are compared exactly: `all` and `CAP_NET_BIND_SERVICE` do not count. "
    "On OpenShift, adding one that no SCC of the pod allows is an error at any level.",
    why="Each capability is a part of root's power over the kernel, and most programs need none.",
    patch=f"It drops `ALL`. {WHEN_CONFINING} An added capability gets none.",
    example=on_container(
        "securityContext:\n  capabilities:\n    drop:\n    - NET_RAW",
        "securityContext:\n  capabilities:\n    drop:\n    - ALL",
        patch="unsafe",
    ),
    sources=[STANDARDS, SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    yield from told_once(_by_standards(snapshot), _by_openshift(snapshot))


def _by_openshift(snapshot: Snapshot) -> Iterator[Finding]:
    for refusal in refusals(snapshot, "capabilities"):
        name = refusal.demand.value
        yield refusal.finding(
            f"add {name}",
            f"adds the capability {code(name)}, and OpenShift allows only `NET_BIND_SERVICE`",
            error=f'capabilities.add: Invalid value: "{name}": capability may not be added',
            advice="Remove the capability, or grant the pod's own account an SCC that allows it.",
        )


def _by_standards(snapshot: Snapshot) -> Iterator[Finding]:
    for pod, policy in judged(snapshot, "baseline"):
        restricted = policy.restricted and policy.version >= (1, 22) and not policy.excuses_windows(pod)
        for container in pod.containers:
            for index, name in enumerate(list_at(container.context, "capabilities", "add")):
                if literal(name) and name not in DEFAULT_CAPABILITIES:
                    yield _added(policy, "baseline", container, index, name)
                elif literal(name) and name != "NET_BIND_SERVICE" and restricted:
                    yield _added(policy, "restricted", container, index, name)
            if restricted:
                yield from _not_dropped(snapshot, policy, container)


def _added(policy: Policy, level: Level, container: Container, index: int, name: str) -> Finding:
    reason = "non-default capabilities" if level == "baseline" else "unrestricted capabilities"
    advice = "Remove the capability. " + ON_PURPOSE.format("security/capabilities")
    if (spelling := name.upper().removeprefix("CAP_")) != name and spelling in DEFAULT_CAPABILITIES:
        advice = f"The API server knows this capability only as `{spelling}`."
    return policy.violation(
        level,
        container,
        container.context_field("capabilities", "add", index),
        f"add {name}",
        f"adds the capability {code(name)}",
        refusal=f'{reason} ({setter(container)} must not include "{name}" in securityContext.capabilities.add)',
        advice=advice,
        once="drop" if level == "restricted" else f"add CAP_{name}",  # It had all the default ones, or a prefix.
    )


def _not_dropped(snapshot: Snapshot, policy: Policy, container: Container) -> Iterator[Finding]:
    field = container.context_field("capabilities", "drop")
    dropped = dig(container.context, "capabilities", "drop")
    edit: Edit = Set(field, ["ALL"])
    if isinstance(dropped, list):
        if "ALL" in dropped or any(map(is_placeholder, dropped)):
            return
        misspelt = [index for index, name in enumerate(dropped) if literal(name).upper() in ("ALL", "CAP_ALL")]
        edit = Set((*field, misspelt[0]), "ALL") if misspelt else Add(field, "ALL")
        if not misspelt and not container.pod.is_complete:
            return
    elif not lacks(container, "capabilities", "drop"):
        return
    yield policy.violation(
        "restricted",
        container,
        field,
        "drop",
        "does not drop `ALL` capabilities",
        refusal=f'unrestricted capabilities ({setter(container)} must set securityContext.capabilities.drop=["ALL"])',
        advice="Put `ALL`, in capitals, under `capabilities.drop`.",
        fix=None if container.pod.is_windows else confining(snapshot, [container], "capabilities", [edit]),
    )
