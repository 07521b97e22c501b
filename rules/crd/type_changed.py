from rules.crd.compare import NEVER_SAFE, SCHEMA_DOCS, field_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/type-changed",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A field no longer takes a type that it took.",
    what="""Reports a changed or narrowed type, and a property that is newly declared in a free-form object. Widening,
such as `integer` to `number` or to int-or-string, is silent.""",
    why="""Manifests that use the old type are refused, and typed clients fail to read the objects that are already
stored.""",
    patch=f"Takes back [the Go line](operators.md#where-a-finding-stands) of a generated CRD. {NEVER_SAFE}",
    example=field_example(
        "timeout: {type: integer}", "timeout: {type: string}", "timeout: {x-kubernetes-int-or-string: true}"
    ),
    sources=[f"{SCHEMA_DOCS}#specifying-a-structural-schema"],
)
def type_changed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/type-changed")
