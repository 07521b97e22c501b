"""Releases, as tags and as versioned paths."""

import re
from collections.abc import Iterable

from bot.trees.workspace import Workspace

VERSION = r"\d{1,9}\.\d{1,9}\.\d{1,9}(?:-(?:rc|alpha|beta)\.?\d+)?"


def latest_release(tags: Iterable[str]) -> str | None:
    """The highest version that is no pre-release. Tags such as `chart-1.2.3` count only if there are no plain ones.

    It need not be an ancestor of the change: many projects tag on release branches.
    """
    releases = [
        (not version[1], tuple(map(int, version[2].split("."))), tag)
        for tag in tags
        if (version := re.fullmatch(r"(\D*[-/@_])?[vV]?(\d{1,9}(?:\.\d{1,9}){1,3})", tag))
    ]
    return max(releases)[2] if releases else None


def previous_version(path: str, workspace: Workspace) -> str | None:
    """For a path that holds a version, the file that has the next lower one in its place."""
    version = re.search(VERSION, path)
    if not version:
        return None
    pattern = re.compile(f"({VERSION})".join(map(re.escape, path.split(version[0]))))
    earlier = [
        (_order(found[1]), other)
        for other in workspace.below(path[: version.start()].rpartition("/")[0])
        if (found := pattern.fullmatch(other)) and _order(found[1]) < _order(version[0])
    ]
    return max(earlier)[1] if earlier else None


def _order(version: str) -> tuple[list[int], bool, str]:
    numbers, _, candidate = version.partition("-")
    return [int(number) for number in numbers.split(".")], not candidate, candidate
