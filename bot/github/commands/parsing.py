"""Commands: finding them in a comment, who may give them, and the reaction."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from itertools import pairwise
from typing import Literal
from urllib.parse import quote

import msgspec
from markdown_it import MarkdownIt

from bot.github.api.errors import Refused
from bot.github.api.remote import Remote

NAMES = ("recheck", "accept", "unaccept")
_LONG_FORM = "manifest-review"
_COMMAND = re.compile(r"/([a-z-]{1,20})(?:\s+(.*))?", re.IGNORECASE)
_MOST_COMMANDS = 20
_LONGEST_ARGUMENT = 400
_MOST_LINES = 500  # Anyone may comment, and 30,000 short lines would hold up the server for seconds.
# Only what decides whether a line is quoted or code. Links and emphasis are slow on hostile text.
_MARKDOWN = MarkdownIt("zero", {"html": True}).enable(
    ["blockquote", "list", "code", "fence", "html_block", "heading", "backticks", "newline"]
)


class Command(msgspec.Struct, frozen=True):
    """All that one comment asks for."""

    comment_id: int
    user: str
    created_at: str
    by_author: bool  # Of the pull request.
    thread: int = 0  # The id of the thread's first comment; 0 in the conversation.
    recheck: bool = False
    accepts: tuple[str, ...] = ()  # What follows each `/accept`.
    unaccepts: tuple[str, ...] = ()
    help: bool = False
    unknown: tuple[str, ...] = ()  # Words that are meant for this App, and name no command.
    lacks_access: bool = False  # It asked for more than its writer may.

    @property
    def changes_acceptance(self) -> bool:
        return bool(self.accepts) != bool(self.unaccepts)

    @property
    def needs_review(self) -> bool:
        return self.recheck or self.changes_acceptance


def commands_in(body: str) -> list[tuple[str, str]]:
    """Each command's name, and the rest of its line."""
    lines = re.split(r"\r\n?|\n", body, maxsplit=_MOST_LINES)[:_MOST_LINES]
    if not any(_command_on(line.strip()) for line in lines):
        return []
    return list(filter(None, map(_command_on, _plain_lines("\n".join(lines)))))[:_MOST_COMMANDS]


def _command_on(line: str) -> tuple[str, str] | None:
    """Other bots have commands too. Ours are those in the long form, and the short ones or a slip away from one."""
    if not (found := _COMMAND.fullmatch(line)):
        return None
    name, argument = found[1].lower(), (found[2] or "")[:_LONGEST_ARGUMENT]
    if name == _LONG_FORM:
        name, *rest = argument.split(maxsplit=1) or ["help"]
        return name.lower().removeprefix("/"), "".join(rest)
    alike = [known for known in NAMES if known[0] == name[0] and abs(len(known) - len(name)) <= 1]
    return (name, argument) if difflib.get_close_matches(name, alike, n=1, cutoff=0.8) else None


def _plain_lines(body: str) -> Iterator[str]:
    for opening, inline in pairwise(_MARKDOWN.parse(body)):
        if opening.type == "paragraph_open" and opening.level == 0:
            pieces = (
                "\n" if child.type.endswith("break") else f"{child.markup}{child.content}{child.markup}"
                for child in inline.children or ()
            )
            yield from (line.strip() for line in "".join(pieces).split("\n"))


async def permitted(remote: Remote, command: Command) -> Command | None:
    """As much of it as its writer may ask for."""
    if command.by_author and not (command.accepts or command.unaccepts):
        return command
    if await _may_write(remote, command.user):
        return command
    return msgspec.structs.replace(command, accepts=(), unaccepts=(), lacks_access=True) if command.by_author else None


async def _may_write(remote: Remote, user: str) -> bool:
    try:
        reply = await remote.api.get(f"{remote.url}/collaborators/{quote(user, safe='')}/permission")
    except Refused as refusal:
        if refusal.status != HTTPStatus.NOT_FOUND:
            raise
        return False
    return reply["permission"] in ("admin", "write")


async def react(remote: Remote, command: Command, content: Literal["+1", "confused", "eyes"]) -> None:
    url = f"{remote.url}/{'pulls' if command.thread else 'issues'}/comments/{command.comment_id}/reactions"
    with suppress(Refused):  # The comment may be gone, or the conversation locked.
        await remote.api.write("POST", url, {"content": content}, idempotent=True)
