"""A pod spec, and what ties its containers to it and to each other."""

from rules.lib.apiserver.builtin.validation.checks import (
    between,
    checks,
    dns_label,
    each,
    fields,
    ip,
    label_key,
    labels,
    needed,
    one_of,
    repeats,
    spelt,
    subdomain,
    syntax,
    unique,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names

_ANY_RESTART_POLICY = 35
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")

fields(
    "PodSpec",
    nodeSelector=labels,
    nodeName=written(subdomain),
    priorityClassName=written(subdomain),
    runtimeClassName=subdomain,
    activeDeadlineSeconds=between(1, 2**31 - 1),
    volumes=unique("name"),
    schedulingGates=unique("name"),
    resourceClaims=unique("name"),
)
fields("HostAlias", ip=spelt(ip), hostnames=each(subdomain))
fields("PodOS", name=needed(lambda name: (it.at(name.parent) for it in one_of("linux windows")(name))))
fields("PodReadinessGate", conditionType=spelt(label_key))
fields("PodSchedulingGate", name=spelt(label_key))
fields("PodResourceClaim", name=needed(dns_label), resourceClaimName=subdomain, resourceClaimTemplateName=subdomain)
fields("PodDNSConfigOption", name=needed(detail="must not be empty"))
fields(
    "PodDNSConfig",
    nameservers=each(ip),
    searches=each(
        syntax(lambda text: [] if text == "." else names.subdomain(text.removesuffix(".").replace("_", "a")))
    ),
)


def containers_of(pod: Node) -> list[Node]:
    return [*pod["containers"], *pod["initContainers"]]


@checks("PodSpec")
def _pod(pod: Node) -> Complaints:
    yield from repeats(container["name"] for container in containers_of(pod))
    account = pod["serviceAccountName"] or pod["serviceAccount"]
    yield from (complaint.at(pod["serviceAccountName"]) for complaint in written(subdomain)(account))
    if pod.parent.parent.parent["kind"].text != "StatefulSet":  # Its controller sets both.
        yield from (*written(dns_label)(pod["hostname"]), *written(dns_label)(pod["subdomain"]))
    dns = pod["dnsConfig"]
    if pod["dnsPolicy"].text == "None" and not dns.is_set:
        yield dns.required("must provide `dnsConfig` when `dnsPolicy` is None").given(pod["dnsPolicy"])
    elif pod["dnsPolicy"].text == "None" and not dns["nameservers"]:
        yield dns["nameservers"].required("must provide at least one DNS nameserver when `dnsPolicy` is None")
    if len(dns["nameservers"]) > 3:
        yield dns["nameservers"].invalid("must not have more than 3 nameservers")
    for claim in pod["resourceClaims"] if pod.minor > 30 else ():
        if len(claim.set_among("resourceClaimName", "resourceClaimTemplateName")) != 1:
            yield claim.invalid("must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
    claims = [claim["name"].text for claim in pod["resourceClaims"]]
    for container in containers_of(pod):
        for claim in container["resources"]["claims"]:
            if claim["name"] and claim["name"].text not in claims:
                yield claim["name"].not_found(claims).at(claim).given(pod["resourceClaims"])


@checks("Pod")
def _bare_pod(pod: Node) -> Complaints:
    if containers := pod["spec"]["ephemeralContainers"]:
        yield containers.forbidden("cannot be set on create; use the ephemeralcontainers updates instead")
    for container in containers_of(pod["spec"]):
        if container["image"].text != container["image"].text.strip():
            yield container["image"].invalid("must not have leading or trailing whitespace")


@checks("PodSpec")
def _mounts(pod: Node) -> Complaints:
    # A StatefulSet's claims are volumes of its pods.
    sources = [pod["volumes"], pod.parent.parent["volumeClaimTemplates"]]
    named = [*(volume["name"] for volume in sources[0]), *(claim["metadata"]["name"] for claim in sources[1])]
    known = dict.fromkeys(name.text for name in named)
    for container in containers_of(pod):
        for use in (*container["volumeMounts"], *container["volumeDevices"]):
            if use["name"] and use["name"].text not in known:
                yield use["name"].not_found(known).given(*named, *(source for source in sources if not source))


@checks("PodSpec")
def _host_ports(pod: Node) -> Complaints:
    for group in [list(pod["containers"]), *([container] for container in pod["initContainers"])]:
        taken = set()
        for port in (port for container in group for port in container["ports"]):
            host, own = port["hostPort"], port["containerPort"]
            if pod["hostNetwork"] and host and host.value != own.value and group[0].parent.key == "containers":
                yield host.invalid("must match `containerPort` when `hostNetwork` is true").given(
                    own, pod["hostNetwork"]
                )
            # Only a Pod's ports are defaulted to the host's. A controller's pods are refused later.
            is_implied = pod["hostNetwork"] and not host and len(pod.field) == 1
            if number := (own if is_implied else host):
                address = f"{port['protocol'].text or 'TCP'}/{port['hostIP'].text}/{number.value}"
                if address in taken:
                    yield (
                        number.complaint(f'Duplicate value: "{address}"')
                        .at(host)
                        .given(port["protocol"], port["hostIP"])
                    )
                taken.add(address)


@checks("PodSpec")
def _init_containers(pod: Node) -> Complaints:
    for policy in (container["restartPolicy"] for container in containers_of(pod)):
        if pod.minor >= _ANY_RESTART_POLICY:
            yield from one_of("Always Never OnFailure")(policy)
        elif pod.minor < _ANY_RESTART_POLICY - 1 and policy.is_set and "containers" in policy.field[-3:]:
            yield policy.forbidden("may not be set for non-init containers")  # The release between drops it.
    for container in pod["initContainers"]:
        policy = container["restartPolicy"]
        for node in container.set_among("lifecycle", *_PROBES) if policy.text != "Always" else ():
            yield node.forbidden("may not be set for init containers without restartPolicy=Always").given(
                policy, pod["containers"] or policy
            )
