"""What keeps a CSV from being decoded, and keys that OLM would not see."""

import re
from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.fix import safe, unsafe
from rules.lib.kube.olm.ranges import csv_version
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.resource import Resource
from rules.lib.openapi.spelling import respelled
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import FieldPath, dig, dotted, list_at, mapping_at

_UNPARSABLE = "unable to parse CSV"
_ANNOTATIONS = (
    "olm.skipRange",
    "olm.operatorGroup",
    "olm.operatorNamespace",
    "olm.targetNamespaces",
    "olm.providedAPIs",
)
_STRINGS = ("version", "replaces", "displayName", "description", "maturity")
_LISTS = ("skips", "keywords", "maintainers", "links", "icon", "installModes", "webhookdefinitions", "relatedImages")
_WORDS = {str: "a string", list: "a list", dict: "a mapping", bool: "`true` or `false`"}


def decoding_faults(csv: Resource) -> Iterator[Finding]:
    yield from _types(csv)
    yield from _version(csv)
    yield from _annotation_names(csv)


def _typed_fields(csv: Resource) -> Iterator[tuple[FieldPath, type]]:
    for marks in "annotations", "labels":
        # `alm-examples` has a check of its own.
        yield from (
            (("metadata", marks, key), str) for key in mapping_at(csv.data, "metadata", marks) if "examples" not in key
        )
    yield from ((("spec", key), str) for key in _STRINGS)
    yield from ((("spec", key), list) for key in _LISTS)
    yield ("spec", "provider"), dict
    yield from ((("spec", "skips", index), str) for index in range(len(list_at(csv.data, "spec", "skips"))))
    for index in range(len(list_at(csv.data, "spec", "installModes"))):
        yield ("spec", "installModes", index, "supported"), bool


def _types(csv: Resource) -> Iterator[Finding]:
    for field, wanted in _typed_fields(csv):
        value = dig(csv.data, *field)
        if value is None or isinstance(value, wanted) or is_placeholder(value):
            continue
        meant: object = None
        if wanted is str and isinstance(value, bool):
            meant = str(value).lower()
        elif field == ("spec", "skips") and isinstance(value, str) and re.fullmatch(r"[^\s,]+", value):
            meant = [value]
        yield Finding(
            csv,
            field,
            f"The CSV's {code(dotted(field))} is not {_WORDS[wanted]}, so the bundle does not load.",
            error=_UNPARSABLE,
            advice="Put the value in quotes." if wanted is str and isinstance(value, int | float) else "",
            fix=safe([Set(field, meant)]) if meant else None,
        )


def _version(csv: Resource) -> Iterator[Finding]:
    value = dig(csv.data, "spec", "version")
    if isinstance(value, str) and not is_placeholder(value) and not csv_version(value):
        yield Finding(
            csv,
            ("spec", "version"),
            f"The CSV's version {code(value)} is not a semantic version, so the bundle does not load.",
            error=_UNPARSABLE,
            advice="Write three numbers, such as `1.2.0`, and anything further after a `-`.",
        )


def _annotation_names(csv: Resource) -> Iterator[Finding]:
    annotations = mapping_at(csv.data, "metadata", "annotations")
    known = {name.lower(): name for name in _ANNOTATIONS}
    for name in annotations:
        if (meant := known.get(name.lower(), name)) != name:
            field = "metadata", "annotations", name
            yield Finding(
                csv,
                field,
                f"OLM does not read the annotation {code(name)}, and validation fails on it.",
                error=f"provided annotation {name} uses wrong case and should be {meant} instead",
                advice=f"Write {code(meant)}.",
                fix=unsafe(
                    respelled(annotations, field, [meant]), condition="Only if its value is right: OLM will act on it."
                ),
            )
