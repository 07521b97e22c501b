"""Finds the files of the old tree that added files follow or copy."""

import posixpath
from collections import Counter, defaultdict

from bot.render.rendering import Request
from bot.review.edited_copies import edited_copies
from bot.trees.memory import blob_id
from bot.trees.releases import previous_version
from bot.trees.workspace import has_manifest_suffix

MOST_COPIED_FOLDERS = 20  # Each may cost a render. What is copied from further ones counts as new.


def files_before(request: Request) -> dict[str, list[str]]:
    """For each added manifest: a file with the same bytes, and the one in its place in the last release.

    Failing both, the file that it is an edited copy of.
    """
    added = sorted(path for path in request.touched if path not in request.old.paths and has_manifest_suffix(path))
    copied = _originals(request, added)
    candidates = {path: [copied.get(path), previous_version(path, request.old)] for path in added}
    found = {path: list(dict.fromkeys(filter(None, paths))) for path, paths in candidates.items() if any(paths)}
    edited = edited_copies(request, [path for path in added if path not in found])
    return found | {path: [original] for path, original in edited.items()}


def _originals(request: Request, added: list[str]) -> dict[str, str]:
    old, new, config = request.old, request.new, request.config
    ids = {path: blob_id(content) for path, content in new.read(added).items() if isinstance(content, bytes)}
    wanted, names = set(ids.values()), set(map(posixpath.basename, ids))
    staying = [path for path in old.paths if path in new.paths and has_manifest_suffix(path)] if ids else []
    # A folder on disk has no blob ids, so there the files of the same name are read.
    unhashed = [it for it in staying if not old.entries[it].id.isalnum() and posixpath.basename(it) in names]
    hashed = {path: blob_id(content) for path, content in old.read(unhashed).items() if isinstance(content, bytes)}
    alike = defaultdict(list)
    for path in staying:
        if (id := hashed.get(path, old.entries[path].id)) in wanted and not config.ignores(path):
            alike[id].append(path)
    # A folder that was copied whole is preferred to strays, so that few units are rendered.
    votes = Counter(posixpath.dirname(path) for paths in alike.values() for path in paths)
    best = {
        id: max(paths, key=lambda path: (config.standing(path) == "installed", votes[posixpath.dirname(path)], path))
        for id, paths in alike.items()
    }
    folders = dict(Counter(map(posixpath.dirname, best.values())).most_common(MOST_COPIED_FOLDERS))
    return {path: best[id] for path, id in ids.items() if id in best and posixpath.dirname(best[id]) in folders}
