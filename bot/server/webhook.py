"""`POST /webhook`: the signature first, then the job is stored, and only then is GitHub answered."""

import asyncio
import hmac
import re
import uuid
from urllib.parse import parse_qs

import msgspec
import structlog
from aiohttp import web

from bot.github.events import UnreadableEvent
from bot.memory import MIB, Crowded, Pool, TooMuch, hold, parsed_size
from bot.server import metrics
from bot.server.catchup import note_unreadable
from bot.server.queue.store import DatabaseDown
from bot.server.queue.tasks import Task
from bot.server.service import Service

MAX_BODY_BYTES = 25 * MIB  # GitHub sends nothing larger.
_SHARED_BYTES, _BYTES_FOR_EACH = 32 * MIB, MIB // 16  # For bodies as they arrive. An ordinary one has 30 KB.
_MOST_PARSED_BYTES = 64 * MIB
_BYTES_PER_ESCAPE = 60
_BODY_SECONDS = 30  # GitHub gives up after 10.
_EVENT = "X-GitHub-Event"

log = structlog.get_logger()


def memory_for_bodies() -> Pool:
    return Pool(_SHARED_BYTES, _BYTES_FOR_EACH)


async def receive(request: web.Request, service: Service | None, memory: Pool) -> web.Response:
    delivery = _delivery_id(request)
    if service is None:
        return _refuse(delivery, 403, "This App is not set up yet.")
    try:
        with memory.account():
            task = await _task_in(request, service, delivery)
    except TooMuch:
        return _refuse(delivery, 413, "The body is too large.")
    except (TimeoutError, ConnectionError):
        return _refuse(delivery, 408, "The body did not arrive.")
    except Crowded:
        log.warning("no room for a large webhook", delivery=delivery)
        return _answer("unavailable", 503, "Too many large bodies at once. This event will be caught up on.")
    if isinstance(task, web.Response):
        return task
    try:
        await service.queue(task, request.headers[_EVENT])
    except DatabaseDown as error:
        log.error("cannot store a webhook", delivery=delivery, error=str(error))
        return _answer("unavailable", 503, "The database is down. This event will be caught up on.")
    return _answer("queued", 202, "Queued.")


async def _task_in(request: web.Request, service: Service, delivery: str) -> Task | web.Response:
    """The payload does not outlast this call, which waits for nothing once it is parsed."""
    body = await _signed_body(request, service.credentials.webhook_secret)
    if body is None:
        return _refuse(delivery, 401, "The signature is missing or wrong.")
    event = request.headers.get(_EVENT)
    payload = _payload(body, request.content_type)
    if not event or not isinstance(payload, dict):
        note_unreadable(delivery, event, "expected an X-GitHub-Event header and a JSON object")
        return web.Response(status=400, text="Expected an X-GitHub-Event header and a JSON object.\n")
    try:
        return service.task_for(event, delivery, payload) or _answer("ignored", 200, "Nothing to do.")
    except UnreadableEvent as error:
        note_unreadable(delivery, event, str(error))
        # A success, so that catching up does not fetch it only to fail again.
        return web.Response(text=f"This event cannot be read: {error}.\n")


async def _signed_body(request: web.Request, secret: str) -> bytearray | None:
    given = request.headers.get("X-Hub-Signature-256", "")
    if not re.fullmatch(r"sha256=[0-9a-f]{64}", given):
        return None
    body = bytearray()
    async with asyncio.timeout(_BODY_SECONDS):
        async for piece in request.content.iter_any():
            if max(len(body) + len(piece), request.content_length or 0) > MAX_BODY_BYTES:
                raise TooMuch
            hold("a webhook", len(body) + len(piece))
            body += piece
    expected = hmac.new(secret.encode(errors="surrogateescape"), body, "sha256")
    return body if hmac.compare_digest(given, f"sha256={expected.hexdigest()}") else None


def _delivery_id(request: web.Request) -> str:
    given = request.headers.get("X-GitHub-Delivery", "")
    return given if re.fullmatch(r"[\w-]{1,64}", given, re.ASCII) else str(uuid.uuid4())


def _payload(body: bytearray, content_type: str) -> object:
    try:
        if content_type == "application/x-www-form-urlencoded":
            _require_room(4 * len(body) + _BYTES_PER_ESCAPE * body.count(b"%"))
            body[:] = parse_qs(body.decode(), max_num_fields=10)["payload"][0].encode()
        _require_room(parsed_size(body))
        return msgspec.json.decode(body)
    except (ValueError, KeyError, RecursionError, msgspec.DecodeError):
        return None


def _require_room(size: int) -> None:
    if size > _MOST_PARSED_BYTES:
        raise TooMuch


def _refuse(delivery: str, status: int, reason: str) -> web.Response:
    log.warning("webhook refused", delivery=delivery, reason=reason)
    return _answer("refused", status, reason)


def _answer(result: str, status: int, text: str) -> web.Response:
    metrics.WEBHOOKS.labels(result).inc()
    return web.Response(status=status, text=f"{text}\n")
