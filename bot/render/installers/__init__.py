"""Follows Argo CD, Flux and `helmCharts` to the charts and kustomizations that they install."""

from bot.render.installers.search import installer_files
from bot.render.installs import Installs
from bot.render.rendering import Request


def find_installs(request: Request) -> Installs:
    found = installer_files(request)
    if not found.paths:
        return Installs()
    from bot.render.installers.comparison import compare  # Most repositories have no use for it.

    return compare(request, found)
