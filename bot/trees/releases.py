"""Which tag is the latest release."""

import re
from collections.abc import Iterable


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
