"""Ports by name that the selected pods, or Services, do not have."""

import re
from collections.abc import Iterator

from rules.engine.finding import Cause, Finding, Grouping
from rules.lib.kube.placeholders import holds_stand_in
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dig, mappings_at, string_at
from rules.reference.common.labels import Labelled
from rules.reference.common.parts import listed
from rules.reference.common.scopes import Scope
from rules.reference.common.selections import Selection, selection_of, selections
from rules.reference.common.spelling import is_misspelt

_PORTS = {
    "Service": ("ports", "targetPort", "that port of the Service has no endpoints"),
    "PodMonitor": ("podMetricsEndpoints", "port", "nothing is scraped there"),
    "ServiceMonitor": ("endpoints", "port", "nothing is scraped there"),
}
_OF_SIDECARS = ("envoy", "istio", "linkerd", "dapr")


def missing_ports(scope: Scope) -> Iterator[Finding]:
    for selection in selections(scope):
        resource, asked = selection.resource, _asked(selection.resource)
        selected = selection.selected(scope) if asked else []
        offered = _offered(selected)
        if not selected or holds_stand_in([*offered]) or any(it.pod and not it.pod.is_complete for it in selected):
            continue
        met_before, offered_before = _before(scope, selection)
        for field, name in asked.items():
            if name in offered or holds_stand_in(name) or any(word in name for word in _OF_SIDECARS):
                continue
            # One selector often serves several kinds of pod, some of them switched off or made by others.
            was_met = name in met_before.values() or (field in met_before and met_before[field] not in asked.values())
            is_all = not offered.keys() & asked.values() and not _takes_sidecars(selected)
            if not (was_met or is_all or any(is_misspelt(name, it) for it in offered)):
                continue
            if not was_met and _comes_with_another_switch(scope, selected, name):
                continue
            holder = named(selected[0].resource)
            yield Finding(
                resource,
                field,
                f"{named(resource)} refers to the port {code(name)}, which {holder} "
                f"{'no longer has' if name in offered_before else 'lacks'}, so {_PORTS[resource.kind][2]}."
                f"{listed([*offered])}",
                severity="error" if was_met and is_all and resource.kind == "Service" else "warning",
                key=f"port {name}",
                cause=Cause([place for it, place in offered.items() if it not in offered_before][:3]),
                grouping=Grouping(comment_key="ports"),
            )


def _comes_with_another_switch(scope: Scope, selected: list[Labelled], name: str) -> bool:
    """Whoever turns a monitor on also turns the exporter on. Invented values do not."""
    if not (scope.unit.invented and scope.unit.chart):
        return False
    paths = {it.resource.path for it in selected} | {it.path for it in scope.unit.dormant if it.kind == "Service"}
    own = (file for it, file in scope.unit.chart.files.items() if file.path in paths or it == "values.yaml")
    port = re.escape(name)
    return any(re.search(rf"""(?m)\bname: *["']?{port}["']?\s*$|^[ #]*{port}: *\d""", file.text) for file in own)


def _asked(resource: Resource) -> dict[FieldPath, str]:
    if resource.kind not in _PORTS:
        return {}
    items, key, _ = _PORTS[resource.kind]
    names = {(*at, key): string_at(it, key) for at, it in mappings_at(resource.data, "spec", items)}
    return {field: name for field, name in names.items() if name and not (name.isdigit() and key == "targetPort")}


def _offered(selected: list[Labelled]) -> dict[str, tuple[Resource, FieldPath]]:
    return {
        name: (it.resource, (*at, "name"))
        for it in selected
        for holder in ([container.field for container in it.pod.containers] if it.pod else [("spec",)])
        for at, port in mappings_at(it.resource.data, *holder, "ports")
        if (name := string_at(port, "name"))
    }


def _before(scope: Scope, selection: Selection) -> tuple[dict[FieldPath, str], set[str]]:
    """The names that it asked for and got, and all that were offered."""
    resource = scope.earlier(selection.resource)
    old = selection_of(resource) if resource else None
    if not (old and scope.before):
        return {}, set()
    offered = set(_offered(old.selected(scope.before)))
    return {field: name for field, name in _asked(old.resource).items() if name in offered}, offered


def _takes_sidecars(selected: list[Labelled]) -> bool:
    metadata = (dig(it.resource.data, *it.field[:-1]) for it in selected if it.pod)
    return any("inject" in str(it) or "sidecar" in str(it) for it in metadata)
