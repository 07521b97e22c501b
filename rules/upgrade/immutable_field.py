from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.upgrade.common import examples
from rules.upgrade.common.refused import refused
from rules.upgrade.common.releases import as_announced, unless_reverted
from rules.upgrade.common.traps import former_hooks, recreate_strategies, versioned_fields


@rule(
    "upgrade/immutable-field",
    "error",
    reads=["changed:objects besides CRDs", "charts"],
    summary="A fresh install works, and the upgrade is refused.",
    what="""\
Reports an object that keeps its name while a field changes that the API server does not let change: a workload's
selector, a StatefulSet's claim templates, a Job's pod template, a Service's address, a claim's class, and
[the others](upgrades.md#what-cannot-change). Both sides are compared after rendering and defaulting. Objects that
their installer [makes anew](upgrades.md#what-makes-an-object-anew) are left alone. A binding's `roleRef` is
`rbac/role-ref-changed`.

It is a warning where the cluster's state decides, or a chart's new major version announces a break. So is a new
workload whose selector takes in the chart's version.""",
    why="""\
Tests that install from nothing pass. Everyone who has the old version gets an error, often halfway through the
upgrade, and must delete the object by hand.""",
    example=Example(
        old=examples.deployment("app: web"),
        wrong=examples.deployment("app: web", "tier: front"),
        right=examples.deployment("app: web"),
    ),
    sources=["https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#label-selector-updates"],
)
def immutable_field(snapshot: Snapshot) -> Iterator[Finding]:
    yield from versioned_fields(snapshot)
    for unit, finding in (*refused(snapshot), *former_hooks(snapshot)):
        yield unless_reverted(as_announced(finding, snapshot, unit), snapshot, unit)
    yield from recreate_strategies(snapshot)
