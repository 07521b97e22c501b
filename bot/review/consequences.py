"""One mistake is told once. A misspelt `securityContext` also looks like a missing one, and that is not said too."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bot.review.journal import Journal
from bot.review.occurrence import Occurrence
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code

_FAMILY = "object/"
# These know more of a fault than that it is refused, and tell it at the same field.
_TOLD_BETTER_BY = ("security/misplaced-field", "rbac/subject-namespace", "bundle/", "chart/value-misspelt")
# An object whose kind is misspelt seems to be gone.
_MISS_AN_OBJECT = ("reference/", "upgrade/data-deleted", "crd/removed", "bundle/", "drift/")


def without_consequences(findings: Sequence[Occurrence], journal: Journal) -> list[Occurrence]:
    causes = _of_refusals(findings) | dict(_of_crds(findings))
    kept = []
    for occurrence in findings:
        if occurrence in causes and causes.get(causes[occurrence]) is not occurrence:
            journal.note("finding dropped", [occurrence], "it follows from another mistake", by=causes[occurrence])
        else:
            kept.append(occurrence)
    return kept


def _of_crds(findings: Sequence[Occurrence]) -> Iterator[tuple[Occurrence, Occurrence]]:
    """A Role cannot grant a kind that changes its scope, and a bundle that lacks a CRD which it owns lags too."""
    for cause in findings:
        if cause.rule.id == "crd/scope-changed" and cause.resource:
            key = f"scope {cause.resource.name.partition('.')[0]}"
            grants = (it for it in findings if it.rule.id == "rbac/ineffective")
            yield from ((it, cause) for it in grants if (it.finding.key or "").partition("/")[0] == key)
        elif cause.rule.id == "bundle/owned-crd-mismatch":
            key = f"missing from {cause.path.rpartition('/manifests/')[0]}"
            lags = (it for it in findings if it.rule.id == "drift/crd" and it.finding.key == key)
            yield from ((it, cause) for it in lags if it.resource and code(it.resource.name) in cause.finding.message)


def _of_refusals(findings: Sequence[Occurrence]) -> dict[Occurrence, Occurrence]:
    refusals = [it for it in findings if it.rule.id.startswith(_FAMILY)]
    if not refusals:
        return {}
    others: defaultdict[Resource | None, list[Occurrence]] = defaultdict(list)
    for occurrence in findings:
        if not occurrence.rule.id.startswith(_FAMILY):
            others[occurrence.resource].append(occurrence)
    missing = [it for it in findings if it.rule.id.startswith(_MISS_AN_OBJECT)]
    causes: dict[Occurrence, Occurrence] = {}
    for refusal in refusals:
        for other in others[refusal.resource]:
            if _tells_better(other, refusal):
                causes[refusal] = other
            elif any(other.finding.field[: len(field)] == field for field in refusal.finding.explains):
                causes[other] = refusal
        if () in refusal.finding.explains and refusal.resource:
            name = code(refusal.resource.name)
            causes |= {other: refusal for other in missing if name in other.finding.message}
    return causes


def _tells_better(other: Occurrence, refusal: Occurrence) -> bool:
    is_as_grave = other.severity in ("error", refusal.severity)
    field = refusal.finding.field
    # What a subject lacks is told on the subject.
    fields = (
        (field, field[:-1]) if other.rule.id == "rbac/subject-namespace" and field[-1:] == ("namespace",) else (field,)
    )
    return other.rule.id.startswith(_TOLD_BETTER_BY) and other.finding.field in fields and is_as_grave
