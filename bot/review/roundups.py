"""Makes one comment of many that have one cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from bot.review.occurrence import Occurrence
from bot.review.result import Comment, Reported
from rules.engine.finding import Roundup
from rules.lib.severity import SEVERITIES

_NONE = Roundup("")


def with_roundups(comments: Sequence[Comment], findings: Iterable[Occurrence]) -> tuple[Comment, ...]:
    """Each stands where the comment of its lead stood. One that also tells something else stays by itself."""
    wanted = {(it.location, it.finding.message): it.finding.grouping.roundup for it in findings}

    def roundup_of(finding: Reported) -> Roundup:
        has_patch = finding.fix or finding.unsafe_fix
        return _NONE if has_patch else wanted.get((finding.location, finding.message)) or _NONE

    def weight(finding: Reported) -> tuple[int, int]:
        return SEVERITIES.index(finding.severity), roundup_of(finding).rank

    by_cause: defaultdict[tuple[str, bool], list[int]] = defaultdict(list)
    for index, comment in enumerate(comments):
        titles = {roundup_of(finding).title for finding in comment.findings}
        if len(titles) == 1 and (title := titles.pop()):
            by_cause[title, comment.is_quiet].append(index)
    kept = dict(enumerate(comments))
    for (title, _), indexes in by_cause.items():
        if len(indexes) > 1:
            leading = min(indexes, key=lambda index: min(map(weight, comments[index].findings)))
            members = [kept.pop(index) for index in indexes]
            told = sorted((finding for member in members for finding in member.findings), key=weight)
            copies = tuple(copy for member in members for copy in member.copies)
            kept[leading] = Comment(tuple(told), copies, roundup=title)
    return tuple(kept[index] for index in sorted(kept))
