"""Carries out `/accept`: picks the findings, and records them in the marker of a review."""

from collections.abc import Iterator

from msgspec import structs

from bot.github.api.remote import Remote
from bot.github.commands.parsing import Command
from bot.github.markers import LONGEST_BODY, Acceptance, Marked, Marker
from bot.github.publishing.edits import edit_review, mutate
from bot.github.publishing.history import History, state_of
from bot.github.reading.pull import PullRequest
from bot.review.result import Reported

_MOST_ACCEPTED_AT_ONCE = 2000  # What a marker can hold.
_RECORD = "This keeps the record of accepted findings. The `manifest-review` check lists them."


def acceptances(
    command: Command, pull: PullRequest, history: History, findings: list[Reported], checked_at: str
) -> Iterator[Acceptance]:
    """Only what its writer could see: the job may run long after, when later pushes have brought more.

    `checked_at` is when the head got its check run, which shows every finding. It is empty if there is none.
    """
    saw_all = bool(checked_at) and checked_at <= command.created_at
    seen = [it for it in findings if saw_all or history.was_told_by(it, command.created_at)]
    unaccepted = {history.id_of(it): it for it in seen if not history.acceptance_of(it)}
    threads = (thread for thread in pull.threads if thread.comment_id == command.thread)
    in_thread = {id for thread in threads for topic in thread.marked.marker.topics for id in topic.ids}
    room = _MOST_ACCEPTED_AT_ONCE
    for argument in command.accepts:
        if command.thread:
            reason, ids = argument, [id for id in unaccepted if id in in_thread]
        else:
            rule, reason, *_ = (*argument.split(maxsplit=1), "", "")
            ids = [id for id, finding in unaccepted.items() if finding.rule == rule.strip("`:,")]
        if reason and (ids := ids[:room]):
            room -= len(ids)
            states = tuple(state_of(unaccepted.pop(id)) for id in ids)
            yield Acceptance(tuple(ids), command.user, reason, command.comment_id, states)


async def record(remote: Remote, pull: PullRequest, accepted: tuple[Acceptance, ...]) -> None:
    """By editing a review, which notifies no one. A draft has none yet, and gets one for the purpose."""
    for review in reversed(pull.reviews):
        marker = review.marked.marker
        marked = review.marked._replace(marker=structs.replace(marker, accepted=marker.accepted + accepted))
        if len(marked.body) <= LONGEST_BODY:
            await mutate(remote, [edit_review(review, marked)], must_hold=True)
            return
    request = {"commit_id": pull.head, "event": "COMMENT", "body": Marked(Marker(accepted=accepted), _RECORD).body}
    await remote.api.write("POST", f"{remote.url}/pulls/{pull.number}/reviews", request)
