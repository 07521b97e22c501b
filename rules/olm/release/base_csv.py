"""The CSV in `config/manifests/`, from which `make bundle` copies the edges."""

import posixpath
from collections.abc import Iterable, Iterator

from rules.engine.bundles import CSV
from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.kube.kustomization import BUNDLE_SOURCES
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig
from rules.olm.common.edges import unparsable_range
from rules.olm.release.published import REPLACES, SKIP_RANGE


def base_csv_faults(snapshot: Snapshot) -> Iterator[Finding]:
    """Only a range can be judged there: the name and the version are filled in later."""
    for csv in _csvs(snapshot, sorted(path for path in snapshot.touched if f"/{BUNDLE_SOURCES}" in f"/{path}")):
        yield from unparsable_range(csv, SKIP_RANGE)


def in_base_csv(snapshot: Snapshot, finding: Finding) -> Iterator[Finding]:
    """A bundle's finding again, where its value was written. The bundle's then joins that comment."""
    subject, field = finding.subject, finding.field
    if not isinstance(subject, Resource) or field not in (REPLACES, SKIP_RANGE, ("spec", "skips")):
        return
    repository = snapshot.repository
    for csv in _csvs(snapshot, repository.below(posixpath.join(repository.project(subject.path), BUNDLE_SOURCES))):
        is_told = csv.path in snapshot.touched and field == SKIP_RANGE and any(unparsable_range(csv, field))
        if not is_told and dig(csv.data, *field) == dig(subject.data, *field) and csv.identity == subject.identity:
            yield finding.but(subject=csv)


def _csvs(snapshot: Snapshot, paths: Iterable[str]) -> Iterator[Resource]:
    files = snapshot.repository.files(path for path in paths if "clusterserviceversion" in path)
    return (resource for file in files for resource in file.resources if resource.kind == CSV)
