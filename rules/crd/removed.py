from rules.crd.compare import QUEUE, SCHEMA_DOCS, crd_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/removed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A CRD is removed.",
    what="""Reports a CRD that leaves a chart's render or a kustomization's build, also where its file stays in the
repository: moved to `crds/`, switched off or unlisted. One that was marked to be kept (`helm.sh/resource-policy: keep`,
or Argo CD's and Flux's equivalents) is a notice at most. Among plain files, a CRD that moves, is split out of a file or
still has a copy in the project is not removed. One whose served versions were all deprecated is a warning.""",
    why="""Helm, and tools that prune what is no longer in the repository, delete the CRD. The API server then deletes
every object of that kind.""",
    example=crd_example(QUEUE, "", QUEUE.replace("served: true", "served: true\n      deprecated: true")),
    sources=[f"{SCHEMA_DOCS}#delete-a-customresourcedefinition"],
)
def removed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/removed")
