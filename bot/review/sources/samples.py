"""Tells the samples that a break in Go refuses together with that break, since one line mends them all."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from bot.review.occurrence import Occurrence
from bot.review.result import Comment, Reported
from rules.lib.severity import SEVERITIES
from rules.lib.yaml.fields import dig, string_at

_SAMPLE_RULE = "crd/resource-invalid"
FieldName = tuple[str, ...]  # A kind, and the names that lead to one of its fields.


def with_their_samples(comments: Sequence[Comment], findings: Iterable[Occurrence]) -> Sequence[Comment]:
    """A sample that the change touches, or that has a patch or another fault, keeps its own comment."""
    fields = {(it.rule.id, it.location, it.finding.message): field for it in findings if (field := _field_of(it))}

    def field_of(finding: Reported) -> FieldName | None:
        return fields.get((finding.rule, finding.location, finding.message))

    breaks = {
        field: index
        for index, comment in reversed(list(enumerate(comments)))
        for finding in comment.findings
        if finding.rule != _SAMPLE_RULE and (field := field_of(finding))
    }
    kept = dict(enumerate(comments))
    for index, comment in enumerate(comments if breaks else ()):
        causes = [breaks.get(field_of(it) or ()) if it.rule == _SAMPLE_RULE else None for it in comment.findings]
        if None not in causes and (cause := causes[0]) is not None:
            told = kept[cause]
            if SEVERITIES.index(told.lead.severity) <= SEVERITIES.index(comment.lead.severity):
                kept[cause] = told._replace(copies=(*told.copies, *kept.pop(index).findings, *comment.copies))
    return list(kept.values())


def _field_of(occurrence: Occurrence) -> FieldName | None:
    resource, field = occurrence.resource, occurrence.finding.field
    if resource and occurrence.rule.id == _SAMPLE_RULE:
        is_bystander = resource.path not in occurrence.snapshot.touched and not occurrence.finding.fix
        return (resource.kind, *(step for step in field if isinstance(step, str))) if is_bystander else None
    return field_in_crd(occurrence) if occurrence.source else None


def field_in_crd(occurrence: Occurrence) -> FieldName:
    """Empty for a finding in anything else."""
    resource, field = occurrence.resource, occurrence.finding.field
    if not (resource and (kind := string_at(resource.data, "spec", "names", "kind"))):
        return ()
    names = [str(step) for above, step in pairwise(field) if above == "properties"]
    return (kind, *names, *([str(dig(resource.data, *field))] if field[-2:-1] == ("required",) else []))
