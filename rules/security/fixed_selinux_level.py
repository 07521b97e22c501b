from collections.abc import Iterator

from rules.core.edits import Remove
from rules.core.finding import Finding, code
from rules.core.registry import rule
from rules.core.snapshot import Snapshot
from rules.security.examples import on_pod
from rules.security.faults import literal
from rules.security.fixed_ids import SCC_DOCS, fixed_ids


@rule(
    "security/fixed-selinux-level",
    "warning",
    summary="A pod or container fixes its SELinux level, which OpenShift refuses.",
    what="Any `seLinuxOptions.level`, unless the pod may use a security context constraint (SCC) that allows it. "
    "It is an error where the repository shows signs of OpenShift.",
    why="OpenShift gives each namespace its own level. One that was copied from a running pod works in that "
    "namespace alone.",
    example=on_pod(
        "securityContext:\n  runAsNonRoot: true\n  seLinuxOptions:\n    level: s0:c26,c5",
        "securityContext:\n  runAsNonRoot: true",
    ),
    sources=[SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for fixed in fixed_ids(snapshot, ("seLinuxOptions", "level"), lambda value: bool(literal(value))):
        field = fixed.scope.context_field("seLinuxOptions")
        is_alone = len(fixed.scope.context["seLinuxOptions"]) == 1
        yield fixed.finding(
            f"fixes its SELinux level at {code(fixed.value)}, and OpenShift allows only the namespace's own",
            f'seLinuxOptions.level: Invalid value: "{fixed.value}": must be s0:c…,c…',
            "Remove the level, and OpenShift assigns one.",
            [Remove(field if is_alone else (*field, "level"))],
        )
