"""Which folders are charts, and where the configuration's values files lie."""

import posixpath
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from bot.config import Config
from bot.render.rendering import Request
from bot.trees.workspace import Workspace
from rules.lib.paths import folders_above

METADATA_NAMES = ("Chart.yaml", "Chart.template.yaml", "Chart.yaml.template", "Chart.yaml.tmpl", "Chart.yaml.in")


def charts_around(request: Request, path: str) -> Iterator[str]:
    """The folders above a path that hold a chart on either side, innermost first."""
    for folder in folders_above(path):
        if metadata_in(request.new, folder) or metadata_in(request.old, folder):
            yield folder


def metadata_in(workspace: Workspace, folder: str) -> str:
    """The path of a chart's Chart.yaml, or of what a release makes that from. Empty if the folder holds no chart."""
    paths = (f"{folder}/{name}" if folder else name for name in METADATA_NAMES)
    path = next((path for path in paths if path in workspace.entries), "")
    return (
        path if path.endswith("Chart.yaml") or (path and workspace.below(posixpath.join(folder, "templates"))) else ""
    )


def chart_folder(setting: str) -> str:
    """A key of `helm.values`, written as paths in a tree are."""
    return "" if (folder := posixpath.normpath(setting).strip("/")) == "." else folder


def values_paths(folder: str, name: str) -> tuple[str, str]:
    """Where a file of `helm.values` is looked for: from the chart's folder, then from the root."""
    return posixpath.normpath(posixpath.join(chart_folder(folder), name)), posixpath.normpath(name)


def matching(pattern: str, paths: Collection[str]) -> list[str]:
    """A file of that very name, or else those that the glob matches. Only `**` crosses folders."""
    if pattern in paths or not any(mark in pattern for mark in "*?["):
        return [pattern] if pattern in paths else []
    steps, fixed = pattern.split("/"), re.split(r"[*?[]", pattern)[0]
    return [path for path in paths if path.startswith(fixed) and _matches(steps, path.split("/"))]


def _matches(steps: list[str], names: list[str]) -> bool:
    taken = {0}  # How many of the names the steps so far may stand for.
    for step in steps:
        if step == "**":
            taken = set(range(min(taken, default=len(names) + 1), len(names) + 1))
        else:
            taken = {count + 1 for count in taken if count < len(names) and fnmatchcase(names[count], step)}
    return len(names) in taken


def values_entries(config: Config) -> Iterator[tuple[str, str]]:
    """Each chart's folder and entry in `helm.values`, also under `overrides`."""
    for values in config.helm_values, *(changes.get("helm_values", {}) for _, changes in config.overrides):
        yield from ((chart_folder(folder), name) for folder, names in values.items() for name in names)
