"""Renders the HTML pages. They have no scripts and load nothing."""

from functools import cache

import jinja2
from aiohttp import web

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("bot.server")
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)


def page(template: str, http_status: int = 200, **values: object) -> web.Response:
    text = _templates().get_template(f"{template}.html").render(values)
    return web.Response(text=text, status=http_status, content_type="text/html", headers=_HEADERS)
