from rules.crd.compare import NEVER_SAFE, SCHEMA_DOCS, field_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot


@rule(
    "crd/default-changed",
    "warning",
    reads=["changed:CustomResourceDefinition"],
    summary="The default of an existing field is added, changed or removed.",
    what="""Compares what the API server fills in for a field that a resource leaves out. A default on a new field is
silent, and adding or removing a default of `""` is a notice. It is an error, even on a new field, where the
default makes a rule, a junctor or a list's keys refuse a resource.""",
    why="""The same manifest now makes another object. Defaults also apply on read, so stored objects that lack the
field change without a write.""",
    patch=f"Where the default makes resources fail, goes back to the old default or to none. {NEVER_SAFE}",
    example=field_example("durable: {type: boolean, default: true}", "durable: {type: boolean, default: false}"),
    sources=[f"{SCHEMA_DOCS}#defaulting"],
)
def default_changed(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/default-changed")
