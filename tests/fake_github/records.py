"""What the fake keeps, as tests see it."""

import json
import time
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from aiohttp import web

APP_SLUG = "manifest-review"
BOT = f"{APP_SLUG}[bot]"
LONGEST_BODY = 65_536

# GitHub's ids have outgrown 32 bits.
_ids = count(2**31)


def new_id():
    return next(_ids)


class Refusal(Exception):
    """An error reply."""

    def __init__(self, status, message, errors=None, headers=None):
        super().__init__(message)
        self.status, self.errors, self.headers = status, errors, headers

    def response(self):
        body = {"message": str(self), "documentation_url": "https://docs.github.com/rest"}
        body |= {"errors": self.errors} if self.errors else {}
        return web.Response(
            text=json.dumps(body), status=self.status, headers=self.headers, content_type="application/json"
        )


def invalid(reason):
    return Refusal(422, "Unprocessable Entity", [reason])


def check_body(body):
    if not body:
        raise invalid("Body can't be blank")
    if len(body) > LONGEST_BODY:
        raise invalid(f"Body is too long (maximum is {LONGEST_BODY} characters)")
    return body


@dataclass(eq=False)
class Installation:
    id: int
    permissions: dict[str, str]
    token_lag: float = 0  # Seconds for which a new token gets 401.
    permission_lag: float = 0  # Seconds for which it gets 403.
    writes: list[float] = field(default_factory=list)  # When it created content.


@dataclass(eq=False)
class Caller:
    """Whoever holds a token: an installation, or a person."""

    login: str
    installation: Installation | None = None
    expires: float = float("inf")
    known_from: float = 0  # When the token has replicated,
    permitted_from: float = 0  # and when its permissions have.

    def holds(self, permission, level):
        return not self.installation or self.installation.permissions.get(permission) in (level, "write")

    def require(self, permission, level):
        if not self.holds(permission, level) or time.monotonic() < self.permitted_from:
            raise Refusal(403, "Resource not accessible by integration")

    def sees(self, repository):
        return not self.installation or repository.installation is self.installation


@dataclass(eq=False, kw_only=True)
class Written:
    user: str
    body: str
    created_at: str
    id: int = field(default_factory=new_id)
    reactions: list[str] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Review(Written):
    commit_id: str
    state: str = "COMMENTED"
    comments: list["ReviewComment"] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class ReviewComment(Written):
    """The first comment of a thread also stands for the thread."""

    review: Review = field(repr=False)
    path: str
    line: int
    start_line: int | None
    side: str
    spans_deletion: bool = False
    replies: list[Written] = field(default_factory=list)
    minimized: bool = False
    resolved: bool = False


@dataclass(eq=False)
class CheckRun:
    name: str
    head_sha: str
    started_at: str
    id: int = field(default_factory=new_id)
    external_id: str = ""
    status: str = "queued"
    conclusion: str | None = None
    completed_at: str | None = None
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[dict] = field(default_factory=list)


class Event(NamedTuple):
    name: str
    payload: dict[str, Any]
    guid: str


class Delivery(NamedTuple):
    id: int
    event: Event
    status: int  # 0 where nothing answered.
    seconds: float
    delivered_at: str
    redelivery: bool


@dataclass
class Call:
    method: str
    path: str
    operation: str  # The OpenAPI operation id, or "graphql".
    at: float
    installation: int | None = None
    status: int = 0  # 0 until it is answered, and for a reset connection.
    query: dict[str, str] = field(default_factory=dict)
    request: Any = None
    reply: bytes = b""  # Only with `keep_replies`.

    @property
    def writes(self):
        if self.operation == "graphql":
            return self.request["query"].lstrip().startswith("mutation")
        return self.method != "GET" and self.path.startswith("/repos/")
