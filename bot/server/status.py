"""What a running server says of itself. Anyone may look, so it names no repository."""

import shutil

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bot import __version__
from bot.server import metrics
from bot.server.pages import page
from bot.server.service import Service
from bot.server.settings import Settings


def status_page(settings: Settings, service: Service) -> web.Response:
    return page(
        "status",
        app_id=service.credentials.app_id,
        database="SQLite" if settings.uses_sqlite else "PostgreSQL",
        database_is_up=service.database_is_up,
        github_problem=service.github_problem,
        queue=metrics.totals(metrics.QUEUE_DEPTH),
        jobs=metrics.totals(metrics.JOBS),
        webhooks=metrics.totals(metrics.WEBHOOKS),
        tools={"helm": bool(shutil.which("helm")), "kustomize": any(map(shutil.which, ("kustomize", "kubectl")))},
        version=__version__,
    )


def health(service: Service | None) -> web.Response:
    if service is None:
        return web.json_response({"status": "waiting for set-up"})
    if not service.database_is_up:
        return web.json_response({"status": "database down"}, status=503)
    return web.json_response({"status": "ok"})


def exposition() -> web.Response:
    return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})
