"""Where pods may run: affinity, tolerations and spread."""

from rules.lib.apiserver.builtin.validation.checks import (
    between,
    checks,
    counted,
    dns_label,
    each,
    fields,
    label_key,
    label_value,
    needed,
    one_of,
    spelt,
    unchecked,
    written,
)
from rules.lib.apiserver.builtin.validation.metadata import requirement
from rules.lib.apiserver.builtin.validation.node import Complaints, Node

_weight = counted(between(1, 100, "must be in the range 1-100"))

fields("PreferredSchedulingTerm WeightedPodAffinityTerm", weight=_weight)
fields("NodeSelector", nodeSelectorTerms=needed(detail="must have at least one node selector term"))
fields("NodeSelectorRequirement", key=spelt(label_key), operator=unchecked)
fields(
    "PodAffinityTerm",
    topologyKey=needed(label_key, "can not be empty"),
    namespaces=each(dns_label),
    matchLabelKeys=each(label_key),
    mismatchLabelKeys=each(label_key),
)
fields(
    "TopologySpreadConstraint",
    maxSkew=counted(between(1, None, "must be greater than zero")),
    minDomains=between(1, None, "must be greater than zero"),
    topologyKey=needed(detail="can not be empty"),
    whenUnsatisfiable=spelt(one_of("DoNotSchedule ScheduleAnyway")),
    matchLabelKeys=each(label_key),
)
fields("Toleration", key=written(label_key))
fields("Taint", key=spelt(label_key), value=label_value)


@checks("NodeSelectorRequirement")
def _node_requirement(node: Node) -> Complaints:
    if node.parent.key == "matchFields":
        if node["key"].text != "metadata.name":
            yield node["key"].invalid("not a valid field selector key", node["key"].text)
        yield from requirement(node, ("In", "NotIn"))
        if len(node["values"]) > 1:
            yield node["values"].required(
                "must be only one value when `operator` is 'In' or 'NotIn' for node field selector"
            )
        return
    yield from requirement(node, ("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"))
    if "preference" not in node.field:
        yield from each(label_value)(node["values"])


@checks("PodAffinityTerm TopologySpreadConstraint")
def _label_keys(term: Node) -> Complaints:
    for node in filter(None, term.set_among("matchLabelKeys", "mismatchLabelKeys")):
        if not term["labelSelector"].is_set:
            yield node.forbidden("must not be specified when labelSelector is not set").given(term["labelSelector"])


@checks("PodSpec")
def _spread(pod: Node) -> Complaints:
    seen = set()
    for constraint in pod["topologySpreadConstraints"]:
        key, action = constraint["topologyKey"], constraint["whenUnsatisfiable"]
        if (key.text, action.text) in seen:
            yield (
                key.complaint(f'Duplicate value: "{{{key.text}, {action.text}}}"')
                .at(constraint.parent, "…")
                .given(action)
            )
        seen.add((key.text, action.text))
        if constraint["minDomains"].is_set and action.text != "DoNotSchedule":
            detail = f"can only use minDomains if whenUnsatisfiable=DoNotSchedule, not {action.text}"
            yield constraint["minDomains"].invalid(detail).given(action)


@checks("Toleration")
def _toleration(toleration: Node) -> Complaints:
    key, operator, value, effect = (toleration[name] for name in ("key", "operator", "value", "effect"))
    if not key and operator.text != "Exists":
        detail = 'operator must be Exists when `key` is empty, which means "match all values and all keys"'
        yield key.invalid(detail, operator.text).at(operator).given(operator)
    if toleration["tolerationSeconds"].is_set and effect.text != "NoExecute":
        yield effect.invalid("effect must be 'NoExecute' when `tolerationSeconds` is set", effect.text)
    if operator.text in ("", "Equal"):
        yield from (complaint.at(operator) for complaint in label_value(value))
    elif operator.text == "Exists" and value:
        yield value.invalid("value must be empty when `operator` is 'Exists'", ...).at(operator).given(operator)
