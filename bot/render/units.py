"""Hands the touched files to each renderer in turn."""

from collections.abc import Sequence

from bot.render.bundles import read_bundles
from bot.render.catalogs import read_catalogs
from bot.render.helm import render_charts
from bot.render.installers import find_installs
from bot.render.installs import Install
from bot.render.kustomize import render_kustomizations
from bot.render.plain import read_plain_files
from bot.render.rendering import Renderer, Rendering, Request

RENDERERS: tuple[Renderer, ...] = (render_charts, read_bundles, read_catalogs, render_kustomizations, read_plain_files)


def render(request: Request) -> tuple[Rendering, Rendering]:
    """The old and the new side, with every unit that the change touches."""
    sides = Rendering(), Rendering()
    request = request._replace(installs=(installs := find_installs(request)))
    sides[1].gaps += installs.gaps
    sides[1].dead_ends += installs.dead_ends
    for renderer in RENDERERS:
        for side, share in zip(sides, renderer(request), strict=True):
            side.units += share.units
            side.files += share.files
            side.gaps += share.gaps
            side.claimed |= share.claimed
        request = request._replace(touched=request.touched - sides[0].claimed - sides[1].claimed)
    _mark_plain_folders(sides[0], installs.old)
    _mark_plain_folders(sides[1], installs.new)
    return sides


def _mark_plain_folders(side: Rendering, installs: Sequence[Install]) -> None:
    for unit in (each for each in side.units if each.kind == "plain" and installs):
        paths = {resource.path for resource in unit.resources}
        if install := next((each for each in installs if paths <= each.files), None):
            install.finish(unit)
