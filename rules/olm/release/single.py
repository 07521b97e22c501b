"""A project that holds one bundle, and overwrites it at each release."""

from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.kube.olm.ranges import version_in_name
from rules.lib.kube.versions import loose_version
from rules.olm.release.identity import annotation_fault, own_fault
from rules.olm.release.published import Published, read_published
from rules.olm.release.succession import is_meant_to_follow, no_way_up, stale_range


def single_faults(snapshot: Snapshot, new: Published, old: Published | None) -> Iterator[Finding]:
    if fault := annotation_fault(new, [old] if old else [], lambda: None):
        yield fault
    if fault := own_fault(new, old):
        yield fault
    elif old and new.node != old.node and not new.is_stand_in and (last := _last_release(snapshot, new, old)):
        if new.node.upgrades(last.node):
            yield from stale_range(new, last)
        elif is_meant_to_follow(new, last):
            yield no_way_up(new, last)


def _last_release(snapshot: Snapshot, new: Published, old: Published) -> Published | None:
    """The old bundle may be a draft of this release, or a stand-in. The tags tell what users have."""
    if not new.version or not (new.node.replaces or new.node.skip_range or old.node.replaces or old.node.skip_range):
        return None
    is_earlier = bool(old.version and old.version < new.version and not old.is_stand_in and not old.version.prerelease)
    if is_earlier and new.node.upgrades(old.node):
        return old
    releases = snapshot.releases(new.csv.path)
    tags = [(version_in_name(it.tag) or loose_version(it.tag), it) for it in releases]
    if is_earlier and (not releases or any(tag and old.version and tag >= old.version for tag, _ in tags)):
        return old
    for tag, release in tags[:1]:
        if tag and tag < new.version:
            # Some projects tag first, and then update the bundle.
            tagged = (it for it in read_published(release.repository, [new.folder]) if it.version == tag)
            return next((it for it in tagged if not it.has_placeholders), None)
    return None
