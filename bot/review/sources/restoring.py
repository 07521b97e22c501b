"""Gives a break the patch that takes back its Go line, where its rule proposes none."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from bot.review.occurrence import Occurrence
from rules.engine.fix import unsafe
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import definition_of
from rules.lib.go.facts import MARKERS, RULES
from rules.lib.kube.resource import Resource
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at

_RULES = ("crd/validation-tightened", "crd/cel-rule-added", "crd/type-changed", "crd/default-changed")
_MOST_PLACES = 8  # Each costs a review of the patched CRD.
_CONDITION = "Only if the change was not meant, and the controller still handles what this brings back."


def with_restoring_patches(findings: Iterable[Occurrence], snapshot: Snapshot) -> None:
    """Only for one line, or one field. Many breaks of one kind are a decision, and may share a comment."""
    by_rule = defaultdict(list)
    for it in findings:
        if it.source and it.rule.id in _RULES and it.finding.side == "head" and not it.finding.fix:
            by_rule[it.rule.id].append((it, it.source))
    for own in by_rule.values():
        lines, fields = {source.location for _, source in own}, {source.covered_at[-1] for _, source in own}
        is_a_slip = len({it.batch for it, _ in own}) <= _MOST_PLACES and 1 in (len(lines), len(fields))
        for it, source in own if is_a_slip else ():
            if it.resource and (old := snapshot.change.ancestor(it.resource)):
                edits = list(_restoring(it.resource, old, it.finding.field))
                if edits and source.patch(it.resource, edits):
                    it.finding = it.finding.but(fix=unsafe(edits, condition=_CONDITION))


def _restoring(new: Resource, old: Resource, field: FieldPath) -> Iterator[Edit]:
    now, before = definition_of(new), definition_of(old)
    for version in now.versions if now and before else ():
        was = before.version(version.name) if before else None
        if not was or field[: len(version.schema_field)] != version.schema_field:
            continue
        inner = field[len(version.schema_field) :]
        if RULES in inner[-3:-1]:
            at = inner[: inner.index(RULES) + 2]
            if len(list_at(was.schema, *at[:-1])) < len(list_at(version.schema, *at[:-1])):  # Added, not reworded.
                yield Remove((*version.schema_field, *at))
        elif inner[-1:] == ("type",) and (schema := mapping_at(was.schema, *inner[:-1])):
            yield Set(field[:-1], schema)
        elif inner and inner[-1] in MARKERS:
            yield Remove(field) if (value := dig(was.schema, *inner)) is None else Set(field, value)
