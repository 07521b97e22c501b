from collections.abc import Iterator

from rules.core.edits import Edit, Remove, Set
from rules.core.finding import Finding
from rules.core.pods import Scope
from rules.core.registry import rule
from rules.core.snapshot import Snapshot
from rules.security.examples import on_pod
from rules.security.faults import integer
from rules.security.fixed_ids import SCC_DOCS, fixed_ids

_KEY = "runAsUser"


@rule(
    "security/fixed-uid",
    "warning",
    summary="A pod or container fixes its UID, which OpenShift refuses.",
    what="A `runAsUser` other than 0, unless the pod may use a security context constraint (SCC) that allows it. "
    "It is an error where the repository shows signs of OpenShift.",
    why="OpenShift gives each namespace its own range of UIDs, so no number works everywhere. Without `runAsUser` "
    "it assigns one, and other clusters use the image's. That must be a number other than 0, so no patch is offered "
    "where the Dockerfile ends as root or as a named user.",
    example=on_pod("securityContext:\n  runAsUser: 1001", "securityContext:\n  runAsNonRoot: true"),
    sources=[SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for fixed in fixed_ids(snapshot, (_KEY,), lambda value: bool(integer(value))):
        advice, edits = _remedy(snapshot, fixed.scope)
        yield fixed.finding(
            f"runs as the fixed UID {fixed.value}, and OpenShift allows only those of the namespace's own range",
            f"{_KEY}: Invalid value: {fixed.value}: must be in the ranges: […]",
            f"Remove `runAsUser` and rely on `runAsNonRoot: true`. {advice}".strip(),
            edits,
        )


def _remedy(snapshot: Snapshot, scope: Scope) -> tuple[str, list[Edit]]:
    from rules.security.images.builds import Builds

    heirs = scope.heirs(_KEY)
    if scope is not scope.pod and scope.pod.context.get(_KEY) == 0:
        return "Remove the pod's `runAsUser: 0` too, or the container inherits it.", []
    safe, caveat = snapshot.shared(Builds).run_as_non_root(heirs)
    if not safe:
        return f"{caveat} If the UID must stay, grant the pod's own account the `nonroot-v2` SCC.", []
    edits: list[Edit] = [Remove(scope.context_field(_KEY))]
    if all(heir.effective("runAsNonRoot") is True for heir in heirs):
        return caveat, edits
    opted_out = any(heir.effective("runAsNonRoot") not in (None, True) for heir in heirs)
    if opted_out or any(heir.effective(_KEY) == 0 for heir in scope.heirs("runAsNonRoot")):
        return caveat, []
    return caveat, [*edits, Set(scope.context_field("runAsNonRoot"), True)]
