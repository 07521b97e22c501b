"""The App's identity: its JWT, and a token for each installation."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import cast

from cachetools import LRUCache
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from gidgethub.apps import get_jwt

from bot.errors import UserError
from bot.github.api.cache import ObjectCache
from bot.github.api.client import Api, Host
from bot.github.api.remote import Remote

_TOKEN_SECONDS = 55 * 60  # They last an hour.
_REPLICATION_SECONDS = 10
_MOST_INSTALLATIONS = 2000


class App:
    """One for each process and event loop. `before_write` is told the installation, and may raise `RateLimited`."""

    def __init__(
        self, host: Host, app_id: str, private_key: str, before_write: Callable[[int], Awaitable[None]] | None = None
    ) -> None:
        if not app_id.isdecimal():
            raise UserError("APP_ID must be the App's number, as its settings page shows it")
        self.host = host
        self._id = int(app_id)
        self.api = Api(host, _Jwt(app_id, _load_key(private_key)))
        self._cache = ObjectCache()
        self._before_write = before_write
        self._installations: LRUCache[int, Api] = LRUCache(_MOST_INSTALLATIONS)

    def installation(self, installation_id: int) -> Api:
        if installation_id not in self._installations:
            # Not through `self.api`: a rate limit on one installation's token must not hold up the others.
            minting = Api(self.host, self.api.credential)
            token = _InstallationToken(minting, installation_id)
            before_write = self._before_write and partial(self._before_write, installation_id)
            self._installations[installation_id] = Api(self.host, token, before_write)
        return self._installations[installation_id]

    def forget(self, installation_id: int) -> None:
        """A token keeps the permissions that it was made with, so drop it when they change."""
        self._installations.pop(installation_id, None)

    def repository(self, installation_id: int, name: str) -> Remote:
        return Remote(self.installation(installation_id), name, self._cache, installation_id, self._id)


class _Jwt:
    def __init__(self, app_id: str, key: RSAPrivateKey) -> None:
        self._app_id = app_id
        self._key = key

    async def token(self) -> str:
        # gidgethub passes the key on to PyJWT, which signs a hundred times faster with one that is loaded.
        return get_jwt(app_id=self._app_id, private_key=cast(bytes, self._key))

    def discard(self, token: str) -> bool:
        return False

    def is_new(self, token: str) -> bool:
        return False


class _InstallationToken:
    def __init__(self, api: Api, installation_id: int) -> None:
        self._api = api
        self._url = f"/app/installations/{installation_id}/access_tokens"
        self._lock = asyncio.Lock()
        self._token = ""
        self._expires = self._replicated = 0.0

    async def token(self) -> str:
        async with self._lock:
            if time.monotonic() >= self._expires:
                self._token = (await self._api.write("POST", self._url, idempotent=True))["token"]
                self._expires = time.monotonic() + _TOKEN_SECONDS
                self._replicated = time.monotonic() + _REPLICATION_SECONDS
        return self._token

    def discard(self, token: str) -> bool:
        if token == self._token:
            self._expires = 0.0
        return True

    def is_new(self, token: str) -> bool:
        return token == self._token and time.monotonic() < self._replicated


def _load_key(text: str) -> RSAPrivateKey:
    """Takes PEM as it is, with `\\n` for its line ends, or in base64: hosts differ in what a variable may hold."""
    try:
        pem = text.replace("\\n", "\n").encode() if "-----BEGIN" in text else base64.b64decode(text)
        key = load_pem_private_key(pem, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise UserError("the private key is not the RSA key in PEM form that GitHub issues for an App")
    return key
