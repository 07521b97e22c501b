"""The merge base of two commits and the files changed since, also where GitHub cannot make the diff."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from bot.errors import UserError
from bot.github.api.errors import GitHubError
from bot.github.api.remote import Remote, each
from bot.memory import hold, size_of

DIFF = "its diff"
_MOST_COMPARED_FILES = 300
_MOST_PAGES_OF_HISTORY = 50
_COMMITS_PER_PAGE = 100
# What GitHub answers, however often it is asked, when a diff is too large or takes too long. 413 is our own limit.
_NO_DIFF = (406, 413, 422, 500, 502, 504)

Parents = dict[str, list[str]]


class Comparison(NamedTuple):
    merge_base: str
    files: list[Any]  # GitHub's entries.
    is_cut: bool  # More files may have changed.


def lacks_diff(error: GitHubError) -> bool:
    return error.status in _NO_DIFF


async def compare(remote: Remote, base: str, head: str) -> Comparison:
    """Unlike a pull request's list of files, a comparison is by SHA: a push cannot change it."""
    for page in 1, 2:  # Only the first has files.
        try:
            reply = await remote.api.get(f"{remote.url}/compare/{base}...{head}?per_page=1&page={page}")
        except GitHubError as error:
            if not lacks_diff(error):
                raise
        else:
            files = reply.get("files") or []
            hold(DIFF, size_of(files))
            return Comparison(reply["merge_base_commit"]["sha"], files, page > 1 or len(files) >= _MOST_COMPARED_FILES)
    return Comparison(await _walk_to_merge_base(remote, base, head), [], is_cut=True)


async def _walk_to_merge_base(remote: Remote, base: str, head: str) -> str:
    histories: dict[str, Parents] = {base: {}, head: {}}  # Newest first.
    urls = {tip: f"{remote.url}/commits?sha={tip}&per_page={_COMMITS_PER_PAGE}" for tip in histories}

    async def read_on(tip: str) -> None:
        commits, more = await remote.api.page(urls.pop(tip))
        histories[tip] |= {commit["sha"]: [parent["sha"] for parent in commit["parents"]] for commit in commits}
        if more:
            urls[tip] = more

    for _ in range(_MOST_PAGES_OF_HISTORY):
        await each(read_on, list(urls))
        hold("the branches' history", size_of(histories))
        if found := _merge_base(histories[base], histories[head], head):
            return found
    most = _MOST_PAGES_OF_HISTORY * _COMMITS_PER_PAGE
    raise UserError(f"GitHub cannot compare the branch with its base, and they do not meet within {most:,} commits")


def _merge_base(of_base: Parents, of_head: Parents, head: str) -> str | None:
    """None until every line of the head's history has been followed into the base's."""
    own = {sha: parents for sha, parents in of_head.items() if sha not in of_base}
    meetings = _reached([head], own) - own.keys()
    if not meetings <= of_base.keys():
        return None
    older = _reached((parent for sha in meetings for parent in of_base[sha]), of_base)
    return next((sha for sha in of_base if sha in meetings and sha not in older), None)


def _reached(starts: Iterable[str], parents: Parents) -> set[str]:
    reached: set[str] = set()
    waiting = list(starts)
    while waiting:
        if (sha := waiting.pop()) not in reached:
            reached.add(sha)
            waiting += parents.get(sha, ())
    return reached
