"""What no security context constraint (SCC) of a pod allows it on OpenShift."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from rules.engine.finding import Finding
from rules.engine.fix import Fix
from rules.engine.pod_pairing import all_pods
from rules.engine.snapshot import Snapshot
from rules.engine.upstream import runs_on_own_clusters
from rules.lib.kube.grants import GRANT_KINDS
from rules.lib.kube.placeholders import is_placeholder, literal
from rules.lib.kube.pods import WORKLOAD_KINDS, Pod, Scope, pods_in
from rules.lib.kube.source import SourceFile
from rules.lib.openshift.constraints import EVERYONES, Constraint
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.lib.yaml.fields import FieldPath, dig, integer, list_at
from rules.security.common.faults import fault
from rules.security.common.intent import fails_baseline

SCC_DOCS = "https://github.com/openshift/apiserver-library-go/tree/master/pkg/securitycontextconstraints"

_REFUSAL = "unable to validate against any security context constraint: … "
# A binding to a role that may use an SCC does not mention it.
_GRANT_WORDS = ("RoleBinding", "securitycontextconstraints", "SecurityContextConstraints")


class Demand(NamedTuple):
    """A value in a security context that an SCC decides on."""

    scope: Scope
    steps: FieldPath  # Within the security context.
    value: Any

    @property
    def key(self) -> str:
        return str(self.steps[0])

    @property
    def is_fixed_id(self) -> bool:
        """These are told even where nothing points to OpenShift, since they are so seldom needed."""
        if self.key == "seLinuxOptions":
            return bool(self.value.get("level"))
        return self.key == "fsGroup" or (self.key == "runAsUser" and self.value != 0)

    def is_met_by(self, scc: Constraint) -> bool:
        return scc.allows(self.key, self.value)


class Refusal(NamedTuple):
    demand: Demand
    severity: Severity
    # A granted SCC that would allow the value, and what else of the pod it refuses.
    spoilt_grant: tuple[str, Demand] | None = None

    def finding(self, what: str, message: str, *, error: str, advice: str, fix: Fix | None = None) -> Finding:
        """The arguments are those of `fault`, but `message` has no full stop."""
        if self.spoilt_grant:
            scc, other = self.spoilt_grant
            is_profile = other.key == "seccompProfile"
            refused = "seccomp profile" if is_profile else f"`{other.key}`"
            message += f". The {code(scc)} SCC would allow it, but refuses the pod's {refused}"
            if is_profile and other.value == "runtime/default":
                error = "seccomp may not be set"
            advice = "Grant one SCC that allows both, such as `nonroot-v2` for a UID other than 0, or remove either."
            fix = None
        scope = self.demand.scope
        return fault(
            scope,
            scope.context_field(*self.demand.steps),
            what,
            f"{message}.",
            error=_REFUSAL + error,
            advice=advice,
            severity=self.severity,
            fix=fix,
        )


def refusals(snapshot: Snapshot, key: str) -> list[Refusal]:
    """For one field of the security context."""
    return [refusal for refusal in snapshot.shared(_refusals) if refusal.demand.key == key]


def told_once(by_standards: Iterable[Finding], by_openshift: Iterable[Finding]) -> Iterable[Finding]:
    """Where both refuse one value, the Pod Security Standards tell it, unless they would only warn."""
    findings = {(finding.subject, finding.field): finding for finding in by_standards}
    for finding in by_openshift:
        other = findings.get((finding.subject, finding.field))
        if other is None or other.severity != "error":
            findings[finding.subject, finding.field] = finding
    return findings.values()


def _refusals(snapshot: Snapshot) -> list[Refusal]:
    return [refusal for pod in _pods_at_stake(snapshot) for refusal in _refusals_of(snapshot, pod)]


def _refusals_of(snapshot: Snapshot, pod: Pod) -> Iterator[Refusal]:
    setting = snapshot.settings(pod.resource.path).openshift
    unusual = [demand for demand in _demands(pod) if not demand.is_met_by(EVERYONES)]
    if setting is False or not unusual or _is_judged_with_other_values(snapshot, pod, unusual):
        return
    from rules.security.common.platform import Platform

    platform = snapshot.shared(Platform)
    installed = platform.as_installed(pod)
    usable = platform.constraints(pod)
    demands = list(_demands(installed)) if installed else []
    # A value that no SCC allows is a finding of its own, and spoils no grant for the others.
    allowed = [each for each in demands if any(map(each.is_met_by, (EVERYONES, *usable)))]
    for demand in unusual:
        if not any(
            (it.scope.name, it.key, it.value) == (demand.scope.name, demand.key, demand.value) for it in demands
        ):
            continue
        allowing = [scc for scc in usable if demand.is_met_by(scc)]
        obstacles = [next((other for other in allowed if not other.is_met_by(scc)), None) for scc in allowing]
        if not allowing:
            if setting is True or platform.is_openshift(pod):
                is_sure = platform.knows_all_grants(pod) and (setting is True or not _spares_most_users(snapshot, pod))
                yield Refusal(demand, "error" if is_sure else "warning")
            elif demand.is_fixed_id:
                is_known = _is_for_known_clusters(snapshot, pod) or _was_fixed(demand, pod)
                yield Refusal(demand, "notice" if is_known else "warning")
        elif obstacles[0] and all(obstacles):
            yield Refusal(
                demand, "error" if platform.knows_all_grants(pod) else "warning", (allowing[0].name, obstacles[0])
            )


def _is_judged_with_other_values(snapshot: Snapshot, pod: Pod, unusual: list[Demand]) -> bool:
    """Invented values that bring no demand beyond those of fewer values are spared the render for OpenShift."""
    unit = snapshot.unit_of(pod.resource)
    if not (unit and unit.invented):
        return False
    given = (it for it in takewhile(lambda it: it is not unit, snapshot.units) if it.path == unit.path)
    twins = [twin for it in given for each in it.resources if each.path == pod.resource.path for twin in pods_in(each)]
    known = [(it.scope.name, it.key, it.value) for other in (*twins, pod.before) if other for it in _demands(other)]
    return all((it.scope.name, it.key, it.value) in known for it in unusual)


def _was_fixed(demand: Demand, pod: Pod) -> bool:
    """Where nothing shows OpenShift, another number is not meant to mend anything there."""
    olds = _demands(pod.before) if pod.before else ()
    return any(it.is_fixed_id and (it.scope.name, it.key) == (demand.scope.name, demand.key) for it in olds)


def _spares_most_users(snapshot: Snapshot, pod: Pod) -> bool:
    """A chart that only may be for OpenShift, with a switch that is off, fails for few."""
    unit = snapshot.unit_of(pod.resource)
    return bool(unit and unit.invented) or _needs_a_grant_anyway(pod)


def _needs_a_grant_anyway(pod: Pod) -> bool:
    """A pod that always had host access runs there only with an SCC that someone grants by hand."""
    return fails_baseline(pod.before) if pod.before else pod.resource.kind == "DaemonSet" and fails_baseline(pod)


def _is_for_known_clusters(snapshot: Snapshot, pod: Pod) -> bool:
    """A repository that runs its own clusters would show it if one were OpenShift."""
    unit = snapshot.unit_of(pod.resource)
    return unit is not None and runs_on_own_clusters(snapshot, unit)


def _demands(pod: Pod) -> Iterator[Demand]:
    for scope in pod.scopes:
        context = scope.context
        # On the wrong one of the two, `fsGroup` and `capabilities` are misplaced fields.
        for key in ("runAsUser", "fsGroup") if scope is pod else ("runAsUser",):
            if integer(context.get(key)) is not None:
                yield Demand(scope, (key,), context[key])
        for index, name in enumerate(() if scope is pod else list_at(context, "capabilities", "add")):
            if literal(name):
                yield Demand(scope, ("capabilities", "add", index), name)
        options = context.get("seLinuxOptions")
        if isinstance(options, dict) and not is_placeholder(options.get("level")):
            yield Demand(scope, ("seLinuxOptions", "level") if options.get("level") else ("seLinuxOptions",), options)
        if profile := _profile_name(context.get("seccompProfile")):
            yield Demand(scope, ("seccompProfile", "type"), profile)


def _profile_name(profile: object) -> str:
    """As an SCC's `seccompProfiles` spell it."""
    kind = literal(dig(profile, "type"))
    if kind == "Localhost":
        file = literal(dig(profile, "localhostProfile"))
        return file and f"localhost/{file}"
    return {"RuntimeDefault": "runtime/default", "Unconfined": "unconfined"}.get(kind, "")


def _pods_at_stake(snapshot: Snapshot) -> list[Pod]:
    """The changed pods, and their untouched neighbours too where the change may take an SCC away."""
    if not _may_grant_scc(snapshot.before or snapshot):
        return snapshot.shared(all_pods)
    units = snapshot.units_with((*WORKLOAD_KINDS, *GRANT_KINDS, "SecurityContextConstraints"))
    neighbours = (resource for unit in units for resource in unit.resources if not snapshot.unit_of(resource))
    return [*snapshot.shared(all_pods), *(pod for resource in neighbours for pod in pods_in(resource))]


def _may_grant_scc(snapshot: Snapshot) -> bool:
    return any(word in file.text for file in snapshot.files if not _holds_only_crds(file) for word in _GRANT_WORDS)


def _holds_only_crds(file: SourceFile) -> bool:
    return {resource.kind for resource in file.resources} == {"CustomResourceDefinition"}
