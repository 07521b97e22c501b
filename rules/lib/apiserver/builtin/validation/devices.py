"""Dynamic resource allocation. Its CEL expressions are not compiled."""

from rules.lib.apiserver.builtin.validation.checks import (
    between,
    checks,
    counted,
    dns_label,
    fields,
    needed,
    not_negative,
    one_of,
    subdomain,
    syntax,
    unique,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.apiserver.builtin.validation.volumes import driver_name
from rules.lib.openapi import names

_V1 = "resource/v1"
_above_zero = between(1, None, "must be greater than zero")

fields(f"{_V1}.DeviceClaim", requests=unique("name"))
fields(f"{_V1}.DeviceRequest {_V1}.DeviceSubRequest {_V1}.Device", name=needed(dns_label))
fields(
    f"{_V1}.ExactDeviceRequest {_V1}.DeviceSubRequest",
    deviceClassName=needed(subdomain),
    allocationMode=written(one_of("All ExactCount")),
    count=written(_above_zero),
)
fields(f"{_V1}.DeviceRequest", firstAvailable=unique("name"))
fields(f"{_V1}.DeviceConstraint {_V1}.DeviceClaimConfiguration", requests=unique())
fields(f"{_V1}.DeviceSelector", cel=needed())
fields(f"{_V1}.DeviceClaimConfiguration {_V1}.DeviceClassConfiguration", opaque=needed())
fields(f"{_V1}.OpaqueDeviceConfiguration", driver=driver_name, parameters=needed())
fields(f"{_V1}.ResourceSliceSpec", driver=driver_name, nodeName=subdomain, devices=unique("name"))
fields(
    f"{_V1}.ResourcePool",
    name=needed(syntax(lambda text: [it for part in text.split("/") for it in names.subdomain(part)])),
    generation=not_negative,
    resourceSliceCount=counted(_above_zero),
)


@checks(f"{_V1}.DeviceRequest")
def _request(request: Node) -> Complaints:
    if request["exactly"].is_set == bool(request["firstAvailable"]):
        yield request.required("exactly one of `exactly` or `firstAvailable` is required")


@checks(f"{_V1}.DeviceClaim")
def _references(claim: Node) -> Complaints:
    known = [request["name"].text for request in claim["requests"]]
    for name in (it for key in ("constraints", "config") for entry in claim[key] for it in entry["requests"]):
        if name.text.partition("/")[0] not in known:
            yield name.invalid("must be the name of a request in the claim…").given(claim["requests"])


@checks(f"{_V1}.ResourceSliceSpec")
def _nodes(spec: Node) -> Complaints:
    if not spec.set_among("nodeName", "nodeSelector", "allNodes", "perDeviceNodeSelection"):
        yield spec.required(
            "exactly one of `nodeName`, `nodeSelector`, `allNodes`, `perDeviceNodeSelection` is required"
        )


@checks(f"{_V1}.DeviceAttribute")
def _attribute(attribute: Node) -> Complaints:
    if not attribute:
        yield attribute.required("exactly one value must be specified")
