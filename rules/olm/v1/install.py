"""What OLM v1 refuses to install, with its default feature gates, although OLM v0 takes it."""

import json
from collections.abc import Iterator
from typing import Any

from rules.engine.bundles import Bundle
from rules.engine.finding import Finding, Grouping
from rules.lib.kube.resource import Resource
from rules.lib.openapi.names import subdomain
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, list_at, mappings_at, string_at, strings_at

# As `dependencies.yaml` names them, and as properties.
_DEPENDENCIES = {
    "olm.package": "olm.package.required",
    "olm.gvk": "olm.gvk.required",
    "olm.constraint": "olm.constraint",
}
_CONFIGURATIONS = {f"{kind}webhookconfiguration{s}" for kind in ("mutating", "validating") for s in ("", "s")}
# OLM v0 refuses these too, which `bundle/invalid` tells.
_TOLD = {"*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}


def install_refusals(bundle: Bundle, csv: Resource) -> Iterator[Finding]:
    supported = {
        string_at(it, "type") for _, it in mappings_at(csv.data, "spec", "installModes") if it.get("supported")
    }
    if supported and "AllNamespaces" not in supported:
        modes = mappings_at(csv.data, "spec", "installModes")
        yield Finding(
            csv,
            next(
                ((*at, "supported") for at, it in modes if it.get("type") == "AllNamespaces"), ("spec", "installModes")
            ),
            "The CSV does not support `AllNamespaces`, which is the only mode in which OLM v1 installs.",
            error="unsupported bundle: bundle does not support AllNamespaces install mode",
            advice="Support it. The other modes need the alpha feature gate `SingleOwnNamespaceInstallSupport`.",
            key="install modes",
        )
    if list_at(csv.data, *(field := ("spec", "apiservicedefinitions", "owned"))):
        message = "The CSV owns an API service, which OLM v1 does not install."
        yield Finding(csv, field, message, error="unsupported bundle: apiServiceDefintions are not supported")
    yield from _webhooks(csv)
    yield from _dependencies(bundle, csv)


def _webhooks(csv: Resource) -> Iterator[Finding]:
    converted: set[str] = set()
    for at, webhook in mappings_at(csv.data, "spec", "webhookdefinitions"):
        name = string_at(webhook, "generateName")
        faults: list[tuple[FieldPath, str, str]] = []
        if name and subdomain(name):
            faults.append((("generateName",), "has a name that is no DNS subdomain", f"has invalid name '{name}'"))
        crds = strings_at(webhook, "conversionCRDs") if webhook.get("type") == "ConversionWebhook" else []
        for crd in sorted(converted.intersection(crds)):
            error = f"reference same custom resource definition '{crd}'"
            faults.append((("conversionCRDs",), f"is the second that converts {code(crd)}", error))
        converted.update(crds)
        for field, rule in mappings_at(webhook, "rules"):
            groups, resources = strings_at(rule, "apiGroups"), set(strings_at(rule, "resources"))
            reaches_webhooks = _CONFIGURATIONS.intersection(map(str.lower, resources)) and _TOLD.isdisjoint(resources)
            if "olm.operatorframework.io" in groups or ("admissionregistration.k8s.io" in groups and reaches_webhooks):
                error = f'webhook "{name}" contains forbidden rule'
                faults.append(
                    ((*field, "apiGroups"), "intercepts OLM's own resources or webhook configurations", error)
                )
        for field, problem, error in faults:
            message = f"Webhook {code(name)} {problem}, so OLM v1 refuses the bundle."
            yield Finding(csv, (*at, *field), message, error=error, key=f"{name} {problem}")


def _dependencies(bundle: Bundle, csv: Resource) -> Iterator[Finding]:
    for kind in "customresourcedefinitions", "apiservicedefinitions":
        for at, entry in mappings_at(csv.data, "spec", kind, "required"):
            yield _dependency(csv, at, csv.name, "olm.gvk.required", entry)
    annotation = "metadata", "annotations", "olm.properties"
    try:
        annotated = json.loads(string_at(csv.data, *annotation) or "[]")
    except (ValueError, RecursionError):
        annotated = []
    for _, entry in mappings_at(annotated):
        if entry.get("type") in list(_DEPENDENCIES.values()):
            yield _dependency(csv, annotation, csv.name, entry["type"], entry.get("value"))
    if file := bundle.metadata("dependencies"):
        for at, entry in mappings_at(file.data, "dependencies"):
            if required := _DEPENDENCIES.get(string_at(entry, "type")):
                yield _dependency(file, at, csv.name, required, entry.get("value"))
    if file := bundle.metadata("properties"):
        yield from required_properties(file, csv.name)


def required_properties(holder: Resource, bundle_name: str) -> Iterator[Finding]:
    """Of `properties.yaml`, or of a catalog's bundle."""
    for at, entry in mappings_at(holder.data, "properties"):
        if (kind := string_at(entry, "type")) in _DEPENDENCIES.values():
            yield _dependency(holder, at, bundle_name, kind, entry.get("value"))


def _dependency(subject: Resource, field: FieldPath, bundle_name: str, kind: str, value: Any) -> Finding:
    needed = string_at(value, "packageName") or string_at(value, "kind")
    return Finding(
        subject,
        field,
        f"The bundle depends on {code(needed) if needed else 'a constraint'}. OLM v1 resolves no dependency, and "
        "refuses a bundle that has one.",
        error=f'bundle "{bundle_name}" has a dependency declared via property "{kind}" which is currently not '
        "supported",
        advice="Take it out, and have the operator report what it misses when it runs.",
        key=f"{kind} {needed}",
        grouping=Grouping(comment_key="dependencies", fault_key=f"{kind} {needed}", is_copy=True),
    )
