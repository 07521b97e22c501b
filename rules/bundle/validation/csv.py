"""Checks of a CSV's own fields, as `operator-sdk bundle validate` makes them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from rules.bundle.owned_crd_mismatch import OWNED, Gvk, apis_of, owned_api
from rules.engine.bundles import CRD, Bundle
from rules.engine.finding import Finding
from rules.engine.fix import safe
from rules.lib.kube.olm.images import is_image
from rules.lib.kube.resource import Resource
from rules.lib.kube.versions import strict_version
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at, mappings_at, string_at

_MODES: FieldPath = ("spec", "installModes")
_LONGEST_NAME = 63
_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"


def csv_faults(bundle: Bundle, csv: Resource) -> Iterator[Finding]:
    for check in _required_fields, _names, _install_modes, _min_kube_version, _related_images:
        yield from check(csv)
    yield from _repeated_modes(csv)
    yield from _examples(bundle, csv)


def _required_fields(csv: Resource) -> Iterator[Finding]:
    install = ("spec", "install", "strategy") if dig(csv.data, "spec", "install") else ("spec", "install")
    for field in ("spec", "displayName"), install:
        if not dig(csv.data, *field):
            yield Finding(csv, field, f"The CSV has no `{'.'.join(field)}`.", error="required field missing")


def _names(csv: Resource) -> Iterator[Finding]:
    for field in ("metadata", "name"), ("spec", "replaces"):
        name = string_at(csv.data, *field)
        is_valid = len(name) <= _LONGEST_NAME and re.fullmatch(rf"{_LABEL}(\.{_LABEL})*", name)
        if not is_valid and (name or field == ("metadata", "name")):
            yield Finding(
                csv,
                field,
                f"{code(name)} cannot be the name of a CSV, which OLM also uses as a label value.",
                error=f'{".".join(field)} "{name}" is invalid',
                advice=f"Use at most {_LONGEST_NAME} lower-case letters, digits, `-` and `.`.",
            )


def _install_modes(csv: Resource) -> Iterator[Finding]:
    supported = {string_at(mode, "type") for _, mode in mappings_at(csv.data, *_MODES) if mode.get("supported")}
    if not supported:
        yield Finding(
            csv,
            _MODES,
            "The CSV supports no install mode, so it cannot be installed anywhere.",
            error="none of InstallModeTypes are supported" if list_at(csv.data, *_MODES) else "install modes not found",
            advice="Set `supported: true` on the modes in which the operator works.",
        )
    elif supported != {"AllNamespaces"} and any(
        list_at(webhook, "conversionCRDs") for _, webhook in mappings_at(csv.data, "spec", "webhookdefinitions")
    ):
        yield Finding(
            csv,
            _MODES,
            "The CSV has a conversion webhook, which serves the whole cluster, but supports modes that do not.",
            error="only AllNamespaces InstallModeType is supported when conversionCRDs is present",
            advice="Support `AllNamespaces` alone.",
            key="conversion",
        )


def _repeated_modes(csv: Resource) -> Iterator[Finding]:
    seen = set()
    for at, mode in mappings_at(csv.data, *_MODES):
        if (name := string_at(mode, "type")) in seen:
            yield Finding(
                csv,
                (*at, "type"),
                f"The CSV lists the install mode {code(name)} twice, so OLM fails it.",
                error="InstallMode list contains duplicates, cannot make set",
                advice="Keep one entry for each mode.",
                key=f"repeated mode {name}",
            )
        seen.add(name)


def _min_kube_version(csv: Resource) -> Iterator[Finding]:
    field = "spec", "minKubeVersion"
    value = dig(csv.data, *field)
    if value is None or (isinstance(value, str) and (not value.strip() or strict_version(value))):
        return
    # Not for a number with one decimal: YAML reads 1.30 as 1.3.
    loose = re.fullmatch(rf"v?(\d+\.\d{'+' if isinstance(value, str) else '{2}'})(\.\d+)?", str(value))
    yield Finding(
        csv,
        field,
        "The CSV's `minKubeVersion` is not a full semantic version.",
        error=f"csv.Spec.MinKubeVersion has an invalid value: {value}" if isinstance(value, str) else "",
        advice="Write three numbers and no `v`, such as `1.28.0`.",
        fix=safe([Set(field, loose[1] + (loose[2] or ".0"))]) if loose else None,
    )


def _related_images(csv: Resource) -> Iterator[Finding]:
    for at, entry in mappings_at(csv.data, "spec", "relatedImages"):
        image = string_at(entry, "image")
        if not is_image(image):
            yield Finding(
                csv,
                (*at, "image"),
                f"Related image {code(image)} is not an image reference." if image else "A related image is empty.",
                error=f"relatedImages[{at[-1]}] has an {'invalid image pullspec' if image else 'empty image field'}",
                advice="Write it as `registry/name:tag` or `registry/name@sha256:DIGEST`.",
            )


def _examples(bundle: Bundle, csv: Resource) -> Iterator[Finding]:
    annotations = mapping_at(csv.data, "metadata", "annotations")
    name = "alm-examples" if "alm-examples" in annotations else "olm.examples"
    field = "metadata", "annotations", name
    text = annotations.get(name)
    if text is None or text == "":
        return
    examples = _parsed_list(text)
    if examples is None:
        message = f"The CSV's `{name}` is not a string that holds a JSON list of objects."
        yield Finding(csv, field, message, error="invalid example")
        return
    owned = {owned_api(entry) for _, entry in mappings_at(csv.data, *OWNED)}
    provided = owned | {
        Gvk(*(string_at(entry, key) for key in Gvk._fields))
        for _, entry in mappings_at(csv.data, "spec", "apiservicedefinitions", "owned")
    }
    # Where no entry matches a bundled CRD, `bundle/owned-crd-mismatch` names the cause.
    provided.update(api for crd in bundle.of_kind(CRD) if owned.isdisjoint(apis := apis_of(crd)) for api in apis)
    for api in dict.fromkeys(map(_api_of, examples)):
        if api not in provided:
            yield Finding(
                csv,
                field,
                f"The CSV's `{name}` holds a {code(api.kind)} in {code(f'{api.group}/{api.version}'.lstrip('/'))}, "
                "which it does not own.",
                error="example must have a provided API",
                advice="Take the example out, or give it a version and kind from `customresourcedefinitions.owned`.",
                key=f"example {api}",
            )


def _parsed_list(text: Any) -> list[Any] | None:
    try:
        examples = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return None
    if examples is None:
        return []
    return examples if isinstance(examples, list) and all(isinstance(entry, dict) for entry in examples) else None


def _api_of(example: dict[str, Any]) -> Gvk:
    group, _, version = string_at(example, "apiVersion").rpartition("/")
    return Gvk(group, version, string_at(example, "kind"))
