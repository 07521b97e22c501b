"""Faults of a CRD outside its schemas: names, versions, columns, subresources and conversion."""

import re
from collections.abc import Iterator

from rules.lib.apiserver.definition import Definition, Version
from rules.lib.apiserver.legality.fault import Fault
from rules.lib.apiserver.legality.nodes import shared_path
from rules.lib.openapi import names
from rules.lib.openapi.schema import PRESERVE, rule_field, schema_at
from rules.lib.openapi.wording import ELIDED, forbidden, invalid, required, unsupported
from rules.lib.yaml.edits import Edit, Set
from rules.lib.yaml.fields import FieldPath, dig, dotted, list_at, mappings_at, string_at

APPROVAL = "api-approved.kubernetes.io"
_COLUMN_TYPES = "boolean,date,integer,number,string"
_COLUMN_FORMATS = "byte,date,date-time,double,float,int32,int64,password"
_NOT_A_PATH = "must be a simple json path starting with ."


def spec_faults(definition: Definition, *, is_new: bool) -> Iterator[Fault]:
    yield from _name_faults(definition, is_new)
    yield from _version_list_faults(definition)
    if definition.legacy:
        return
    yield from _approval_faults(definition)
    yield from _conversion_faults(definition)
    if not definition.prunes:
        detail = f"cannot set to true, set {PRESERVE} to true in spec.versions[*].schema instead"
        yield _fault(("spec", "preserveUnknownFields"), invalid(True, detail))
    for version in definition.versions:
        yield from _version_faults(definition, version)
        yield from _column_faults(definition, version)
        yield from _scale_faults(definition, version)


def _fault(field: FieldPath, complaint: str, advice: str = "", *edits: Edit) -> Fault:
    return Fault(field, dotted(field), complaint, advice, edits)


def _name_faults(definition: Definition, is_new: bool) -> Iterator[Fault]:
    data, group = definition.resource.data, definition.group
    if group and definition.plural and definition.name != (expected := f"{definition.plural}.{group}"):
        field: FieldPath = ("metadata", "name")
        complaint = invalid(definition.name, 'must be spec.names.plural+"."+spec.group')
        # To rename a CRD that exists is to delete its objects.
        edits = [Set(field, expected)] if is_new else []
        yield _fault(field, complaint if definition.name else required("name or generateName is required"), "", *edits)
    for essential in (("group",), ("scope",), ("names", "plural"), ("names", "kind")):
        if not getattr(definition, essential[-1]):
            yield _fault(("spec", *essential), required())
    if group and (
        complaints := names.subdomain(group) or ["should be a domain with at least one dot"] * ("." not in group)
    ):
        yield _fault(("spec", "group"), invalid(group, ",".join(complaints)))
    if definition.scope not in ("", "Cluster", "Namespaced"):
        yield _fault(("spec", "scope"), unsupported(definition.scope, ["Cluster", "Namespaced"]))
    fields: list[FieldPath] = [("spec", "names", key) for key in ("plural", "singular", "kind", "listKind")]
    for key in ("shortNames", "categories"):
        fields += [("spec", "names", key, index) for index in range(len(list_at(data, "spec", "names", key)))]
    for field in fields:
        syntax = names.kind if field[2] in ("kind", "listKind") else names.identifier
        if (name := string_at(data, *field)) and (complaints := syntax(name)):
            yield _fault(field, invalid(name, ",".join(complaints)))
    if definition.kind and definition.kind == dig(data, "spec", "names", "listKind"):
        yield _fault(("spec", "names", "listKind"), invalid(definition.kind, "kind and listKind may not be the same"))


def _version_list_faults(definition: Definition) -> Iterator[Fault]:
    seen = set()
    for field, entry in mappings_at(definition.resource.data, "spec", "versions"):
        name = string_at(entry, "name")
        if complaints := names.identifier(name):
            yield _fault((*field, "name"), invalid(name, ",".join(complaints)))
        if name in seen:
            yield Fault((*field, "name"), "spec.versions", invalid(..., "must contain unique version names"))
        seen.add(name)
    stored = [version for version in definition.versions if version.storage]
    if len(stored) != 1 and "" not in seen:
        suspects = stored or definition.versions
        field = (*suspects[-1].field, "storage") if suspects else ("spec", "versions")
        complaint = invalid(..., "must have exactly one version marked as storage version")
        edits = [Set(field, True)] if len(definition.versions) == 1 else []
        yield Fault(field, "spec.versions", complaint, "Set `storage: true` on one version only.", edits)


def _approval_faults(definition: Definition) -> Iterator[Fault]:
    field = ("metadata", "annotations", APPROVAL)
    approval = string_at(definition.resource.data, *field)
    is_protected = f".{definition.group}".endswith((".k8s.io", ".kubernetes.io"))
    if not is_protected or approval.startswith("unapproved") or re.match(r"[A-Za-z][A-Za-z0-9+.-]*://[^/]", approval):
        return
    demand = f'protected groups must have approval annotation "{APPROVAL}"'
    link = "see https://github.com/kubernetes/enhancements/pull/1111"
    complaint = required(f"{demand}, {link}")
    if approval:
        complaint = invalid(approval, f'{demand} with either a URL or a reason starting with "unapproved", {link}')
    where = field if approval else ("spec", "group")
    yield Fault(where, f"metadata.annotations[{APPROVAL}]", complaint, "Use a group in a domain of your own.")


def _conversion_faults(definition: Definition) -> Iterator[Fault]:
    field = ("spec", "conversion")
    conversion = dig(definition.resource.data, *field)
    if not isinstance(conversion, dict):
        return
    strategy, client = string_at(conversion, "strategy"), dig(conversion, "webhook", "clientConfig")
    reviews = list_at(conversion, "webhook", "conversionReviewVersions")
    at_client = (*field, "webhook", "clientConfig"), "spec.conversion.webhookClientConfig"
    at_reviews = (*field, "webhook", "conversionReviewVersions"), "spec.conversion.conversionReviewVersions"
    if strategy not in ("None", "Webhook"):
        yield _fault((*field, "strategy"), unsupported(strategy, ["None", "Webhook"]) if strategy else required())
    if strategy != "Webhook":
        for place, is_set in ((at_client, client is not None), (at_reviews, bool(reviews))):
            if is_set:
                yield Fault(*place, forbidden("should not be set when strategy is not set to Webhook"))
        return
    if client is None:
        yield Fault(*at_client, required("required when strategy is set to Webhook"))
    elif (dig(client, "url") is None) == (dig(client, "service") is None):
        yield Fault(*at_client, required("exactly one of url or service is required"))
    if not reviews:
        yield Fault(*at_reviews, required())
    elif "v1" not in reviews and "v1beta1" not in reviews:
        yield Fault(*at_reviews, invalid(reviews, "must include at least one of v1, v1beta1"))


def _version_faults(definition: Definition, version: Version) -> Iterator[Fault]:
    data = definition.resource.data
    if dig(data, *version.schema_field) is None:
        yield _fault(
            version.schema_field, required(), f"To take any content, use `type: object` with `{PRESERVE}: true`."
        )
    field = (*version.field, "deprecationWarning")
    if isinstance(warning := dig(data, *field), str):
        if dig(data, *version.field, "deprecated") is not True:
            yield _fault(field, invalid(warning, "can only be set for deprecated versions"))
        elif len(warning.encode(errors="replace")) > 256:
            yield _fault(field, invalid(warning, "must be <= 256 characters long"))
        elif not warning.isprintable():
            yield _fault(field, invalid(warning, f"must only contain printable UTF-8 characters; {ELIDED}"))
    is_selectable = dig(data, *version.field, "selectableFields")
    selectable = shared_path(definition, version, "selectableFields") if is_selectable else ""
    has_own = is_selectable and selectable != "spec.selectableFields"
    if has_own and shared_path(definition, version, "schema") == "spec.schema":
        complaint = invalid("", "may only be set when `version.schema.openAPIV3Schema` is not included")
        advice = "Versions with the same schema must have the same selectable fields."
        yield Fault((*version.field, "selectableFields"), selectable, complaint, advice)
    for field, entry in mappings_at(data, *version.field, "selectableFields"):
        json_path = string_at(entry, "jsonPath")
        if json_path and (complaint := _unselectable(version, json_path)):
            path = f"{selectable}[{field[-1]}].jsonPath"
            yield Fault((*field, "jsonPath"), path, invalid(json_path, complaint))


def _unselectable(version: Version, json_path: str) -> str:
    steps = rule_field(version.schema, json_path)
    if steps is None or "[" in json_path:
        return f"is an invalid path: {ELIDED}"
    if schema_at(version.schema, steps).get("type") in ("string", "boolean", "integer"):
        return "must not point to fields in metadata" if steps[:1] == ("metadata",) else ""
    return f"must point to a field of type string, boolean or integer. {ELIDED}"


def _column_faults(definition: Definition, version: Version) -> Iterator[Fault]:
    for field, column in mappings_at(definition.resource.data, *version.field, "additionalPrinterColumns"):
        kind, form, json_path = (string_at(column, key) for key in ("type", "format", "jsonPath"))
        complaints = {}
        if not column.get("name"):
            complaints["name"] = required()
        if kind not in _COLUMN_TYPES.split(","):
            detail = f"must be one of {_COLUMN_TYPES}"
            complaints["type"] = invalid(kind, detail) if kind else required(detail)
        if form and form not in _COLUMN_FORMATS.split(","):
            complaints["format"] = invalid(form, f"must be one of {_COLUMN_FORMATS}")
        if not json_path.startswith("."):
            complaints["jsonPath"] = invalid(json_path, _NOT_A_PATH) if json_path else required()
        for key, complaint in complaints.items():
            path = f"{shared_path(definition, version, 'additionalPrinterColumns')}[{field[-1]}]"
            yield Fault((*field, key), f"{path}.{key.replace('json', 'JSON')}", complaint)


def _scale_faults(definition: Definition, version: Version) -> Iterator[Fault]:
    if "scale" not in version.subresources:
        return
    homes = {
        "specReplicasPath": [".spec"],
        "statusReplicasPath": [".status"],
        "labelSelectorPath": [".spec", ".status"],
    }
    for key, roots in homes.items():
        json_path = string_at(version.subresources, "scale", key)
        if json_path.startswith(tuple(f"{root}." for root in roots)) or (not json_path and key == "labelSelectorPath"):
            continue
        detail = f"should be a json path under {'either ' * (len(roots) - 1)}{' or '.join(roots)}"
        complaint = (
            invalid(json_path, detail if json_path.startswith(".") else _NOT_A_PATH) if json_path else required()
        )
        path = f"{shared_path(definition, version, 'subresources')}.scale.{key}"
        yield Fault((*version.subresources_field, "scale", key), path, complaint)
