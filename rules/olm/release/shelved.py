"""A folder with a bundle for each release, as catalog repositories have."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, partial

from rules.engine.bundles import metadata_file, metadata_path
from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.kube.olm.ranges import parse_range, version_in_name
from rules.lib.kube.repository import Repository
from rules.lib.kube.versions import version_order
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, mappings_at
from rules.olm.common.edges import unparsable_range
from rules.olm.release.identity import annotation_fault, own_fault
from rules.olm.release.published import NAME, VERSION, Published, Shelf, channels_in, read_published
from rules.olm.release.succession import is_meant_to_follow, no_way_up

_Mode = str  # "replaces-mode", "semver-mode", "catalog" where a template holds the edges, or "" where nothing says.


def shelf_faults(snapshot: Snapshot, shelf: Shelf, touched: list[Published], deleted: set[str]) -> Iterator[Finding]:
    repository = snapshot.repository
    folders, changed = shelf.releases(repository), {release.folder for release in touched}
    named = {str(version_in_name(release.node.replaces)) for release in touched}
    near = shelf.around(folders | deleted, changed | deleted, named)
    others = read_published(repository, (folder for folder in near if folder in folders - changed))
    releases = sorted([*others, *touched], key=lambda it: version_order(shelf.version_of(it.folder)))
    mode = _mode(repository, shelf)

    @cache
    def all_channels() -> dict[str, list[str]]:
        paths = {folder: metadata_path(folder, "annotations") for folder in folders}
        repository.files(paths.values())
        return {folder: channels_in(metadata_file(repository, path)) for folder, path in paths.items()}

    def channels_beside(release: Published) -> set[str] | None:
        """Only a catalog's repository is known to hold every release."""
        beside = {name for folder, names in all_channels().items() if folder != release.folder for name in names}
        return beside if mode or beside else None

    is_sound = len(releases) == len(set(near) & folders)
    for release in touched:
        earlier = releases[: releases.index(release)]
        last = earlier[-1] if earlier else None
        if fault := own_fault(release, last) or _repeated(release, [*others, *earlier]):
            is_sound = False
            yield fault
        if mode == "catalog":
            yield from _release_config(repository, release)
        elif fault := annotation_fault(release, earlier, partial(channels_beside, release)):
            is_sound = False
            yield fault
    if is_sound and mode in ("", "replaces-mode") and not any(map(_is_unclear, releases)):
        before = read_published(snapshot.before.repository, near) if snapshot.before else []
        known = {(last.csv.name, channel) for last, _, channel in _dead_ends(before)}
        leaves_previews = any(_is_preview(last) for last, _, _ in _dead_ends(before))
        told = set()
        for last, following, channel in _dead_ends(releases):
            is_near_change = (
                deleted
                or not changed.isdisjoint((last.folder, following.folder))
                or _was_followed(last, before, changed)
            )
            if is_near_change and (last.csv.name, channel) not in known and last not in told:
                told.add(last)
                is_habit = leaves_previews and _is_preview(last) and not mode
                for finding in _dead_end(last, following, channel, mode, changed):
                    yield finding.but(severity="notice") if is_habit else finding


def _is_preview(release: Published) -> bool:
    return bool(release.version and release.version.prerelease)


def _mode(repository: Repository, shelf: Shelf) -> _Mode:
    settings = metadata_file(repository, posixpath.join(shelf.folder, "ci.yaml"))
    if not settings:
        return ""
    return "catalog" if dig(settings.data, "fbc", "enabled") else str(settings.data.get("updateGraph", ""))


def _is_unclear(release: Published) -> bool:
    has_bad_range = release.node.skip_range and not parse_range(release.node.skip_range)
    return bool(release.has_placeholders or not release.version or has_bad_range)


def _repeated(new: Published, others: list[Published]) -> Finding | None:
    for other in others:
        is_namesake = other.csv.name == new.csv.name
        written = ([dig(it.csv.data, "spec", key) for key in ("version", "release")] for it in (new, other))
        if other.package == new.package and new.version and (is_namesake or next(written) == next(written)):
            return Finding(
                new.csv,
                NAME if is_namesake else VERSION,
                f"The CSV has the {'name' if is_namesake else 'version'} of the bundle in {code(other.folder)}, and a "
                "catalog with both is refused.",
                error=f'duplicate bundle "{new.csv.name}"' if is_namesake else "duplicate versions found in bundles",
                key=f"repeats {new.csv.name}",
            )
    return None


def _release_config(repository: Repository, release: Published) -> Iterator[Finding]:
    """The entry that the catalog's pipeline will add to its templates."""
    if file := metadata_file(repository, posixpath.join(posixpath.dirname(release.folder), "release-config.yaml")):
        for at, _ in mappings_at(file.data, "catalog_templates"):
            yield from unparsable_range(file, (*at, "skipRange"))


def _dead_ends(releases: list[Published]) -> Iterator[tuple[Published, Published, str]]:
    """Each release that nothing in its channel upgrades from, with the next one there."""
    for channel in sorted({name for release in releases for name in release.channels}):
        members = [release for release in releases if channel in release.channels]
        for index, last in enumerate(members[:-1]):
            later = [it for it in members[index + 1 :] if _share_a_catalog(last, it)]
            # A preview such as `1.0.0-2` may be meant to follow `1.0.0`.
            later = [it for it in later if not last.node.upgrades(it.node)]
            if later and not any(it.node.upgrades(last.node) for it in members):
                yield last, later[0], channel


def _was_followed(last: Published, before: list[Published], changed: set[str]) -> bool:
    return any(it.folder in changed and it.node.upgrades(last.node) for it in before)


def _share_a_catalog(one: Published, other: Published) -> bool:
    (low, high), (other_low, other_high) = _openshift_range(one), _openshift_range(other)
    return one.package == other.package and low <= other_high and other_low <= high


def _openshift_range(release: Published) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """`v4.12` and later, `=v4.12` alone, or `v4.12-v4.15`."""
    ends = [(int(major), int(minor)) for major, minor in re.findall(r"(\d{1,3})\.(\d{1,3})", release.openshift)]
    is_closed = ends and ("-" in release.openshift or "=" in release.openshift)
    return min(ends, default=(0,)), max(ends) if is_closed else (1000,)


def _dead_end(last: Published, following: Published, channel: str, mode: _Mode, changed: set[str]) -> Iterator[Finding]:
    replaced = version_in_name(following.node.replaces)
    names_unseen = following.node.replaces and not (replaced and last.version and replaced <= last.version)
    # A `replaces` that no folder holds may lead there by way of a release that is published from elsewhere.
    if (names_unseen and changed) or not (mode or is_meant_to_follow(following, last)):
        return
    heads = f"multiple channel heads found in graph: {last.csv.name}, {following.csv.name}"
    if last.folder in changed and following.folder not in changed:
        yield Finding(
            last.csv,
            NAME,
            f"Nothing in channel {code(channel)} upgrades from {code(last.csv.name)}, although "
            f"{code(following.csv.name)} is later. Whoever installs it stays on it.",
            error=heads,
            advice="Have a later release replace or skip it, or give it a channel of its own.",
            severity="warning",
            key=f"no way up from {last.csv.name}",
        )
    else:
        is_refused = mode and following.openshift == last.openshift
        yield no_way_up(following, last).but(error=heads, severity="error" if is_refused else "warning")
