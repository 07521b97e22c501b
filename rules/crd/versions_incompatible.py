from rules.crd.compare import QUEUE, VERSIONING_DOCS, crd_example, findings_of, with_version
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/versions-incompatible",
    "error",
    reads=["CustomResourceDefinition"],
    summary="Versions of a CRD newly differ, and no webhook converts them.",
    what="""Compares the fields and types of each served version with the storage version. A conversion webhook counts
in the CRD, in another copy of it, in a patch that a kustomization lists, in a CSV, and in the operator's Go. For a CRD
in a bundle, only that bundle counts. It is a warning where only the storage version has the field, where the versions
differed before, and in a new CRD. It is a notice where that version lacked several fields already.""",
    why="""Without a webhook only `apiVersion` is converted. A field that the storage version lacks is accepted and
silently lost, and a write through a version erases the fields that it lacks.""",
    example=crd_example(
        QUEUE, with_version(QUEUE, "v2", like=QUEUE.replace("owner", "team")), with_version(QUEUE, "v2")
    ),
    sources=[f"{VERSIONING_DOCS}#webhook-conversion"],
)
def versions_incompatible(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/versions-incompatible")
