"""`/recheck` and `/accept`: finding them in a comment, who may give them, and the reaction."""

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

_COMMAND = re.compile(r"/(recheck|accept)(?:\s+(.*))?", re.IGNORECASE)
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


def commands_in(body: str) -> list[tuple[str, str]]:
    """Each command's name, and the rest of its line."""
    lines = re.split(r"\r\n?|\n", body, maxsplit=_MOST_LINES)[:_MOST_LINES]
    if not any(_COMMAND.fullmatch(line.strip()) for line in lines):
        return []
    found = [command for line in _plain_lines("\n".join(lines)) if (command := _COMMAND.fullmatch(line))]
    return [(command[1].lower(), (command[2] or "")[:_LONGEST_ARGUMENT]) for command in found[:_MOST_COMMANDS]]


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
    if command.by_author and not command.accepts:
        return command
    if await _may_write(remote, command.user):
        return command
    return msgspec.structs.replace(command, accepts=()) if command.by_author and command.recheck else None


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
