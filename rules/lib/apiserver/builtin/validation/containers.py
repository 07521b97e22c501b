"""A container's own fields: ports, variables, mounts and probes."""

import re

from rules.lib.apiserver.builtin.quantities import canonical
from rules.lib.apiserver.builtin.validation.checks import (
    between,
    checks,
    counted,
    data_key,
    dns_label,
    exactly_one,
    fields,
    matching,
    needed,
    not_negative,
    one_of,
    port,
    port_name,
    port_or_name,
    positive,
    relative_path,
    spelt,
    subdomain,
    syntax,
    unchecked,
    unique,
    written,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names

_ENV_FIELDS = """metadata.name metadata.namespace metadata.uid spec.nodeName spec.serviceAccountName status.hostIP
    status.hostIPs status.podIP status.podIPs"""
_FILE_FIELDS = "metadata.annotations metadata.labels metadata.name metadata.namespace metadata.uid"
_RESOURCES = "limits.cpu limits.ephemeral-storage limits.memory requests.cpu requests.ephemeral-storage requests.memory"
_DIVISORS = ("1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei")
_SOURCES = ("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef")
_SEVERAL = "may not have more than one field specified at a time"
_TIMINGS = ("initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold")

_variable_name = matching(
    "[ -<>-~]+", "a valid environment variable name must consist only of printable ASCII characters other than '='"
)

fields("Container", name=needed(dns_label), image=needed(), ports=unique("name"), resizePolicy=unique("resourceName"))
fields("ContainerPort", containerPort=needed(port), hostPort=written(port), name=written(port_name))
fields(
    "ContainerResizePolicy",
    resourceName=needed(one_of("cpu memory")),
    restartPolicy=needed(one_of("NotRequired RestartContainer")),
)
fields("EnvVar", name=needed(_variable_name))
fields("EnvFromSource", prefix=written(_variable_name))
fields("ConfigMapEnvSource SecretEnvSource", name=needed(syntax(lambda text: names.subdomain(names.as_prefix(text)))))
fields("ConfigMapKeySelector SecretKeySelector", name=spelt(subdomain), key=needed(syntax(data_key)))
fields("VolumeMount", subPath=relative_path, subPathExpr=relative_path)
fields("Probe", **dict.fromkeys(_TIMINGS, not_negative), terminationGracePeriodSeconds=positive)
fields("ExecAction", command=needed())
fields("HTTPGetAction TCPSocketAction", port=port_or_name)
fields("GRPCAction", port=counted(port))
fields("SleepAction", seconds=not_negative)
fields(
    "HTTPHeader",
    value=unchecked,
    name=spelt(
        matching(
            "[-A-Za-z0-9]+",
            "a valid HTTP header must consist of alphanumeric characters or '-' "
            "(e.g. 'X-Header-Name', regex used for validation is '[-A-Za-z0-9]+')",
        )
    ),
)


@checks("EnvVar")
def _variable(variable: Node) -> Complaints:
    source = variable["valueFrom"]
    if not source.is_set:
        return
    given = source.set_among(*_SOURCES)
    if not given:
        yield source.invalid("must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef`…", "")
    elif variable["value"] and given[0].key != "fileKeyRef":
        yield source.invalid("may not be specified when `value` is not empty", "").given(variable["value"])
    elif len(given) - source["fileKeyRef"].is_set > 1:  # That one is behind a gate.
        yield source.invalid(_SEVERAL, "")


@checks("EnvFromSource")
def _variables_source(source: Node) -> Complaints:
    count = len(source.set_among("configMapRef", "secretRef"))
    if count != 1:
        yield source.invalid(_SEVERAL if count else "must specify one of: `configMapRef` or `secretRef`", "").at(
            source.parent
        )


@checks("ObjectFieldSelector")
def _field_selector(selector: Node) -> Complaints:
    path, version = selector["fieldPath"], selector["apiVersion"]
    choices = (_ENV_FIELDS if selector.parent.key == "valueFrom" else _FILE_FIELDS).split()
    if version and version.text != "v1":
        yield version.invalid(f"error converting fieldPath: unsupported pod version: {version.text}", path.text).at(
            path
        )
    elif keyed := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path.text):
        key = keyed[2] if keyed[1] == "labels" else keyed[2].lower()
        yield from (path.invalid(detail, keyed[2]).at(selector) for detail in names.qualified_name(key))
    elif path.text in (*_ENV_FIELDS.split(), *_FILE_FIELDS.split(), "spec.restartPolicy", "status.phase"):
        yield from one_of(" ".join(choices))(path)
    elif path and path.text != "spec.host":
        detail = f"error converting fieldPath: field label not supported: {path.text}"
        yield path.invalid(detail)._replace(choices=tuple(choices))


@checks("ResourceFieldSelector")
def _resource_selector(selector: Node) -> Complaints:
    resource, divisor = selector["resource"], selector["divisor"]
    if selector.parent.key != "valueFrom" and not selector["containerName"]:
        yield selector["containerName"].required()
    if not resource.text.startswith(("limits.hugepages-", "requests.hugepages-")):
        yield from written(one_of(_RESOURCES))(resource)
    allowed = ("1m", "1") if resource.text.endswith(".cpu") else _DIVISORS
    if canonical(divisor.value) not in ("0", *allowed):
        yield divisor.invalid("only divisor's values …", resource.text).given(resource)


@checks("Container")
def _mounts(container: Node) -> Complaints:
    paths = set()
    for mount in container["volumeMounts"]:
        path, propagation = mount["mountPath"], mount["mountPropagation"]
        if path and path.text in paths:
            yield path.invalid("must be unique")
        paths.add(path.text)
        if mount["subPath"] and mount["subPathExpr"]:
            yield mount["subPathExpr"].invalid("subPathExpr and subPath are mutually exclusive")
        privileged = container["securityContext"]["privileged"]
        if propagation.text == "Bidirectional" and not privileged:
            detail = "Bidirectional mount propagation is available only to privileged containers"
            yield propagation.forbidden(detail).at(mount.parent, ".mountPropagation").given(privileged)
        recursive = mount["recursiveReadOnly"]
        yield from one_of("Disabled Enabled IfPossible")(recursive)
        if recursive.text in ("Enabled", "IfPossible") and not mount["readOnly"]:
            yield recursive.forbidden("may only be specified when readOnly is true").given(mount["readOnly"])


@checks("Probe LifecycleHandler")
def _handler(handler: Node) -> Complaints:
    kinds = "exec httpGet tcpSocket grpc sleep"
    return exactly_one(handler, kinds, "must specify a handler type", "may not specify more than 1 handler type")


@checks("Probe")
def _probe(probe: Node) -> Complaints:
    if probe.key != "readinessProbe":
        yield from written(between(1, 1, "must be 1"))(probe["successThreshold"])
    elif probe["terminationGracePeriodSeconds"].is_set:
        yield probe["terminationGracePeriodSeconds"].invalid("must not be set for readinessProbes")


@checks("SleepAction")
def _sleep(sleep: Node) -> Complaints:
    grace = sleep.parent.parent.parent.parent.parent["terminationGracePeriodSeconds"]
    seconds = grace.value if grace.is_set else 30
    if sleep["seconds"].number > max(seconds, 1):
        detail = f"must be non-negative and less than terminationGracePeriodSeconds ({seconds})"
        yield sleep["seconds"].invalid(detail).at(sleep).given(grace)
