"""Chooses what to build on each side, so that a fault which was there before is found on both."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from bot.render.installs import Install, Installs
from bot.render.kustomize.graph import Graph, Top
from rules.lib.kube.kustomization import feeds_bundle


class Selection(NamedTuple):
    old: dict[str, Top]  # By folder, or for an installer's build by `key_of`.
    new: dict[str, Top]


def select(old: Graph, new: Graph, touched: Collection[str]) -> Selection:
    was, now = old.tops_over(touched), new.tops_over(touched)
    now |= set(filter(new.is_top, was))
    now |= {child for top in new.tops(now).values() if is_rebuilt_for_bundle(top, touched) for child in _deployed(top)}
    was |= {folder for folder in now if folder in old}
    before, after = old.tops(was), new.tops(now)
    # What a new or vanished kustomization builds may be built by another on the other side.
    others = _builders(old, _built_only_by(after, before)) | _builders(new, _built_only_by(before, after))
    now |= {folder for folder in others if new.is_top(folder)}
    was |= {folder for folder in others if folder in old}
    return Selection(old.tops(was), new.tops(now))


def is_rebuilt_for_bundle(top: Top, touched: Collection[str]) -> bool:
    """Whether the change alters what Operator SDK makes of the deployed objects, which then need their own build."""
    own = (path for path in top.kustomization.inputs - top.files("resource") if path in touched)
    return feeds_bundle(top.folder) and any(own)


def _deployed(top: Top) -> list[str]:
    """What `make deploy` applies."""
    return [folder for folder in top.members if folder.endswith("config/default")]


def key_of(install: Install) -> str:
    return f"{install.folder}\n{install.variant}"


def with_installs(selection: Selection, old: Graph, installs: Installs, touched: Collection[str]) -> Selection:
    """What an installer builds is built its way, and no longer by itself."""
    was, now = ({key_of(it): it for it in side if it.top} for side in (installs.old, installs.new))
    reached = {
        key
        for key, it in (*was.items(), *now.items())
        if it.top and (it.is_changed or not it.top.inputs.isdisjoint(touched))
    }
    # What a new installer builds descends from what others built there, or from the folder's own build.
    arriving = {folder for key in reached - was.keys() if (top := now[key].top) for folder in top.members}
    reached |= {key for key, it in was.items() if it.folder in arriving}
    old.load(arriving)
    bare = old.tops([folder for folder in arriving if old.is_top(folder)])

    def side(plain: dict[str, Top], installed: dict[str, Install]) -> dict[str, Top]:
        tops = {key: it.top for key, it in installed.items() if it.top}
        taken = {folder for top in tops.values() for folder in top.members}
        own = {folder: top for folder, top in plain.items() if folder not in taken}
        # Two installers that build alike share a top, and each needs a unit.
        return own | {key: Top(top.members) for key, top in tops.items() if key in reached}

    before, after = side(selection.old | bare, was), side(selection.new, now)
    # A base that its last installer leaves behind is as it was, and updates nothing that the installer made.
    left = {it: top for it, top in selection.old.items() if it in after and after[it].inputs.isdisjoint(touched)}
    return Selection(left | before, after)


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
