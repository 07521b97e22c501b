"""`manifest-review review URL`: one pull request, with a person's token."""

import asyncio
import os
import re
from http import HTTPStatus
from urllib.parse import urlsplit

from bot.errors import UserError
from bot.github.api.cache import ObjectCache
from bot.github.api.client import DEFAULT_API_URL, Api, Host, Token, new_session
from bot.github.api.errors import GitHubError, Refused
from bot.github.api.remote import Remote
from bot.github.change import Change
from bot.github.events import Job
from bot.github.publishing.publisher import Publisher, Superseded
from bot.github.reading.pull import load_pull
from bot.isolation.sandbox import Sandbox
from bot.review.result import Report

_PULL_URL = re.compile(r"(?a)(?:https?://)?([\w.-]+)(?::\d+)?/([\w.-]+/[\w.-]+)/pull/([1-9]\d{0,8})(?:[/?#]\S*)?")


def review_url(url: str, *, post: bool) -> Report:
    """Posts no check run: only an App can."""
    found = _PULL_URL.fullmatch(url.strip())
    if not found:
        raise UserError("that is not the URL of a pull request, such as https://github.com/OWNER/REPO/pull/1")
    api_url = os.environ.get("GITHUB_API_URL") or DEFAULT_API_URL
    check_api_url(api_url, found[1].lower())
    job = Job(0, found[2], int(found[3]))
    token = os.environ.get("GITHUB_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise UserError("set GITHUB_TOKEN to a token that can read the repository (`gh auth token` prints yours)")
    try:
        return asyncio.run(_review(api_url, token, job, post))
    except Superseded:
        raise UserError(f"{job.key} changed during the review, so nothing was posted; run this again") from None
    except Refused as refusal:
        raise UserError(_explained(refusal, job)) from None
    except GitHubError as error:
        raise UserError(str(error)) from None


async def _review(api_url: str, token: str, job: Job, post: bool) -> Report:
    async with new_session() as session:
        remote = Remote(Api(Host(session, api_url), Token(token)), job.repository, ObjectCache())
        pull = await load_pull(remote, job.number)
        if post and not pull.is_open:
            raise UserError(f"{job.key} is closed; leave out --post to read its review")
        remote = remote._replace(name=pull.repository)
        change = await Change.between(remote, pull.base, pull.head)
        async with Sandbox() as sandbox:
            # Once it is merged, the latest release may hold the change, and would excuse every break.
            examined = await change.examine(pull.config, sandbox.review, with_release=pull.is_open)
        if examined.blocked:
            raise UserError(examined.bad_config)
        if post:
            await Publisher(remote, job, pull, change, examined).publish()
        return examined.report


def check_api_url(api_url: str, web_host: str) -> None:
    """The token goes only to `api_url`, never to a host that a URL names. So the two must be the same GitHub."""
    try:
        parts = urlsplit(api_url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UserError("GITHUB_API_URL must be a URL such as https://HOST/api/v3")
    is_local_proxy = parts.hostname in ("127.0.0.1", "::1", "localhost")
    if not is_local_proxy and web_host.removeprefix("www.") not in (
        parts.hostname,
        parts.hostname.removeprefix("api."),
    ):
        raise UserError(f"the pull request is on {web_host}, but GITHUB_API_URL stands for {parts.hostname}; set it")


def _explained(refusal: Refused, job: Job) -> str:
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        return "GitHub refused GITHUB_TOKEN: it is wrong or has expired"
    if refusal.status == HTTPStatus.NOT_FOUND:
        return f"there is no pull request {job.key} that GITHUB_TOKEN can read"
    return str(refusal)
