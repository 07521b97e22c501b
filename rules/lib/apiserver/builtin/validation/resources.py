"""Requests, limits and quotas."""

from collections.abc import Callable
from decimal import Decimal

from rules.lib.apiserver.builtin.quantities import canonical, quantity
from rules.lib.apiserver.builtin.validation.checks import amount, checks, fields, unique
from rules.lib.apiserver.builtin.validation.metadata import requirement
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names

_OF_CONTAINERS = ("cpu", "memory", "ephemeral-storage")
_COUNTED = [
    "pods",
    "resourcequotas",
    "services",
    "replicationcontrollers",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "services.nodeports",
    "services.loadbalancers",
]
_OF_QUOTAS = (
    *_OF_CONTAINERS,
    *(f"{side}.{name}" for side in ("requests", "limits") for name in _OF_CONTAINERS),
    "requests.storage",
    *_COUNTED,
)
_BOUNDS = ("min", "defaultRequest", "default", "max")


def size(node: Node) -> Decimal:
    return quantity(node.value) or Decimal(0)


def _is_extended(name: str) -> bool:
    return "/" in name and "kubernetes.io/" not in name and not name.startswith("requests.")


def resource_list(standard: tuple[str, ...], noun: str) -> Callable[[Node], Complaints]:
    def run(amounts: Node) -> Complaints:
        for node in amounts:
            name = node.key
            found = [node.invalid(detail, name) for detail in names.qualified_name(name)]
            if "/" not in name and name not in standard and "hugepages-" not in name:
                found.append(node.invalid(f"must be a standard resource for {noun}", name)._replace(choices=standard))
            if (_is_extended(name) or name in _COUNTED) and size(node) != size(node).to_integral_value():
                found.append(node.invalid("must be an integer", canonical(node.value)))
            yield from (complaint.at(amounts, f"[{name}]") for complaint in (*found, *amount(node)))

    return run


_for_containers = resource_list(_OF_CONTAINERS, "containers")
fields("ResourceRequirements", limits=_for_containers, requests=_for_containers, claims=unique("name"))
fields("PodSpec", overhead=_for_containers)
fields("node/v1.Overhead", podFixed=_for_containers)
fields("ResourceQuotaSpec", hard=resource_list(_OF_QUOTAS, "quota"))
fields("LimitRangeSpec", limits=unique("type"))


@checks("ResourceRequirements")
def _requests_within_limits(resources: Node) -> Complaints:
    requests, limits = resources["requests"], resources["limits"]
    for request in requests:
        name, shown = request.key, canonical(request.value)
        limit, is_exact = limits[name], _is_extended(name) or name.startswith("hugepages-")
        if not limit.is_set:
            if is_exact:
                yield request.required("Limit must be set for non overcommitable resources").at(limits).given(limit)
        elif size(request) > size(limit) or (is_exact and size(request) != size(limit)):
            detail = f"must be {'' if is_exact else 'less than or '}equal to {name} limit of {canonical(limit.value)}"
            yield request.invalid(detail, shown).at(requests).given(limit)
    kinds = [node.key for node in (*requests, *limits)]
    if any(name.startswith("hugepages-") for name in kinds) and not {"cpu", "memory"} & set(kinds):
        yield resources.forbidden("HugePages require cpu or memory")


@checks("LimitRangeItem")
def _limit_range_item(item: Node) -> Complaints:
    kind = item["type"]
    if kind and "/" not in kind.text and kind.text not in ("Pod", "Container", "PersistentVolumeClaim"):
        yield kind.invalid("must be a standard limit type or fully qualified")._replace(
            choices=("Pod", "Container", "PersistentVolumeClaim")
        )
    if kind.text in ("Pod", "Container"):
        for key in (*_BOUNDS, "maxLimitRequestRatio"):
            yield from (
                it.given(kind) for it in _for_containers(item[key]) if "standard" in it.error or "name part" in it.error
            )
    for node in filter(None, item.set_among("default", "defaultRequest")) if kind.text == "Pod" else ():
        yield node.forbidden("may not be specified when `type` is 'Pod'").given(kind)
    if kind.text == "PersistentVolumeClaim" and not (item["min"]["storage"].is_set or item["max"]["storage"].is_set):
        yield item.required("either minimum or maximum storage value is required, but neither was provided").at(
            item, ".limits"
        )
    for at, lower in enumerate(_BOUNDS):
        for low, high in ((low, item[upper][low.key]) for low in item[lower] for upper in _BOUNDS[at + 1 :]):
            if high.is_set and size(low) > size(high):
                yield (
                    low.invalid(f"… is greater than … {canonical(high.value)}", canonical(low.value))
                    .at(item, "…")
                    .given(high)
                )
    for ratio in item["maxLimitRequestRatio"]:
        if size(ratio) < 1:
            shown = canonical(ratio.value)
            yield ratio.invalid(f"ratio {shown} is less than 1", shown).at(ratio.parent, f"[{ratio.key}]")


@checks("ScopedResourceSelectorRequirement")
def _scope_requirement(node: Node) -> Complaints:
    operator, scope = node["operator"], node["scopeName"]
    if scope and scope.text not in ("PriorityClass", "VolumeAttributesClass") and operator.text != "Exists":
        yield operator.invalid("must be 'Exists' when scope is any of …", operator.text).given(scope)
    yield from requirement(node)


@checks("ResourceQuotaSpec")
def _quota_scopes(spec: Node) -> Complaints:
    scopes = [*spec["scopes"], *(it["scopeName"] for it in spec["scopeSelector"]["matchExpressions"])]
    computed = [f"{side}{name}" for side in ("", "requests.", "limits.") for name in ("cpu", "memory")]
    for scope in filter(None, scopes):
        allowed = {"BestEffort": ["pods"], "VolumeAttributesClass": ["persistentvolumeclaims", "requests.storage"]}
        for node in spec["hard"]:
            if node.key in _OF_QUOTAS and node.key not in allowed.get(scope.text, ["pods", *computed]):
                yield scope.invalid("unsupported scope applied to resource", ...).at(spec, ".scope…").given(node)
    for pair in {"BestEffort", "NotBestEffort"}, {"Terminating", "NotTerminating"}:
        if pair <= set(spec["scopes"].value or ()):
            yield spec["scopes"].invalid("conflicting scopes")
