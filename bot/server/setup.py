"""The set-up page: registers the App through GitHub's manifest flow, for whoever holds the printed link."""

import asyncio
import hmac
import json
import re
import secrets
from collections.abc import Awaitable, Callable

import structlog
from aiohttp import web

from bot.github.api.app import App
from bot.github.api.client import Api, Host, Token
from bot.github.api.errors import GitHubError
from bot.server import credentials, logs, manifest
from bot.server.credentials import Credentials
from bot.server.manifest import Choices
from bot.server.pages import page
from bot.server.settings import Settings, web_address

_COOKIE = "manifest-review-setup"

log = structlog.get_logger()


class Setup:
    def __init__(self, settings: Settings, host: Host, start: Callable[[Credentials], Awaitable[None]]) -> None:
        self._settings = settings
        self._host = host
        self._start = start
        self.token = secrets.token_urlsafe(24)
        self._state = secrets.token_urlsafe(24)  # Travels through GitHub, and guards the form against other sites.
        self._in_turn = asyncio.Lock()
        self._is_open = settings.credentials is None

    async def show(self, request: web.Request) -> web.Response:
        if _same(request.query.get("token", "").strip(), self.token):
            # From here on a cookie carries it, which keeps it out of the address bar.
            response = web.Response(status=303, headers={"Location": "/"})
            response.set_cookie(_COOKIE, self.token, httponly=True, samesite="Lax")
            return response
        if not self._is_owner(request):
            is_wrong = "token" in request.query
            return page("locked", 403 if is_wrong else 200, is_wrong=is_wrong)
        return self._form(Choices(manifest.defaults()["name"], f"{_origin(request)}/webhook"), {})

    async def confirm(self, request: web.Request) -> web.Response:
        self._admit(request)
        form = {name: value.strip() for name, value in (await request.post()).items() if isinstance(value, str)}
        self._check_state(form.get("state", ""))
        choices = Choices(
            form.get("name", ""),
            form.get("webhook_url", ""),
            form.get("organization", ""),
            resolve_threads="resolve_threads" in form,
            public="public" in form,
        )
        if problems := choices.problems(self._settings.web_url):
            return self._form(choices, problems)
        owner = f"/organizations/{choices.organization}" if choices.organization else ""
        registration = manifest.manifest_for(choices, f"{_origin(request)}/setup/callback")
        return page(
            "confirm",
            action=f"{self._settings.web_url}{owner}/settings/apps/new?state={self._state}",
            organization=choices.organization,
            manifest=registration,
            manifest_json=json.dumps(registration),
        )

    async def finish(self, request: web.Request) -> web.Response:
        async with self._in_turn:
            self._admit(request)
            self._check_state(request.query.get("state", ""))
            code = request.query.get("code", "")
            if not re.fullmatch(r"[\w-]+", code, re.ASCII):
                return page("failed", 400, cause="GitHub sent no code.")
            try:
                app = await Api(self._host, Token("")).write("POST", f"/app-manifests/{code}/conversions")
            except GitHubError as error:
                return page("failed", 502, cause=logs.redact(str(error)))
            self._is_open = False
            created = Credentials(str(app["id"]), app["pem"], app["webhook_secret"] or secrets.token_hex(20))
            credentials.save(created, self._settings.api_url)
            log.info("App registered", app_id=created.app_id, saved_in=str(credentials.SAVED_FILE))
            await self._start(created)
            secret_is_set = bool(app["webhook_secret"]) or await self._set_secret(created)
        response = page(
            "done",
            name=app["name"],
            install_url=f"{app['html_url']}/installations/new",
            saved_in=credentials.SAVED_FILE,
            secret_is_set=secret_is_set,
        )
        response.del_cookie(_COOKIE)
        return response

    async def _set_secret(self, created: Credentials) -> bool:
        api = App(self._host, created.app_id, created.private_key).api
        try:
            await api.write("PATCH", "/app/hook/config", {"secret": created.webhook_secret}, idempotent=True)
        except GitHubError as error:
            log.error("cannot set the webhook secret", error=str(error))
            return False
        return True

    def _form(self, choices: Choices, problems: dict[str, str]) -> web.Response:
        return page(
            "setup",
            400 if problems else 200,
            choices=choices,
            problems=problems,
            state=self._state,
            permissions=manifest.defaults()["default_permissions"],
            reasons=manifest.REASONS,
        )

    def _is_owner(self, request: web.Request) -> bool:
        # Not by address: behind a tunnel or a proxy, every visitor comes from this machine.
        return _same(request.cookies.get(_COOKIE, ""), self.token)

    def _admit(self, request: web.Request) -> None:
        if not self._is_open:
            raise web.HTTPNotFound(text="This App is set up already.\n")
        if not self._is_owner(request):
            raise web.HTTPForbidden(text="Open the link that the server printed when it started.\n")

    def _check_state(self, state: str) -> None:
        if not _same(state, self._state):
            raise web.HTTPForbidden(text="This request did not start on the set-up page.\n")


def _same(given: str, secret: str) -> bool:
    return given.isascii() and hmac.compare_digest(given, secret)


def _origin(request: web.Request) -> str:
    """This server as the browser sees it, perhaps through a proxy."""
    if origin := web_address(request.headers.get("Origin", "")):
        return str(origin.origin())
    is_secure = request.headers.get("X-Forwarded-Proto") == "https"
    return f"{'https' if is_secure else request.scheme}://{request.host}"
