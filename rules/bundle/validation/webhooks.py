"""A CSV's deployments, webhooks and API services. Validation passes these faults, and OLM then fails the install."""

from collections.abc import Iterator
from typing import Any

from rules.bundle.owned_crd_mismatch import OWNED
from rules.engine.finding import Finding
from rules.engine.fix import unsafe
from rules.lib.kube.grants import CSV_INSTALL
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.resource import Resource
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import FieldPath, list_at, mappings_at, string_at, strings_at

_WEBHOOKS: FieldPath = ("spec", "webhookdefinitions")
_DEPLOYMENTS: FieldPath = (*CSV_INSTALL, "deployments")
_TYPES = ("ValidatingAdmissionWebhook", "MutatingAdmissionWebhook", "ConversionWebhook")
_REQUIRED = ("type", "generateName", "sideEffects", "admissionReviewVersions")
_PROTECTED = {"*", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}


def install_faults(csv: Resource) -> Iterator[Finding]:
    yield from _repeated(csv, _DEPLOYMENTS, "name", "deployments", "contains duplicate strategy deployment spec")
    yield from _repeated(csv, _WEBHOOKS, "generateName", "webhooks", "CSV contains repeated WebhookDescription name")
    yield from _missing_deployments(csv)
    for at, webhook in mappings_at(csv.data, *_WEBHOOKS):
        for field, problem, error in (*_malformed(webhook), *_forbidden(webhook), *_conversions(csv, webhook)):
            name = string_at(webhook, "generateName")
            subject = f"Webhook {code(name)}" if name else "A webhook"
            message = f"{subject} {problem}, so OLM does not install the CSV."
            yield Finding(csv, (*at, *field), message, error=error, key=f"webhook {name} {problem}")


def _repeated(csv: Resource, field: FieldPath, key: str, what: str, error: str) -> Iterator[Finding]:
    seen = set()
    for at, entry in mappings_at(csv.data, *field):
        if (name := string_at(entry, key)) and name in seen:
            message = f"The CSV has two {what} called {code(name)}."
            yield Finding(csv, (*at, key), message, error=error, advice="Rename one.", key=f"two {what} {name}")
        seen.add(name)


def _missing_deployments(csv: Resource) -> Iterator[Finding]:
    """One finding for each missing name: a renamed deployment is one mistake."""
    names = [string_at(deployment, "name") for _, deployment in mappings_at(csv.data, *_DEPLOYMENTS)]
    if not names or any(map(is_placeholder, names)):
        return
    users: dict[str, list[FieldPath]] = {}
    for field in _WEBHOOKS, ("spec", "apiservicedefinitions", "owned"):
        for at, entry in mappings_at(csv.data, *field):
            if (name := string_at(entry, "deploymentName")) not in names and not is_placeholder(name):
                users.setdefault(name, []).append((*at, "deploymentName"))
    for name, fields in users.items():
        what = "A webhook" if fields[0][:2] == _WEBHOOKS else "An API service"
        edits = [Set(field, names[0]) for field in fields] if len(names) == 1 else []
        yield Finding(
            csv,
            fields[0],
            f"{what} names the deployment {code(name)}, which the CSV lacks, so the install never finishes.",
            error=f"strategyDetailsDeployment is missing deployment {name}",
            advice=f"The CSV has {', '.join(map(code, names[:5]))}.",
            key=f"deployment {name}",
            fix=unsafe(edits, condition=f"Only if {code(names[0])} serves it."),
        )


def _malformed(webhook: dict[str, Any]) -> Iterator[tuple[FieldPath, str, str]]:
    if missing := [key for key in _REQUIRED if webhook.get(key) is None]:
        yield ("generateName",), f"lacks {', '.join(map(code, missing))}", f"{missing[0]}: Required value"
    elif webhook["type"] not in _TYPES:
        yield ("type",), f"has a type other than {', '.join(map(code, _TYPES))}", "type: Unsupported value"
    elif webhook["type"] != "ConversionWebhook" and webhook["sideEffects"] in ("Some", "Unknown"):
        yield ("sideEffects",), "has side effects other than `None` or `NoneOnDryRun`", "sideEffects: Unsupported value"


def _forbidden(webhook: dict[str, Any]) -> Iterator[tuple[FieldPath, str, str]]:
    for at, rule in mappings_at(webhook, "rules"):
        groups, field = strings_at(rule, "apiGroups"), (*at, "apiGroups")
        if "*" in groups:
            yield field, "intercepts every API group", "webhook rules cannot include all groups"
        elif "operators.coreos.com" in groups:
            yield field, "intercepts OLM's own API group", "webhook rules cannot include the OLM group"
        elif "admissionregistration.k8s.io" in groups and _PROTECTED.intersection(strings_at(rule, "resources")):
            error = (
                "webhook rules cannot include MutatingWebhookConfiguration or ValidatingWebhookConfiguration resources"
            )
            yield field, "intercepts webhook configurations", error


def _conversions(csv: Resource, webhook: dict[str, Any]) -> Iterator[tuple[FieldPath, str, str]]:
    if webhook.get("type") != "ConversionWebhook":
        return
    owned = [string_at(entry, "name") for _, entry in mappings_at(csv.data, *OWNED)]
    if not (crds := list_at(webhook, "conversionCRDs")):
        yield ("type",), "has no `conversionCRDs`", "conversion webhook must have at least one CRD specified"
    for index, name in enumerate(crds):
        if name not in owned:
            problem = f"converts {code(name)}, which the CSV does not own"
            yield ("conversionCRDs", index), problem, f"csv {csv.name} does not own CRD {name}"
