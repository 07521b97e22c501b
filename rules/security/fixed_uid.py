from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import Fix, unsafe
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Scope
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.security.common.examples import on_pod
from rules.security.common.harm import keeps_data, ran_without, requiring_non_root
from rules.security.common.refusals import SCC_DOCS, refusals
from rules.security.common.users import user_of_image

_KEY = "runAsUser"


@rule(
    "security/fixed-uid",
    "warning",
    reads=["workloads", "grants"],
    summary="A pod or container fixes its UID, which OpenShift refuses.",
    what="A `runAsUser` other than 0, unless the pod may use a security context constraint (SCC) that allows it. "
    "It is an error where the repository shows signs of OpenShift.",
    why="OpenShift gives each namespace its own range of UIDs, so no number works everywhere. Without `runAsUser` "
    "it assigns one, and other clusters use the image's. Under `runAsNonRoot`, that must be a number other than 0.",
    patch="Safe where the image's user is known to be a number other than 0: from its Dockerfile, or because the "
    "same image ran under `runAsNonRoot` before. With a persistent volume, it must also be the user that ran "
    "before. There is none where the image runs as root or as a name.",
    example=on_pod("securityContext:\n  runAsUser: 1001", "securityContext:\n  runAsNonRoot: true", patch="unsafe"),
    sources=[SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for refusal in refusals(snapshot, _KEY):
        scope, _, uid = refusal.demand
        if uid == 0:
            continue  # That is `security/run-as-root`.
        advice, fix = _remedy(snapshot, scope, uid)
        yield refusal.finding(
            f"{_KEY} {uid}",  # Trying another number is a new fault.
            f"runs as the fixed UID {uid}, and OpenShift allows only those of the namespace's own range",
            error=f"{_KEY}: Invalid value: {uid}: must be in the ranges: […]",
            advice=f"Remove `runAsUser` and rely on `runAsNonRoot: true`. {advice}".strip(),
            fix=fix,
        )


def _remedy(snapshot: Snapshot, scope: Scope, uid: int) -> tuple[str, Fix | None]:
    heirs = scope.heirs(_KEY)
    if scope is not scope.pod and scope.pod.context.get(_KEY) == 0:
        return "Remove the pod's `runAsUser: 0` too, or the container inherits it.", None
    edits: list[Edit] = [Remove(scope.context_field(_KEY))]
    if not all(heir.effective("runAsNonRoot") is True for heir in heirs):
        opted_out = any(heir.effective("runAsNonRoot") not in (None, True) for heir in heirs)
        if opted_out or any(heir.effective(_KEY) == 0 for heir in scope.heirs("runAsNonRoot")):
            return "", None
        edits.append(Set(scope.context_field("runAsNonRoot"), True))
    users = {heir: user_of_image(snapshot, heir) for heir in heirs}
    first, fix = requiring_non_root(users, edits)
    if fix is None:
        return f"{first} If the UID must stay, grant the pod's own account the `nonroot-v2` SCC.", None
    changes_user = any(users[heir].uid != uid for heir in heirs) and not ran_without(snapshot, heirs, _KEY)
    if not fix.condition and changes_user and keeps_data(scope.pod):
        return "", unsafe(
            edits, condition=f"Only if the image's own user may use the files of UID {uid} on its volumes."
        )
    return "", fix
