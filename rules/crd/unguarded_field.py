from collections.abc import Iterator
from functools import partial

from rules.crd.compare import QUEUE, SCHEMA_DOCS, findings_of
from rules.crd.compare.breaks import api_name
from rules.crd.compare.novelty import written_schemas
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.openapi.schema import VALIDATIONS, resource_path, rules_of
from rules.lib.quoting import code

_RULE = QUEUE + '              x-kubernetes-validations:\n                - rule: "RULE"\n'


@rule(
    "crd/unguarded-field",
    "warning",
    reads=["CustomResourceDefinition"],
    summary="A CEL rule reads an optional field without `has()`.",
    what="""Reports a rule that fails where an optional field is left out, and passes where that field is false, zero or
empty. It is silent where a default, `required` or another rule of the object provides the field. Where the rule
refuses resources that were valid before, `crd/cel-rule-added` speaks instead.""",
    why="""In CEL, reading an absent field is an error, so the resource is refused with "no such key". Go clients leave
out what is false, zero or empty, and so cannot even set it.""",
    example=Example(
        wrong=_RULE.replace("RULE", "self.owner != 'root'"),
        right=_RULE.replace("RULE", "!has(self.owner) || self.owner != 'root'"),
        path="crds/queue.yaml",
    ),
    sources=[f"{SCHEMA_DOCS}#validation-rules"],
)
def unguarded_field(snapshot: Snapshot) -> Iterator[Finding]:
    told = {(it.subject, it.field) for it in findings_of(snapshot, "crd/cel-rule-added") if it.severity != "notice"}
    for written in snapshot.shared(written_schemas):
        crd, known = written.definition.resource, {entry["rule"] for _, entry in rules_of(written.old)}
        entries = [(index, entry) for index, entry in rules_of(written.schema) if entry["rule"] not in known]
        if not entries or written.schema.get("type") != "object":
            continue
        from rules.lib.crd_diff.unguarded import unguarded
        from rules.lib.solver.shape import Shape

        is_root = written.field == written.version.schema_field
        shape = Shape.of(written.definition, written.version) if is_root else Shape(written.schema, written.field)
        for index, entry in entries:
            field = (*written.field, VALIDATIONS, index)
            key = unguarded, snapshot.memo.number(written.schema, (crd.name, written.field)), is_root, index
            if (crd, field) in told or not (found := snapshot.memo.kept(key, partial(unguarded, shape, index, entry))):
                continue
            text, path = " ".join(entry["rule"].split()), ".".join(found.field)
            label = ".".join(filter(None, (resource_path(field[:-1]), path)))
            effect = "can no longer be updated" if found.on_update else "can be refused"
            yield Finding(
                crd,
                field,
                f"The rule {code(text)} of {api_name(written.definition, written.version.name)} reads {code(label)} "
                f"without `has()`, so resources that leave that optional field out {effect}.",
                error=found.error,
                advice=f"Test {code(f'has(self.{path})')} first, or make the field required, or give it a default.",
                key=repr((written.version.name, label, text)),
                grouping=Grouping(fault_key=repr((path, text)), is_copy=True),
            )
