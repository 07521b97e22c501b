"""Decides from the files alone which sources are this repository."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bot.render.installers.orders import HERE, Order
from bot.trees.workspace import Workspace


def address(url: str) -> str:
    """The same for a repository's HTTPS and SSH addresses."""
    bare = re.sub(r"^([a-z+]+://)?([^/@]*@)?", "", url.strip().lower())
    return re.sub(r":(\d+/|/)?", "/", bare, count=1).rstrip("/").removesuffix(".git")


def is_pin(revision: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{7,40}|refs/tags/.*|([\w-]+[-/])?[v^~>=]*\d+\.[\d*x].*", revision))


def exists(workspace: Workspace, path: str) -> bool:
    return path in workspace.entries or bool(workspace.below(path))


def own_repositories(sides: Iterable[tuple[Workspace, list[Order]]]) -> set[str]:
    """The one with the most paths that are here, if those are at least half of its paths. The old side counts first."""
    scores: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    for side, (workspace, orders) in enumerate(sides):
        paths = defaultdict(set)
        for named in (named for order in orders for named in order.paths if named.source.repository):
            if named.path and not named.is_optional:
                paths[named.source.repository].add(named.path)
        for repository, named_paths in paths.items():
            found = sum(exists(workspace, path) for path in named_paths)
            if 2 * found >= len(named_paths):
                scores[repository][side] = found
    scores.pop(HERE.repository, None)
    best = max(scores.values(), default=None)
    # A mirror has another host or owner, and the same name.
    names = {_name(repository) for repository, score in scores.items() if score == best}
    return {HERE.repository, *(repository for repository in scores if _name(repository) in names)}


def _name(repository: str) -> str:
    return repository.rpartition("/")[2]
