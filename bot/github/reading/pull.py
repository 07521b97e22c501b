"""A pull request as it is now, with its configuration and all that the App has written on it, in one query."""

from collections.abc import AsyncIterator, Collection
from http import HTTPStatus
from typing import Any, NamedTuple

from bot.config import CONFIG_PATH, ConfigError
from bot.config.inheriting import inherits, laid_over
from bot.github.api.checks import CHECK_NAME, CheckRun, Verdict
from bot.github.api.errors import Unavailable
from bot.github.api.remote import Remote
from bot.github.markers import Marked, read_marker
from bot.memory import hold, size_of

_SAID = "the comments and check runs of the pull request"
_COPIES = 3  # A job has the pull request as it first was, as it last was, and as it is being loaded.

_REVIEWS = """
reviews(first: 100, after: $after) {
  pageInfo { hasNextPage endCursor }
  nodes { id state body createdAt author { __typename login } }
}"""
_THREADS = """
reviewThreads(first: 100, after: $after) {
  pageInfo { hasNextPage endCursor }
  nodes {
    id isResolved
    comments(first: 1) { nodes { id fullDatabaseId state body createdAt isMinimized author { __typename login } } }
  }
}"""
_PULL = f"""
query(
  $owner: String!, $name: String!, $number: Int!, $after: String, $commit: String!, $app: Int!, $isApp: Boolean!
) {{
  viewer {{ login }}
  organisation: repository(owner: $owner, name: ".github") {{
    object(expression: "HEAD:{CONFIG_PATH}") {{ ... on Blob {{ text }} }}
  }}
  repository(owner: $owner, name: $name) {{
    nameWithOwner url
    pullRequests(first: 100, states: [OPEN], orderBy: {{field: UPDATED_AT, direction: DESC}}) @include(if: $isApp) {{
      nodes {{ number headRefOid }}
    }}
    pullRequest(number: $number) {{
      state isDraft updatedAt headRefOid baseRefName baseRefOid
      baseRef {{
        target {{ oid ... on Commit {{ file(path: "{CONFIG_PATH}") {{ object {{ ... on Blob {{ text }} }} }} }} }}
      }}
      {_REVIEWS}
      {_THREADS}
    }}
    commit: object(expression: $commit) @include(if: $isApp) {{
      oid
      ... on Commit {{
        checkSuites(first: 10, filterBy: {{appId: $app}}) {{
          nodes {{
            checkRuns(first: 100, filterBy: {{checkName: "{CHECK_NAME}", checkType: ALL}}) {{
              nodes {{ databaseId externalId startedAt conclusion title summary text }}
            }}
          }}
        }}
      }}
    }}
  }}
}}"""
_NEXT_PAGE = """
query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { %s } }
}"""


class ConfigFile(NamedTuple):
    content: bytes = b""
    source: str = CONFIG_PATH


class Review(NamedTuple):
    node_id: str
    marked: Marked
    created_at: str
    is_pending: bool


class Thread(NamedTuple):
    node_id: str
    is_resolved: bool
    # The rest is of its first comment.
    comment_node_id: str
    comment_id: int
    marked: Marked
    created_at: str
    is_minimized: bool


class PullRequest(NamedTuple):
    repository: str  # Its name now, should it have been renamed.
    repository_url: str  # On the web.
    number: int
    is_open: bool
    is_draft: bool
    updated_at: str
    head: str
    base_branch: str
    base: str  # A commit of the base branch from which to find the merge base.
    config: ConfigFile
    reviews: list[Review]  # Only our own, as are the threads. Oldest first.
    threads: list[Thread]
    check_runs: list[CheckRun]
    open_heads: dict[int, str]  # Of the 100 open pull requests that were updated last, by number.


async def load_pull(remote: Remote, number: int, commit: str = "") -> PullRequest:
    """With the check runs of `commit`, which by default is the head."""
    variables = {"number": number, "app": remote.app_id, "isApp": bool(remote.app_id), **remote.variables}
    data = await remote.api.graphql(
        _PULL, variables | {"commit": commit or f"refs/pull/{number}/head"}, tolerate=_is_absent_config
    )
    repository, viewer = data["repository"], data["viewer"]["login"]
    pull, checked = repository["pullRequest"], repository.get("commit")
    hold(_SAID, size_of(data) + (_COPIES - 1) * size_of(checked), "first page")
    if remote.app_id and not commit and (checked is None or checked["oid"] != pull["headRefOid"]):
        again = await load_pull(remote, number, pull["headRefOid"])
        if again.head != pull["headRefOid"]:
            raise Unavailable("the pull request is being pushed to")
        return again
    reviews: list[Review] = []
    threads: list[Thread] = []
    size = 0
    async for nodes in _pages(remote, number, pull["reviews"], _REVIEWS):
        reviews += (own := _reviews(nodes, viewer))
        hold(_SAID, size := size + _COPIES * size_of(own))
    async for nodes in _pages(remote, number, pull["reviewThreads"], _THREADS):
        threads += (begun := _threads(nodes, viewer))
        hold(_SAID, size := size + _COPIES * size_of(begun))
    is_open = pull["state"] == "OPEN"
    tip = pull["baseRef"] and pull["baseRef"]["target"]
    return PullRequest(
        repository=repository["nameWithOwner"],
        repository_url=repository["url"],
        number=number,
        is_open=is_open,
        is_draft=pull["isDraft"],
        updated_at=pull["updatedAt"],
        head=pull["headRefOid"],
        base_branch=pull["baseRefName"],
        # `baseRefOid` goes stale while it is open. Once it is merged, the branch holds the change itself.
        base=tip["oid"] if tip and is_open else pull["baseRefOid"],
        config=_config(tip and tip["file"], data["organisation"], variables["owner"]),
        reviews=reviews,
        threads=threads,
        check_runs=[
            _check_run(node)
            for suite in (checked["checkSuites"]["nodes"] if checked else ())
            for node in suite["checkRuns"]["nodes"]
        ],
        open_heads={node["number"]: node["headRefOid"] for node in repository.get("pullRequests", {}).get("nodes", ())},
    )


def _is_absent_config(status: int, path: Collection[Any]) -> bool:
    """Any other error must not pass for "no configuration" or "nothing said yet"."""
    return "organisation" in path or (status == HTTPStatus.NOT_FOUND and "file" in path)


async def _pages(remote: Remote, number: int, page: Any, selection: str) -> AsyncIterator[list[Any]]:
    yield page["nodes"]
    while page["pageInfo"]["hasNextPage"]:
        variables = {**remote.variables, "number": number, "after": page["pageInfo"]["endCursor"]}
        (page,) = (await remote.api.graphql(_NEXT_PAGE % selection, variables))["repository"]["pullRequest"].values()
        hold(_SAID, size_of(page), "later page")
        yield page["nodes"]


def _reviews(nodes: list[Any], viewer: str) -> list[Review]:
    return [
        Review(node["id"], marked, node["createdAt"], node["state"] == "PENDING")
        for node in nodes
        if (marked := _own(node, viewer))
    ]


def _threads(nodes: list[Any], viewer: str) -> list[Thread]:
    return [
        _thread(node, first, marked)
        for node in nodes
        for first in node["comments"]["nodes"]
        if first["state"] != "PENDING" and (marked := _own(first, viewer))
    ]


def _own(node: Any, viewer: str) -> Marked | None:
    author = node["author"]
    # As an author, an App has no "[bot]" in its name, and a person may have that very name.
    login = author and author["login"].removesuffix("[bot]") + ("[bot]" if author["__typename"] == "Bot" else "")
    return read_marker(node["body"]) if login == viewer else None


def _thread(node: Any, first: Any, marked: Marked) -> Thread:
    comment_id = int(first["fullDatabaseId"])
    return Thread(
        node["id"], node["isResolved"], first["id"], comment_id, marked, first["createdAt"], first["isMinimized"]
    )


def _check_run(node: Any) -> CheckRun:
    texts = (node[name] or "" for name in ("title", "summary", "text"))
    verdict = Verdict((node["conclusion"] or "").lower(), *texts)
    return CheckRun(int(node["databaseId"]), node["externalId"] or "", node["startedAt"] or "", verdict)


def _config(own: Any, organisation: Any, owner: object) -> ConfigFile:
    holders = (own, CONFIG_PATH), (organisation, f"{owner}/.github:{CONFIG_PATH}")
    texts = [(holder["object"]["text"], source) for holder, source in holders if holder and holder["object"]]
    # Null stands for a binary file.
    files = [ConfigFile(b"\0" if text is None else text.encode(), source) for text, source in texts]
    return _layered(*files) if len(files) == 2 else next(iter(files), ConfigFile())


def _layered(own: ConfigFile, organisation: ConfigFile) -> ConfigFile:
    """A file with a mistake is returned as it is, so that the mistake is reported with its name and line."""
    try:
        if b"inherit" not in own.content or not inherits(*own):
            return own
    except ConfigError:
        return own
    try:
        return ConfigFile(laid_over(*own, *organisation), f"{own.source} over {organisation.source}")
    except ConfigError:
        return organisation
