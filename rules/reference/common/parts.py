"""Keys and ports that an object of the unit lacks."""

from collections.abc import Iterator

from rules.engine.finding import Cause, Finding, Grouping
from rules.lib.kube.placeholders import holds_stand_in
from rules.lib.kube.references import Part, Reference
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dig, mapping_at, mappings_at
from rules.reference.common.scopes import Scope
from rules.reference.common.spelling import is_misspelt

_MOST_LISTED = 6
_PROBES: dict[FieldPath, str] = {
    ("readinessProbe",): "the pod never becomes ready",
    ("startupProbe",): "the pod never becomes ready",
    ("livenessProbe",): "the probe never runs",
    ("lifecycle", "postStart"): "the container is killed as it starts",
    ("lifecycle", "preStop"): "the hook never runs",
}


def missing_parts(scope: Scope, reference: Reference, targets: list[Resource]) -> Iterator[Finding]:
    offered = [_parts_of(it) for it in targets] if reference.parts else []
    if not offered or not all(offered) or holds_stand_in([[*it] for it in offered]):
        return
    target, noun = targets[0], "port" if reference.kind == "Service" else "key"
    # Users and programs add keys to a Secret, and a file that is mounted in vain may never be read.
    is_open = target.kind == "Secret" or not reference.is_vital
    is_sure = not is_open and scope.shares_namespace(reference.namespace, target) == "yes"
    for part in reference.parts:
        if any(part.value in it for it in offered) or holds_stand_in(part.value):
            continue
        old = scope.earlier(target)
        was_there = old is not None and part.value in _parts_of(old)
        similar = [it for it in offered[0] if is_misspelt(str(part.value), str(it))]
        if is_open and not (was_there or similar or _was_met(scope, reference, part)):
            continue
        alike = [it for it in offered[0] if type(it) is type(part.value)]
        new = [it for it in alike if old and it not in _parts_of(old)]
        yield Finding(
            reference.resource,
            part.field,
            f"{named(reference.resource)} refers to the {noun} {code(part.value)}, which {named(target)} "
            f"{'no longer has' if was_there else 'lacks'}, so {reference.effect}.{listed(similar or alike)}",
            severity="error" if is_sure else "warning",
            key=f"{target.kind} {target.name} {part.value}",
            cause=Cause([(target, offered[0][it]) for it in new[:1]]),
            grouping=Grouping(comment_key=f"{target.kind} {target.name}"),
        )


def _was_met(scope: Scope, reference: Reference, part: Part) -> bool:
    old = scope.earlier(reference.resource)
    was = dig(old.data, *part.field) if old else None
    olds = scope.before.targets(reference) if scope.before and isinstance(was, str) else ()
    return any(was in _parts_of(it) for it in olds)


def _parts_of(target: Resource) -> dict[str | int, FieldPath]:
    """Empty for one that something else fills, or that takes any."""
    data = target.data
    if target.kind == "Service":
        ports = mappings_at(data, "spec", "ports") if dig(data, "spec", "type") != "ExternalName" else ()
        return {it[key]: (*at, key) for at, it in ports for key in ("name", "port") if type(it.get(key)) in (str, int)}
    marks = (*mapping_at(data, "metadata", "annotations"), *mapping_at(data, "metadata", "labels"))
    if any("inject" in str(it) or "generat" in str(it) or "replicat" in str(it) for it in marks):
        return {}
    if data.get("type") == "kubernetes.io/service-account-token":
        return {}
    return {key: (place, key) for place in ("data", "binaryData", "stringData") for key in mapping_at(data, place)}


def missing_probe_ports(scope: Scope) -> Iterator[Finding]:
    """The kubelet looks a name up in the probed container alone."""
    for container in (it for pod in scope.pods if pod.is_complete for it in pod.containers):
        ports = {it["name"]: at for at, it in mappings_at(container.data, "ports") if isinstance(it.get("name"), str)}
        for probe, effect in _PROBES.items():
            for action in "httpGet", "tcpSocket":
                port = dig(container.data, *probe, action, "port")
                if not isinstance(port, str) or port in ports or port.isdigit() or holds_stand_in([port, *ports]):
                    continue
                yield Finding(
                    container.pod.resource,
                    (*container.field, *probe, action, "port"),
                    f"{container.label} has no port named {code(port)}, which its {code(probe[-1])} asks for, so "
                    f"{effect}.{listed([*ports])}",
                    advice="Name one of the container's own ports so, or give the number.",
                    severity="warning" if effect.endswith("never runs") else "error",
                    cause=Cause([(container.pod.resource, (*container.field, *at, "name")) for at in ports.values()]),
                    grouping=Grouping(comment_key=f"{container.name} port {port}"),
                )


def listed(names: list[str | int] | list[str]) -> str:
    more = ", and more" if len(names) > _MOST_LISTED else ""
    return f" It has {', '.join(map(code, names[:_MOST_LISTED]))}{more}." if names else ""
