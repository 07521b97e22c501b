from rules.crd.compare import NEVER_SAFE, QUEUE, SCHEMA_DOCS, crd_example, findings_of
from rules.engine.finding import Finding
from rules.engine.registry import rule
from rules.engine.snapshot import Snapshot

_WITH_TEAM = QUEUE + "                team: {type: string}\n"
_RULE = "              x-kubernetes-validations:\n                - rule: '{}'\n"


@rule(
    "crd/cel-rule-added",
    "error",
    reads=["changed:CustomResourceDefinition"],
    summary="A new or changed CEL rule refuses what was accepted.",
    what="""Judges each new or changed entry of `x-kubernetes-validations` by what it admits. A rule that only concerns
new fields, that the old schema or its rules imply, or that only differs in its message is silent. A transition rule
is explained with an update that it refuses. A rule that can be neither proved nor refuted is a warning.""",
    why="""Manifests or updates that work today are refused. Ratcheting stops sparing an object's rule once any of its
fields changes, and never spares a rule with `oldSelf`.""",
    patch=f"Takes back [the Go line](operators.md#where-a-finding-stands) of a generated CRD. {NEVER_SAFE}",
    example=crd_example(
        QUEUE,
        _WITH_TEAM + _RULE.format("has(self.owner)"),
        _WITH_TEAM + _RULE.format("!has(self.team) || has(self.owner)"),
    ),
    sources=[f"{SCHEMA_DOCS}#validation-rules"],
)
def cel_rule_added(snapshot: Snapshot) -> list[Finding]:
    return findings_of(snapshot, "crd/cel-rule-added")
