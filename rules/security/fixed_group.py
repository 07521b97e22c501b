from collections.abc import Iterator

from rules.core.edits import Remove
from rules.core.fields import list_at, mappings_at
from rules.core.finding import Finding
from rules.core.pods import Pod
from rules.core.registry import rule
from rules.core.snapshot import Snapshot
from rules.security.examples import on_pod
from rules.security.faults import integer
from rules.security.fixed_ids import SCC_DOCS, fixed_ids

_KEY = "fsGroup"


@rule(
    "security/fixed-group",
    "warning",
    summary="A pod fixes its `fsGroup`, which OpenShift refuses.",
    what="Any `fsGroup`, unless the pod may use a security context constraint (SCC) that allows it. It is an error "
    "where the repository shows signs of OpenShift. `runAsGroup` and `supplementalGroups` are fine.",
    why="OpenShift takes `fsGroup` from the namespace, so no number works everywhere. Other clusters assign none, "
    "and a persistent volume may then be unwritable: a pod with one gets a patch only under `openshift: true`.",
    example=on_pod("securityContext:\n  runAsNonRoot: true\n  fsGroup: 1001", "securityContext:\n  runAsNonRoot: true"),
    sources=[SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for fixed in fixed_ids(snapshot, (_KEY,), lambda value: integer(value) is not None):
        pod = fixed.scope.pod
        if fixed.scope is not pod:
            continue  # On a container it is a misplaced field.
        needed = _has_persistent_volume(pod) and snapshot.settings(pod.resource.path).openshift is not True
        yield fixed.finding(
            f"fixes `fsGroup` at {fixed.value}, and OpenShift allows only the namespace's own",
            f"{_KEY}: Invalid value: []int64{{{fixed.value}}}: {fixed.value} is not an allowed group",
            "Remove `fsGroup`, and OpenShift assigns one. On other clusters volumes may be unwritable without it"
            + (": keep it there in an overlay or a chart value, or grant the `nonroot-v2` SCC." if needed else "."),
            [] if needed else [Remove(pod.context_field(_KEY))],
        )


def _has_persistent_volume(pod: Pod) -> bool:
    return bool(list_at(pod.resource.data, "spec", "volumeClaimTemplates")) or any(
        source in volume
        for _, volume in mappings_at(pod.data, "volumes")
        for source in ("persistentVolumeClaim", "ephemeral", "csi")
    )
