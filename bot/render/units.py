"""Hands the touched files to each renderer in turn."""

from bot.render.bundles import read_bundles
from bot.render.catalogs import read_catalogs
from bot.render.helm import render_charts
from bot.render.kustomize import render_kustomizations
from bot.render.plain import read_plain_files
from bot.render.rendering import Renderer, Rendering, Request

RENDERERS: tuple[Renderer, ...] = (render_charts, read_bundles, read_catalogs, render_kustomizations, read_plain_files)


def render(request: Request) -> tuple[Rendering, Rendering]:
    """The old and the new side, with every unit that the change touches."""
    sides = Rendering(), Rendering()
    for renderer in RENDERERS:
        for side, share in zip(sides, renderer(request), strict=True):
            side.units += share.units
            side.files += share.files
            side.gaps += share.gaps
            side.claimed |= share.claimed
        request = request._replace(touched=request.touched - sides[0].claimed - sides[1].claimed)
    return sides
