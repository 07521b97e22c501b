"""Migrations of Kubernetes' own kinds."""

from collections.abc import Iterator
from typing import Any

from rules.lib.kube.resource import Resource
from rules.lib.lifecycle.migration import Migration, NeedsAuthor, moved, replaced
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at, mappings_at, string_at

SELECTOR: FieldPath = ("spec", "selector", "matchLabels")

_UPDATED_ON_DELETE = (("extensions/v1beta1", "DaemonSet"), ("apps/v1beta1", "StatefulSet"))
_OLD_WEBHOOK_DEFAULTS = {"failurePolicy": "Ignore", "matchPolicy": "Exact", "timeoutSeconds": 30}
_TOPOLOGY_FIELDS = {"kubernetes.io/hostname": "nodeName", "topology.kubernetes.io/zone": "zone"}
# The old key of a metric's target: its new type and key.
_TARGETS = {
    "targetAverageUtilization": ("Utilization", "averageUtilization"),
    "targetAverageValue": ("AverageValue", "averageValue"),
    "averageValue": ("AverageValue", "averageValue"),
    "targetValue": ("Value", "value"),
}
_METRIC_FIELDS: dict[str, FieldPath] = {
    "metricName": ("metric", "name"),
    "metricSelector": ("metric", "selector"),
    "selector": ("metric", "selector"),
}


def _workload(workload: Resource) -> Iterator[Edit]:
    spec = mapping_at(workload.data, "spec")
    if spec.get("selector") is None:
        labels = mapping_at(spec, "template", "metadata", "labels")
        if not labels:
            raise NeedsAuthor("The pod template has no labels to select.")
        yield Set(SELECTOR, dict(labels))
    yield from (Remove(("spec", key)) for key in ("rollbackTo", "templateGeneration") if key in spec)
    if (workload.api_version, workload.kind) in _UPDATED_ON_DELETE and not spec.get("updateStrategy"):
        yield Set(("spec", "updateStrategy", "type"), "OnDelete")


def _ingress(ingress: Resource) -> Iterator[Edit]:
    spec = mapping_at(ingress.data, "spec")
    if "backend" in spec:
        backend = spec["backend"]
        if service := _service(backend):
            backend = {"service": service}
        yield from replaced(ingress, ("spec", "backend"), ("spec", "defaultBackend"), backend)
    for rule_at, _ in mappings_at(ingress.data, "spec", "rules"):
        for at, path in mappings_at(ingress.data, *rule_at, "http", "paths"):
            if path.get("pathType") is None:
                yield Set((*at, "pathType"), "ImplementationSpecific")
            if service := _service(path.get("backend")):
                yield from replaced(ingress, (*at, "backend", "serviceName"), (*at, "backend", "service"), service)
                yield Remove((*at, "backend", "servicePort"))


def _service(backend: Any) -> dict[str, Any] | None:
    name, port = dig(backend, "serviceName"), dig(backend, "servicePort")
    if name is None and port is None:
        return None
    if not isinstance(name, str) or type(port) not in (int, str) or (isinstance(port, str) and port.isdigit()):
        raise NeedsAuthor("Each backend needs the name of a Service, and a port that is a name or an unquoted number.")
    return {"name": name, "port": {"name" if isinstance(port, str) else "number": port}}


def _autoscaler(autoscaler: Resource) -> Iterator[Edit]:
    if "autoscaling.alpha.kubernetes.io/behavior" in mapping_at(autoscaler.data, "metadata", "annotations"):
        raise NeedsAuthor("The `behavior` annotation must become `spec.behavior`.")
    if dig(autoscaler.data, "status", "currentMetrics"):
        yield Remove(("status", "currentMetrics"))
    for at, metric in mappings_at(autoscaler.data, "spec", "metrics"):
        for source in ("resource", "containerResource", "pods", "object", "external"):
            if mapping_at(metric, source):
                yield from _metric(autoscaler, (*at, source), metric[source])


def _metric(autoscaler: Resource, at: FieldPath, source: dict[str, Any]) -> Iterator[Edit]:
    targets = [key for key in _TARGETS if source.get(key) is not None]
    if not targets and dig(source, "target", "type"):
        return  # Written the new way already.
    # An Object metric had to give `targetValue` even where `averageValue` overrode it.
    if len(targets) != 1 and targets != ["averageValue", "targetValue"]:
        raise NeedsAuthor("Each metric needs exactly one target.")
    yield from moved(autoscaler, at, _METRIC_FIELDS)
    if at[-1] == "object":
        yield Set((*at, "describedObject"), source.get("target"))
    target_type, key = _TARGETS[targets[0]]
    yield Set((*at, "target"), {"type": target_type, key: source[targets[0]]})
    yield from (Remove((*at, old)) for old in _TARGETS if old in source)


def _webhooks(configuration: Resource) -> Iterator[Edit]:
    webhooks = list(mappings_at(configuration.data, "webhooks"))
    if len({string_at(webhook, "name") for _, webhook in webhooks}) < len(webhooks):
        raise NeedsAuthor("Each webhook needs a name of its own.")
    for at, webhook in webhooks:
        if webhook.get("sideEffects") not in ("None", "NoneOnDryRun") or not list_at(
            webhook, "admissionReviewVersions"
        ):
            raise NeedsAuthor(
                "Each webhook must state `admissionReviewVersions`, and `sideEffects` as `None` or `NoneOnDryRun`."
            )
        yield from (Set((*at, key), old) for key, old in _OLD_WEBHOOK_DEFAULTS.items() if webhook.get(key) is None)


def _disruption_budget(budget: Resource) -> list[Edit]:
    selector = dig(budget.data, "spec", "selector")
    if selector is not None and not (dig(selector, "matchLabels") or dig(selector, "matchExpressions")):
        raise NeedsAuthor("Give this budget a selector first.")
    return []


def _priority_level(level: Resource) -> list[Edit]:
    limited = mapping_at(level.data, "spec", "limited")
    if 0 in (limited.get("assuredConcurrencyShares"), limited.get("nominalConcurrencyShares")):
        raise NeedsAuthor("Zero shares stood for the default of 30, and now mean none.")
    return moved(level, ("spec", "limited"), {"assuredConcurrencyShares": ("nominalConcurrencyShares",)})


def _endpoint_slice(endpoint_slice: Resource) -> Iterator[Edit]:
    if dig(endpoint_slice.data, "addressType") == "IP":
        raise NeedsAuthor("`addressType` must be `IPv4`, `IPv6` or `FQDN`.")
    for at, endpoint in mappings_at(endpoint_slice.data, "endpoints"):
        for label, value in mapping_at(endpoint, "topology").items():
            if label not in _TOPOLOGY_FIELDS:
                raise NeedsAuthor("The other labels in `topology` have no successor.")
            if endpoint.get(_TOPOLOGY_FIELDS[label]) is None:
                yield Set((*at, _TOPOLOGY_FIELDS[label]), value)
        if "topology" in endpoint:
            yield Remove((*at, "topology"))


def _signing_request(request: Resource) -> list[Edit]:
    signer = string_at(request.data, "spec", "signerName")
    if signer in ("", "kubernetes.io/legacy-unknown") or not list_at(request.data, "spec", "usages"):
        raise NeedsAuthor("Name the signer and the usages that this certificate needs.")
    return []


def _access_review(review: Resource) -> list[Edit]:
    return moved(review, ("spec",), {"group": ("groups",)})


MIGRATIONS = {
    "workload": Migration(_workload, "`spec.selector` is required, and rollouts have other defaults."),
    "ingress": Migration(
        _ingress,
        "a backend is `service.name` and `service.port`, and each path needs a `pathType`.",
        ("serviceName", "servicePort"),
    ),
    "autoscaler": Migration(
        _autoscaler,
        "each metric has a `target` with a `type`.",
        ("targetAverageUtilization", "targetAverageValue", "targetValue", "metricName", "metricSelector"),
    ),
    "webhooks": Migration(
        _webhooks, "`failurePolicy` defaults to `Fail`, `matchPolicy` to `Equivalent` and `timeoutSeconds` to 10."
    ),
    "disruption-budget": Migration(
        _disruption_budget, "an empty selector matches every pod, not none.", needless_with="matchLabels"
    ),
    "priority-level": Migration(
        _priority_level, "the shares are `nominalConcurrencyShares`.", ("assuredConcurrencyShares",)
    ),
    "endpoint-slice": Migration(_endpoint_slice, "`topology` is `nodeName` and `zone`.", ("topology",)),
    "signing-request": Migration(_signing_request, "`signerName` and `usages` are required."),
    "access-review": Migration(_access_review, "`spec.group` is `spec.groups`.", ("group",)),
}
