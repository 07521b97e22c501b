"""Helm charts: what they install, and where each value was written."""

from collections.abc import Iterator

from bot.render.helm.folders import charts_around, matching, values_entries, values_paths
from bot.render.helm.values_files import unrendered_files
from bot.render.rendering import Rendering, Request


def render_charts(request: Request) -> tuple[Rendering, Rendering]:
    """Renders each chart that the change touches, on both sides."""
    folders = {folder for path in _reaching_paths(request) for folder in charts_around(request, path)}
    old, new = Rendering(), Rendering()
    if folders:
        from bot.render.helm.renderer import render_both_trees

        old, new = render_both_trees(request, folders)
    read = {file.path for file in new.files} | {gap.path for gap in (*new.all_gaps, *request.installs.gaps)}
    read |= request.installs.read
    new.gaps += unrendered_files(request, read)
    return old, new


def _reaching_paths(request: Request) -> Iterator[str]:
    """The touched paths, and paths in the charts that read them from elsewhere."""
    yield from request.touched
    for folder, name in values_entries(request.config):
        if any(matching(pattern, request.touched) for pattern in values_paths(folder, name)):
            yield f"{folder}/Chart.yaml".lstrip("/")
    for install in (each for each in request.installs.new if each.kind == "chart"):
        if not request.touched.isdisjoint((*install.inputs, *(each.file.path for each in install.given))):
            yield f"{install.folder}/Chart.yaml".lstrip("/")
    links = [path for path, entry in request.new.entries.items() if entry.is_link]
    links = [link for link in links if next(charts_around(request, link), None) is not None]
    request.new.read(links)
    for link in links:
        target = request.new.link_target(link)
        if target and (target in request.touched or not request.touched.isdisjoint(request.new.below(target))):
            yield link
