"""Chooses what to build on each side, so that a fault which was there before is found on both."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from bot.render.kustomize.graph import Graph, Top


class Selection(NamedTuple):
    old: dict[str, Top]
    new: dict[str, Top]


def select(old: Graph, new: Graph, touched: Collection[str]) -> Selection:
    was, now = old.tops_over(touched), new.tops_over(touched)
    now |= set(filter(new.is_top, was))
    was |= {folder for folder in now if folder in old}
    before, after = old.tops(was), new.tops(now)
    # What a new or vanished kustomization builds may be built by another on the other side.
    others = _builders(old, _built_only_by(after, before)) | _builders(new, _built_only_by(before, after))
    now |= {folder for folder in others if new.is_top(folder)}
    was |= {folder for folder in others if folder in old}
    return Selection(old.tops(was), new.tops(now))


def resource_files(tops: Iterable[Top]) -> set[str]:
    return {path for top in tops for path in top.files("resource")}


def _built_only_by(tops: dict[str, Top], other_side: dict[str, Top]) -> set[str]:
    """The resource files that one side builds and the other does not."""
    return resource_files(tops.values()) - resource_files(other_side.values())


def _builders(graph: Graph, paths: set[str]) -> set[str]:
    """A few top-level folders that together build the files, where any does."""
    found: set[str] = set()
    covered: set[str] = set()
    for path in sorted(paths):
        if path not in covered and (folders := graph.tops_over([path])):
            folder = min(folders)
            found.add(folder)
            covered |= graph.tops([folder])[folder].inputs
    return found
