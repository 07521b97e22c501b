"""Runs the checks on each touched bundle."""

from collections import defaultdict
from collections.abc import Iterator

from rules.engine.bundles import CSV, bundles
from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.olm.common.edges import unparsable_range
from rules.olm.release.base_csv import in_base_csv
from rules.olm.release.published import SKIP_RANGE, Published, Shelf, shelf_of
from rules.olm.release.shelved import shelf_faults
from rules.olm.release.single import single_faults


def release_faults(snapshot: Snapshot) -> Iterator[Finding]:
    for finding in _in_bundles(snapshot):
        yield finding
        yield from in_base_csv(snapshot, finding)


def _in_bundles(snapshot: Snapshot) -> Iterator[Finding]:
    olds = _by_folder(snapshot.before) if snapshot.before else {}
    shelves: defaultdict[Shelf, list[Published]] = defaultdict(list)
    for folder, release in _by_folder(snapshot).items():
        unparsable = list(unparsable_range(release.csv, SKIP_RANGE))
        yield from unparsable
        if shelf := shelf_of(folder):
            shelves[shelf].append(release)
        elif not (unparsable or release.has_placeholders):
            yield from single_faults(snapshot, release, olds.get(folder))
    deleted: defaultdict[Shelf, set[str]] = defaultdict(set)
    for folder in olds:
        if (shelf := shelf_of(folder)) and not snapshot.repository.below(folder):
            deleted[shelf].add(folder)
    for shelf in sorted({*shelves, *deleted}):
        yield from shelf_faults(snapshot, shelf, shelves[shelf], deleted[shelf])


def _by_folder(snapshot: Snapshot) -> dict[str, Published]:
    return {
        bundle.folder: Published(csvs[0], bundle.metadata("annotations"))
        for bundle in snapshot.shared(bundles)
        if len(csvs := bundle.of_kind(CSV)) == 1  # More than one is a fault of its own.
    }
