from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.pods import Scope
from rules.lib.quoting import code
from rules.lib.yaml.edits import Remove
from rules.security.common.examples import on_pod
from rules.security.common.harm import keeps_data, ran_without
from rules.security.common.refusals import SCC_DOCS, refusals

_KEY = "seLinuxOptions"


@rule(
    "security/fixed-selinux-level",
    "warning",
    reads=["workloads", "grants"],
    summary="A pod or container fixes its SELinux level, which OpenShift refuses.",
    what="Any `seLinuxOptions.level`, unless the pod may use a security context constraint (SCC) that allows it. "
    "It is an error where the repository shows signs of OpenShift. There, so are `seLinuxOptions` with no level, "
    "even `{}`: OpenShift fills in the level only where there are no options at all.",
    why="OpenShift gives each namespace its own level. One that was copied from a running pod works in that "
    "namespace alone.",
    patch="It removes `seLinuxOptions` whole. Safe where they name no user, role or special type, and the pod has "
    "no persistent volume or ran on it without them before.",
    example=on_pod(
        "securityContext:\n  runAsNonRoot: true\n  seLinuxOptions:\n    level: s0:c26,c5",
        "securityContext:\n  runAsNonRoot: true",
        patch="safe",
    ),
    sources=[SCC_DOCS],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for refusal in refusals(snapshot, _KEY):
        scope, _, options = refusal.demand
        level = options.get("level") or ""
        fault = f"fixes its SELinux level at {code(level)}" if level else "has `seLinuxOptions` with no level"
        yield refusal.finding(
            f"{_KEY}.level {level}",
            f"{fault}, and OpenShift allows only the namespace's own",
            error=f'{_KEY}.level: Invalid value: "{level}": must be s0:c…,c…',
            advice="Remove `seLinuxOptions` whole, and OpenShift assigns a level.",
            fix=_removal(snapshot, scope),
        )


def _removal(snapshot: Snapshot, scope: Scope) -> Fix | None:
    options, edits = scope.context[_KEY], [Remove(scope.context_field(_KEY))]
    if options.get("user") or options.get("role") or options.get("type") not in (None, "", "container_t"):
        return unsafe(edits, condition="Only if the program runs under the default SELinux type, `container_t`.")
    if options.get("level") and keeps_data(scope.pod) and not ran_without(snapshot, scope.heirs(_KEY), _KEY):
        return unsafe(edits, condition="Only if no other pod shares its volumes through that level.")
    return safe(edits)
