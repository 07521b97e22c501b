from rules.crd.compare import NEVER_SAFE, SCHEMA_DOCS, field_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/validation-tightened",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A field refuses values that it accepted.",
    what="""Compares enums, bounds, lengths, patterns, checked formats, `nullable`, `oneOf`, `anyOf`, `allOf` and `not`
by what they admit. A change that is wider, or that the old schema already implies, is silent. One that can be
neither proved nor refuted is a warning.""",
    why="""Manifests that work today are refused. Ratcheting lets an update keep a value that it does not touch, but a
restore or a new cluster still fails.""",
    patch=f"Restores lost enum values and `nullable`, or drops a bound that overflows. {NEVER_SAFE}",
    example=field_example(
        "owner: {type: string, pattern: '^[a-z0-9]+$'}",
        "owner: {type: string, pattern: '^[a-z][a-z0-9-]*$'}",
        "owner: {type: string, pattern: '^[a-z0-9][a-z0-9-]*$'}",
    ),
    sources=[f"{SCHEMA_DOCS}#validation-ratcheting"],
)
def validation_tightened(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/validation-tightened")
