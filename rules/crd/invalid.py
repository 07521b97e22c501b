from collections.abc import Iterator
from typing import TYPE_CHECKING

from rules.crd.compare.breaks import NAME_BATCH
from rules.crd.compare.pairing import with_predecessors
from rules.engine.finding import Finding, Grouping, Roundup
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.example import queue_crd
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.resource import Resource, named
from rules.lib.openapi.schema import entries, in_schema, resource_path
from rules.lib.quoting import code
from rules.lib.yaml.edits import Remove
from rules.lib.yaml.fields import FieldPath, dig, dotted, stable_name

if TYPE_CHECKING:
    from rules.lib.apiserver.legality.fault import Fault

MOST_FINDINGS_FOR_A_CRD = 50
_MOST_TOLD_APART = 3


@rule(
    "crd/invalid",
    "error",
    reads=["CustomResourceDefinition"],
    summary="The API server refuses the CRD.",
    what="""Checks a CRD as the API server does: its name, versions, columns, subresources and conversion, that each
schema is structural and uses only supported keywords, that patterns are RE2, that defaults are valid, and that CEL
rules compile and stay within their cost budget. A field that the server does not know is a warning, because only
strict validation, which is kubectl's default, refuses it.

A `caBundle` that holds no certificate, such as `Cg==`, is an error where the CRD exists without one. In a new CRD it is
a warning: the server takes it, and serves it only once a certificate is injected.""",
    why="The CRD cannot be installed or upgraded, and neither can a chart or bundle that holds it.",
    patch="""Writes what the server asks for, where there is only one way. That is safe in a new CRD, and where it only
deletes a refused keyword. Otherwise it is unsafe, since stored resources may not fit, and so is mending the spelling
of a keyword that lenient clients dropped. Deleting a placeholder `caBundle` is safe where an annotation has it
injected.""",
    example=Example(
        wrong=queue_crd("topics:\n  type: array\n  items: {type: string}\n  uniqueItems: true"),
        right=queue_crd("topics:\n  type: array\n  items: {type: string}\n  x-kubernetes-list-type: set"),
        path="crds/queue.yaml",
        patch="safe",
    ),
    sources=[
        "https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/custom-resource-definitions/"
        "#specifying-a-structural-schema"
    ],
)
def invalid(snapshot: Snapshot) -> Iterator[Finding]:
    for definition, old in with_predecessors(snapshot):
        from rules.crd.compare.ca_bundle import ca_bundle_faults
        from rules.crd.compare.legality import shared_faults

        crd = definition.resource
        yield from ca_bundle_faults(definition, old, snapshot.settings(crd.path).kubernetes)
        faults = shared_faults(snapshot, definition, old)[:MOST_FINDINGS_FOR_A_CRD]
        is_many = sum(not it.edits for it in faults) > _MOST_TOLD_APART
        for fault in faults:
            if "openAPIV3Schema" not in fault.field and is_placeholder(fault.text):
                continue
            refusal = "under strict validation" if fault.strict_only else "by the API server"
            # The complaint's last part tells two faults of one field apart, and does not hold the value.
            reason = "" if fault.strict_only else fault.complaint.rpartition(": ")[2]
            yield Finding(
                crd,
                fault.field,
                f"{named(crd)} is refused {refusal}, {_cause(crd, fault.field)}.",
                error=fault.text,
                advice=fault.advice,
                severity="warning" if fault.strict_only else None,
                key=f"{stable_name(crd.data, fault.field)}:{reason}",
                fix=_fix(fault, is_new=old is None),
                grouping=Grouping(
                    comment_key=NAME_BATCH if fault.field == ("metadata", "name") else None,
                    roundup=Roundup("Other faults that the API server finds") if is_many and not fault.edits else None,
                ),
            )


def _fix(fault: "Fault", *, is_new: bool) -> Fix | None:
    if not fault.strict_only and (is_new or all(isinstance(edit, Remove) for edit in fault.edits)):
        return safe(fault.edits)
    return unsafe(fault.edits, condition="Only if the resources that clusters already hold fit the mended CRD.")


def _cause(crd: Resource, field: FieldPath) -> str:
    culprit, place = code(dotted(field)), ""
    if keywords := [step for step in in_schema(field) if isinstance(step, str)]:
        within = resource_path(field)
        culprit, place = code(keywords[-1]), f" in the schema of {code(within)}" if within else " in its schema"
    is_missing = field[-1] not in dict(entries(dig(crd.data, *field[:-1])))
    return f"because {culprit} is missing{place}" if is_missing else f"because of {culprit}{place}"
