"""Deployments, StatefulSets, DaemonSets and their like."""

from rules.lib.apiserver.builtin.validation.checks import (
    checks,
    count_or_percent,
    counted,
    dns_label,
    fields,
    needed,
    not_negative,
    one_of,
    up_to_all,
    written,
)
from rules.lib.apiserver.builtin.validation.metadata import unmet_part
from rules.lib.apiserver.builtin.validation.node import Complaints, Node

_CONTROLLERS = "apps/v1.DeploymentSpec apps/v1.StatefulSetSpec apps/v1.DaemonSetSpec apps/v1.ReplicaSetSpec"
_MISMATCH = "`selector` does not match template `labels`"
_NOUNS = {"StatefulSet": "statefulset", "DaemonSet": "daemonset"}

fields(f"{_CONTROLLERS} ReplicationControllerSpec", replicas=not_negative, minReadySeconds=not_negative)
fields("apps/v1.DeploymentSpec apps/v1.DaemonSetSpec", revisionHistoryLimit=not_negative)
fields("apps/v1.DeploymentSpec", progressDeadlineSeconds=not_negative)
fields("apps/v1.StatefulSetSpec", serviceName=written(dns_label))
fields("apps/v1.StatefulSetOrdinals", start=not_negative)
fields("apps/v1.RollingUpdateStatefulSetStrategy", partition=not_negative)
fields("apps/v1.RollingUpdateDeployment", maxSurge=count_or_percent, maxUnavailable=up_to_all)
fields("apps/v1.ControllerRevision", revision=counted(not_negative), data=needed(detail="data is mandatory"))
fields("ReplicationControllerSpec", template=needed())
fields(
    "apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy",
    whenDeleted=written(one_of("Retain Delete")),
    whenScaled=written(one_of("Retain Delete")),
)


@checks(_CONTROLLERS)
def _selector(spec: Node) -> Complaints:
    selector, own = spec["selector"], spec["template"]["metadata"]["labels"]
    if selector.is_set and not selector["matchLabels"] and not selector["matchExpressions"]:
        yield selector.invalid(f"empty selector is invalid for {_NOUNS.get(spec.parent['kind'].text, 'deployment')}")
    yield from mismatch(selector, own)


def mismatch(selector: Node, own: Node) -> Complaints:
    if (part := unmet_part(selector, own)) is not None:
        # Where both have the key, either may be the slip, and the template's is the one that can change.
        culprit = own[part.key] if part.parent.key == "matchLabels" and own[part.key].is_set else part
        yield culprit.invalid(_MISMATCH, ...).at(own).given(selector, own)


@checks("ReplicationControllerSpec")
def _plain_selector(spec: Node) -> Complaints:
    selector, own = spec["selector"], spec["template"]["metadata"]["labels"]
    if spec["template"].is_set and not selector and not own:
        yield selector.required().given(own)
    for wanted in selector:
        if own[wanted.key].value != wanted.value:
            yield wanted.invalid(_MISMATCH, ...).at(own).given(selector, own)


@checks(f"{_CONTROLLERS} ReplicationControllerSpec")
def _runs_for_ever(spec: Node) -> Complaints:
    pod = spec["template"]["spec"]
    yield from written(one_of("Always"))(pod["restartPolicy"])
    if pod["activeDeadlineSeconds"].is_set:
        kind = spec.parent["kind"].text.replace("Deployment", "ReplicaSet") or "ReplicaSet"
        yield pod["activeDeadlineSeconds"].forbidden(f"activeDeadlineSeconds in {kind} is not Supported")


@checks("PodTemplateSpec")
def _no_ephemeral_containers(template: Node) -> Complaints:
    if containers := template["spec"]["ephemeralContainers"]:
        yield containers.forbidden("ephemeral containers not allowed in pod template")


@checks("apps/v1.DeploymentSpec")
def _deployment(spec: Node) -> Complaints:
    deadline, ready = spec["progressDeadlineSeconds"], spec["minReadySeconds"]
    seconds = deadline.value if deadline.is_set else 600
    if seconds <= ready.number:
        yield deadline.invalid("must be greater than minReadySeconds", seconds).given(ready)
    strategy = spec["strategy"]
    rolling = strategy["rollingUpdate"]
    if strategy["type"].text == "Recreate" and rolling.is_set:
        yield rolling.forbidden("may not be specified when strategy `type` is 'Recreate'").given(strategy["type"])
    elif _is_zero(rolling["maxUnavailable"]) and _is_zero(rolling["maxSurge"]):
        yield rolling["maxUnavailable"].invalid("may not be 0 when `maxSurge` is 0").given(rolling["maxSurge"])


@checks("apps/v1.DaemonSetUpdateStrategy")
def _daemon_set_strategy(strategy: Node) -> Complaints:
    if strategy["type"].text == "OnDelete":
        return
    unavailable, surge = strategy["rollingUpdate"]["maxUnavailable"], strategy["rollingUpdate"]["maxSurge"]
    yield from (complaint.given(strategy["type"]) for it in (unavailable, surge) for complaint in up_to_all(it))
    has_surge = surge.is_set and not _is_zero(surge)
    if has_surge and not _is_zero(unavailable):
        yield surge.invalid("may not be set when maxUnavailable is non-zero").given(unavailable, strategy["type"])
    elif _is_zero(unavailable) and not has_surge:
        yield unavailable.required("cannot be 0 when maxSurge is 0").given(surge, strategy["type"])


@checks("apps/v1.StatefulSetUpdateStrategy")
def _stateful_set_strategy(strategy: Node) -> Complaints:
    if strategy["type"].text == "OnDelete" and strategy["rollingUpdate"].is_set:
        yield (
            strategy["rollingUpdate"].invalid("only allowed for updateStrategy 'RollingUpdate'").given(strategy["type"])
        )


def _is_zero(node: Node) -> bool:
    return node.value == 0 or (node.text.endswith("%") and not node.text[:-1].strip("0"))
