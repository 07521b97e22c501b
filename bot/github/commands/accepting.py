"""Carries out `/accept` and `/unaccept`: picks the findings, and records them in the markers of reviews."""

import difflib
from collections.abc import Collection
from typing import NamedTuple

from msgspec import structs

from bot.github.api.remote import Remote
from bot.github.commands.parsing import Command
from bot.github.markers import LONGEST_BODY, Acceptance, Marked, Marker
from bot.github.publishing.edits import edit_review, mutate
from bot.github.publishing.history import History, state_of
from bot.github.reading.pull import PullRequest, Review
from bot.report.markdown import code_span
from bot.review.result import Reported

_MOST_ACCEPTED_AT_ONCE = 2000  # What a marker can hold.
_MOST_RULES_NAMED = 10
_RECORD = "This keeps the record of accepted findings. The `manifest-review` check lists them."


class Decided(NamedTuple):
    accepted: tuple[Acceptance, ...] = ()
    revoked: frozenset[str] = frozenset()  # Fingerprints.
    problems: tuple[str, ...] = ()  # In Markdown: why a part of the command is not carried out.


class Choice:
    """What a command covers. `checked_at` is when the head got its check run, or empty if it has none."""

    def __init__(
        self, command: Command, pull: PullRequest, history: History, findings: list[Reported], checked_at: str
    ) -> None:
        self._command, self._history = command, history
        self._findings = {history.id_of(finding): finding for finding in findings}
        threads = (thread for thread in pull.threads if thread.comment_id == command.thread)
        self._in_thread = {id for thread in threads for topic in thread.marked.marker.topics for id in topic.ids}
        self._saw_all = bool(checked_at) and checked_at <= command.created_at  # A check run shows every finding.

    def decide(self) -> Decided:
        return self._accept() if self._command.accepts else self._unaccept()

    def _accept(self) -> Decided:
        """Only what its writer could see: the job may run long after, when later pushes have brought more."""
        command, history = self._command, self._history
        accepted: list[Acceptance] = []
        problems: list[str] = []
        taken: set[str] = set()
        for argument in command.accepts:
            rule, reason = ("", argument) if command.thread else _rule_and_rest(argument)
            named = self._named(rule)
            still_open = [id for id in named if not history.acceptance_of(self._findings[id])]
            seen = [
                id for id in still_open if self._saw_all or history.was_told_by(self._findings[id], command.created_at)
            ]
            ids = [id for id in seen if id not in taken][: _MOST_ACCEPTED_AT_ONCE - len(taken)]
            if reason and ids:
                taken.update(ids)
                states = tuple(state_of(self._findings[id]) for id in ids)
                accepted.append(Acceptance(tuple(ids), command.user, reason, command.comment_id, states))
            elif not named:
                problems.append(self._nothing_named(rule, "/accept RULE REASON"))
            elif not still_open:
                problems.append("That is accepted already. `/unaccept` takes it back.")
            elif not seen:
                problems.append("That finding came, or changed, after your comment. Look at it, and accept it again.")
            elif not reason:
                form = f"/accept {rule} REASON" if rule else "/accept REASON"
                problems.append(f"Nothing was accepted: give a reason, as in {code_span(form)}.")
        return Decided(tuple(accepted), problems=tuple(problems))

    def _unaccept(self) -> Decided:
        on_record = {id for acceptance in self._history.acceptances for id in acceptance.ids}
        revoked: set[str] = set()
        problems = []
        for argument in self._command.unaccepts:
            rule = "" if self._command.thread else _rule_and_rest(argument)[0]
            named = self._in_thread if self._command.thread else self._named(rule)
            if ids := on_record.intersection(named):
                revoked |= ids
            else:
                problems.append("That is not accepted." if named else self._nothing_named(rule, "/unaccept RULE"))
        return Decided(revoked=frozenset(revoked), problems=tuple(problems))

    def _named(self, rule: str) -> list[str]:
        if self._command.thread:
            return [id for id in self._findings if id in self._in_thread]
        return [id for id, finding in self._findings.items() if finding.rule == rule]

    def _nothing_named(self, rule: str, form: str) -> str:
        if self._command.thread:
            return "The finding of this thread is gone." if self._in_thread else "This thread is about no finding."
        rules = sorted({finding.rule for finding in self._findings.values()})
        if not rules:
            return "This pull request has no findings."
        if close := difflib.get_close_matches(rule, rules, n=1, cutoff=0.6):
            return f"There is no finding of {code_span(rule)}. Did you mean {code_span(close[0])}?"
        listed = ", ".join(map(code_span, rules[:_MOST_RULES_NAMED]))
        return f"In the conversation, name a rule, as in `{form}`. The findings here are of {listed}."


def _rule_and_rest(argument: str) -> tuple[str, str]:
    rule, rest, *_ = (*argument.split(maxsplit=1), "", "")
    return rule.strip("`:,"), rest


async def record(remote: Remote, pull: PullRequest, accepted: tuple[Acceptance, ...]) -> None:
    """By editing a review, which notifies no one. A draft has none yet, and gets one for the purpose."""
    for review in reversed(pull.reviews):
        marked = _with_accepted(review, review.marked.marker.accepted + accepted)
        if len(marked.body) <= LONGEST_BODY:
            await mutate(remote, [edit_review(review, marked)], must_hold=True)
            return
    request = {"commit_id": pull.head, "event": "COMMENT", "body": Marked(Marker(accepted=accepted), _RECORD).body}
    await remote.api.write("POST", f"{remote.url}/pulls/{pull.number}/reviews", request)


async def revoke(remote: Remote, pull: PullRequest, command: Command, ids: Collection[str]) -> None:
    """An emptied acceptance stays, and one is added for this command, so that neither is carried out twice."""
    holders = [it for it in pull.reviews if any(id in ids for each in it.marked.marker.accepted for id in each.ids)]
    for review in holders:
        left = tuple(_without(acceptance, ids) for acceptance in review.marked.marker.accepted)
        done = (Acceptance((), command.user, "", command.comment_id),) if review is holders[-1] else ()
        await mutate(remote, [edit_review(review, _with_accepted(review, left + done))], must_hold=True)


def _without(acceptance: Acceptance, ids: Collection[str]) -> Acceptance:
    kept = [index for index, id in enumerate(acceptance.ids) if id not in ids]
    states = tuple(acceptance.states[index] for index in kept) if acceptance.states else ()
    return structs.replace(acceptance, ids=tuple(acceptance.ids[index] for index in kept), states=states)


def _with_accepted(review: Review, accepted: tuple[Acceptance, ...]) -> Marked:
    return review.marked._replace(marker=structs.replace(review.marked.marker, accepted=accepted))
