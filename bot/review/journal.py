"""Why a finding or a patch is not in the report as its rule gave it. For `check --verbose`."""

from collections.abc import Iterable

from bot.review.occurrence import Occurrence
from bot.review.result import Decision, Outcome
from rules.lib.kube.resource import named


class Journal:
    """Whatever drops or lowers something notes here why. It is false, and keeps nothing, unless it is on."""

    def __init__(self, *, is_on: bool) -> None:
        self._is_on = is_on
        self._general: list[Decision] = []
        self._notes: list[tuple[Outcome, Occurrence, str, Occurrence | None]] = []

    def __bool__(self) -> bool:
        return self._is_on

    def note(self, outcome: Outcome, findings: Iterable[Occurrence], reason: str, by: Occurrence | None = None) -> None:
        """`by` is the other finding that `reason` speaks of. Its object and place are added."""
        if self._is_on:
            self._notes += ((outcome, occurrence, reason, by) for occurrence in findings)

    def pass_over(self, outcome: Outcome, names: Iterable[str], reason: str) -> None:
        """For whole rules or files."""
        if self._is_on:
            self._general += (Decision(outcome, name, reason) for name in sorted(names))

    def decisions(self) -> tuple[Decision, ...]:
        """Placing a finding may cost a render, so this is asked last, when it can no longer sway the review."""
        decisions = list(self._general)
        for outcome, occurrence, reason, by in sorted(self._notes, key=lambda note: note[1].location):
            if outcome == "patch dropped" and (occurrence.fix or occurrence.unsafe_fix):
                continue  # Another way to write it passed.
            decisions.append(Decision(outcome, _described(occurrence), f"{reason}: {_described(by)}" if by else reason))
        return tuple(dict.fromkeys(decisions))


OFF = Journal(is_on=False)


def _described(occurrence: Occurrence) -> str:
    path, line, _ = occurrence.location
    words = [f"{path}:{line}", *["(old file)"] * (occurrence.finding.side == "base"), occurrence.rule.id]
    if occurrence.resource:
        words += ["on", named(occurrence.resource)]
    if (unit := occurrence.unit) and (unit.kind == "kustomization" or unit.variant):
        words += ["as built by", unit.variant or unit.path or "."]
    return " ".join(words)
