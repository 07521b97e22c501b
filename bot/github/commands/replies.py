"""Answers a command with one reply: the help that it asked for, or why it was not carried out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote

from bot.github.api.errors import Refused
from bot.github.api.remote import Remote
from bot.github.commands.parsing import Command
from bot.github.markers import Marked, Marker, read_marker
from bot.report.markdown import code_span

_MOST_PAGES = 10  # Of the comments that came after the command.
_MOST_NOTES = 10

HELP = """\
| Comment | Who | Does |
|---|---|---|
| `/recheck` | The author, or write access | Reviews the pull request again. |
| `/accept REASON` in a finding's thread | Write access | Lets that finding pass. |
| `/accept RULE REASON` in the conversation | Write access | Lets the present findings of that rule pass. |
| `/unaccept` in a thread, `/unaccept RULE` in the conversation | Write access | Takes an acceptance back. |
| `/manifest-review help` | The author, or write access | Shows this table. |

Each also works in a long form, such as `/manifest-review accept REASON`. To ignore a finding for good, put \
`# manifest-review: ignore[RULE] REASON` above its line."""
CLOSED = "This pull request is closed, so it is no longer reviewed."
_NEEDS_WRITE_ACCESS = "Accepting a finding, or taking that back, needs write access to this repository."
_ONE_AT_A_TIME = "Nothing was changed: give `/accept` and `/unaccept` in separate comments."


def notes_on(command: Command) -> Iterator[str]:
    """What can be said without a review."""
    for name in command.unknown:
        yield f"There is no command {code_span(name)}."
    if command.lacks_access:
        yield _NEEDS_WRITE_ACCESS
    if command.accepts and command.unaccepts:
        yield _ONE_AT_A_TIME
    if command.help or command.unknown:
        yield HELP


async def reply(remote: Remote, number: int, command: Command, notes: Sequence[str]) -> None:
    """Posts nothing where there are no notes, or where an earlier run of the job has replied."""
    if not notes:
        return
    listing = f"{remote.url}/{'pulls' if command.thread else 'issues'}/{number}/comments"
    text = "\n\n".join(list(dict.fromkeys(notes))[:_MOST_NOTES])
    body = Marked(Marker(answers=command.comment_id), text).body

    async def attempt() -> None:
        if not await _has_reply(remote, listing, command):
            url = f"{listing}/{command.thread}/replies" if command.thread else listing
            await remote.api.write("POST", url, {"body": body})

    with suppress(Refused):  # The thread may be gone, or the conversation locked.
        await remote.api.host.retrying(attempt)


async def _has_reply(remote: Remote, listing: str, command: Command) -> bool:
    url: str | None = f"{listing}?per_page=100&since={quote(command.created_at)}"
    for _ in range(_MOST_PAGES):
        if url is None:
            break
        comments, url = await remote.api.page(url)
        of_bots = (read_marker(it["body"]) for it in comments if it["user"] and it["user"]["type"] == "Bot")
        if any(marked and marked.marker.answers == command.comment_id for marked in of_bots):
            return True
        comments.clear()  # Or they would stay in memory while the next page is fetched.
    return False
