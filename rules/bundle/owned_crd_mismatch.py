from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.bundle.common import examples
from rules.bundle.common.contents import API_VALIDATORS, earlier_csv
from rules.engine.bundles import CRD, CSV, Bundle, bundles
from rules.engine.finding import Finding
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.example import CACHE_CRD
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.edits import Add, Set
from rules.lib.yaml.fields import FieldPath, dig, mappings_at, string_at

OWNED: FieldPath = ("spec", "customresourcedefinitions", "owned")

_ENTRY = """\
  customresourcedefinitions:
    owned:
    - name: caches.shop.example.com
      kind: Cache
      version: """


class Gvk(NamedTuple):
    group: str
    version: str
    kind: str

    def __str__(self) -> str:
        return f"{self.group}/{self.version}, Kind={self.kind}"


def owned_api(entry: dict[str, Any]) -> Gvk:
    return Gvk(string_at(entry, "name").partition(".")[2], string_at(entry, "version"), string_at(entry, "kind"))


def apis_of(crd: Resource) -> list[Gvk]:
    """The stored version first."""
    entries = sorted(mappings_at(crd.data, "spec", "versions"), key=lambda entry: dig(entry[1], "storage") is not True)
    versions = [string_at(entry, "name") for _, entry in entries] or [string_at(crd.data, "spec", "version")]
    group, kind = string_at(crd.data, "spec", "group"), string_at(crd.data, "spec", "names", "kind")
    return [Gvk(group, version, kind) for version in versions]


@rule(
    "bundle/owned-crd-mismatch",
    "error",
    reads=["bundles"],
    summary="The CSV's owned CRDs and the bundle's CRDs differ.",
    what="""\
Reports an entry of `spec.customresourcedefinitions.owned` that matches no version of a CRD in the bundle, and a CRD
that has no entry. One entry is enough for a CRD with several versions.""",
    why="Bundle validation fails either way.",
    example=Example(
        wrong=examples.csv(more=f"{_ENTRY}v1alpha1\n"),
        right=examples.csv(more=f"{_ENTRY}v1\n"),
        path=examples.CSV_PATH,
        beside={"bundle/manifests/caches.yaml": CACHE_CRD},
        patch="unsafe",
    ),
    patch="""\
Adds or corrects the entry, and never names a version that is not served. A correction is safe if it changes only the
case, or follows a CRD that changed under an old entry; otherwise the CRD may be what is out of date. A new entry is
safe if the CSV owns or owned a CRD of the same group, since OLM refuses a second owner of another operator's API.""",
    sources=[API_VALIDATORS],
)
def owned_crd_mismatch(snapshot: Snapshot) -> Iterator[Finding]:
    for bundle in snapshot.shared(bundles):
        if len(csvs := bundle.of_kind(CSV)) == 1:  # More than one is a fault of its own.
            old = earlier_csv(snapshot, bundle)
            was_owned = {owned_api(entry) for _, entry in mappings_at(old and old.data, *OWNED)}
            yield from _entries_without_crd(bundle, csvs[0], was_owned)
            yield from _crds_without_entry(snapshot, bundle, csvs[0], was_owned)


def _served(crd: Resource) -> list[Gvk]:
    """OLM never finishes installing a CSV that owns another version."""
    entries = mappings_at(crd.data, "spec", "versions")
    unserved = {string_at(entry, "name") for _, entry in entries if entry.get("served") is False}
    return [api for api in apis_of(crd) if api.version not in unserved]


def _entries_without_crd(bundle: Bundle, csv: Resource, was_owned: set[Gvk]) -> Iterator[Finding]:
    by_name = {crd.name: _served(crd) for crd in bundle.of_kind(CRD)}
    bundled = {api for crd in bundle.of_kind(CRD) for api in apis_of(crd)}
    entries = list(mappings_at(csv.data, *OWNED))
    listed = {owned_api(entry) for _, entry in entries}
    for at, entry in entries:
        api, name = owned_api(entry), string_at(entry, "name")
        if api in bundled or (name not in by_name and not bundle.is_fully_read):
            continue
        field, advice, fix = "name", "Add the CRD to the bundle, or delete the entry.", None
        if apis := by_name.get(name):
            meant = next((other for other in apis if other.version == api.version), apis[0])
            field = "kind" if meant.version == api.version else "version"
            advice = f"The CRD has {code(meant.kind)} in {', '.join(code(other.version) for other in apis)}."
            if meant not in listed:
                edits = [Set((*at, field), meant.kind if field == "kind" else meant.version)]
                is_clear = api in was_owned or str(api).lower() == str(meant).lower()
                condition = f"Only if the operator uses {code(meant.kind)} {code(meant.version)}, as the CRD has it."
                fix = safe(edits) if is_clear else unsafe(edits, condition=condition)
        yield Finding(
            csv,
            (*at, field),
            f"The CSV owns {code(api.kind)} {code(api.version)} of {code(name)}, which no CRD in the bundle defines.",
            error=f'owned CRD "{api}" not found in bundle "{csv.name}"',
            advice=advice,
            key=str(api),
            fix=fix,
        )


def _crds_without_entry(snapshot: Snapshot, bundle: Bundle, csv: Resource, was_owned: set[Gvk]) -> Iterator[Finding]:
    entries = [entry for _, entry in mappings_at(csv.data, *OWNED)]
    names = {string_at(entry, "name") for entry in entries}
    kinds = {(api.group, api.kind) for api in map(owned_api, entries)}
    groups = {api.group for api in (*map(owned_api, entries), *was_owned)}
    for crd in bundle.of_kind(CRD):
        api = apis_of(crd)[0]
        if crd.name in names or (api.group, api.kind) in kinds or not all(api):
            continue
        subject, field = (crd, ("metadata", "name")) if crd.path in snapshot.touched else (csv, OWNED)
        yield Finding(
            subject,
            field,
            f"{named(crd)} is in the bundle, but the CSV does not list it as owned.",
            error=f'CRD "{api}" is present in bundle "{csv.name}" but not defined in CSV',
            advice="Add it to the CSV's `spec.customresourcedefinitions.owned`, or generate the bundle again.",
            key=crd.name,
            fix=_own(csv, crd, is_own_group=api.group in groups),
        )


def _own(csv: Resource, crd: Resource, *, is_own_group: bool) -> Fix | None:
    required = {string_at(entry, "name") for _, entry in mappings_at(csv.data, *OWNED[:-1], "required")}
    if crd.name in required or not (apis := _served(crd)):
        return None
    edits = {csv: [Add(OWNED, {"name": crd.name, "kind": apis[0].kind, "version": apis[0].version})]}
    condition = f"Only if no other operator owns {code(crd.name)}: OLM refuses a second owner."
    return safe(edits) if is_own_group else unsafe(edits, condition=condition)
