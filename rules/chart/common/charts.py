"""The charts of a change, each with what it was before."""

import re
from collections.abc import Iterator
from functools import cached_property

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.gotemplate.terms import ANY, Path
from rules.lib.helm.chart import Chart, Keys, lies_in, members_of
from rules.lib.helm.usage import Usage, usage_of
from rules.lib.helm.values import Given
from rules.lib.quoting import code

MOST_TOLD = 100  # Values of one file, by one rule.


class Side:
    """A chart on one side of the change, with all the units that install it."""

    def __init__(self, chart: Chart, units: list[Unit]) -> None:
        self.chart, self.units = chart, units

    @cached_property
    def usage(self) -> Usage:
        return usage_of(self.chart)

    @cached_property
    def declarations(self) -> list[tuple[Keys, Given]]:
        """Each `values.yaml` that is written in its folder, with the scope of its keys. The outermost is first."""
        own = (it for it in self.usage.members if it.chart and lies_in(it.chart, self.chart))
        files = ((it.scope, it.chart.files.get("values.yaml")) for it in own if it.chart and not it.chart.is_library)
        return [(scope, Given(file)) for scope, file in files if file and file.documents]

    @cached_property
    def given(self) -> list[Given]:
        found = {(it.file.path, it.document and it.document.start, it.root): it for u in self.units for it in u.given}
        return [each for each in found.values() if each.documents]

    @cached_property
    def commented_keys(self) -> set[str]:
        """Optional values are often declared as a comment."""
        texts = (given.file.text for _, given in self.declarations)
        return {key for text in texts for key in re.findall(r"(?m)^[ \t]*+#[# \t-]*+([\w.-]++):", text)}

    def sees_more_than(self, old: "Side") -> bool:
        """Whether it holds a dependency that the other lacks."""
        lacked = {it.entry.get("name") for it in old.usage.members if it.chart is None}
        return any(it.chart and it.chart.name in lacked for it in self.usage.members)

    @property
    def is_legible(self) -> bool:
        charts = (member.chart for member in self.usage.members if member.chart)
        files = (chart.files.get(name) for chart in charts for name in ("values.yaml", "Chart.yaml"))
        return not any(file.parsed.problem for file in files if file)


def changed_charts(snapshot: Snapshot) -> list[tuple[Side, Side | None]]:
    """Not a library, whose values are those of its users, and not one whose values or templates stay as they are."""
    olds = _sides(snapshot.before) if snapshot.before else {}
    pairs = []
    for folder, new in _sides(snapshot).items():
        earlier = next(filter(None, map(snapshot.change.previous_unit, new.units)), None)
        old = olds.get(earlier.path if earlier else folder)
        installs_nothing = new.chart.is_library or (not old and _is_bare(new.chart))
        if not installs_nothing and any(_touched(side, snapshot) for side in (new, old) if side):
            pairs.append((new, old))
    return [(new, old) for new, old in pairs if new.is_legible and (not old or old.is_legible)]


def _is_bare(chart: Chart) -> bool:
    """A saved `Chart.yaml` and `values.yaml`."""
    return len(members_of(chart)) == 1 and not any("/" in name for name in chart.files)


def _touched(side: Side, snapshot: Snapshot) -> bool:
    return any(path in snapshot.touched for path in (*_paths(side.chart), *(each.file.path for each in side.given)))


def _paths(chart: Chart) -> Iterator[str]:
    yield from (file.path for name, file in chart.files.items() if not name.startswith("crds/"))
    for subchart in chart.subcharts.values():
        yield from _paths(subchart)


def _sides(snapshot: Snapshot) -> dict[str, Side]:
    sides: dict[str, Side] = {}
    for unit in snapshot.units:
        if unit.chart:
            sides.setdefault(unit.path, Side(unit.chart, [])).units.append(unit)
    return sides


def spelt(path: Path) -> str:
    return ".".join("*" if step == ANY else str(step) for step in path)


def named(path: Path) -> str:
    return code(spelt(path))


def outermost(paths: list[Keys], everything: list[Keys]) -> list[Keys]:
    """A mapping stands for its leaves where all of them are among the paths."""
    chosen = set(paths)
    mixed = {other[:length] for other in everything if other not in chosen for length in range(1, len(other) + 1)}
    counts: dict[Keys, list[Keys]] = {}
    for path in paths:
        top = next((path[:length] for length in range(1, len(path)) if path[:length] not in mixed), path)
        counts.setdefault(top, []).append(path)
    return [top if len(members) > 1 else members[0] for top, members in counts.items()]
