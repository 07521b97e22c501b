from collections.abc import Iterator

from rules.bundle.common import examples
from rules.bundle.common.contents import API_VALIDATORS, BUNDLE_FORMAT, CSV, bundles
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot


@rule(
    "bundle/invalid",
    "error",
    reads=["bundles"],
    summary="A bundle fails validation for its layout or its CSV.",
    what="""\
Reports in the bundle's folder: a second CSV, a subfolder, a hidden file, a file with several documents, and a missing
annotation in `metadata/annotations.yaml`.

Reports in the CSV: no `displayName` or install strategy; a name or `replaces` that is not a DNS name of at most 63
characters; no supported install mode; a conversion webhook with any mode but `AllNamespaces`; `alm-examples` that are
not JSON or not of an owned API; a `minKubeVersion` that is not a full semantic version; a malformed related image.""",
    why="`operator-sdk bundle validate` and the catalogs' pipelines refuse such a bundle, or drop part of it.",
    example=Example(wrong=examples.csv(supported="false"), right=examples.csv(), path=examples.CSV_PATH),
    patch="Only a `minKubeVersion` gets one, which spells the same version in full. That is safe.",
    sources=[API_VALIDATORS, BUNDLE_FORMAT],
)
def invalid(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        from rules.bundle.validation.csv import csv_faults
        from rules.bundle.validation.layout import layout_faults

        yield from layout_faults(snapshot, bundle)
        for csv in bundle.of_kind(CSV):
            yield from csv_faults(bundle, csv)
