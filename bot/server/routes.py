"""The HTTP routes, joined in one place."""

from contextlib import AsyncExitStack

from aiohttp import web

from bot.github.api.client import Host
from bot.server import status, webhook
from bot.server.credentials import Credentials
from bot.server.queue.store import Store
from bot.server.service import Service, running
from bot.server.settings import Settings
from bot.server.setup import Setup


class Site:
    """It has no service until it has credentials. `lifetime` ends the service."""

    def __init__(self, settings: Settings, host: Host, store: Store, lifetime: AsyncExitStack) -> None:
        self._settings = settings
        self._host = host
        self._store = store
        self._lifetime = lifetime
        self._service: Service | None = None
        self._bodies = webhook.memory_for_bodies()
        self.setup = Setup(settings, host, self.start)

    async def start(self, credentials: Credentials) -> None:
        service = running(self._settings, credentials, self._host, self._store)
        self._service = await self._lifetime.enter_async_context(service)

    def application(self, *, is_worker: bool) -> web.Application:
        application = web.Application()
        application.add_routes([web.get("/healthz", self._health), web.get("/metrics", self._metrics)])
        if not is_worker:
            application.add_routes(
                [
                    web.get("/", self._home),
                    web.post("/webhook", self._webhook),
                    web.post("/setup", self.setup.confirm),
                    web.get("/setup/callback", self.setup.finish, allow_head=False),
                ]
            )
        return application

    async def _home(self, request: web.Request) -> web.Response:
        return status.status_page(self._settings, self._service) if self._service else await self.setup.show(request)

    async def _webhook(self, request: web.Request) -> web.Response:
        return await webhook.receive(request, self._service, self._bodies)

    async def _health(self, _: web.Request) -> web.Response:
        return status.health(self._service)

    async def _metrics(self, _: web.Request) -> web.Response:
        return status.exposition()
