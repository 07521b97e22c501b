from rules.crd.compare import QUEUE, SCHEMA_DOCS, crd_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/names-changed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A CRD's kind, plural or group changes.",
    what="""Reports a change to `spec.names.kind`, `spec.names.plural` or `spec.group` under the same CRD name. The
singular, the list kind, short names and categories may change.""",
    why="These fields are immutable, so every cluster that has the CRD refuses the update.",
    example=crd_example(QUEUE, QUEUE.replace("kind: Queue", "kind: MessageQueue")),
    sources=[SCHEMA_DOCS],
)
def names_changed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/names-changed")
