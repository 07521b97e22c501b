"""The server's settings, from environment variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec
from yarl import URL

from bot.errors import UserError
from bot.github.api.client import DEFAULT_API_URL
from bot.isolation.messages import Limits
from bot.server import credentials as app_credentials
from bot.server.credentials import Credentials

SQLITE_PREFIX = "sqlite:///"
_WRITES_PER_HOUR = 500

_Port = Annotated[int, msgspec.Meta(ge=0, le=65535)]
_Seconds = Annotated[float, msgspec.Meta(ge=1, le=86400)]


class _Variables(msgspec.Struct, rename="upper"):
    host: str | None = None
    port: _Port | None = None
    worker_port: _Port | None = None
    github_api_url: str = DEFAULT_API_URL
    database_url: str = f"{SQLITE_PREFIX}manifest-review.sqlite"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    review_timeout_seconds: Annotated[float, msgspec.Meta(ge=1, le=600)] = Limits().seconds
    review_memory_mib: Annotated[int, msgspec.Meta(ge=128, le=2**20)] = Limits().memory_mib
    review_cores: Annotated[int, msgspec.Meta(ge=1)] | None = None
    writes_per_hour: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None
    catch_up_seconds: _Seconds = 300
    takeover_seconds: _Seconds = 45


@dataclass(frozen=True)
class Settings:
    credentials: Credentials | None
    host: str
    port: int
    worker_port: int | None
    api_url: str
    database_url: str = field(repr=False)
    log_level: str
    limits: Limits
    cores: int | None
    writes_per_hour: int
    catch_up_seconds: float
    takeover_seconds: float

    @property
    def uses_sqlite(self) -> bool:
        return self.database_url.startswith(SQLITE_PREFIX)

    @property
    def web_url(self) -> str:
        """Where people reach this GitHub: without `/api/v3` on Enterprise Server, and without `api.` elsewhere."""
        api = URL(self.api_url)
        return str(api.origin() if api.path != "/" else api.with_host(str(api.host).removeprefix("api.")).origin())


def read_settings(environment: Mapping[str, str]) -> Settings:
    given: dict[str, Any] = {name: value for name, value in environment.items() if value}
    if not given.keys() & app_credentials.VARIABLES:
        given = app_credentials.saved_variables() | given
    if "LOG_LEVEL" in given:
        given["LOG_LEVEL"] = given["LOG_LEVEL"].lower()
    try:
        variables = msgspec.convert(given, _Variables, strict=False)
    except msgspec.ValidationError as error:
        problem, _, name = str(error).rpartition(" - at `$.")
        raise UserError(f"{name.rstrip('`')} is not valid: {problem.replace(' | null', '')}") from None
    # A platform that hands out a port expects it to be reachable. Someone trying the server out does not.
    is_hosted = variables.port is not None or variables.worker_port is not None
    api_url = _api_url(variables.github_api_url)
    usual_writes = 0 if api_url.endswith("/api/v3") else _WRITES_PER_HOUR  # Enterprise Server comes with no limit.
    return Settings(
        credentials=app_credentials.read_credentials(given),
        host=variables.host or ("0.0.0.0" if is_hosted else "127.0.0.1"),
        port=3000 if variables.port is None else variables.port,
        worker_port=variables.worker_port,
        api_url=api_url,
        database_url=_database_url(variables.database_url),
        log_level=variables.log_level,
        limits=Limits(variables.review_timeout_seconds, variables.review_memory_mib),
        cores=variables.review_cores,
        writes_per_hour=usual_writes if variables.writes_per_hour is None else variables.writes_per_hour,
        catch_up_seconds=variables.catch_up_seconds,
        takeover_seconds=variables.takeover_seconds,
    )


def web_address(text: str) -> URL | None:
    try:
        url = URL(text.strip())
        return url if url.scheme in ("http", "https") and url.host else None
    except ValueError:
        return None


def _api_url(text: str) -> str:
    if url := web_address(text):
        return str(url).rstrip("/")
    raise UserError("GITHUB_API_URL must be a URL such as https://api.github.com or https://HOST/api/v3")


def _database_url(text: str) -> str:
    if text.startswith(("postgres://", "postgresql://", SQLITE_PREFIX)):
        return text
    raise UserError("DATABASE_URL must look like postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH")
