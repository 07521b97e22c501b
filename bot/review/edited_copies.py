"""Finds the files that added ones were copied from and then edited, as for one more cluster or environment."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from heapq import nlargest

from bot.render.helm.folders import charts_around
from bot.render.rendering import Request
from rules.lib.kube.source import SourceFile

MOST_READ = 100
MOST_FOLDERS = 5  # Each may cost a render.
_TRIED_FOR_A_FILE = 3
_LEAST_SHARED = 0.7  # Of the lines of both.
# An edited copy of one of these is another API, or another release.
_NEVER_COPIES = ("CustomResourceDefinition", "ClusterServiceVersion")


def edited_copies(request: Request, added: Sequence[str]) -> dict[str, str]:
    """An original keeps its place, and has one of the copy's objects and most of its lines.

    It has the copy's file name, or lies beside it with some of the words of that name, as for another platform.
    """
    copies = [file for file in request.new.files(added) if _may_be_a_copy(request, file)]
    candidates = _namesakes(request, [file.path for file in copies]) if copies else {}
    wanted = [*dict.fromkeys(path for paths in candidates.values() for path in paths)][:MOST_READ]
    originals = {file.path: file for file in request.old.files(wanted)}
    found = {}
    for copy in copies:
        shares = {it: _shared(originals[it], copy) for it in candidates.get(copy.path, ()) if it in originals}
        if fitting := [it for it, share in shares.items() if share >= _LEAST_SHARED]:
            found[copy.path] = max(fitting, key=lambda it: share_of_lines(originals[it], copy))
    folders = dict(Counter(map(posixpath.dirname, found.values())).most_common(MOST_FOLDERS))
    return {path: original for path, original in found.items() if posixpath.dirname(original) in folders}


def _may_be_a_copy(request: Request, file: SourceFile) -> bool:
    is_template = "/templates/" in f"/{file.path}" and list(charts_around(request, file.path))
    is_manifest = not is_template and file.may_hold_manifests and bool(file.resources)
    return is_manifest and any(it.kind not in _NEVER_COPIES for it in file.resources)


def _namesakes(request: Request, paths: Sequence[str]) -> dict[str, list[str]]:
    """Those whose paths have most in common with each."""
    names, staying = set(map(posixpath.basename, paths)), defaultdict(list)
    for path in request.old.paths:
        name = posixpath.basename(path)
        if name in names and path in request.new.paths and not request.config.ignores(path):
            staying[name].append(path)
    found = {}
    for path in paths[:MOST_READ]:
        own = set(path.split("/"))
        ranked = ((len(own.intersection(it.split("/"))), it) for it in staying[posixpath.basename(path)])
        found[path] = [*_with_shorter_names(request, path), *(it for _, it in nlargest(_TRIED_FOR_A_FILE, ranked))]
    return found


def _with_shorter_names(request: Request, path: str) -> list[str]:
    folder, own = posixpath.dirname(path), _words(path)
    beside = (it for it in request.old.below(folder) if posixpath.dirname(it) == folder and it in request.new.paths)
    return nlargest(_TRIED_FOR_A_FILE, (it for it in beside if _words(it) < own), key=len)


def _words(path: str) -> set[str]:
    return set(re.split(r"[-_.]", posixpath.basename(path)))


def share_of_lines(*files: SourceFile) -> float:
    """Of the lines of two files, those that both have."""
    one, other = map(_lines, files)
    return len(one & other) / max(len(one | other), 1)


def _lines(file: SourceFile) -> set[str]:
    return {line.strip() for line in file.text.splitlines()}


def _shared(original: SourceFile, copy: SourceFile) -> float:
    share, objects = share_of_lines(original, copy), {it.identity for it in copy.resources}
    if posixpath.dirname(original.path) == posixpath.dirname(copy.path):  # A variant may add much.
        own = _lines(original)
        share = len(own & _lines(copy)) / max(len(own), 1)
    if share < _LEAST_SHARED or not any(it.identity in objects for it in original.resources):
        return 0
    specs = {it.identity: it.data.get("spec") for it in original.resources}
    is_edited = (specs.get(it.identity) != it.data.get("spec") for it in copy.resources if it.kind in _NEVER_COPIES)
    return 0 if any(is_edited) else share
