"""What the rules about OpenShift's per-namespace ids share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rules.core.edits import Edit
from rules.core.fields import dig
from rules.core.finding import Finding, Severity, code
from rules.core.grants import GRANT_KINDS
from rules.core.pods import WORKLOAD_KINDS, Pod, Scope, all_pods, pods_in
from rules.core.snapshot import Snapshot
from rules.security import may_grant_scc
from rules.security.faults import fault

SCC_DOCS = "https://github.com/openshift/apiserver-library-go/tree/master/pkg/securitycontextconstraints"

_REFUSAL = "unable to validate against any security context constraint: … "


class FixedId(NamedTuple):
    scope: Scope
    steps: tuple[str, ...]  # Within the security context.
    value: Any
    severity: Severity
    # A granted SCC that would allow the value, but that refuses the pod's seccomp profile.
    spoilt_grant: str = ""

    def finding(self, message: str, error: str, advice: str, edits: Sequence[Edit]) -> Finding:
        if self.spoilt_grant:
            message += f". The {code(self.spoilt_grant)} SCC would allow it, but refuses pods with a seccomp profile"
            error, advice, edits = "seccomp may not be set", "Grant `nonroot-v2` instead.", ()
        return fault(
            self.scope,
            self.scope.context_field(*self.steps),
            f"{'.'.join(self.steps)} {self.value}",  # Trying another number is a new fault.
            f"{message}.",
            error=_REFUSAL + error,
            advice=advice,
            severity=self.severity,
            edits=edits,
        )


def fixed_ids(snapshot: Snapshot, steps: tuple[str, ...], is_fixed: Callable[[Any], bool]) -> Iterator[FixedId]:
    """The values of one security context field that no SCC of their pod allows."""
    for pod in snapshot.shared(_pods_at_stake):
        setting = snapshot.settings(pod.resource.path).openshift
        fixed = [(scope, value) for scope in pod.scopes if is_fixed(value := dig(scope.context, *steps))]
        if setting is False or not fixed:
            continue
        from rules.security.openshift.platform import Platform

        platform = snapshot.shared(Platform)
        usable, installed = platform.constraints(pod), platform.as_installed(pod)
        contexts = {scope.name: scope.context for scope in installed.scopes} if installed else {}
        has_seccomp = any(context.get("seccompProfile") for context in contexts.values())
        for scope, value in fixed:
            if installed is not pod and dig(contexts, scope.name, *steps) != value:
                continue
            allowing = [scc for scc in usable if scc.allows(steps[0], value)]
            if not allowing:
                severity: Severity = "error" if setting is True or platform.is_openshift(pod) else "warning"
                yield FixedId(scope, steps, value, severity)
            elif has_seccomp and not any(scc.allows_seccomp for scc in allowing):
                yield FixedId(scope, steps, value, "notice", allowing[0].name)


def _pods_at_stake(snapshot: Snapshot) -> list[Pod]:
    """The changed pods, and their untouched neighbours too where the change may take an SCC away."""
    if not may_grant_scc(snapshot.before or snapshot):
        return snapshot.shared(all_pods)
    units = snapshot.units_with((*WORKLOAD_KINDS, *GRANT_KINDS, "SecurityContextConstraints"))
    neighbours = (resource for unit in units for resource in unit.resources if not snapshot.unit_of(resource))
    return [*snapshot.shared(all_pods), *(pod for resource in neighbours for pod in pods_in(resource))]
