"""Makes one comment of many that have one cause."""

from collections import defaultdict
from collections.abc import Iterable

from bot.review.result import Comment, Reported
from rules.lib.severity import SEVERITIES


def gathered(comments: Iterable[Comment]) -> list[Comment]:
    """A comment that also tells something else stays by itself, and so does one with a patch."""
    apart: list[Comment] = []
    by_cause: defaultdict[tuple[str, bool, bool], list[Comment]] = defaultdict(list)
    for comment in comments:
        titles = {it.roundup.title if it.roundup and not (it.fix or it.unsafe_fix) else "" for it in comment.findings}
        if len(titles) == 1 and (title := titles.pop()):
            by_cause[title, comment.is_quiet, comment.lead.severity == "notice"].append(comment)
        else:
            apart.append(comment)
    return apart + [_joined(title, members) for (title, _, _), members in by_cause.items()]


def _joined(title: str, comments: list[Comment]) -> Comment:
    if len(comments) == 1:
        return comments[0]
    findings = sorted((finding for comment in comments for finding in comment.findings), key=_weight)
    copies = tuple(copy for comment in comments for copy in comment.copies)
    return Comment(tuple(findings), copies, is_quiet=comments[0].is_quiet, roundup=title)


def _weight(finding: Reported) -> tuple[int, int]:
    return SEVERITIES.index(finding.severity), finding.roundup.rank if finding.roundup else 0
