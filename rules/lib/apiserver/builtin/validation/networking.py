"""Ingresses and network policies."""

from rules.lib.apiserver.builtin.validation.checks import (
    all_of,
    at_most,
    checks,
    cidr,
    dns_label,
    each,
    fields,
    ip,
    is_ip,
    needed,
    one_of,
    path_segment,
    port,
    port_name,
    port_or_name,
    subdomain,
    syntax,
    written,
)
from rules.lib.apiserver.builtin.validation.jobs import domain_path
from rules.lib.apiserver.builtin.validation.metadata import service_name
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names


def _host(text: str) -> list[str]:
    if "*" not in text:
        return names.subdomain(text)
    is_valid = text.startswith("*.") and not names.subdomain(text[2:])
    return (
        [] if is_valid else ["a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain…"]
    )


_segment = needed(syntax(path_segment))

fields("networking/v1.IngressSpec", ingressClassName=subdomain)
fields(
    "networking/v1.IngressRule",
    host=written(syntax(lambda text: ["must be a DNS name, not an IP address"] if is_ip(text) else _host(text))),
)
fields("networking/v1.IngressTLS", hosts=each(syntax(_host)), secretName=written(subdomain))
fields("networking/v1.IngressServiceBackend", name=needed(service_name))
fields("networking/v1.ServiceBackendPort", name=written(port_name), number=written(port))
fields("networking/v1.IngressClassSpec", controller=needed(all_of(domain_path, at_most(250))))
fields(
    "networking/v1.IngressClassParametersReference",
    apiGroup=subdomain,
    kind=_segment,
    name=_segment,
    namespace=dns_label,
    scope=one_of("Cluster Namespace"),
)
fields("networking/v1.IPBlock", cidr=needed(cidr), **{"except": each(cidr)})
fields("networking/v1.ServiceCIDRSpec", cidrs=needed(each(cidr), "at least one CIDR required"))
fields(
    "networking/v1.ParentReference",
    group=written(subdomain),
    resource=_segment,
    name=_segment,
    namespace=syntax(path_segment),
)
checks("networking/v1.IPAddress")(lambda address: written(ip)(address["metadata"]["name"]))


@checks("networking/v1.Ingress")
def _ingress(ingress: Node) -> Complaints:
    spec, old_class = ingress["spec"], ingress["metadata"]["annotations"]["kubernetes.io/ingress.class"]
    if not spec["rules"] and not spec["defaultBackend"].is_set:
        yield (
            spec["rules"]
            .invalid("either `defaultBackend` or `rules` must be specified")
            .at(spec)
            .given(spec["defaultBackend"])
        )
    if old_class.is_set and spec["ingressClassName"].is_set and old_class.text != spec["ingressClassName"].text:
        complaint = old_class.invalid("must match `ingressClassName` when both are specified")
        yield complaint._replace(path=f"annotations.{old_class.key}").given(spec["ingressClassName"])


@checks("networking/v1.HTTPIngressPath")
def _path(entry: Node) -> Complaints:
    path, kind = entry["path"], entry["pathType"]
    is_strict = kind.text in ("Exact", "Prefix")
    if (path or is_strict) and not path.text.startswith("/"):
        yield path.invalid("must be an absolute path", path.text).given(kind)
    for part in ("//", "/./", "/../", "%2f", "%2F") if is_strict else ():
        if part in path.text:
            yield path.invalid(f"must not contain '{part}'").given(kind)


@checks("networking/v1.IngressBackend")
def _backend(backend: Node) -> Complaints:
    service, resource = backend["service"], backend["resource"]
    if service.is_set and resource.is_set:
        yield backend.invalid("cannot set both resource and service backends", "")
    elif resource.is_set:
        yield from (*subdomain(resource["apiGroup"]), *_segment(resource["kind"]), *_segment(resource["name"]))
    elif not service.is_set:
        yield backend.invalid("resource or service backend is required", "")
    elif service["port"]["name"] and service["port"]["number"]:
        yield service["port"].invalid("cannot set both port name & port number", "").at(backend)
    elif not service["port"]["name"] and not service["port"]["number"]:
        yield service["port"].required("port name or number is required").at(backend)


@checks("networking/v1.IngressClassParametersReference")
def _parameters(reference: Node) -> Complaints:
    scope, namespace = reference["scope"], reference["namespace"]
    if scope.text == "Namespace" and not namespace.is_set:
        yield namespace.required("`parameters.scope` is set to 'Namespace'").given(scope)
    elif scope.text != "Namespace" and namespace.is_set:
        yield namespace.forbidden("`parameters.scope` is set to 'Cluster'").given(scope)


@checks("networking/v1.NetworkPolicySpec")
def _policy_types(spec: Node) -> Complaints:
    if len(spec["policyTypes"]) > 2:
        yield spec["policyTypes"].invalid("may not specify more than two policyTypes")


@checks("networking/v1.NetworkPolicyPort")
def _policy_port(entry: Node) -> Complaints:
    start, end = entry["port"], entry["endPort"]
    yield from port_or_name(start) if start.is_set else ()
    yield from port(end)
    if end.is_set and not start.is_set:
        yield end.invalid("may not be specified when `port` is not specified").given(start)
    elif end.is_set and start.text:
        yield end.invalid("may not be specified when `port` is non-numeric").given(start)
    elif end.is_set and end.number < start.number:
        yield end.invalid("must be greater than or equal to `port`", start.number).given(start)


@checks("networking/v1.NetworkPolicyPeer")
def _peer(peer: Node) -> Complaints:
    given = peer.set_among("ipBlock", "podSelector", "namespaceSelector")
    if not given:
        yield peer.required("must specify a peer")
    elif len(given) > 1 and given[0].key == "ipBlock":
        yield peer.forbidden("may not specify both ipBlock and another peer")


@checks("networking/v1.IPBlock")
def _exceptions(block: Node) -> Complaints:
    from rules.lib.openapi.addresses import parse_cidr

    outer = parse_cidr(block["cidr"].text, leading_zeros=True)
    for hole in block["except"]:
        if outer and (inner := parse_cidr(hole.text, leading_zeros=True)):
            shift = outer[0].max_prefixlen - outer[1]
            is_inside = inner[0].version == outer[0].version and int(inner[0]) >> shift == int(outer[0]) >> shift
            if not is_inside or inner[1] <= outer[1]:
                yield hole.invalid("must be a strict subset of `cidr`").given(block["cidr"])


@checks("networking/v1.ServiceCIDRSpec")
def _families(spec: Node) -> Complaints:
    if len({":" in block.text for block in spec["cidrs"]}) < len(spec["cidrs"]):
        yield spec["cidrs"].invalid("may specify no more than one IP for each IP family…")
