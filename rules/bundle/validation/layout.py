"""Checks of a bundle's files and annotations."""

import posixpath
import zlib
from collections.abc import Iterator

from rules.bundle.owned_crd_mismatch import Gvk, apis_of
from rules.engine.bundles import CRD, CSV, Bundle
from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.quoting import code
from rules.lib.yaml.fields import mapping_at, string_at
from rules.lib.yaml.text import Location

_MOST_BYTES = 1 << 20  # Of a ConfigMap, into which OLM unpacks a bundle.
_DOUBT = 0.03  # Go's gzip is not zlib's.
_ANNOTATIONS = [
    f"operators.operatorframework.io.bundle.{name}.v1"
    for name in ("mediatype", "manifests", "metadata", "package", "channels")
]


def layout_faults(snapshot: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    yield from _further_csvs(snapshot, bundle)
    yield from _stray_entries(bundle)
    yield from _further_documents(bundle)
    yield from _missing_annotations(snapshot, bundle)
    yield from _no_objects(snapshot, bundle)
    yield from _repeated_crds(snapshot, bundle)
    yield from _size(snapshot, bundle)


def _further_csvs(snapshot: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    old_paths = snapshot.before.repository.paths if snapshot.before else ()
    first, *others = sorted(bundle.of_kind(CSV), key=lambda csv: csv.path not in old_paths)
    for csv in others:
        yield Finding(
            csv,
            ("kind",),
            f"{code(csv.name)} is a second CSV in this bundle, beside {code(first.name)}.",
            error="invalid bundle: contains multiple CSVs",
            advice="Delete one, or give each version a bundle of its own.",
        )


def _stray_entries(bundle: Bundle) -> Iterator[Finding]:
    for name, path in bundle.entries.items():
        if name.endswith("/"):
            what, error = "subfolder", "contains directory"
        elif name.startswith("."):
            what, error = "hidden file", "has hidden file"
        else:
            continue
        yield Finding(
            Location(path, 1, 1),
            (),
            f"The bundle's manifests folder holds the {what} {code(name)}, so the bundle does not load.",
            error=f"bundle manifests dir {error}: {bundle.folder}/{name.rstrip('/')}",
            advice="Keep only manifests in that folder, side by side.",
            key=name,
        )


def _further_documents(bundle: Bundle) -> Iterator[Finding]:
    for file in bundle.files:
        if len(file.documents) > 1 and len(file.resources) > 1:
            yield Finding(
                file.resources[1],
                ("kind",),
                f"This file holds {len(file.documents)} documents. The validator and the catalog read only the first, "
                "so OLM v0 installs no more than that.",
                error=f"found more than one document inside {file.path}, using only the first one",
                advice="Give each object a file of its own.",
                key="documents",
            )


def _no_objects(snapshot: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    """Every file is decoded, whatever its name. A manifest that does not parse is left to `yaml/invalid`."""
    if posixpath.basename(bundle.folder) != "manifests":
        return  # A catalog's pipeline builds the bundle from the objects in such a folder.
    read = {resource.path for resource in bundle.resources}
    others = [path for name, path in bundle.entries.items() if name[0] != "." and name[-1] != "/" and path not in read]
    for file in snapshot.repository.files(others):
        is_manifest = "apiVersion" in file.text and file.path.lower().endswith((".yaml", ".yml", ".json"))
        if not is_manifest and not any(string_at(document.data, "kind") for document in file.documents[:1]):
            yield Finding(
                Location(file.path, 1, 1),
                (),
                "This file is in the bundle's manifests folder and holds no object, so the bundle does not load.",
                error="unable to decode object",
                advice="Delete it, or move it out of that folder.",
                key="no object",
            )


def _repeated_crds(snapshot: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    old_paths = snapshot.before.repository.paths if snapshot.before else ()
    first: dict[Gvk, str] = {}
    for crd in sorted(bundle.of_kind(CRD), key=lambda crd: (crd.path in snapshot.touched, crd.path not in old_paths)):
        apis = [api for api in apis_of(crd) if all(api)]
        if repeated := [api for api in apis if api in first]:
            yield Finding(
                crd,
                ("metadata", "name"),
                f"The bundle defines {code(repeated[0].kind)} twice: here and in {code(first[repeated[0]])}.",
                error=f'duplicate CRD "{repeated[0]}" in bundle "{bundle.of_kind(CSV)[0].name}"',
                advice="Delete the file that is out of date. Generating a bundle removes no file.",
                key="duplicate",
            )
        first = dict.fromkeys(apis, crd.path) | first


def _packed_size(text: str) -> int:
    """Each file counts compressed by itself, and then in base64."""
    return (len(zlib.compress(text.encode(), wbits=31)) + 2) // 3 * 4


def _size(snapshot: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    files = snapshot.repository.files(bundle.entries.values())
    if sum(len(file.text.encode()) for file in files) < _MOST_BYTES // 2:
        return
    size = sum(file.once(_packed_size) for file in files)
    if size > _MOST_BYTES * (1 - _DOUBT):
        is_certain = size > _MOST_BYTES * (1 + _DOUBT)
        yield Finding(
            bundle.of_kind(CSV)[0],
            ("metadata", "name"),
            f"Compressed, the bundle takes about {size:,} bytes, which is {'past' if is_certain else 'at'} the "
            f"limit of {_MOST_BYTES:,} that OLM can unpack.",
            error="maximum bundle compressed size with gzip size exceeded",
            advice="Shrink the icon, or generate the CRDs without descriptions (`crd:maxDescLen=0`).",
            severity="error" if is_certain else "warning",
            key="size",
        )


def _missing_annotations(snapshot: Snapshot, bundle: Bundle) -> Iterator[Finding]:
    path = bundle.annotations_path
    if snapshot.before and path in snapshot.before.repository.paths and path not in snapshot.repository.paths:
        yield Finding(
            Location(path, 1, 1),
            (),
            "The bundle's annotations are deleted, and it cannot be built without them.",
            error="Could not find annotations file",
            advice="Keep the file.",
            side="base",
            key="annotations",
        )
    for file in snapshot.repository.files([path]):
        if problem := file.parsed.problem:
            line = file.line_of(problem.offset)
            message = f"The bundle's annotations are not valid YAML: {code(problem.message)}."
            yield Finding(
                Location(path, line, line), (), message, error="unable to load the annotations file", key="yaml"
            )
            continue
        document = next(iter(file.documents), None)
        present = mapping_at(document and document.data, "annotations")
        location = file.location(*document.span(("annotations",))) if document else Location(path, 1, 1)
        if missing := [name for name in _ANNOTATIONS if name not in present]:
            yield Finding(
                location,
                (),
                f"The bundle's annotations lack {', '.join(map(code, missing))}.",
                error=f'Missing annotation "{missing[0]}"',
                advice="Put them back, here and as labels in the bundle's Dockerfile.",
                key=" ".join(missing),
            )
