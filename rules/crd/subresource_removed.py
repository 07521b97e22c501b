from rules.crd.compare import NEVER_SAFE, QUEUE, SCHEMA_DOCS, crd_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/subresource-removed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A version loses its `status` or `scale` subresource.",
    what="Reports a subresource that a served version had and no longer has.",
    why="Controllers that write the status, `kubectl scale` and autoscalers get 404.",
    patch=f"Restores the subresource. {NEVER_SAFE}",
    example=crd_example(QUEUE + "      subresources: {status: {}}\n", QUEUE, has_patch=True),
    sources=[f"{SCHEMA_DOCS}#subresources"],
)
def subresource_removed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/subresource-removed")
