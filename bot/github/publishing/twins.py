"""Open pull requests with the same head. GitHub shows all of them the newest check run of that commit.

Each has a run of its own, since their bases differ. Whichever writes last speaks for all: it fails if any does.
"""

from collections.abc import Iterable

from bot.github.api.checks import CheckRun, Verdict, run_for
from bot.github.api.remote import Remote
from bot.github.events import Job
from bot.github.reading.pull import PullRequest, load_pull

_FAILS_ELSEWHERE = "Fails in another pull request with this commit"


async def failing_twins(remote: Remote, pull: PullRequest) -> list[int]:
    """Those that fail on their own account."""
    runs = {number: run_for(pull.check_runs, str(number)) for number in _numbers(pull.check_runs) - {pull.number}}
    failing = sorted(number for number, run in runs.items() if run and _fails_itself(run))
    return [number for number in failing if await _is_at_head(remote, pull, number)]


def held_by(twins: list[int], verdict: Verdict) -> Verdict:
    """A pull request's own verdict, which may pass only if no twin fails."""
    if not twins or verdict.conclusion == "failure":
        return verdict
    names = ", ".join(f"#{number}" for number in twins)
    note = (
        f"**This commit is also the head of {names}, where it fails.** GitHub shows one result for a commit, so this "
        "check fails until that is accepted or closed, or one of the two is pushed to."
    )
    return Verdict("failure", _FAILS_ELSEWHERE, f"{note}\n\n{verdict.summary}", verdict.text)


def may_have_twins(pull: PullRequest) -> bool:
    at_head = {number for number, head in pull.open_heads.items() if head == pull.head}
    return bool((at_head | _numbers(pull.check_runs)) - {pull.number})


def left_behind(job: Job, pull: PullRequest) -> tuple[Job, ...]:
    """Jobs for those that it may have been failing, now that it is closed or has another head."""
    heads = {number: head for number, head in pull.open_heads.items() if head == job.former_head != pull.head}
    if not pull.is_open:
        heads |= {number: head for number, head in pull.open_heads.items() if head == pull.head}
        heads |= dict.fromkeys(_numbers(pull.check_runs), job.head or pull.head)
    heads.pop(pull.number, None)
    return tuple(Job(job.installation, job.repository, number, head) for number, head in sorted(heads.items()))


def _numbers(runs: Iterable[CheckRun]) -> set[int]:
    return {int(run.external_id) for run in runs if run.external_id.isdecimal()}


def _fails_itself(run: CheckRun) -> bool:
    return run.verdict is not None and run.verdict.conclusion == "failure" and run.verdict.title != _FAILS_ELSEWHERE


async def _is_at_head(remote: Remote, pull: PullRequest, number: int) -> bool:
    if number in pull.open_heads:
        return pull.open_heads[number] == pull.head
    other = await load_pull(remote, number, pull.head)
    return other.is_open and other.head == pull.head
