"""Whether changed Go files may alter what is generated. It runs in the server, so it reads diffs and parses nothing."""

import posixpath
from collections.abc import Callable, Iterable
from itertools import islice, pairwise
from typing import Any

from bot.github.reading.commits import CommitReader
from rules.lib.go.layout import (
    ENUM_MARKER,
    feeding_crds,
    feeding_markers,
    has_package_markers,
    is_go_source,
    likeliest_with_markers,
    may_declare_constants,
    may_declare_types,
)

_MOST_READ_FOR_MARKERS = 20
_MOST_READ_FOR_ENUMS = 80


async def generating_files(head: CommitReader, touched: Iterable[str], entries: Iterable[Any]) -> list[str]:
    """`entries` are GitHub's, for changed files. Costs the head's listing, and one read where the diffs do not tell."""
    if not (paths := list(filter(is_go_source, touched))):
        return []
    diffs = {
        name: entry.get("patch", None if entry.get("changes", 1) or entry["status"] != "renamed" else "")
        for entry in entries
        for name in (entry["filename"], entry.get("previous_filename"))
    }
    files = await head.files()
    in_apis, anywhere = feeding_crds(paths, files), feeding_markers(paths, files)
    found = [path for path in in_apis if _changes(diffs.get(path), may_declare_types)]
    found += [path for path in anywhere if _changes_a_marker(diffs.get(path) or "")]
    if found:
        return list(dict.fromkeys(found))
    unshown = likeliest_with_markers(path for path in anywhere if diffs.get(path) is None and path in files)
    # A constant is a part of a schema only if its type is marked so, which may be in a file beside it.
    constants = {posixpath.dirname(path): path for path in in_apis if _changes(diffs.get(path), may_declare_constants)}
    near = (path for path in (files if constants else ()) if posixpath.dirname(path) in constants)
    beside = list(islice(filter(is_go_source, near), _MOST_READ_FOR_ENUMS))
    wanted = [*unshown[:_MOST_READ_FOR_MARKERS], *beside]
    for path, content in (await head.read(list(dict.fromkeys(wanted))) if wanted else {}).items():
        text = content.decode(errors="replace") if isinstance(content, bytes) else ""
        if path in unshown and has_package_markers(text):
            found.append(path)
        elif path in beside and ENUM_MARKER in text:
            found.append(constants[posixpath.dirname(path)])
    return list(dict.fromkeys(found))


def _changes(diff: str | None, is_telling: Callable[[str], bool]) -> bool:
    return diff is None or any(is_telling(line[1:]) for line in diff.split("\n") if line.startswith(("+", "-")))


def _changes_a_marker(diff: str) -> bool:
    """An empty line decides whether the markers above it are a doc comment."""
    return any(
        line.startswith(("+", "-")) and has_package_markers(line if line[1:].strip() else above)
        for above, line in pairwise(diff.split("\n"))
    )
