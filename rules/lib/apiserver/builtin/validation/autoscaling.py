"""Horizontal pod autoscalers and disruption budgets."""

from rules.lib.apiserver.builtin.quantities import canonical
from rules.lib.apiserver.builtin.validation.checks import (
    between,
    checks,
    counted,
    dns_label,
    fields,
    matching,
    needed,
    one_of,
    path_segment,
    positive,
    spelt,
    syntax,
    up_to_all,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.apiserver.builtin.validation.resources import size

_SPECS = "autoscaling/v1.HorizontalPodAutoscalerSpec autoscaling/v2.HorizontalPodAutoscalerSpec"
_SOURCES = {
    "ContainerResource": "containerResource",
    "External": "external",
    "Object": "object",
    "Pods": "pods",
    "Resource": "resource",
}

_segment = needed(syntax(path_segment))


def _above_zero(node: Node) -> Complaints:
    if node.is_set and size(node) <= 0:
        yield node.invalid("must be positive", canonical(node.value))


fields(_SPECS, maxReplicas=counted(positive))
fields("autoscaling/v1.HorizontalPodAutoscalerSpec", targetCPUUtilizationPercentage=positive)
fields(
    "autoscaling/v1.CrossVersionObjectReference autoscaling/v2.CrossVersionObjectReference",
    kind=_segment,
    name=_segment,
)
fields("autoscaling/v2.MetricIdentifier", name=needed(syntax(path_segment), "must specify a metric name"))
fields("autoscaling/v2.MetricSpec", type=needed(one_of(" ".join(_SOURCES)), "must specify a metric source type"))
fields("autoscaling/v2.ContainerResourceMetricSource", container=needed(dns_label, "must specify a container"))
fields(
    "autoscaling/v2.MetricTarget",
    type=needed(
        matching("Utilization|Value|AverageValue", "must be either Utilization, Value, or AverageValue"),
        "must specify a metric target type",
    ),
    averageUtilization=positive,
    value=_above_zero,
    averageValue=_above_zero,
)
fields(
    "autoscaling/v2.HPAScalingRules",
    selectPolicy=one_of("Disabled Max Min"),
    stabilizationWindowSeconds=between(0, 3600, "must be …"),
)
fields(
    "autoscaling/v2.HPAScalingPolicy",
    type=spelt(one_of("Percent Pods")),
    value=counted(between(1, None, "must be greater than zero")),
    periodSeconds=counted(between(1, 1800, "must be …")),
)
fields("policy/v1.PodDisruptionBudgetSpec", minAvailable=up_to_all, maxUnavailable=up_to_all)


@checks(_SPECS)
def _autoscaler(spec: Node) -> Complaints:
    least, most, target = spec["minReplicas"], spec["maxReplicas"], spec["scaleTargetRef"]
    # A feature gate allows no replicas beside such a metric, and whoever writes both has it on.
    has_gate = spec.minor >= 37 or any(it["type"].text in ("Object", "External") for it in spec["metrics"])
    if least.is_set:
        yield from between(0 if has_gate else 1, None)(least)
    if most and most.number < least.number:
        yield most.invalid("must be greater than or equal to `minReplicas`").given(least)
    version = target["apiVersion"]
    if spec.minor >= 34 and target["kind"].text != "ReplicationController" and version.text.strip("/").count("/") != 1:
        yield version.invalid("apiVersion must specify API group", version.text).given(target["kind"])


@checks("autoscaling/v2.MetricSpec")
def _metric(metric: Node) -> Complaints:
    kind = metric["type"]
    if kind.text not in _SOURCES:
        return
    source = metric[_SOURCES[kind.text]]
    if not source.is_set:
        yield source.required("must populate information for the given metric source").given(kind)
        return
    for other in metric.set_among(*_SOURCES.values()):
        if other.key != source.key:
            yield other.forbidden("must populate the given metric source only").given(kind)
    target = source["target"]
    keys = {"Pods": ["averageValue"], "Object": ["averageValue", "value"], "External": ["averageValue", "value"]}
    wanted = keys.get(kind.text, ["averageUtilization", "averageValue"])
    given = target.set_among(*wanted)
    if not given:
        yield target[wanted[0]].required("must …").given(*(target[key] for key in wanted))
    elif len(given) > 1 and kind.text != "Object":
        yield given[1].forbidden("may not set both …").given(given[0])


@checks("policy/v1.PodDisruptionBudgetSpec")
def _budget(spec: Node) -> Complaints:
    if spec["minAvailable"].is_set and spec["maxUnavailable"].is_set:
        complaint = spec["maxUnavailable"].invalid("minAvailable and maxUnavailable cannot be both set", ...)
        yield complaint.at(spec).given(spec["minAvailable"])
