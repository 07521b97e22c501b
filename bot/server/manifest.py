"""The App's manifest: `app.yml`, with what the set-up form adds to it."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from bot.server.settings import web_address

_PACKAGED = Path(__file__).with_name("app.yml")
_IN_CHECKOUT = Path(__file__).parents[2] / "app.yml"
_LONGEST_NAME = 34

REASONS = {
    "checks": "To report the result on every commit, as the check run named manifest-review.",
    "pull_requests": "To post the review and its suggestions, and to fold away comments once they are fixed.",
    "contents": "To read the manifests, old and new, and the configuration file.",
    "issues": "To hear /recheck and /accept. GitHub counts a pull request's conversation as an issue.",
    "merge_queues": "To report on a merge queue's commits, so that a required check does not stall it.",
    "metadata": "To see whether the author of a command has write access. Every App has this.",
}


class Choices(NamedTuple):
    name: str
    webhook_url: str
    organization: str = ""
    resolve_threads: bool = False
    public: bool = False

    def problems(self, github_url: str) -> dict[str, str]:
        found = {}
        if not 0 < len(self.name) <= _LONGEST_NAME:
            found["name"] = f"Give a name of at most {_LONGEST_NAME} characters."
        if not re.fullmatch(r"[\w-]*", self.organization, re.ASCII):
            found["organization"] = "Give the name as it stands in the organisation's URL."
        if web_address(self.webhook_url) is None:
            found["webhook_url"] = "Give a whole URL, starting with https://."
        elif _is_local(self.webhook_url) and not _is_local(github_url):
            found["webhook_url"] = "GitHub refuses an address on your own computer. Give a tunnel's or a public one."
        return found


def _is_local(url: str) -> bool:
    address = web_address(url)
    return bool(address and re.fullmatch(r"(.+\.)?localhost|127\.[\d.]+|0\.0\.0\.0|::1", str(address.host)))


def defaults() -> dict[str, Any]:
    return dict(yaml.safe_load((_PACKAGED if _PACKAGED.exists() else _IN_CHECKOUT).read_bytes()))


def manifest_for(choices: Choices, redirect_url: str) -> dict[str, Any]:
    manifest = defaults()
    webhook = web_address(choices.webhook_url)
    assert webhook is not None
    if choices.resolve_threads:
        manifest["default_permissions"]["contents"] = "write"
    return manifest | {
        "name": choices.name,
        "url": str(webhook.origin()),
        "hook_attributes": {"url": str(webhook if webhook.path != "/" else webhook / "webhook")},
        "redirect_url": redirect_url,
        "public": choices.public,
    }
