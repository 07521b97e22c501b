"""Builds the two snapshots that rules are given."""

import posixpath
import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from typing import NamedTuple

from bot.render.rendering import Rendering, Request
from bot.render.units import render
from bot.review.context import SMALL_PROJECT, Context
from bot.review.result import Skipped
from bot.trees.memory import MemoryTree
from bot.trees.releases import VERSION, previous_version
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.core.resource import Resource, Unit
from rules.core.snapshot import Release, Snapshot

MOST_NEIGHBOURS = 2000


class Sides(NamedTuple):
    old: Snapshot
    new: Snapshot
    skipped: list[Skipped]  # It grows while the rules run.
    # The earlier versions of files that are new, as in a catalog's next bundle.
    earlier_versions: Callable[[Collection[str]], Snapshot]


def take_snapshots(request: Request, releases: Callable[[str], Sequence[Release]]) -> Sides:
    old, new = render(request)
    _forget_what_is_now_unread(old, new)
    plain = [unit for unit in (*old.units, *new.units) if unit.kind == "plain"]

    context = Context(request.new, request.touched)
    context.skipped += new.skipped

    def snapshot(rendering: Rendering, workspace: Workspace, repository: Context) -> Snapshot:
        widened = cache(partial(_widened, rendering.units, plain, workspace, request.touched, repository.skip))
        return Snapshot(
            units=rendering.units,
            files=list(dict.fromkeys(rendering.files)),
            touched=request.touched,
            repository=repository,
            settings=request.config.settings,
            units_with=lambda kinds: widened(frozenset(kinds)),
        )

    before, after = (
        snapshot(old, request.old, Context(request.old, request.touched)),
        snapshot(new, request.new, context),
    )
    after.before, after.releases = before, releases

    def earlier_versions(paths: Collection[str]) -> Snapshot:
        earlier = (previous_version(path, request.old) for path in paths if path not in request.old.paths)
        nothing = Workspace(MemoryTree({}), request.old.cache)
        return take_snapshots(
            Request(nothing, request.old, frozenset(filter(None, earlier)), request.config), releases
        ).new

    return Sides(before, after, context.skipped, earlier_versions)


def _forget_what_is_now_unread(old: Rendering, new: Rendering) -> None:
    """What stood in a file that no longer parses, or a unit that no longer renders, is not thereby removed."""
    unread = {entry.path for entry in new.skipped} | {file.path for file in new.files if file.parsed.problem}
    unread -= {resource.path for unit in new.units for resource in unit.resources}
    failed = {unit.key: {resource.path for resource in unit.resources} for unit in new.units if unit.failure}

    def is_still_read(unit: Unit, resource: Resource) -> bool:
        return resource.path not in unread and (unit.key not in failed or resource.path in failed[unit.key])

    if unread or failed:
        old.units = [unit.holding([kept for kept in unit.resources if is_still_read(unit, kept)]) for unit in old.units]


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
    hinted = re.compile("|".join(["rbac", "account", *map(str.lower, kinds)])).search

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
        return sorted(unseen, key=lambda path: not hinted(posixpath.basename(path).lower()))[:most]

    chosen: list[str] = []
    for folder in widened:
        chosen += neighbours(folder, MOST_NEIGHBOURS - len(chosen))
    for file in workspace.files(chosen):
        folder = posixpath.dirname(file.path)
        declares_kind = re.search(rf"""kind["']?\s*:\s*["']?({"|".join(kinds)})\b""", file.text)
        if folder in widened and file.path not in present and declares_kind:
            widened[folder].resources += file.resources
    return [*others, *widened.values()]
