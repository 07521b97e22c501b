"""Builds the two snapshots that rules are given."""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from typing import NamedTuple

from bot.render.rendering import Rendering, Request
from bot.render.units import render
from bot.review.context import SMALL_PROJECT, Context
from bot.review.precedents import files_before
from bot.trees.memory import MemoryTree
from bot.trees.releases import VERSION
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.change import Change
from rules.engine.precedents import Precedents
from rules.engine.snapshot import Release, Snapshot
from rules.engine.unit import Gap, Unit

MOST_NEIGHBOURS = 2000


class Snapshots(NamedTuple):
    old: Snapshot
    new: Snapshot
    context: Context  # Of the new tree.
    files_before: Callable[[str], Sequence[str]]  # Those of the old tree that an added file follows or copies.
    precedents: Callable[[], Snapshot]  # Of all those files.
    as_they_were: Callable[[frozenset[str]], Snapshot]  # Of any files of the old tree, with their units.

    @property
    def gaps(self) -> list[Gap]:
        """It grows while the rules run."""
        return self.context.gaps


def take_snapshots(request: Request, releases: Callable[[str], Sequence[Release]]) -> Snapshots:
    old, new = render(request)
    plain = [unit for unit in (*old.units, *new.units) if unit.kind == "plain"]
    # The fixtures of a folder are not installed together.
    plain = [unit for unit in plain if any(request.config.standing(it.path) != "test" for it in unit.resources)]

    context = Context(request.new, request.touched)
    context.gaps += new.all_gaps

    def snapshot(rendering: Rendering, workspace: Workspace, repository: Context) -> Snapshot:
        widened = cache(partial(_widened, rendering.units, plain, workspace, request.touched, repository.skip))
        return Snapshot(
            units=rendering.units,
            files=list(dict.fromkeys(rendering.files)),
            touched=request.touched,
            repository=repository,
            settings=request.config.settings,
            units_with=lambda kinds: widened(frozenset(kinds)),
            memo=workspace.cache.memo,
        )

    before, after = (
        snapshot(old, request.old, Context(request.old, request.touched)),
        snapshot(new, request.new, context),
    )
    before.is_past = True
    after.before, after.releases, after.dead_ends = before, releases, new.dead_ends

    def precedent_files() -> dict[str, list[str]]:
        """A file that a patch mends still follows what it followed."""
        return request.old.cache.memo.kept((files_before, request.old), lambda: files_before(request))

    def files_before_one(path: str) -> Sequence[str]:
        return precedent_files().get(path, ())

    def as_they_were(paths: frozenset[str]) -> Snapshot:
        return request.old.cache.memo.kept((Snapshots, request.old, paths), lambda: _past(request, paths, releases))

    @cache
    def precedents() -> Snapshot:
        return as_they_were(frozenset(path for paths in precedent_files().values() for path in paths))

    after.change = Change(
        old.units,
        new.units,
        old_paths=request.old.paths,
        new_paths=request.new.paths,
        unread=_unread_files(new),
        unread_before={file.path for file in old.files if file.parsed.problem},
        precedents=Precedents(files_before_one, lambda: precedents().units) if request.old.paths else None,
        standing=cache(request.config.standing),
    )
    return Snapshots(before, after, context, files_before_one, precedents, as_they_were)


def _past(request: Request, paths: frozenset[str], releases: Callable[[str], Sequence[Release]]) -> Snapshot:
    nothing = Workspace(MemoryTree({}), request.old.cache)
    snapshot = take_snapshots(Request(nothing, request.old, paths, request.config), releases).new
    snapshot.is_past = True
    return snapshot


def _unread_files(new: Rendering) -> set[str]:
    unread = {entry.path for entry in new.all_gaps} | {file.path for file in new.files if file.parsed.problem}
    return unread - {resource.path for unit in new.units for resource in unit.resources}


def _widened(
    units: list[Unit],
    plain_on_both_sides: list[Unit],
    workspace: Workspace,
    touched: Collection[str],
    skip: Callable[[str, str], None],
    kinds: frozenset[str],
) -> list[Unit]:
    folders = {unit.path for unit in plain_on_both_sides if any(each.kind in kinds for each in unit.resources)}
    if not folders:
        return units
    widened = {folder: Unit("plain", folder) for folder in sorted(folders)}
    others = []
    for unit in units:
        if unit.kind == "plain" and unit.path in widened:
            widened[unit.path].resources += unit.resources
        else:
            others.append(unit)
    present = {resource.path for unit in widened.values() for resource in unit.resources}
    hints = ["rbac", "account", *map(str.lower, kinds)]

    def is_hinted(path: str) -> bool:
        return any(map(posixpath.basename(path).lower().__contains__, hints))

    def neighbours(folder: str, room: int) -> list[str]:
        beside = (path for path in workspace.below(folder) if "/" not in path[len(folder) + bool(folder) :])
        unseen = [path for path in beside if has_manifest_suffix(path) and path not in touched and path not in present]
        # Another release's file is not installed with this one.
        unseen = [path for path in unseen if not re.search(VERSION, posixpath.basename(path))]
        most = min(SMALL_PROJECT, room)
        if len(unseen) > most:
            reason = f"{len(unseen) - most:,} files of its folder were not searched for what is installed with it"
            for path in {each.path for each in widened[folder].resources if each.kind in kinds}:
                skip(path, reason)
        return sorted(unseen, key=lambda path: not is_hinted(path))[:most]

    chosen: list[str] = []
    for folder in widened:
        chosen += neighbours(folder, MOST_NEIGHBOURS - len(chosen))
    for file in workspace.files(chosen):
        folder = posixpath.dirname(file.path)
        declares_kind = re.search(rf"""kind["']?\s*:\s*["']?({"|".join(kinds)})\b""", file.text)
        if folder in widened and file.path not in present and declares_kind:
            widened[folder].resources += file.resources
    return [*others, *widened.values()]
