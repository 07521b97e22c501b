"""How often a chart is rendered to verify patches. Costs are estimated, so that every review of a change agrees."""

from collections import Counter, defaultdict
from collections.abc import Collection

from bot.review.invented import shown_in
from bot.review.occurrence import Occurrence
from rules.engine.snapshot import Snapshot
from rules.lib.helm.chart import Chart, members_of

FEWEST_ROUNDS = 2
SECONDS_FOR_A_CHART = 2.5
_SECONDS_A_RENDER, _SECONDS_A_MEGABYTE = 0.12, 1.0


class Allowance:
    def __init__(self) -> None:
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

    def has_room(self, finding: Occurrence) -> bool:
        unit = shown_in(finding)
        if not (unit and unit.chart):
            return True
        rounds, seconds = self._rounds[unit.path], self._seconds[unit.path]
        if sum(self._seconds.values()) - seconds >= SECONDS_FOR_A_CHART:
            return not rounds  # The change's other charts have spent as much.
        return rounds < FEWEST_ROUNDS or seconds < SECONDS_FOR_A_CHART


def _sizes(chart: Chart) -> dict[str, int]:
    """Of its files, as far as helm works through them."""
    files = (entry for member in members_of(chart) if member.chart for entry in member.chart.files.items())
    return {file.path: len(file.text) * name.startswith("templates/") for name, file in files}
