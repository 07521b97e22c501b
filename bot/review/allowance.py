"""How often a change is rendered to verify patches. Costs are estimated, so that every review of a change agrees."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

from bot.review.invented import shown_in
from bot.review.occurrence import Occurrence
from rules.engine.snapshot import Snapshot
from rules.lib.helm.chart import Chart, members_of

FEWEST_ROUNDS = 2
SECONDS_FOR_A_CHART = 2.5
# Where a review has a base:
MOST_BUILT = 1000  # Objects of kustomizations, in all rounds together.
MOST_UNITS_FOR_NOTICES = 20  # In a wider change, what is not posted gets no patch.
_SECONDS_A_RENDER, _SECONDS_A_MEGABYTE = 0.12, 1.0


class Allowance:
    def __init__(self, reviewed: Snapshot) -> None:
        has_base = reviewed.before and reviewed.before.repository.paths
        built = [unit for unit in reviewed.units if unit.is_built and has_base]
        objects = sum(len(unit.resources) for unit in built if unit.kind == "kustomization")
        self._is_wide = len(built) > MOST_UNITS_FOR_NOTICES
        self._rounds_left = MOST_BUILT // objects if objects else math.inf
        self._rounds: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)

    def spend(self, patched: Snapshot, paths: Collection[str]) -> None:
        """For a round in which these files were replaced."""
        rendered = set()
        for unit in patched.units:
            sizes = _sizes(unit.chart) if unit.chart else {}
            if any(path in paths for path in (*sizes, *(given.file.path for given in unit.given))):
                rendered.add(unit.path)
                self._seconds[unit.path] += _SECONDS_A_RENDER + _SECONDS_A_MEGABYTE * sum(sizes.values()) / 1e6
        self._rounds.update(rendered)
        self._rounds_left -= 1

    def has_room(self, finding: Occurrence) -> bool:
        unit = shown_in(finding)
        if self._rounds_left <= 0 or (self._is_wide and finding.severity == "notice"):
            return False
        if not (unit and unit.chart):
            return True
        rounds, seconds = self._rounds[unit.path], self._seconds[unit.path]
        if sum(self._seconds.values()) - seconds > SECONDS_FOR_A_CHART:
            return not rounds  # The change's other charts have spent as much.
        return rounds < FEWEST_ROUNDS or seconds < SECONDS_FOR_A_CHART


def _sizes(chart: Chart) -> dict[str, int]:
    """Of its files, as far as helm works through them."""
    files = (entry for member in members_of(chart) if member.chart for entry in member.chart.files.items())
    return {file.path: len(file.text) * name.startswith("templates/") for name, file in files}
