from rules.crd.compare import NEVER_SAFE, QUEUE, VERSIONING_DOCS, crd_example, findings_of, with_version
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot

_TWO_VERSIONS = with_version(QUEUE, "v1beta1")


@rule(
    "crd/served-version-removed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A served version of a CRD is deleted or switched off.",
    what="""Reports a version that was served and is now deleted or has `served: false`. It is a notice where the
version was already marked `deprecated`, unless it is the storage version or was at the latest release.""",
    why="Every client and manifest that uses the version gets 404.",
    patch=f"Serves the version again. {NEVER_SAFE}",
    example=crd_example(
        _TWO_VERSIONS, QUEUE, _TWO_VERSIONS.replace("v1beta1", "v1beta1\n      deprecated: true"), has_patch=True
    ),
    sources=[f"{VERSIONING_DOCS}#version-deprecation"],
)
def served_version_removed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/served-version-removed")
