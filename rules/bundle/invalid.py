from collections.abc import Iterator

from rules.bundle.common import examples
from rules.bundle.common.contents import API_VALIDATORS, BUNDLE_FORMAT
from rules.engine.bundles import CSV, bundles
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot


@rule(
    "bundle/invalid",
    "error",
    reads=["bundles"],
    summary="A bundle fails validation for its layout or its CSV.",
    what="""\
Reports in the bundle's folder: a second CSV, a CRD that is there twice, a subfolder, a hidden file, a file with no
object or several documents, and more than 1 MiB once compressed. In `metadata/`: a missing or empty annotation, a wrong
media type, and a malformed dependency.

Reports in the CSV: no `displayName` or install strategy; a name or `replaces` that is not a DNS name of at most 63
characters; a version that does not parse; a value of the wrong type; one of OLM's annotations in the wrong case; no
supported install mode, or one listed twice; `alm-examples` that are not JSON or not of an owned API; a `minKubeVersion`
that is not a full semantic version; a malformed related image.

Reports what passes validation and then fails the install: a webhook or API service of a deployment that the CSV lacks;
a repeated name; a webhook that lacks a required field, or intercepts what OLM protects; a conversion webhook for a CRD
that is not owned, or with any mode but `AllNamespaces`. [OLM](olm.md#bundle-validation) has the table.""",
    why="`operator-sdk bundle validate` and the catalogs' pipelines refuse such a bundle, or drop part of it.",
    example=Example(wrong=examples.csv(supported="false"), right=examples.csv(), path=examples.CSV_PATH),
    patch="""\
Safe where it spells the same thing as OLM wants it: a `minKubeVersion` in full, a value as a string, the media type.
Pointing a webhook at the CSV's only deployment is unsafe, as is mending an annotation's case, which turns it on.""",
    sources=[API_VALIDATORS, BUNDLE_FORMAT],
)
def invalid(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        from rules.bundle.validation.csv import csv_faults
        from rules.bundle.validation.decoding import decoding_faults
        from rules.bundle.validation.layout import layout_faults
        from rules.bundle.validation.metadata import metadata_faults
        from rules.bundle.validation.webhooks import install_faults

        yield from layout_faults(snapshot, bundle)
        yield from metadata_faults(bundle)
        for csv in bundle.of_kind(CSV):
            yield from csv_faults(bundle, csv)
            yield from decoding_faults(csv)
            yield from install_faults(csv)
