"""Tells what is newly wrong with the repository's custom resources."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rules.crd.samples.catalogue import ALM_EXAMPLES, Catalogue, Sample
from rules.engine.finding import Finding, Grouping
from rules.engine.fix import Fix, safe, unsafe
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.admission import create
from rules.lib.apiserver.definition import Definition
from rules.lib.apiserver.outcome import Problem, refusal, unknown_fields
from rules.lib.cel import escape
from rules.lib.kube.placeholders import holds_stand_in
from rules.lib.openapi.names import subdomain
from rules.lib.openapi.schema import Schema, properties_of, schema_at
from rules.lib.openapi.spelling import respelled
from rules.lib.openapi.wording import go_json
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import FieldPath, dig, dotted, mapping_at, stable_name, string_at, strings_at

MOST_FINDINGS_FOR_A_RESOURCE = 5

# In the middle of a name, these are as likely to say what a resource is for.
_OUTCOME = "(errors?|fail(s|ing|ures?)?|reject(ed)?)"
# What lies in such a place may be partial, or wrong on purpose.
_FIXTURE = lazy_pattern(
    r"(?<![a-z])(tests?|testdata|testing|e2e|fixtures?|kuttl|chainsaw|assert|invalid|bad|broken|negative|wrong)"
    rf"(?![a-z])|(^|/)[\d_-]*{_OUTCOME}(?![a-z])|(?<![a-z]){_OUTCOME}[\d_-]*[/.]"
)


class Flaw(NamedTuple):
    field: FieldPath
    problem: Problem | None  # None for a field that is pruned.


def findings(catalogue: Catalogue, before: Snapshot | None) -> Iterator[Finding]:
    @cache
    def earlier() -> tuple[Catalogue | None, dict[object, Sample]]:
        old = Catalogue(before, later=catalogue) if before else None
        return old, {key: sample for sample in (old.samples if old else ()) for key in _identities(sample)}

    judged: dict[tuple[int, str], tuple[Definition | None, list[Flaw]]] = {}
    for sample in (it for it in catalogue.samples if not (before and catalogue.is_as_before(it))):
        # The renders of one chart share most of their objects.
        key = id(sample.data), sample.holder.path
        definition, flaws = judged[key] = judged.get(key) or _judged(catalogue, sample)
        if not definition or not flaws:
            continue
        old_catalogue, old_samples = earlier()
        old = next((old_samples[key] for key in _identities(sample) if key in old_samples), None)
        old = (old_catalogue and _copied_from(sample, old_catalogue)) or old
        old_definition, old_flaws = _judged(old_catalogue, old) if old_catalogue and old else (None, [])
        if _FIXTURE.search(sample.holder.path.lower()) and (old_definition is None or old_flaws):
            continue
        if old and any(flaw.problem for flaw in old_flaws):
            continue
        known = {stable_name(old.data, flaw.field) for flaw in old_flaws} if old else set()
        news = [flaw for flaw in flaws if flaw.problem or known.isdisjoint(_names_along(sample, flaw.field))]
        for flaw in news[:MOST_FINDINGS_FOR_A_RESOURCE]:
            yield _finding(sample, definition, flaw)


def _copied_from(example: Sample, old: Catalogue) -> Sample | None:
    """`alm-examples` catch up with the samples at a release."""
    sources = (it for it in old.samples if not it.is_alm_example) if example.is_alm_example else ()
    spec = example.data.get("spec")
    return next((it for it in sources if it.type == example.type and it.data.get("spec") == spec), None)


def _names_along(sample: Sample, field: FieldPath) -> Iterator[str]:
    """What lies in a field that was pruned whole was pruned too."""
    return (stable_name(sample.data, field[: end + 1]) for end in range(len(field)))


def _identities(sample: Sample) -> list[object]:
    """The closest likeness first: in the same file, then in any."""
    return [(sample.type, sample.name, sample.holder.path), (sample.type, sample.name, sample.is_alm_example)]


def _judged(catalogue: Catalogue, sample: Sample) -> tuple[Definition | None, list[Flaw]]:
    data = sample.data
    is_scaffold = "spec" in data and data["spec"] is None
    is_excerpt = not sample.name and not sample.is_alm_example
    if is_scaffold or is_excerpt or "sops" in data or '"$patch"' in go_json(data):
        return None, []
    definition = catalogue.definition_for(sample)
    if definition is None or catalogue.is_stub(definition):
        return None, []
    # Metadata is no matter of the CRD's, but for rules on the name, and is often left for a tool to fill in.
    name = string_at(data, "metadata", "name")
    sent = {**data, "metadata": {"name": "example" if subdomain(name) else name}}
    outcome = definition.resource.kept((create, repr(sent)), lambda: create(definition, sent))
    flaws = [
        Flaw(problem.field, problem)
        for problem in outcome.errors
        if dig(data, *problem.field) is not None or not _may_be_filled_in(catalogue, sample, definition)
    ]
    flaws += [Flaw(field, None) for field in outcome.pruned]
    flaws = [flaw for flaw in flaws if not catalogue.is_patched_at(definition, flaw.field)]
    return definition, [flaw for flaw in flaws if not _is_left_to_a_tool(sample, definition, flaw)]


def _may_be_filled_in(catalogue: Catalogue, sample: Sample, definition: Definition) -> bool:
    """Whether what it lacks may come from a patch, from the object that it patches, or from a webhook."""
    is_part = not catalogue.is_rendered(sample) and (
        sample.holder.identity in catalogue.patched or catalogue.has_namesake_beside(sample)
    )
    return is_part or catalogue.is_defaulted(definition)


def _is_left_to_a_tool(sample: Sample, definition: Definition, flaw: Flaw) -> bool:
    value = dig(sample.data, *flaw.field)
    version = definition.version(string_at(sample.data, "apiVersion").rpartition("/")[2])
    if flaw.problem and version and (rule := string_at(version.schema, *flaw.problem.schema_field, "rule")):
        value = _read_by(rule, schema_at(version.schema, flaw.field), value)
    is_empty_key = flaw.problem is None and value is None  # Nothing is lost.
    return is_empty_key or holds_stand_in([flaw.field, value if flaw.problem else ""])


def _read_by(rule: str, schema: Schema, value: object) -> object:
    """Without the declared fields that a CEL rule does not name."""
    if isinstance(value, list):
        return [_read_by(rule, schema_at(schema, (0,)), item) for item in value]
    if not isinstance(value, dict):
        return value
    words = set(re.findall(r"\w+", rule))
    read = (key for key in value if key not in properties_of(schema) or {key, escape(key)} & words)
    return {key: _read_by(rule, schema_at(schema, (key,)), value[key]) for key in read}


def _finding(sample: Sample, definition: Definition, flaw: Flaw) -> Finding:
    kind = sample.type[1]
    subject = f"{kind if kind.isalnum() else code(kind)} {code(sample.name)}"
    subject += f" in {code(ALM_EXAMPLES[-1])}" if sample.is_alm_example else ""
    crd, field = f"its CRD in {code(definition.resource.path)}", code(dotted(flaw.field))
    if flaw.problem is None:
        message = (
            f"{subject} sets {field}, which {crd} does not declare. kubectl refuses it; other clients lose the field."
        )
        error = unknown_fields([flaw.field])
    elif flaw.field == ("apiVersion",) and not flaw.problem.schema_field:
        message, error = f"{subject} is written in a version that {crd} does not serve.", flaw.problem.text
    else:
        message = f"{subject} is refused by {crd}" + (f", because of {field}." if flaw.field else ".")
        error = refusal(sample.data, [flaw.problem])
    keyword = dotted(flaw.problem.schema_field[-1:]) if flaw.problem else "pruned"
    key = f"{kind}/{sample.name}:{stable_name(sample.data, flaw.field)}:{keyword}"
    return Finding(
        sample.holder,
        ALM_EXAMPLES if sample.is_alm_example else flaw.field,
        message,
        error=error,
        advice="Change the resource, or let the schema take it.",
        key=key,
        fix=None if sample.is_alm_example else _fix(sample, definition, flaw),
        grouping=Grouping(comment_key=f"{kind}/{sample.name}", fault_key=key, is_copy=sample.is_alm_example),
    )


def _fix(sample: Sample, definition: Definition, flaw: Flaw) -> Fix | None:
    """Only where the intent is beyond doubt: a key or an enum value that is wrong in its spelling alone."""
    version = definition.version(sample.holder.version)
    schema = schema_at(version.schema if version else {}, flaw.field if flaw.problem else flaw.field[:-1])
    if flaw.problem is None:
        edits = respelled(mapping_at(sample.data, *flaw.field[:-1]), flaw.field, properties_of(schema))
        return unsafe(edits, condition="Only if this setting, which was dropped until now, should take effect.")
    written = string_at(sample.data, *flaw.field)
    meant = [value for value in strings_at(schema, "enum") if value != written and value.lower() == written.lower()]
    return safe([Set(flaw.field, meant[0])]) if len(meant) == 1 else None
