"""Whether changed Go files may alter a CRD or a role. It runs in the server, so it reads diffs and parses nothing."""

import posixpath
import re
from collections.abc import Iterable
from typing import Any

from bot.github.reading.commits import CommitReader
from bot.trees.workspace import has_manifest_suffix
from rules.lib.go.layout import RBAC_MARKER, api_folders, is_go_source, likeliest_with_markers, may_declare_types

_MOST_READ_FOR_MARKERS = 20
# An empty line decides whether the markers above it are a doc comment.
_CHANGES_A_GRANT = re.compile(r"(?m)^[-+].*{0}|{0}.*\n[-+]\s*?$".format(re.escape(RBAC_MARKER)))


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
    manifests = [path.lower() for path in files if has_manifest_suffix(path)]
    found = []
    if any(re.search(r"crd|customresource|\.\w+_\w+\.ya?ml$", path) for path in manifests):
        folders = api_folders(files)
        found += [path for path in paths if posixpath.dirname(path) in folders and _changes_a_type(diffs.get(path))]
    if any(re.search(r"role\.ya?ml$", path) for path in manifests):
        found += [path for path in paths if _CHANGES_A_GRANT.search(diffs.get(path) or "")]
        unshown = likeliest_with_markers(path for path in paths if diffs.get(path) is None and path in files)
        contents = await head.read(unshown[:_MOST_READ_FOR_MARKERS]) if unshown and not found else {}
        found += [path for path, it in contents.items() if isinstance(it, bytes) and RBAC_MARKER.encode() in it]
    return list(dict.fromkeys(found))


def _changes_a_type(diff: str | None) -> bool:
    return diff is None or may_declare_types("\n".join(re.findall(r"(?m)^[-+](.*)", diff)))
