"""The HTTP server: credentials, the call log, faults and webhooks."""

import asyncio
import hashlib
import hmac
import inspect
import json
import secrets
import time
import uuid
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import aiohttp
import jwt
from aiohttp import web
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fake_github import apps, graph, rest  # noqa: F401  They register their endpoints.
from tests.fake_github.faults import Fault
from tests.fake_github.records import Call, Caller, Delivery, Event, Installation, Refusal, new_id
from tests.fake_github.repository import Repository
from tests.fake_github.routing import ENDPOINTS, Asked
from tests.fake_github.shapes import APP_ID

LEAST_PERMISSIONS = {"checks": "write", "pull_requests": "write"} | dict.fromkeys(
    ("contents", "issues", "merge_queues", "metadata"), "read"
)
WEBHOOK_SECONDS = 10


@cache
def _key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


class FakeGitHub:
    def __init__(self, folder, enterprise=False):
        self.folder, self.enterprise = Path(folder), enterprise
        self.app_id = str(APP_ID)
        pem = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        self.private_key = _key().private_bytes(*pem).decode()
        self.webhook_secret = secrets.token_hex(20)
        self.issues_webhook_secret = True  # When an App is made from a manifest.
        self.webhook_url = None
        self.latency = 0.0
        self.seconds_ahead = 0  # Moves the time stamps on what is written, and the expiry of tokens.
        self.most_tree_entries = 100_000
        self.writes_per_hour = 500
        self.keep_replies = False
        self.calls, self.outbox, self.deliveries, self.manifests = [], [], [], []
        self.installations, self.repositories, self.tokens = {}, {}, {}
        self.manifest_codes = set()
        self.installation = self.install()
        self._faults, self._hooks, self._background, self._sent = [], [], set(), set()

    async def __aenter__(self):
        application = web.Application(client_max_size=25 * 1024 * 1024)
        for endpoint in ENDPOINTS:
            prefix = ("/api" if endpoint.operation == "graphql" else "/api/v3") if self.enterprise else ""
            application.router.add_route(endpoint.method, prefix + endpoint.path, partial(self._serve, endpoint))
        application.add_routes(apps.web_pages(self))
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.web_url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = self.web_url + ("/api/v3" if self.enterprise else "")
        connector = aiohttp.TCPConnector(limit=0, force_close=True)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(WEBHOOK_SECONDS))
        return self

    async def __aexit__(self, *_):
        await asyncio.gather(*self._background)
        await self._session.close()
        await self._runner.cleanup()

    def environment(self):
        credentials = {"APP_ID": self.app_id, "PRIVATE_KEY": self.private_key, "WEBHOOK_SECRET": self.webhook_secret}
        return credentials | {"GITHUB_API_URL": self.api_url}

    def time(self):
        return time.time() + self.seconds_ahead

    def now(self, seconds_later=0):
        return datetime.fromtimestamp(self.time() + seconds_later, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def install(self, **permissions):
        installation = Installation(len(self.installations) + 1, LEAST_PERMISSIONS | permissions)
        self.installations[installation.id] = installation
        return installation

    def create_repository(self, name, files, installation=None):
        repository = self.repositories[name.lower()] = Repository(self, name, installation or self.installation)
        repository.commit(files)
        return repository

    def personal_token(self, login):
        token = f"ghp_{secrets.token_hex(18)}"
        self.tokens[token] = Caller(login)
        return token

    def expire_tokens(self):
        for caller in self.tokens.values():
            caller.expires = 0

    def fail(self, operation, how, *, times=1, after=False, installation=None, wait=1, skip=0, only_writes=False):
        """Spoils the next calls of an operation ("*" is any), after `skip` good ones. See `Fault.response`."""
        number = getattr(installation, "id", installation)
        self._faults.append(Fault(operation, how, times, after, number, wait, skip, only_writes))

    def before(self, operation, callback):
        """Runs, once, when the next call of an operation has arrived and has not yet taken effect."""
        self._hooks.append((operation, callback))

    async def until(self, condition, timeout=60):  # noqa: ASYNC109
        async with asyncio.timeout(timeout):
            while not (result := condition()):  # noqa: ASYNC110  Any state may be waited for.
                await asyncio.sleep(0.02)
        return result

    def queue(self, name, payload):
        self.outbox.append(Event(name, payload, str(uuid.uuid4())))

    async def deliver(self):
        events, self.outbox = self.outbox, []
        return await asyncio.gather(*map(self.send, events))

    async def send(self, event, secret=None):
        body = json.dumps(event.payload).encode()
        signature = hmac.new((secret or self.webhook_secret).encode(), body, hashlib.sha256).hexdigest()
        headers = {"X-GitHub-Event": event.name, "X-GitHub-Delivery": event.guid, "Content-Type": "application/json"}
        headers["X-Hub-Signature-256"] = f"sha256={signature}"
        started, status = time.monotonic(), 0
        if self.webhook_url:
            try:
                async with self._session.post(self.webhook_url, data=body, headers=headers) as response:
                    status = response.status
            except (aiohttp.ClientError, TimeoutError):
                pass
        delivery = Delivery(new_id(), event, status, time.monotonic() - started, self.now(), event.guid in self._sent)
        self._sent.add(event.guid)
        self.deliveries.append(delivery)
        return delivery

    def send_in_background(self, event):
        task = asyncio.create_task(self.send(event))
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def _serve(self, endpoint, request):
        body = json.loads(await request.read() or "null")
        path = request.path.removeprefix("/api/v3")
        call = Call(request.method, path, endpoint.operation, time.monotonic(), query=dict(request.query), request=body)
        self.calls.append(call)
        await asyncio.sleep(self.latency)
        await self._run_hook(call)
        try:
            asked = Asked(self, self._authenticate(endpoint, request, call), request, body)
            fault = next((fault for fault in self._faults if fault.strikes(call)), None)
            response = endpoint.handle(asked) if fault is None or fault.after else None
            if fault:
                response = fault.response(call)
        except Refusal as refusal:
            response = refusal.response()
        if response is None:
            if request.transport:
                request.transport.abort()
            return web.Response()
        call.status, call.reply = response.status, response.body if self.keep_replies else b""
        return response

    async def _run_hook(self, call):
        hook = next((hook for hook in self._hooks if hook[0] in ("*", call.operation)), None)
        if hook:
            self._hooks.remove(hook)
            if inspect.isawaitable(result := hook[1]()):
                await result

    def _authenticate(self, endpoint, request, call):
        if request.headers.get("X-GitHub-Api-Version", "2022-11-28") != "2022-11-28":
            raise Refusal(400, "Unsupported 'X-GitHub-Api-Version'")
        scheme, _, credential = request.headers.get("Authorization", "").partition(" ")
        if endpoint.credential == "jwt":
            call.installation = int(request.match_info.get("installation_id", 0)) or None
            _check_jwt(credential if scheme.lower() == "bearer" else "")
        if endpoint.credential != "token":
            return None
        caller = self.tokens.get(credential)
        call.installation = caller and caller.installation and caller.installation.id
        if caller is None or caller.expires < self.time() or time.monotonic() < caller.known_from:
            raise Refusal(401, "Bad credentials")
        if caller.installation and call.writes:
            self._count_write(caller.installation)
        return caller

    def _count_write(self, installation):
        recent = [at for at in installation.writes if at > self.time() - 3600]
        if len(recent) >= self.writes_per_hour:
            message = "You have exceeded a secondary rate limit and are blocked from content creation."
            raise Refusal(403, message)
        installation.writes = [*recent, self.time()]


def _check_jwt(token):
    try:
        claims = jwt.decode(token, _key().public_key(), ["RS256"], {"require": ["iat", "exp"]}, issuer=str(APP_ID))
    except jwt.InvalidTokenError:
        raise Refusal(401, "A JSON web token could not be decoded") from None
    if claims["exp"] > time.time() + 600:
        raise Refusal(401, "'Expiration time' claim ('exp') is too far in the future")
