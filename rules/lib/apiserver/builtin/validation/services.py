"""Services and their endpoints."""

from rules.lib.apiserver.builtin.validation.checks import (
    between,
    checks,
    cidr,
    counted,
    dns_label,
    each,
    fields,
    ip,
    is_cidr,
    is_ip,
    label_key,
    labels,
    needed,
    one_of,
    port,
    port_or_name,
    repeats,
    spelt,
    subdomain,
    syntax,
    unchecked,
    unique,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names


def _routable(address: Node) -> Complaints:
    yield from spelt(ip)(address)
    if address.text.startswith("127.") or address.text == "::1":
        yield address.invalid("may not be in the loopback range (127.0.0.0/8, ::1/128)")
    elif address.text in ("0.0.0.0", "::"):
        yield address.invalid(f"may not be unspecified ({address.text})")
    elif address.text.startswith("169.254."):
        yield address.invalid("may not be in the link-local range (169.254.0.0/16, fe80::/10)")


fields(
    "ServiceSpec",
    selector=labels,
    externalIPs=each(_routable),
    loadBalancerClass=label_key,
    trafficDistribution=one_of("PreferClose PreferSameZone PreferSameNode"),
    loadBalancerSourceRanges=each(lambda it: cidr(it) if not is_cidr(it.text.strip()) else iter(())),
)
fields("ServicePort EndpointPort", name=written(dns_label), port=counted(port), appProtocol=label_key)
fields("ServicePort", targetPort=written(port_or_name))
fields("EndpointAddress", ip=_routable, hostname=written(dns_label), nodeName=subdomain)
fields("discovery/v1.EndpointSlice", endpoints=unchecked, ports=unique("name"))
fields("discovery/v1.EndpointHints", forZones=unique("name"), forNodes=unique("name"))
fields("discovery/v1.ForZone", name=unchecked)
fields("discovery/v1.EndpointPort", name=written(dns_label), appProtocol=label_key)
fields(
    "discovery/v1.Endpoint",
    addresses=needed(detail="must contain at least 1 address"),
    hostname=dns_label,
    nodeName=subdomain,
)


@checks("ServiceSpec EndpointSubset")
def _port_names(spec: Node) -> Complaints:
    ports = spec["ports"]
    yield from (it["name"].required() for it in ports if len(ports) > 1 and not it["name"])
    if spec.key == "spec":
        yield from unique("name")(ports)
    elif not spec["addresses"] and not spec["notReadyAddresses"]:
        yield spec.required("must specify `addresses` or `notReadyAddresses`")


@checks("ServiceSpec")
def _ports(spec: Node) -> Complaints:
    kind = spec["type"]
    is_headless = "None" in (spec["clusterIP"].text, *(it.text for it in spec["clusterIPs"]))
    if not spec["ports"] and not is_headless and kind.text != "ExternalName":
        yield spec["ports"].required().given(kind, spec["clusterIP"])
    for key in "port", "nodePort":
        seen = set()
        for item in spec["ports"]:
            address = item[key].value, item["protocol"].text or "TCP"
            if item[key] and address in seen:
                shown = (
                    item[key].duplicate() if key == "nodePort" else item[key].complaint("Duplicate value: …").at(item)
                )
                yield shown.given(item["protocol"])
            seen.add(address)
    for item in spec["ports"] if kind.text in ("", "ClusterIP") else ():
        if item["nodePort"]:
            yield item["nodePort"].forbidden("may not be used when `type` is 'ClusterIP'").given(kind)


@checks("ServiceSpec")
def _by_type(spec: Node) -> Complaints:
    kind, address = spec["type"], spec["clusterIP"]
    found = []
    if kind.text == "ExternalName":
        name = spec["externalName"]
        yield from needed(syntax(lambda text: names.subdomain(text.removesuffix("."))))(name)
        for node in filter(None, spec.set_among("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy")):
            found.append(node.forbidden("may not be set for ExternalName services").at(spec, "…"))
    elif address.text == "None" and kind.text in ("NodePort", "LoadBalancer"):
        found.append(address.invalid(f"may not be set to 'None' for {kind.text} services").at(spec, ".clusterIPs[0]"))
    elif address and address.text != "None":
        found += (complaint.at(spec, ".clusterIPs[0]") for complaint in ip(address))
    if kind.text != "LoadBalancer":
        for node in spec.set_among("loadBalancerSourceRanges", "allocateLoadBalancerNodePorts", "loadBalancerClass"):
            if node.value != []:
                found.append(node.forbidden("may only be used when `type` is 'LoadBalancer'").at(spec, "…"))
    policy = spec["externalTrafficPolicy"]
    if (
        policy
        and kind.text not in ("NodePort", "LoadBalancer")
        and not (kind.text != "ExternalName" and spec["externalIPs"])
    ):
        found.append(policy.invalid("may only be set for externally-accessible services").given(spec["externalIPs"]))
    if spec["healthCheckNodePort"] and (kind.text, policy.text) != ("LoadBalancer", "Local"):
        detail = "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'"
        found.append(spec["healthCheckNodePort"].invalid(detail).given(policy))
    yield from (complaint.given(kind) for complaint in found)
    yield from repeats(spec["ipFamilies"])
    if spec["sessionAffinity"].text == "ClientIP":
        timeout = spec["sessionAffinityConfig"]["clientIP"]["timeoutSeconds"]
        yield from between(1, 86400, "must be greater than 0 and less than 86400")(timeout)


@checks("discovery/v1.EndpointSlice")
def _addresses(endpoint_slice: Node) -> Complaints:
    family = endpoint_slice["addressType"]
    for address in (it for endpoint in endpoint_slice["endpoints"] for it in endpoint["addresses"]):
        if family.text in ("IPv4", "IPv6"):
            yield from _routable(address)
            if is_ip(address.text) and (":" in address.text) != (family.text == "IPv6"):
                yield address.invalid(f"must be an {family.text} address").given(family)
