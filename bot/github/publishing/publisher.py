"""Brings a pull request into line with a report.

Every attempt starts from what GitHub holds and writes only what is missing. That is why a write whose
answer was lost, a repeated delivery and a job that runs twice all leave exactly one review.
"""

from contextlib import suppress
from http import HTTPStatus

from bot.github.api.checks import Verdict, complete_check, newest, run_for
from bot.github.api.errors import Refused, Unavailable
from bot.github.api.remote import Remote
from bot.github.change import Change, Examined
from bot.github.commands import accepting
from bot.github.commands.parsing import Command, react
from bot.github.commands.replies import notes_on, reply
from bot.github.events import Job
from bot.github.publishing import twins
from bot.github.publishing.bodies import MOST_INLINE, NewReview, new_review
from bot.github.publishing.edits import closing_fixed, delete_review, mutate
from bot.github.publishing.history import History
from bot.github.publishing.links import Links
from bot.github.publishing.placement import paths_of, place_all
from bot.github.publishing.summary import verdict_of
from bot.github.reading.diff import Diff
from bot.github.reading.pull import PullRequest, load_pull
from bot.review.result import Comment, Reported

_DRAFT = "This is a draft. The comments below will be posted once it is ready for review."
_REPLACED = "A later push replaced this commit during its review, so the comments below were not posted."
_MOST_PLACED = 4 * MOST_INLINE  # Enough to fill a review. Placing thousands would hold up the server.
_NO_ROOM = "The review had no room for the comments below. Later pushes post them as others are fixed."


class Superseded(Exception):
    """The pull request was pushed to, given another base or closed while it was being reviewed."""


class Publisher:
    def __init__(self, remote: Remote, job: Job, pull: PullRequest, change: Change, examined: Examined) -> None:
        self._remote = remote
        self._job = job
        self._pull = pull
        self._change = change
        self._examined = examined
        self._head = job.head if job.queue_base else pull.head
        self._base_branch = pull.base_branch
        self._is_fresh = not examined.ran
        self._diff = Diff()
        self._raised: list[Comment] = []
        self._refusal: Refused | None = None

    async def publish(self) -> tuple[Reported, ...]:
        """Returns the findings that it told."""
        if not self._job.queue_base:
            untold = History(self._pull, self._examined.report).untold()
            self._diff = await self._change.diff(self._job.number, {path for it in untold for path in paths_of(it)})
        await self._remote.api.host.retrying(self._attempt)
        if self._refusal and not self._remote.app_id:  # There is no check run to say it in.
            raise self._refusal
        return tuple(finding for comment in self._raised for finding in (*comment.findings, *comment.copies))

    async def _attempt(self) -> None:
        history = await self._refresh()
        if pending := [delete_review(review) for review in self._pull.reviews if review.is_pending]:
            await mutate(self._remote, pending)  # Left by a call that broke off. It would block every later review.
            history = await self._refresh()
        if self._job.command and self._job.command.changes_acceptance:
            history = await self._accept(self._job.command, history)
        unposted: list[Comment] = []
        note = ""
        if not self._job.queue_base and not self._examined.blocked:
            unposted, note = await self._review(history)
            with suppress(Refused, Unavailable):  # The verdict stands without it, and the next review tidies again.
                await mutate(self._remote, list(closing_fixed(self._pull, history)))
        await self._complete_check(history, unposted, note)

    async def _complete_check(self, history: History, unposted: list[Comment], note: str) -> None:
        if not self._remote.app_id:
            return
        links = Links(self._pull.repository_url, self._head, self._change.merge_base)
        verdict = verdict_of(self._examined, history, links, unposted, note)
        pull = self._pull._replace(head=self._head)
        if await self._write_check(pull, verdict, force=self._job.force) and twins.may_have_twins(pull):
            # A twin's job may have run at the same time, and written its failure just before this.
            pull = await load_pull(self._remote, self._job.number, self._head)
            await self._write_check(pull._replace(head=self._head), verdict, force=False)

    async def _write_check(self, pull: PullRequest, own: Verdict, *, force: bool) -> bool:
        """Whether it passes."""
        verdict = twins.held_by(await twins.failing_twins(self._remote, pull), own)
        run, shown = run_for(pull.check_runs, self._job.external_id), newest(pull.check_runs)
        is_shown = shown and shown.verdict and shown.verdict.conclusion == verdict.conclusion
        if run is None or run.verdict != verdict or not is_shown or force:
            await complete_check(self._remote, self._head, self._job.external_id, pull.check_runs, verdict)
        return verdict.conclusion != "failure"

    async def _refresh(self) -> History:
        if not self._is_fresh:
            self._pull = await load_pull(self._remote, self._job.number, self._head)
        self._is_fresh = False
        history = History(self._pull, self._examined.report)
        if self._job.queue_base:
            return history
        if not self._pull.is_open or self._pull.base_branch != self._base_branch:
            raise Superseded
        if self._pull.head != self._head:
            await self._complete_check(history, list(history.untold()), _REPLACED)  # It is still true of that commit.
            raise Superseded
        return history

    async def _accept(self, command: Command, history: History) -> History:
        is_done = any(acceptance.command == command.comment_id for acceptance in history.acceptances)
        if not is_done:
            run = run_for(self._pull.check_runs, self._job.external_id)
            findings, checked_at = self._examined.report.findings, run.started_at if run else ""
            accepted, revoked, problems = accepting.Choice(command, self._pull, history, findings, checked_at).decide()
            # First the reply: once the record stands, a second run of the job has nothing to tell.
            await reply(self._remote, self._job.number, command, [*problems, *notes_on(command)])
            if accepted:
                await accepting.record(self._remote, self._pull, accepted)
            if revoked:
                await accepting.revoke(self._remote, self._pull, command, revoked)
            if accepted or revoked:
                is_done, history = True, await self._refresh()
        await react(self._remote, command, "+1" if is_done else "confused")
        return history

    async def _review(self, history: History) -> tuple[list[Comment], str]:
        """Posts what is new. Returns what is still not posted, and why."""
        if self._pull.is_draft and self._remote.app_id:
            return list(history.untold()), _DRAFT
        review = self._compose(history)
        try:
            if review.request:
                await self._remote.api.write(
                    "POST", f"{self._remote.url}/pulls/{self._job.number}/reviews", review.request
                )
                self._raised = review.told
        except Refused as refusal:
            if refusal.status == HTTPStatus.UNPROCESSABLE_ENTITY and review.request and review.request["comments"]:
                self._diff = Diff()  # GitHub does not say which anchor it refused, so all go into the body.
                return await self._review(await self._refresh())
            self._refusal = refusal
            return review.told + review.held, f"GitHub refused the review ({refusal.status}). Its comments are below."
        return review.held, _NO_ROOM

    def _compose(self, history: History) -> NewReview:
        """What an earlier review held back comes only as open threads make room, and never twice for one head."""
        untold = list(history.untold())
        is_reviewed = any(review.marked.marker.head == self._head for review in self._pull.reviews)
        room = 0 if is_reviewed else MOST_INLINE - history.open_threads()
        room -= sum(not history.was_held(comment) for comment in untold)
        chosen: list[Comment] = []
        held: list[Comment] = []
        for comment in untold:
            room -= history.was_held(comment)
            has_no_room = (history.was_held(comment) and room < 0) or len(chosen) == _MOST_PLACED
            (held if has_no_room else chosen).append(comment)
        return new_review(place_all(chosen, self._diff), held, history, self._head, is_app=bool(self._remote.app_id))
