"""What became of each rule's findings, so that a patched tree need not be asked about the same ones again."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from bot.review.occurrence import Occurrence
from rules.lib.severity import Severity


class Verdicts:
    """Judging a finding runs its rule on the old tree, and in a chart costs renders. A patch changes few."""

    def __init__(self) -> None:
        self._seen: Counter[Hashable] = Counter()
        self._kept: dict[Hashable, list[Severity]] = {}

    def record(self, findings: Sequence[Occurrence], judge: Callable[[], list[Occurrence]]) -> list[Occurrence]:
        likenesses = {it: _likeness(it) for it in findings}
        for likeness, count in Counter(likenesses.values()).items():
            self._seen[likeness], self._kept[likeness] = count, []
        for it in (kept := judge()):
            self._kept[likenesses[it]].append(it.severity)
        return kept

    def recall(self, findings: Sequence[Occurrence], judge: Callable[[], list[Occurrence]]) -> list[Occurrence]:
        """They are only judged if one of them is new."""
        likenesses = {it: _likeness(it) for it in findings}
        if any(count != self._seen[likeness] for likeness, count in Counter(likenesses.values()).items()):
            return judge()
        left = {likeness: list(self._kept[likeness]) for likeness in likenesses.values()}
        kept = []
        for it, likeness in likenesses.items():
            if left[likeness]:
                it.severity = left[likeness].pop(0)
                kept.append(it)
        return kept


def _likeness(it: Occurrence) -> Hashable:
    return it.identity, it.path, it.unit and it.unit.key, it.severity, it.finding.message, it.finding.error
