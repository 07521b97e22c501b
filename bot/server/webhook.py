"""`POST /webhook`: the signature first, then the job is stored, and only then is GitHub answered."""

import hmac
import json
import re
import uuid
from urllib.parse import parse_qs

import structlog
from aiohttp import web

from bot.github.events import UnreadableEvent
from bot.server import metrics
from bot.server.catchup import note_unreadable
from bot.server.queue.store import DatabaseDown
from bot.server.service import Service

MAX_BODY_BYTES = 25 * 1024 * 1024  # GitHub sends nothing larger.

log = structlog.get_logger()


async def receive(request: web.Request, service: Service | None) -> web.Response:
    delivery = _delivery_id(request)
    if service is None:
        return _refuse(delivery, 403, "This App is not set up yet.")
    if not await _is_signed(request, service.credentials.webhook_secret):
        return _refuse(delivery, 401, "The signature is missing or wrong.")
    event = request.headers.get("X-GitHub-Event")
    payload = _payload(await request.read(), request.content_type)
    if not event or not isinstance(payload, dict):
        note_unreadable(delivery, event, "expected an X-GitHub-Event header and a JSON object")
        return web.Response(status=400, text="Expected an X-GitHub-Event header and a JSON object.\n")
    try:
        stored = await service.accept(event, delivery, payload)
    except UnreadableEvent as error:
        note_unreadable(delivery, event, str(error))
        # A success, so that catching up does not fetch it only to fail again.
        return web.Response(text=f"This event cannot be read: {error}.\n")
    except DatabaseDown as error:
        log.error("cannot store a webhook", delivery=delivery, error=str(error))
        return _answer("unavailable", 503, "The database is down. This event will be caught up on.")
    return _answer("queued", 202, "Queued.") if stored else _answer("ignored", 200, "Nothing to do.")


async def _is_signed(request: web.Request, secret: str) -> bool:
    given = request.headers.get("X-Hub-Signature-256", "")
    if not re.fullmatch(r"sha256=[0-9a-f]{64}", given):
        return False
    expected = hmac.new(secret.encode(errors="surrogateescape"), await request.read(), "sha256")
    return hmac.compare_digest(given, f"sha256={expected.hexdigest()}")


def _delivery_id(request: web.Request) -> str:
    given = request.headers.get("X-GitHub-Delivery", "")
    return given if re.fullmatch(r"[\w-]{1,64}", given, re.ASCII) else str(uuid.uuid4())


def _payload(body: bytes, content_type: str) -> object:
    try:
        is_form = content_type == "application/x-www-form-urlencoded"
        return json.loads(parse_qs(body.decode())["payload"][0] if is_form else body)
    except (ValueError, KeyError, RecursionError):
        return None


def _refuse(delivery: str, status: int, reason: str) -> web.Response:
    log.warning("webhook refused", delivery=delivery, reason=reason)
    return _answer("refused", status, reason)


def _answer(result: str, status: int, text: str) -> web.Response:
    metrics.WEBHOOKS.labels(result).inc()
    return web.Response(status=status, text=f"{text}\n")
