from rules.crd.compare import NEVER_SAFE, SCHEMA_DOCS, field_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/field-removed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A field that was stored is now pruned.",
    what="""Reports a removed property, a map that becomes fixed keys, and an object that stops preserving unknown
fields, also through a move from `apiextensions.k8s.io/v1beta1`. A removed subtree is one finding. A property whose
values a map or `x-kubernetes-preserve-unknown-fields` still keeps is not removed.""",
    why="""Stored values vanish from reads at once and are lost at the object's next write. Sending the field fails
under strict validation and under server-side apply.""",
    patch=f"Restores the field. {NEVER_SAFE}",
    example=field_example(
        "owner: {type: string}",
        "team: {type: string}",
        "owner: {type: string, description: Deprecated.}\nteam: {type: string}",
        has_patch=True,
    ),
    sources=[f"{SCHEMA_DOCS}#field-pruning"],
)
def field_removed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/field-removed")
