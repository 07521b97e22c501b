"""Turns a webhook into a job, with no call to GitHub."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from bot.github.api.checks import CHECK_NAME
from bot.github.commands.parsing import NAMES, Command, commands_in

_Sha = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]*\Z")]
_Fields = dict[str, Any] | None


class Job(msgspec.Struct, frozen=True):
    """A pull request to review. Jobs outlive releases: fields may be added, with defaults, and never changed."""

    installation: int
    repository: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]+/[\w.-]+\Z")]
    number: int = 0  # 0 for a check suite, whose pull requests are still to be found.
    head: _Sha = ""  # Empty for whatever the head is by then.
    queue_base: _Sha = ""  # Only for a merge group, which `head` then is: its parent.
    updated_at: str = ""  # Of the pull request, to tell a stale job from an API that lags.
    force: bool = False  # Rewrites the check run even if nothing has changed.
    command: Command | None = None
    # More of what the webhook announced, by which an API that lags is known.
    former_head: str = ""
    base_branch: str = ""
    is_ready: bool = False
    is_closed: bool = False

    @property
    def key(self) -> str:
        """Jobs with the same key must run one at a time."""
        return f"{self.repository}#{self.number}"

    @property
    def external_id(self) -> str:
        """Kept in the check run, because the event of its Re-run button names no pull request from a fork."""
        return f"{self.number}:{self.queue_base}" if self.queue_base else str(self.number)


class UnreadableEvent(Exception):
    """The payload is not what GitHub sends. The message quotes no value from it."""


def job_for(event: str, payload: Any) -> Job | None:
    """None where there is nothing to do. Raises `UnreadableEvent`."""
    try:
        fields = _READERS[event](payload) if event in _READERS else None
        if fields is None:
            return None
        place = {"installation": payload["installation"]["id"], "repository": payload["repository"]["full_name"]}
        return msgspec.convert(place | fields, Job)
    except KeyError as error:
        raise UnreadableEvent(f"it lacks the field {error}") from None
    except (AttributeError, LookupError, TypeError, msgspec.ValidationError) as error:
        raise UnreadableEvent(f"a field is not as expected: {error}") from None


def rerun_fields(external_id: str) -> _Fields:
    found = re.fullmatch(r"([0-9]{1,10})(?::([0-9a-f]+))?", external_id)
    return {"number": int(found[1]), "queue_base": found[2] or "", "force": True} if found else None


def _pull_request(payload: Any) -> _Fields:
    action, pull = payload["action"], payload["pull_request"]
    has_new_base = action == "edited" and "base" in payload["changes"]
    if not has_new_base and action not in ("opened", "reopened", "synchronize", "ready_for_review", "closed"):
        return None
    return {
        "number": pull["number"],
        "head": pull["head"]["sha"],
        "updated_at": pull.get("updated_at") or "",
        "former_head": payload.get("before") or "",
        "base_branch": pull["base"]["ref"] if has_new_base else "",
        "is_ready": action == "ready_for_review",
        "is_closed": action == "closed",
    }


def _issue_comment(payload: Any) -> _Fields:
    return _comment(payload, payload["issue"], 0) if payload["issue"].get("pull_request") is not None else None


def _review_comment(payload: Any) -> _Fields:
    comment = payload["comment"]
    return _comment(payload, payload["pull_request"], comment.get("in_reply_to_id") or comment["id"])


def _comment(payload: Any, pull: Any, thread: int) -> _Fields:
    comment = payload["comment"]
    if payload["action"] != "created" or comment["user"].get("type") == "Bot":
        return None
    if not (commands := commands_in(comment["body"])):
        return None
    command = {
        "comment_id": comment["id"],
        "user": comment["user"]["login"],
        "created_at": comment.get("created_at") or f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
        "by_author": comment["user"]["login"] == (pull.get("user") or {}).get("login"),  # Null once deleted.
        "thread": thread,
        "recheck": any(name == "recheck" for name, _ in commands),
        "accepts": [argument for name, argument in commands if name == "accept"],
        "unaccepts": [argument for name, argument in commands if name == "unaccept"],
        "help": any(name == "help" for name, _ in commands),
        "unknown": [name for name, _ in commands if name not in (*NAMES, "help")],
    }
    return {"number": pull["number"], "force": command["recheck"], "command": command}


def _check_run(payload: Any) -> _Fields:
    run = payload["check_run"]
    if payload["action"] != "rerequested" or run["name"] != CHECK_NAME:
        return None
    return {"head": run["head_sha"], **(rerun_fields(run.get("external_id") or "") or {"force": True})}


def _check_suite(payload: Any) -> _Fields:
    return {"head": payload["check_suite"]["head_sha"], "force": True} if payload["action"] == "rerequested" else None


def _merge_group(payload: Any) -> _Fields:
    group = payload["merge_group"]
    queued = re.search(r"/pr-([0-9]{1,10})-[0-9a-f]+$", group["head_ref"])
    if payload["action"] != "checks_requested":
        return None
    if not queued:
        raise UnreadableEvent("its head_ref names no pull request")
    return {"number": int(queued[1]), "head": group["head_sha"], "queue_base": group["base_sha"]}


_READERS: dict[str, Callable[[Any], _Fields]] = {
    "pull_request": _pull_request,
    "issue_comment": _issue_comment,
    "pull_request_review_comment": _review_comment,
    "check_run": _check_run,
    "check_suite": _check_suite,
    "merge_group": _merge_group,
}
EVENTS = tuple(_READERS)
