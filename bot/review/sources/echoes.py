"""Tells what else refuses a changed field in the comment on that field, since one line mends it all."""

import re
from collections.abc import Iterable, Sequence

from bot.review.occurrence import Occurrence
from bot.review.result import Comment, Reported
from bot.review.sources.samples import FieldName, field_in_crd
from rules.lib.severity import SEVERITIES

_PREFLIGHT, _INVALID, _REMOVED = "olm/v1-refused", "crd/invalid", "crd/field-removed"


def with_their_echoes(comments: Sequence[Comment], findings: Iterable[Occurrence]) -> tuple[Comment, ...]:
    """OLM v1 refuses most breaks too, and a CEL rule no longer compiles once the field that it names is gone."""
    fields = {(it.rule.id, it.finding.message, it.finding.error): field_in_crd(it) for it in findings}

    def field_of(finding: Reported) -> FieldName:
        return fields.get((finding.rule, finding.message, finding.error), ())

    breaks = [
        (index, finding.rule, field)
        for index, comment in enumerate(comments)
        for finding in (*comment.findings, *comment.copies)
        if finding.rule.startswith("crd/") and finding.rule != _INVALID and finding.severity != "notice"
        if (field := field_of(finding))
    ]

    def cause_of(finding: Reported) -> int | None:
        own = field_of(finding)
        if finding.rule == _PREFLIGHT:
            return next((index for index, _, field in breaks if field == own), None)
        if finding.rule == _INVALID and own and (undefined := re.search(r"undefined field '(\w+)'", finding.error)):
            gone = (it for it in breaks if it[1] == _REMOVED and it[2][-1] == undefined[1])
            return next((index for index, _, field in gone if field[: len(own)] == own), None)
        return None

    kept = dict(enumerate(comments))
    for index, comment in enumerate(comments if breaks else ()):
        if comment.fix or any(index == it[0] for it in breaks):
            continue
        causes = [(finding, cause_of(finding)) for finding in comment.findings]
        for finding, cause in causes:
            if cause is not None:
                kept[cause] = _joined(kept[cause], finding)
        rest = tuple(finding for finding, cause in causes if cause is None)
        kept[index] = comment._replace(findings=rest, roundup=comment.roundup if len(rest) > 1 else "")
        if not rest and (first := causes[0][1]) is not None:
            kept[first] = kept[first]._replace(copies=(*kept[first].copies, *kept.pop(index).copies))
    return tuple(sorted(kept.values(), key=lambda it: SEVERITIES.index(it.lead.severity)))


def _joined(comment: Comment, echo: Reported) -> Comment:
    """The comment stays where it is, also if the echo is graver and so leads it."""
    lead = comment.lead
    if SEVERITIES.index(echo.severity) >= SEVERITIES.index(lead.severity):
        findings = sorted((*comment.findings, echo), key=lambda it: SEVERITIES.index(it.severity))
    else:
        findings = [echo._replace(location=lead.location, side=lead.side, excerpt=lead.excerpt), *comment.findings]
    return comment._replace(findings=tuple(findings))
