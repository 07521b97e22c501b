from rules.crd.compare import QUEUE, SCHEMA_DOCS, crd_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/scope-changed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A CRD changes between namespaced and cluster-wide.",
    what="Reports a change to `spec.scope` under the same CRD name.",
    why="""The field is immutable, so every cluster that has the CRD refuses the update. Recreating the CRD deletes all
its objects.""",
    example=crd_example(QUEUE, QUEUE.replace("Namespaced", "Cluster")),
    sources=[SCHEMA_DOCS],
)
def scope_changed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/scope-changed")
