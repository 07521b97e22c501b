"""Whether changed Go files may alter a CRD or a role. It runs in the server, so it reads diffs and parses nothing."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from bot.github.reading.commits import CommitReader
from rules.lib.go.layout import (
    RBAC_MARKER,
    feeding_crds,
    feeding_roles,
    is_go_source,
    likeliest_with_markers,
    may_declare_types,
)

_MOST_READ_FOR_MARKERS = 20


async def generating_files(head: CommitReader, touched: Iterable[str], entries: Iterable[Any]) -> list[str]:
    """`entries` are GitHub's, for changed files. Costs the head's listing, and one read if a diff is not shown."""
    if not (paths := list(filter(is_go_source, touched))):
        return []
    diffs = {
        name: entry.get("patch", None if entry.get("changes", 1) or entry["status"] != "renamed" else "")
        for entry in entries
        for name in (entry["filename"], entry.get("previous_filename"))
    }
    files = await head.files()
    found = [path for path in feeding_crds(paths, files) if _changes_a_type(diffs.get(path))]
    anywhere = feeding_roles(paths, files)
    found += [path for path in anywhere if _changes_a_grant(diffs.get(path) or "")]
    unshown = likeliest_with_markers(path for path in anywhere if diffs.get(path) is None and path in files)
    contents = await head.read(unshown[:_MOST_READ_FOR_MARKERS]) if unshown and not found else {}
    found += [path for path, it in contents.items() if isinstance(it, bytes) and RBAC_MARKER.encode() in it]
    return list(dict.fromkeys(found))


def _changes_a_type(diff: str | None) -> bool:
    return diff is None or any(may_declare_types(line[1:]) for line in diff.split("\n") if line.startswith(("+", "-")))


def _changes_a_grant(diff: str) -> bool:
    """An empty line decides whether the markers above it are a doc comment."""
    return any(
        line.startswith(("+", "-")) and RBAC_MARKER in (line if line[1:].strip() else above)
        for above, line in pairwise(diff.split("\n"))
    )
