"""Builds the kustomizations that a change touches, and maps what they build back to where it was written."""

from bot.render.rendering import Rendering, Request
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES


def render_kustomizations(request: Request) -> tuple[Rendering, Rendering]:
    paths = (path for side in (request.old, request.new) for path in side.paths if path.endswith(KUSTOMIZATION_NAMES))
    folders = {folder for folder, _, name in (path.rpartition("/") for path in paths) if name in KUSTOMIZATION_NAMES}
    is_installed = any(each.top for each in (*request.installs.old, *request.installs.new))
    if not (is_installed or (folders and request.touched)):
        return Rendering(), Rendering()
    from bot.render.kustomize.renderer import Renderer  # Most trees have no use for it.

    return Renderer(request, folders).render()
