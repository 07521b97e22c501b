"""Helm charts: what they install, and where each value was written."""

import posixpath
from collections.abc import Iterator

from bot.render.rendering import Rendering, Request
from rules.lib.paths import folders_above


def render_charts(request: Request) -> tuple[Rendering, Rendering]:
    """Renders each chart that the change touches, on both sides."""
    folders = {folder for path in _reaching_paths(request) for folder in charts_around(request, path)}
    if not folders:
        return Rendering(), Rendering()
    from bot.render.helm.renderer import render_both_trees

    return render_both_trees(request, folders)


def charts_around(request: Request, path: str) -> Iterator[str]:
    """The folders above a path that hold a chart on either side, innermost first."""
    for folder in folders_above(path):
        metadata = f"{folder}/Chart.yaml" if folder else "Chart.yaml"
        if metadata in request.new.entries or metadata in request.old.entries:
            yield folder


def _reaching_paths(request: Request) -> Iterator[str]:
    """The touched paths, and paths in the charts that read them from elsewhere."""
    yield from request.touched
    config = request.config
    for values in config.helm_values, *(changes.get("helm_values", {}) for _, changes in config.overrides):
        for folder, names in values.items():
            if any(path in request.touched for name in names for path in values_paths(folder, name)):
                yield f"{chart_folder(folder)}/Chart.yaml".lstrip("/")
    links = [path for path, entry in request.new.entries.items() if entry.is_link]
    links = [link for link in links if next(charts_around(request, link), None) is not None]
    request.new.read(links)
    for link in links:
        target = request.new.link_target(link)
        if target and (target in request.touched or not request.touched.isdisjoint(request.new.below(target))):
            yield link


def chart_folder(setting: str) -> str:
    """A key of `helm.values`, written as paths in a tree are."""
    return "" if (folder := posixpath.normpath(setting).strip("/")) == "." else folder


def values_paths(folder: str, name: str) -> tuple[str, str]:
    """Where a file of `helm.values` is looked for: from the chart's folder, then from the root."""
    return posixpath.normpath(posixpath.join(chart_folder(folder), name)), posixpath.normpath(name)
