from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.reference.common import examples
from rules.reference.common.names import missing_names
from rules.reference.common.parts import missing_probe_ports
from rules.reference.common.patches import lost_patches
from rules.reference.common.paths import missing_paths
from rules.reference.common.ports import missing_ports
from rules.reference.common.scopes import scopes, scopes_with_gaps


@rule(
    "reference/missing",
    "error",
    reads=["any object"],
    summary="A name of another object, or of its key or port, leads nowhere.",
    what="""\
Follows [the names](upgrades.md#references) of accounts, roles, ConfigMaps, Secrets, claims, Services, Certificates and
workloads, and of their keys and ports. It speaks only where the files decide: the name led somewhere before the change,
it is a near miss of one that exists, or only the pod itself or an object of the unit could meet it. What users,
operators or other units supply is not missing, and no name is followed in a unit with a gap. It also follows the
[paths of Argo CD's and Flux's objects](gitops.md#paths-that-lead-nowhere).

It is a warning where something outside the files could still supply it.""",
    why="""\
The API server follows no reference, so the install succeeds. The pod then stays in `CreateContainerConfigError`, the
Ingress answers 503, or the binding grants nothing.""",
    patch="Corrects a name that is one slip from another. That is unsafe: both may exist on the cluster.",
    example=Example(
        old=examples.service(),
        wrong=examples.service("site"),
        right=examples.service(),
        beside={"deploy/ingress.yaml": examples.INGRESS},
    ),
    sources=["https://kubernetes.io/docs/tasks/configure-pod-container/configure-pod-configmap/#restrictions"],
)
def missing(snapshot: Snapshot) -> Iterator[Finding]:
    yield from missing_paths(snapshot)
    for scope in snapshot.shared(scopes):
        yield from missing_names(scope)
        yield from missing_ports(scope)
        yield from lost_patches(scope)
    for scope in (*snapshot.shared(scopes), *snapshot.shared(scopes_with_gaps)):
        yield from missing_probe_ports(scope)
