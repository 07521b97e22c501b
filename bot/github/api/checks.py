"""The check run. It is created already completed, so that none can be left hanging."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bot.github.api.remote import Remote

CHECK_NAME = "manifest-review"


class Verdict(NamedTuple):
    conclusion: str
    title: str
    summary: str
    text: str = ""


class CheckRun(NamedTuple):
    id: int
    external_id: str
    started_at: str = ""
    verdict: Verdict | None = None


def run_for(runs: Iterable[CheckRun], external_id: str) -> CheckRun | None:
    """Two pull requests may have the same head."""
    return newest(run for run in runs if run.external_id == external_id)


def newest(runs: Iterable[CheckRun]) -> CheckRun | None:
    """The one that GitHub shows."""
    return max(runs, key=lambda run: run.id, default=None)


async def list_check_runs(remote: Remote, head: str) -> list[CheckRun]:
    query = f"check_name={CHECK_NAME}&app_id={remote.app_id}&filter=all&per_page=100"
    reply = await remote.api.get(f"{remote.url}/commits/{head}/check-runs?{query}")
    return [CheckRun(run["id"], run["external_id"] or "") for run in reply["check_runs"]]


async def complete_check(
    remote: Remote, head: str, external_id: str, runs: Sequence[CheckRun], verdict: Verdict
) -> None:
    """Rewrites the newest of `runs` if it is ours, or else creates one. After `Unavailable`, list them anew."""
    output = {"title": verdict.title, "summary": verdict.summary, "text": verdict.text}
    data = {"status": "completed", "conclusion": verdict.conclusion, "output": output}
    if (run := newest(runs)) and run.external_id == external_id:
        await remote.api.write("PATCH", f"{remote.url}/check-runs/{run.id}", data, idempotent=True)
    else:
        identity = {"name": CHECK_NAME, "head_sha": head, "external_id": external_id}
        await remote.api.write("POST", f"{remote.url}/check-runs", identity | data)
