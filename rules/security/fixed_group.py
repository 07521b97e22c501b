from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import safe, unsafe
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.yaml.edits import Remove
from rules.lib.yaml.fields import integer, list_at
from rules.security.common.examples import on_pod
from rules.security.common.harm import keeps_data, ran_without
from rules.security.common.refusals import SCC_DOCS, refusals

_KEY = "fsGroup"
_CONDITION = "Only if the pod runs on OpenShift alone, or its user may use its volumes without that group."
_OTHERS_MAY_READ = 0o004


@rule(
    "security/fixed-group",
    "warning",
    reads=["workloads", "grants"],
    summary="A pod fixes its `fsGroup`, which OpenShift refuses.",
    what="Any `fsGroup`, unless the pod may use a security context constraint (SCC) that allows it. It is an error "
    "where the repository shows signs of OpenShift. `runAsGroup` and `supplementalGroups` are fine.",
    why="OpenShift takes `fsGroup` from the namespace, so no number works everywhere. Other clusters assign none, "
    "and a persistent volume may then be unwritable.",
    patch="Safe where it restores what ran before, or where the pod has neither a persistent volume nor a mounted "
    "file that only its owner or group may read.",
    example=on_pod(
        "securityContext:\n  runAsNonRoot: true\n  fsGroup: 1001",
        "securityContext:\n  runAsNonRoot: true",
        patch="safe",
    ),
    sources=[SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for refusal in refusals(snapshot, _KEY):
        pod, group = refusal.demand.scope.pod, refusal.demand.value
        edits = [Remove(pod.context_field(_KEY))]
        may_need_group = keeps_data(pod) or _has_private_mode(list_at(pod.data, "volumes"))
        needed = may_need_group and not ran_without(snapshot, pod.containers, _KEY)
        yield refusal.finding(
            f"{_KEY} {group}",
            f"fixes `fsGroup` at {group}, and OpenShift allows only the namespace's own",
            error=f"{_KEY}: Invalid value: []int64{{{group}}}: {group} is not an allowed group",
            advice="Remove `fsGroup`, and OpenShift assigns one. On other clusters volumes may be unwritable without it"
            + (": keep it there in an overlay or a chart value, or grant the `nonroot-v2` SCC." if needed else "."),
            fix=unsafe(edits, condition=_CONDITION) if needed else safe(edits),
        )


def _has_private_mode(value: object) -> bool:
    """Root owns the files of a Secret or ConfigMap, so with a mode such as 0440 only `fsGroup` opens them."""
    if isinstance(value, dict):
        modes = (integer(value.get(key)) for key in ("defaultMode", "mode"))
        if any(mode is not None and not mode & _OTHERS_MAY_READ for mode in modes):
            return True
        value = list(value.values())
    return isinstance(value, list) and any(map(_has_private_mode, value))
