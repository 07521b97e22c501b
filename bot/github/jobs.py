"""One job, from a pull request's number to its review and check run. Any job may run twice."""

from typing import Literal, NamedTuple

from msgspec import structs

from bot.github.api.app import App
from bot.github.api.checks import complete_check, list_check_runs
from bot.github.api.errors import Unavailable
from bot.github.api.remote import Remote
from bot.github.change import Change
from bot.github.commands.parsing import permitted, react
from bot.github.commands.replies import CLOSED, notes_on, reply
from bot.github.events import Job, rerun_fields
from bot.github.publishing.publisher import Publisher, Superseded
from bot.github.publishing.summary import failed
from bot.github.publishing.twins import left_behind
from bot.github.reading.commits import Engine
from bot.github.reading.pull import PullRequest, load_pull
from bot.review.result import Reported

_MOST_RESTARTS = 3


class Outcome(NamedTuple):
    status: Literal["reviewed", "stale", "closed", "ignored", "answered"]
    raised: tuple[Reported, ...] = ()  # The findings that were posted.
    follow_ups: tuple[Job, ...] = ()  # To be queued.


async def run_job(app: App, job: Job, engine: Engine) -> Outcome:
    """Raises `GitHubError`, `UserError` for a repository past a limit, and whatever the engine raises."""
    remote = app.repository(job.installation, job.repository)
    if not job.number:
        return Outcome("ignored", follow_ups=await _jobs_of_suite(remote, job))
    if job.command:
        command = await permitted(remote, job.command)
        if command is None:
            return Outcome("ignored")
        job = structs.replace(job, command=command)
        if not command.changes_acceptance:
            await reply(remote, job.number, command, list(notes_on(command)))
        if not command.needs_review:
            return Outcome("answered")
    for _ in range(_MOST_RESTARTS):
        try:
            return await _review(remote, job, engine)
        except Superseded:
            continue
    raise Unavailable("the pull request kept changing while it was reviewed")


async def report_failure(app: App, job: Job, cause: str) -> None:
    """Completes the check run as failed. It needs no GraphQL, which may be what failed."""
    remote = app.repository(job.installation, job.repository)
    if not job.number or job.is_closed:
        return
    if job.command and not ((command := await permitted(remote, job.command)) and command.needs_review):
        return
    head = job.head or (await remote.api.get(f"{remote.url}/git/ref/pull/{job.number}/head"))["object"]["sha"]

    async def attempt() -> None:
        await complete_check(remote, head, job.external_id, await list_check_runs(remote, head), failed(cause))

    await app.host.retrying(attempt)


async def _review(remote: Remote, job: Job, engine: Engine) -> Outcome:
    pull = await load_pull(remote, job.number, job.head)
    remote = remote._replace(name=pull.repository)
    if not job.queue_base:
        if _lags(pull, job):
            raise Unavailable("GitHub's API does not show yet what its webhook announced")
        if job.command and not pull.is_open:
            await reply(remote, job.number, job.command, [CLOSED])
        if not pull.is_open or job.head not in ("", pull.head):
            return Outcome("stale" if pull.is_open else "closed", follow_ups=left_behind(job, pull))
    if job.command and not job.command.changes_acceptance:
        await react(remote, job.command, "eyes")
    change = await Change.between(remote, job.queue_base or pull.base, job.head or pull.head)
    examined = await change.examine(pull.config, engine)
    raised = await Publisher(remote, job, pull, change, examined).publish()
    return Outcome("reviewed", raised, left_behind(job, pull))


def _lags(pull: PullRequest, job: Job) -> bool:
    """Where the two differ, either the API is behind the webhook, or the job is behind the pull request."""
    if pull.updated_at == job.updated_at:  # Times are in whole seconds.
        return job.head != pull.head == job.former_head
    if job.is_closed:
        return pull.is_open and pull.updated_at < job.updated_at
    is_as_told = pull.is_open and job.head == pull.head and job.base_branch in ("", pull.base_branch)
    return pull.updated_at < job.updated_at and (not is_as_told or (job.is_ready and pull.is_draft))


async def _jobs_of_suite(remote: Remote, job: Job) -> tuple[Job, ...]:
    ids = sorted({run.external_id for run in await list_check_runs(remote, job.head)})
    return tuple(structs.replace(job, **fields) for fields in map(rerun_fields, ids) if fields)
