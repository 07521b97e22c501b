"""A chart takes over templates that were here before: it uses an old subchart, or they move in from another chart."""

import posixpath
from collections import defaultdict

from bot.review.edited_copies import share_of_lines
from bot.review.invented import shown_in
from bot.review.occurrence import Occurrence
from bot.review.old_lines import stood_in
from rules.engine.snapshot import Snapshot
from rules.lib.kube.source import SourceFile

_MOST_NAMESAKES = 5
_LEAST_SHARED = 0.6  # Of the lines of both.


def stood_in_a_borrowed_template(occurrence: Occurrence) -> bool:
    """The old side was not rendered with these values. An error under the chart's own values is told all the same."""
    new, unit, resource = occurrence.snapshot, shown_in(occurrence), occurrence.resource
    is_of_a_chart = unit.kind == "chart" if unit else occurrence.rule.id.startswith("chart/")
    if not (is_of_a_chart and new.before) or occurrence.finding.side == "base":
        return False
    is_under_own_values = occurrence.severity == "error" and not (unit and unit.invented)
    was_rendered = new.change.previous(resource) if resource else unit and new.change.previous_unit(unit)
    was_a_chart = not unit or any(it.kind == "chart" and it.path == unit.path for it in new.before.units)
    is_at_home = was_a_chart and occurrence.path in new.before.repository.paths
    if is_under_own_values or was_rendered or is_at_home or not _old_selves(new, occurrence.path):
        return False
    path = occurrence.location.path
    return any(stood_in(occurrence, old, it) for it in new.repository.files([path]) for old in _old_selves(new, path))


def _old_selves(new: Snapshot, path: str) -> list[SourceFile]:
    """Those that users installed."""
    assert new.before
    if not (found := new.before.repository.files([path])):
        namesakes = new.before.repository.files(new.shared(_deleted)[posixpath.basename(path)][:_MOST_NAMESAKES])
        own = new.repository.files([path])
        found = [old for old in namesakes for it in own if share_of_lines(old, it) >= _LEAST_SHARED]
    return [old for old in found if new.settings(old.path).standing == "installed"]


def _deleted(new: Snapshot) -> defaultdict[str, list[str]]:
    """By their names."""
    found = defaultdict(list)
    for path in sorted(it for it in new.touched if it not in new.repository.paths):
        found[posixpath.basename(path)].append(path)
    return found
