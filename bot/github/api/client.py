"""REST and GraphQL calls with one credential, on gidgethub. Every failure comes out as a `GitHubError`."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple, Protocol, TypeVar

import aiohttp
import gidgethub
from gidgethub import sansio

from bot.github.api.errors import RateLimited, Refused, Unavailable

T = TypeVar("T")

DEFAULT_API_URL = "https://api.github.com"
_API_VERSION = "2022-11-28"
_MOST_CALLS_AT_ONCE = 50  # GitHub allows a credential 100, over all machines.
_DEFAULT_RATE_LIMIT_WAIT = 60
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


class Token(NamedTuple):
    """A credential that never changes."""

    value: str

    async def token(self) -> str:
        return self.value

    def discard(self, token: str) -> bool:
        return False


class Api:
    def __init__(self, host: Host, credential: Credential) -> None:
        self.host = host
        self.credential = credential
        self._slots = asyncio.Semaphore(_MOST_CALLS_AT_ONCE)
        self._limited_until = 0.0

    async def get(self, url: str) -> Any:
        return (await self.page(url))[0]

    async def page(self, url: str) -> tuple[Any, str | None]:
        """A reply, and the address of the next page."""
        return await self.host.retrying(lambda: self._call("GET", url))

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

        async def attempt() -> Any:
            reply, _ = await self._call("POST", self.host.graphql_url, {"query": query, "variables": variables})
            for error in reply.get("errors") or ():
                status = _GRAPHQL_STATUS.get(error.get("type"))
                if status is None:
                    raise Unavailable(f"GitHub could not answer a query: {error.get('message')!r}")
                if not (tolerate and tolerate(status, error.get("path") or ())):
                    raise Refused(status, error.get("message", ""))
            return reply["data"]

        return await self.host.retrying(attempt)

    async def _call(self, method: str, url: str, data: Any = None) -> tuple[Any, str | None]:
        token = await self.credential.token()
        try:
            return await self._send(method, url, data, token)
        except Refused as refusal:
            if refusal.status != HTTPStatus.UNAUTHORIZED or not self.credential.discard(token):
                raise
        return await self._send(method, url, data, await self.credential.token())

    async def _send(self, method: str, url: str, data: Any, token: str) -> tuple[Any, str | None]:
        url = sansio.format_url(url, None, base_url=self.host.api_url)
        headers = sansio.create_headers("manifest-review", jwt=token or None) | {"x-github-api-version": _API_VERSION}
        async with self._slots:
            if (wait := self._limited_until - time.monotonic()) > 0:
                raise RateLimited(wait)
            status = 0
            try:
                # A redirect would turn a POST into a GET.
                request = self.host.session.request(
                    method, url, headers=headers, json=data, allow_redirects=method == "GET"
                )
                async with request as response:
                    body, status = await response.read(), response.status
            except (aiohttp.ClientError, TimeoutError) as error:
                raise Unavailable(f"GitHub could not be reached ({type(error).__name__})") from None
            finally:
                self.host.on_call("GRAPHQL" if url == self.host.graphql_url else method, status)
        if _is_rate_limit(status, response.headers, body):
            wait = _rate_limit_wait(response.headers)
            self._limited_until = time.monotonic() + wait
            raise RateLimited(wait)
        return _deciphered(status, response.headers, body)


def _deciphered(status: int, headers: Mapping[str, str], body: bytes) -> tuple[Any, str | None]:
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise Unavailable(f"GitHub answered {status}")
    try:
        data, _, next_url = sansio.decipher_response(status, headers, body)
    except gidgethub.HTTPException as error:
        raise Refused(status, str(error)) from None
    except ValueError:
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
        reply = json.loads(body)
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
