from collections.abc import Iterator

from rules.engine.finding import Cause, Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.address import RELEASE_NAME
from rules.lib.kube.pods import WORKLOAD_KINDS
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.reference.common import examples
from rules.reference.common.labels import Labelled, labelled_in
from rules.reference.common.scopes import Scope, scopes
from rules.reference.common.selections import SELECTOR, Selection, selection_of, selections
from rules.reference.common.spelling import MOST_COMPARED, is_misspelt
from rules.reference.common.suppliers import in_other_units, operated

_EFFECTS = {"Service": "it has no endpoints", "PodDisruptionBudget": "it protects nothing"}


@rule(
    "reference/selects-nothing",
    "warning",
    reads=["Service", "PodDisruptionBudget", "PodMonitor", "ServiceMonitor", "workloads"],
    summary="A Service, budget or monitor no longer matches the pods that it is for.",
    what="""\
Reports a Service, PodDisruptionBudget, PodMonitor or ServiceMonitor whose selector matched something before the change
and now matches nothing, or misses a workload by a slip in one label. Pods that an operator or another unit makes, and
labels that are set while a pod runs, count as matches. It is an error for a Service that loses pods which are still
in its chart or kustomization.""",
    why="""\
Nothing fails at install. The Service drops every connection, a drain evicts all pods at once, or the metrics stop, and
with them the alerts that would have told.""",
    example=Example(
        old=examples.service(),
        wrong=examples.service(tier="edge"),
        right=examples.service(),
        beside={"deploy/web.yaml": examples.DEPLOYMENT},
    ),
    sources=["https://kubernetes.io/docs/concepts/overview/working-with-objects/labels/#label-selectors"],
)
def selects_nothing(snapshot: Snapshot) -> Iterator[Finding]:
    for scope in snapshot.shared(scopes):
        for selection in selections(scope):
            finding = None if selection.selected(scope) else _judged(scope, selection)
            if finding and not _is_met_elsewhere(scope, selection):
                yield finding


def _judged(scope: Scope, selection: Selection) -> Finding | None:
    resource = scope.earlier(selection.resource)
    old = selection_of(resource) if resource else None
    lost = old.selected(scope.before) if old and scope.before else []
    if old and not lost:
        return None
    heirs = {scope.later(it.resource) for it in lost}
    remaining = [it for it in scope.labelled(selection.of_services).all if it.resource in heirs]
    if remaining:
        if _turns_to_an_operator(scope, selection, old):
            return None
        is_cut_off = selection.resource.kind == "Service" and scope.unit.is_whole
        meant = min(remaining, key=lambda it: len(selection.unmet_by(it)))
        return _missed(selection, meant, "error" if is_cut_off else "warning")
    if near := _near_miss(scope, selection):
        return _missed(selection, near, "warning")
    if lost and not operated(scope) and not scope.is_switched_off(lost[0].resource.kind, lost[0].resource.path):
        return _finding(selection, f"This change removes {named(lost[0].resource)}.")
    return None


def _turns_to_an_operator(scope: Scope, selection: Selection, old: Selection | None) -> bool:
    is_changed = old is None or [*map(str, old.requirements)] != [*map(str, selection.requirements)]
    return is_changed and bool(operated(scope))


def _near_miss(scope: Scope, selection: Selection) -> Labelled | None:
    kinds = ["Service"] if selection.of_services else WORKLOAD_KINDS
    is_all_seen = not operated(scope) and not any(map(scope.is_switched_off, kinds))
    is_own = any(RELEASE_NAME in value for it in selection.requirements for value in it.values)
    for candidate in selection.candidates(scope)[:MOST_COMPARED]:
        unmet = selection.unmet_by(candidate)
        if len(unmet) != 1 or len(unmet[0].values) != 1:
            continue
        key, value, labels = unmet[0].key, unmet[0].values[0], candidate.labels
        if is_misspelt(value, labels.get(key, "")) or any(is_misspelt(key, it) for it in labels if labels[it] == value):
            return candidate
        # Only the release's own pods can have its name, and all of them are here.
        if is_own and is_all_seen and selection.resource.name.startswith(candidate.resource.name):
            return candidate
    return None


def _missed(selection: Selection, meant: Labelled, severity: Severity) -> Finding:
    holder = f"the pods of {named(meant.resource)} have" if meant.pod else f"{named(meant.resource)} has"
    if not (unmet := selection.unmet_by(meant)):
        fact = f"{named(meant.resource)} is in the namespace {code(meant.resource.namespace)}, where it does not look."
        places = [(it, ("metadata", "namespace")) for it in (meant.resource, selection.resource)]
        return _finding(selection, fact).but(severity=severity, cause=Cause(places))
    first = unmet[0]
    label = meant.labels.get(first.key)
    has = f"no {code(first.key)}" if label is None else code(f"{first.key}={label}")
    return _finding(selection, f"It asks for {code(first)}, and {holder} {has}.").but(
        field=first.field,
        severity=severity,
        cause=Cause([(meant.resource, (*meant.field, first.key))], was=" ".join(first.values), now=label or ""),
    )


def _finding(selection: Selection, fact: str) -> Finding:
    resource = selection.resource
    return Finding(
        resource,
        SELECTOR,
        f"{named(resource)} selects no {'Service' if selection.of_services else 'pod'}, so "
        f"{_EFFECTS.get(resource.kind, 'nothing is scraped')}. {fact}",
        advice="Change the selector and the labels together.",
        key="selector",
    )


def _is_met_elsewhere(scope: Scope, selection: Selection) -> bool:
    values = [value for it in selection.requirements if it.operator == "In" for value in it.values]
    if any(RELEASE_NAME in it for it in values):
        return False

    def fits(resource: Resource) -> bool:
        is_near = selection.looks_in(scope, resource)
        return is_near and any(not selection.unmet_by(it) for it in labelled_in(resource, selection.of_services))

    question = f"whether another file has what {named(selection.resource)} selects"
    return in_other_units(scope, selection.resource, fits, max(values, key=len, default=""), question)
