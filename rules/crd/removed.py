from rules.core.finding import Finding
from rules.core.registry import rule
from rules.core.snapshot import Snapshot
from rules.crd.compare import QUEUE, SCHEMA_DOCS, crd_example, findings_of


@rule(
    "crd/removed",
    "error",
    summary="A CRD is removed.",
    what="""Reports a CRD that the old tree defines and the new one does not. A CRD that moves, is split out of a file,
still has a copy in the project, or stands in a chart behind a switch is not removed.""",
    why="""Tools that prune what is no longer in the repository delete the CRD, and the API server then deletes every
object of that kind.""",
    example=crd_example(QUEUE, "", QUEUE.replace("served: true", "served: true\n      deprecated: true")),
    sources=[f"{SCHEMA_DOCS}#delete-a-customresourcedefinition"],
)
def removed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/removed")
