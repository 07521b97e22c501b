"""The values in a bundle's `metadata/` folder."""

from collections.abc import Iterator
from typing import Any

from rules.engine.bundles import CHANNELS, CSV, DEFAULT_CHANNEL, PACKAGE, Bundle
from rules.engine.finding import Finding
from rules.engine.fix import safe
from rules.lib.kube.olm.ranges import parse_range
from rules.lib.kube.placeholders import literal
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import dig, mapping_at, mappings_at, string_at

_MEDIA_TYPE = "operators.operatorframework.io.bundle.mediatype.v1"
_DEPENDENCIES = {
    "olm.package": {"packageName": "Package name is empty", "version": "Package version is empty"},
    "olm.gvk": {"group": "API Group is empty", "version": "API Version is empty", "kind": "API Kind is empty"},
    "olm.label": {"label": "Label information is missing"},
    "olm.constraint": {},
}


def metadata_faults(bundle: Bundle) -> Iterator[Finding]:
    if annotations := bundle.metadata("annotations"):
        yield from _annotations(annotations)
        for csv in bundle.of_kind(CSV):
            yield from _release_name(csv, literal(dig(annotations.data, "annotations", PACKAGE)))
    if dependencies := bundle.metadata("dependencies"):
        for at, entry in mappings_at(dependencies.data, "dependencies"):
            if fault := _dependency_fault(entry):
                field, problem, error = fault
                yield Finding(dependencies, (*at, *field), f"This dependency {problem}.", error=error, key=problem)


def _annotations(file: Resource) -> Iterator[Finding]:
    values = mapping_at(file.data, "annotations")
    if (written := literal(values.get(_MEDIA_TYPE))) not in ("", "registry+v1"):
        yield Finding(
            file,
            ("annotations", _MEDIA_TYPE),
            f"The bundle's media type is {code(written)}, but a bundle with a CSV is `registry+v1`.",
            error=f'Expecting annotation "{_MEDIA_TYPE}" to have value "registry+v1" instead of "{written}"',
            fix=safe([Set(("annotations", _MEDIA_TYPE), "registry+v1")]),
        )
    for name in CHANNELS, DEFAULT_CHANNEL:
        if name in values and values[name] in ("", None):
            yield Finding(
                file,
                ("annotations", name),
                f"The bundle's annotation {code(name)} is empty.",
                error=f'Expecting annotation "{name}" to have non-empty value',
                advice="Name a channel." if name == CHANNELS else "Name a channel, or delete the line.",
            )


def _release_name(csv: Resource, package: str) -> Iterator[Finding]:
    release, version = (literal(dig(csv.data, "spec", key)) for key in ("release", "version"))
    expected = f"{package}-v{version.removeprefix('v')}-{release}"
    if package and release and version and literal(csv.name) not in ("", expected):
        yield Finding(
            csv,
            ("metadata", "name"),
            f"With `spec.release`, the CSV must be called {code(expected)}.",
            error=f'bundle name with release versioning "{csv.name}" does not match expected name "{expected}"',
            key="release name",
        )


def _dependency_fault(entry: dict[str, Any]) -> tuple[tuple[str, ...], str, str] | None:
    kind = string_at(entry, "type")
    if kind not in _DEPENDENCIES:
        return ("type",), f"has the unknown type {code(kind)}", f"couldn't parse dependency of type {kind}"
    for key, error in _DEPENDENCIES[kind].items():
        if not dig(entry, "value", key):
            return ("value",), f"has no {code(key)}", error
    versions = literal(dig(entry, "value", "version"))
    if kind == "olm.package" and versions and not parse_range(versions):
        return ("value", "version"), f"asks for {code(versions)}, which is no range", "Invalid semver format version"
    return None
