from collections.abc import Iterator
from typing import Any

from rules.chart.common.examples import METADATA, TEMPLATE, VALUES
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import named
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dotted

# Their CRDs have no field that may be null, and only these with a default, which takes a null's place.
_KINDS = {
    "cert-manager.io": ("Certificate",),
    "monitoring.coreos.com": ("PodMonitor", "PrometheusRule", "ServiceMonitor"),
}
_DEFAULTED = ("action", "name")
_CERTIFICATE = """\
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: web
spec:
  secretName: web
  issuerRef: {name: web}
"""
_KEY, _OPENING = "  dnsNames:\n", "  {{- with .Values.hosts }}\n"
_REST = "    {{- toYaml . | nindent 4 }}\n  {{- end }}\n"


@rule(
    "chart/null-field",
    "warning",
    reads=["charts"],
    summary="A template prints a key with nothing under it into a custom resource.",
    what="Reports a null under `spec` in a rendered Certificate, ServiceMonitor, PodMonitor or PrometheusRule.",
    why="Helm 3 drops it. Helm 4 applies on the server, which refuses the resource, so the install fails.",
    example=Example(
        path=TEMPLATE,
        wrong=_CERTIFICATE + _KEY + _OPENING + _REST,
        right=_CERTIFICATE + _OPENING + _KEY + _REST,
        beside={**METADATA, VALUES: "hosts: []\n"},
    ),
    sources=["https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in (unit for unit in snapshot.units if unit.chart and unit.is_built and unit.installer != "argocd"):
        for resource in (it for it in unit.resources if it.kind in _KINDS.get(it.group, ())):
            # Whoever turns on what is new gives it content too.
            if unit.invented and (unit.invented.is_new or not snapshot.change.previous(resource)):
                continue
            for field in _nulls(resource.data.get("spec") or {}, ("spec",)):
                yield Finding(
                    resource,
                    field,
                    f"{named(resource)} gets nothing under {code(dotted(field))}, so Helm 4 cannot install it.",
                    error=f'{dotted(field)}: Invalid value: "null"',
                    advice="Print the key only where it has a value.",
                    grouping=Grouping(comment_key="nulls"),
                )


def _nulls(value: Any, field: FieldPath) -> Iterator[FieldPath]:
    if value is None and field[-1] not in _DEFAULTED:
        yield field
    for step, each in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from _nulls(each, (*field, step))
