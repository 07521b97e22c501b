"""Helm charts: what they install, and where each value was written."""

from collections.abc import Iterator

from bot.render.helm.folders import chart_folder, charts_around, values_paths
from bot.render.rendering import Rendering, Request


def render_charts(request: Request) -> tuple[Rendering, Rendering]:
    """Renders each chart that the change touches, on both sides."""
    folders = {folder for path in _reaching_paths(request) for folder in charts_around(request, path)}
    if not folders:
        return Rendering(), Rendering()
    from bot.render.helm.renderer import render_both_trees

    return render_both_trees(request, folders)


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
