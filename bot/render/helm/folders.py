"""Which folders are charts, and where the configuration's values files lie."""

import posixpath
from collections.abc import Iterator

from bot.render.rendering import Request
from rules.lib.paths import folders_above


def charts_around(request: Request, path: str) -> Iterator[str]:
    """The folders above a path that hold a chart on either side, innermost first."""
    for folder in folders_above(path):
        metadata = f"{folder}/Chart.yaml" if folder else "Chart.yaml"
        if metadata in request.new.entries or metadata in request.old.entries:
            yield folder


def chart_folder(setting: str) -> str:
    """A key of `helm.values`, written as paths in a tree are."""
    return "" if (folder := posixpath.normpath(setting).strip("/")) == "." else folder


def values_paths(folder: str, name: str) -> tuple[str, str]:
    """Where a file of `helm.values` is looked for: from the chart's folder, then from the root."""
    return posixpath.normpath(posixpath.join(chart_folder(folder), name)), posixpath.normpath(name)
