from rules.crd.compare import NEVER_SAFE, QUEUE, VERSIONING_DOCS, crd_example, findings_of, with_version
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot

_RENAMED = QUEUE.replace("name: v1", "name: v2")


@rule(
    "crd/stored-version-removed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A version that clusters have stored is deleted from a CRD.",
    what="""Reports the deletion or renaming of the storage version, or of the version that was stored in the latest
release. Deleting a version that is neither served nor stored is a notice.""",
    why="""Every past storage version stays in the CRD's `status.storedVersions`, even without objects, and the API
server refuses an update that drops one. A fresh install works, so only upgrades fail.""",
    patch=f"Keeps the old version with `storage: false`. {NEVER_SAFE}",
    example=crd_example(QUEUE, _RENAMED, with_version(_RENAMED, "v1", like=QUEUE), has_patch=True),
    sources=[f"{VERSIONING_DOCS}#upgrade-existing-objects-to-a-new-stored-version"],
)
def stored_version_removed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/stored-version-removed")
