"""REST and GraphQL calls with one credential, on gidgethub. Every failure comes out as a `GitHubError`."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple, Protocol, TypeVar

import aiohttp
import gidgethub
import msgspec
from gidgethub import sansio
from yarl import URL

from bot.github.api.errors import RateLimited, Refused, ReplyTooLarge, Unavailable
from bot.github.api.spool import Spool
from bot.memory import MIB

T = TypeVar("T")

DEFAULT_API_URL = "https://api.github.com"
MAX_REPLY_BYTES = 16 * MIB
_API_VERSION = "2022-11-28"
_MOST_CALLS_AT_ONCE = 50  # GitHub allows a credential 100, over all machines.
_DEFAULT_RATE_LIMIT_WAIT = 60
_SMALL_REPLY_BYTES = 64 * 1024
_GRAPHQL_STATUS = {"FORBIDDEN": 403, "INSUFFICIENT_SCOPES": 403, "NOT_FOUND": 404, "UNPROCESSABLE": 422}


def new_session() -> aiohttp.ClientSession:
    # No limit on connections here: each credential has its own, so that one cannot hold up the others.
    connector = aiohttp.TCPConnector(limit=0)
    timeout = aiohttp.ClientTimeout(total=120, sock_connect=10, sock_read=30)
    return aiohttp.ClientSession(
        connector=connector, timeout=timeout, cookie_jar=aiohttp.DummyCookieJar(), trust_env=True
    )


class Host(NamedTuple):
    """A GitHub, and how to talk to it."""

    session: aiohttp.ClientSession
    api_url: str = DEFAULT_API_URL
    # Told the method, or "GRAPHQL", and the status of every call. 0 is a call with no answer.
    on_call: Callable[[str, int], None] = lambda method, status: None
    retry_delays: Sequence[float] = (0.5, 2, 5)
    settling_seconds: float = 2  # GitHub may still finish a write after it has answered 502.

    @property
    def graphql_url(self) -> str:
        return self.api_url.rstrip("/").removesuffix("/v3") + "/graphql"

    async def retrying(self, attempt: Callable[[], Awaitable[T]]) -> T:
        for delay in self.retry_delays:
            try:
                return await attempt()
            except Unavailable:
                await asyncio.sleep(delay)
        return await attempt()


class Credential(Protocol):
    async def token(self) -> str:
        """What to send as the bearer token; empty to send none."""

    def discard(self, token: str) -> bool:
        """Told that GitHub refused this token. True if there may be a better one."""

    def is_new(self, token: str) -> bool:
        """Whether it may not have reached all of GitHub's servers yet."""


class Token(NamedTuple):
    """A credential that never changes."""

    value: str

    async def token(self) -> str:
        return self.value

    def discard(self, token: str) -> bool:
        return False

    def is_new(self, token: str) -> bool:
        return False


class Api:
    """`before_write` is awaited before each call that creates content, and may raise `RateLimited`."""

    def __init__(
        self,
        host: Host,
        credential: Credential,
        before_write: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self.host = host
        self.credential = credential
        self._slots = asyncio.Semaphore(_MOST_CALLS_AT_ONCE)
        self._before_write = before_write
        self._limited_until = 0.0
        self._accepted_token = ""

    async def get(self, url: str, limit: int = MAX_REPLY_BYTES) -> Any:
        return (await self.page(url, limit))[0]

    async def page(self, url: str, limit: int = MAX_REPLY_BYTES) -> tuple[Any, str | None]:
        """A reply, and the address of the next page."""
        return await self.host.retrying(lambda: self._with_token(partial(self._send, "GET", url, None, limit=limit)))

    async def write(self, method: str, url: str, data: Any = None, *, idempotent: bool = False) -> Any:
        """Sent only once unless it is idempotent: after `Unavailable`, look whether it took effect."""
        if idempotent:
            return (await self.host.retrying(lambda: self._call(method, url, data)))[0]
        try:
            return (await self._call(method, url, data))[0]
        except Unavailable:
            await asyncio.sleep(self.host.settling_seconds)
            raise

    async def graphql(
        self,
        query: str,
        variables: Mapping[str, Any],
        *,
        tolerate: Callable[[int, Collection[Any]], bool] | None = None,
    ) -> Any:
        """A query or an idempotent mutation. An error that `tolerate(status, path)` accepts leaves its field null."""

        async def attempt(token: str) -> Any:
            data, writes = {"query": query, "variables": variables}, query.lstrip().startswith("mutation")
            reply, _ = await self._send("POST", self.host.graphql_url, data, token, writes=writes)
            for error in reply.get("errors") or ():
                status = _GRAPHQL_STATUS.get(error.get("type"))
                if status is None:
                    raise Unavailable(f"GitHub could not answer a query: {error.get('message')!r}")
                if not (tolerate and tolerate(status, error.get("path") or ())):
                    raise Refused(status, error.get("message", ""))
            return reply["data"]

        return await self.host.retrying(lambda: self._with_token(attempt))

    async def _call(self, method: str, url: str, data: Any) -> tuple[Any, str | None]:
        return await self._with_token(partial(self._send, method, url, data, writes=True))

    async def _with_token(self, send: Callable[[str], Awaitable[T]]) -> T:
        token = await self.credential.token()
        try:
            return await self._once_replicated(send, token)
        except Refused as refusal:
            if refusal.status != HTTPStatus.UNAUTHORIZED or not self.credential.discard(token):
                raise
        return await self._once_replicated(send, await self.credential.token())

    async def _once_replicated(self, send: Callable[[str], Awaitable[T]], token: str) -> T:
        """For some seconds GitHub may not know a new token (401), or its permissions (403). Another would be newer."""
        for delay in self.host.retry_delays:
            try:
                return await send(token)
            except Refused as refusal:
                is_unknown = refusal.status == HTTPStatus.UNAUTHORIZED and token != self._accepted_token
                if not (is_unknown or refusal.status == HTTPStatus.FORBIDDEN) or not self.credential.is_new(token):
                    raise
            await asyncio.sleep(delay)
        return await send(token)

    async def _send(
        self, method: str, url: str, data: Any, token: str, *, writes: bool = False, limit: int = MAX_REPLY_BYTES
    ) -> tuple[Any, str | None]:
        url = sansio.format_url(url, None, base_url=self.host.api_url)
        headers = sansio.create_headers("manifest-review") | {"x-github-api-version": _API_VERSION}
        async with self._slots:
            if (wait := self._limited_until - time.monotonic()) > 0:
                raise RateLimited(wait)
            if writes and self._before_write:
                await self._before_write()
            status, spool = 0, Spool(_SMALL_REPLY_BYTES)
            try:
                async with self.host.session.request(
                    method,
                    url,
                    headers=headers,
                    json=data,
                    allow_redirects=method == "GET",  # A redirect would turn a POST into a GET.
                    middlewares=[_bearing(token, url)],
                ) as response:
                    await _receive(response, spool, limit)
                body, status = spool.read(0, spool.size), response.status
            except (aiohttp.ClientError, TimeoutError) as error:
                raise Unavailable(f"GitHub could not be reached ({type(error).__name__})") from None
            finally:
                spool.close()
                self.host.on_call("GRAPHQL" if url == self.host.graphql_url else method, status)
            if _is_rate_limit(status, response.headers, body):
                wait = _rate_limit_wait(response.headers)
                self._limited_until = time.monotonic() + wait
                raise RateLimited(wait)
            if status < HTTPStatus.BAD_REQUEST:
                self._accepted_token = token
            return _deciphered(status, response.headers, body)


async def _receive(response: aiohttp.ClientResponse, body: Spool, limit: int) -> None:
    """Many replies arrive at once, and are parsed one at a time."""
    async for piece in response.content.iter_any():
        if body.size + len(piece) > limit:
            raise ReplyTooLarge(limit)
        body.append(piece)


def _bearing(token: str, url: str) -> aiohttp.ClientMiddlewareType:
    """Trusting the environment for its proxies, aiohttp also takes a login from ~/.netrc, and refuses to send that
    beside a header of ours. So ours takes its place at the last moment."""

    async def authorize(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
        request.headers.popall("Authorization", None)
        if token and request.url.origin() == URL(url).origin():  # It does not follow a redirect to another host.
            request.headers["Authorization"] = f"Bearer {token}"
        return await send(request)

    return authorize


def _deciphered(status: int, headers: Mapping[str, str], body: bytes) -> tuple[Any, str | None]:
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise Unavailable(f"GitHub answered {status}", status)
    try:
        # gidgethub would parse a decoded copy, at up to 4 bytes a character.
        is_success = status < HTTPStatus.MULTIPLE_CHOICES
        _, _, next_url = sansio.decipher_response(status, headers, b"" if is_success else body)
        data = msgspec.json.decode(body)
    except gidgethub.HTTPException as error:
        raise Refused(status, str(error)) from None
    except (ValueError, msgspec.DecodeError):
        data = next_url = None
    if not isinstance(data, dict | list):
        raise Unavailable(f"GitHub answered {status} with something that is not JSON")
    return data, next_url


def _is_rate_limit(status: int, headers: Mapping[str, str], body: bytes) -> bool:
    if status == HTTPStatus.FORBIDDEN:
        return "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0" or b"rate limit" in body.lower()
    if status == HTTPStatus.UNPROCESSABLE_ENTITY:
        return b"was submitted too quickly" in body
    if status == HTTPStatus.OK and b'"RATE_LIMIT' in body:  # GraphQL says it among its errors.
        reply = msgspec.json.decode(body)
        errors = reply.get("errors") if isinstance(reply, dict) else None
        return any(str(error.get("type")).startswith("RATE_LIMIT") for error in errors or ())
    return status == HTTPStatus.TOO_MANY_REQUESTS


def _rate_limit_wait(headers: Mapping[str, str]) -> float:
    if headers.get("retry-after", "").isdecimal():
        return max(int(headers["retry-after"]), 1)
    limit = sansio.RateLimit.from_http(headers)
    if limit is not None and not limit.remaining:
        return max(limit.reset_datetime.timestamp() - time.time(), 1)
    return _DEFAULT_RATE_LIMIT_WAIT
