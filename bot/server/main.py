"""The two processes, `serve` and `worker`: how they start and how they stop."""

import asyncio
import ctypes
import gc
import os
import signal
import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, suppress

import structlog
from aiohttp import web
from yarl import URL

from bot.errors import UserError
from bot.github.api.client import Host, new_session
from bot.server import logs, metrics
from bot.server.credentials import SAVED_FILE
from bot.server.queue.store import Store, open_store
from bot.server.routes import Site
from bot.server.settings import Settings, read_settings

_LAST_SECOND = 24  # Of a shutdown. What is unfinished then is in the database, as after a crash.
_BACKLOG = 1024
# After each word with the database, its thread waits so long for a busy event loop. Python's own 5 ms add up to
# seconds in a burst of webhooks.
_SWITCH_SECONDS = 0.001
_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES = -3, 512 * 1024
_ANY_ADDRESS = ("0.0.0.0", "::")

log = structlog.get_logger()


def serve() -> int:
    settings = read_settings(os.environ)
    if settings.credentials is None and not os.access(SAVED_FILE.parent, os.W_OK):
        raise UserError("set APP_ID, PRIVATE_KEY and WEBHOOK_SECRET, or start in a folder where set-up can save them")
    return _run(settings, settings.port, is_worker=False)


def worker() -> int:
    settings = read_settings(os.environ)
    if settings.uses_sqlite:
        raise UserError("a worker needs a PostgreSQL DATABASE_URL; on SQLite, `manifest-review serve` does the work")
    if settings.credentials is None:
        raise UserError("a worker needs the App's credentials: set APP_ID, PRIVATE_KEY and WEBHOOK_SECRET")
    return _run(settings, settings.worker_port, is_worker=True)


def _run(settings: Settings, port: int | None, *, is_worker: bool) -> int:
    logs.configure(settings.log_level)
    sys.setswitchinterval(_SWITCH_SECONDS)
    _return_freed_memory()
    # Bound first: a webhook that comes during start-up waits in the backlog.
    bound = nullcontext() if port is None else _bind(settings.host, port)
    with bound as listener, open_store(settings.database_url) as store:
        asyncio.run(_until_stopped(settings, store, listener, is_worker))
    log.info("stopped")
    return 0


async def _until_stopped(settings: Settings, store: Store, listener: socket.socket | None, is_worker: bool) -> None:
    stopping = _stop_on_signals()
    async with AsyncExitStack() as stack:
        host = Host(await stack.enter_async_context(new_session()), settings.api_url, metrics.count_api_call)
        site = Site(settings, host, store, await stack.enter_async_context(AsyncExitStack()))
        if settings.credentials:
            await site.start(settings.credentials)
        url = None
        if listener:
            url = await stack.enter_async_context(_listening(site.application(is_worker=is_worker), listener))
        gc.freeze()  # What is loaded stays, and need not be walked again.
        log.info("started", role="worker" if is_worker else "serve", url=url)
        if settings.credentials is None:
            print(f"To set up the App, open {url}/?token={site.setup.token}", flush=True)
        await stopping.wait()
        log.info("stopping")


def _return_freed_memory() -> None:
    """Left to itself, glibc soon keeps blocks of up to 32 MB for later, and the process is far larger than its data."""
    with suppress(AttributeError):  # Another C library.
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)


def _bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=host == "::")
    except (OSError, TypeError, ValueError) as error:
        raise UserError(f"cannot listen on {host}, port {port}: {error}") from None


@asynccontextmanager
async def _listening(application: web.Application, listener: socket.socket) -> AsyncIterator[str]:
    # No access log: it would hold the set-up link. No inflating of a body whose signature is still unchecked.
    runner = web.AppRunner(application, access_log=None, auto_decompress=False, shutdown_timeout=1)
    await runner.setup()
    await web.SockSite(runner, listener, backlog=_BACKLOG).start()
    address, port, *_ = listener.getsockname()
    try:
        yield str(URL.build(scheme="http", host="localhost" if address in _ANY_ADDRESS else address, port=port))
    finally:
        await runner.cleanup()


def _stop_on_signals() -> asyncio.Event:
    loop = asyncio.get_running_loop()
    stopping = asyncio.Event()

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Platforms repeat it.
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A person who repeats it means now.
        # DBOS's threads wait for ever for a database that is down.
        deadline = threading.Timer(_LAST_SECOND, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        loop.call_soon_threadsafe(stopping.set)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    return stopping
