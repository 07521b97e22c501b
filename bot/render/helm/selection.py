"""Decides which charts a change reaches, and which touched files are theirs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from bot.render.helm.chart import METADATA_FILES, Chart, dependencies_in
from bot.render.helm.folders import chart_folder, charts_around, values_paths
from bot.render.rendering import Request
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.unit import Gap

MOST_OTHER_CHARTS = 1000
_NEVER_INSTALLED = re.compile(r"(charts/[^/]+/)*((ci|tests?|unittests?|templates|crds)/.+|(Chart|values)[^/]*)")


def with_dependents(workspace: Workspace, folders: Collection[str]) -> tuple[set[str], list[Gap]]:
    """These charts, and those that use them through `file://`, however indirectly. And where some may be missing."""
    near = min(folders)
    metadata = [path for path in workspace.paths if path.rpartition("/")[2] in METADATA_FILES]
    metadata.sort(key=lambda path: -len(posixpath.commonprefix([path, near])))
    users = defaultdict(list)
    for file in workspace.files(metadata[:MOST_OTHER_CHARTS]):
        folder = posixpath.dirname(file.path)
        for dependency in dependencies_in(file) if "file://" in file.text else ():
            users[dependency.local_folder(folder)].append(folder)
    reached = list(folders)
    for folder in reached:
        reached += users.pop(folder, ())
    reason = f"only {MOST_OTHER_CHARTS:,} charts were searched for those that use this one"
    unsure = sorted(folders) if len(metadata) > MOST_OTHER_CHARTS else []
    return set(reached), [Gap(posixpath.join(folder, "Chart.yaml"), reason) for folder in unsure]


def judged_through_parent(charts: Iterable[Chart]) -> set[str]:
    """The folders of the subcharts that lie inside their parent, and of the library charts that are used."""
    return {
        subchart.folder
        for chart in charts
        for place, subchart in chart.walk()
        if place and not subchart.packed_at
        if subchart.is_library or not chart.folder or subchart.folder.startswith(f"{chart.folder}/")
    }


def values_files(request: Request, folder: str) -> list[str]:
    """The paths of the further values files that the configuration gives a chart."""
    configured = request.config.at(posixpath.join(folder, "Chart.yaml")).helm_values
    places = (
        values_paths(key, name) for key, names in configured.items() if chart_folder(key) == folder for name in names
    )
    found = (
        next((p for p in paths if p in request.new.entries or p in request.old.entries), paths[0]) for paths in places
    )
    return list(dict.fromkeys(found))


def is_chart_material(request: Request, path: str) -> bool:
    """Whether a file that helm does not read is still no manifest of its own: a test, a sample of values."""
    folder = next(charts_around(request, path), None)
    if folder is None:
        return False
    if _NEVER_INSTALLED.fullmatch(path[len(folder) :].lstrip("/")):
        return True
    file = has_manifest_suffix(path) and (request.new.file(path) or request.old.file(path))
    return bool(file and "{{" in file.text and file.parsed.problem)
