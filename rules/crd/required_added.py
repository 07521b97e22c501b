from rules.crd.compare import NEVER_SAFE, QUEUE, SCHEMA_DOCS, crd_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot

_REQUIRED = "              required: [owner]\n"


@rule(
    "crd/required-added",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="An existing object gains a required field without a default.",
    what="""Reports a field that becomes required, or a required field that loses its default, in an object that
resources could already have. A required field inside a new optional object, or one with a default, is silent.""",
    why="""Manifests that leave the field out are refused, and so is any update that changes the stored object around
it.""",
    patch=f"Drops the `required` entry, or restores the default. {NEVER_SAFE}",
    example=crd_example(
        QUEUE,
        QUEUE + _REQUIRED,
        QUEUE.replace("{type: string}", "{type: string, default: nobody}") + _REQUIRED,
        has_patch=True,
    ),
    sources=[f"{SCHEMA_DOCS}#validation-ratcheting"],
)
def required_added(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/required-added")
