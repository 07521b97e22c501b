"""Turns edits to a rendered object into candidate patches of values files and templates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from bot.render.helm.outline import Outline
from bot.render.helm.requoting import requoting
from bot.render.helm.setups import RELEASE_NAME
from bot.render.helm.template_edits import TemplateEditor
from bot.render.helm.tracing import Tracer
from bot.render.helm.values import Value
from bot.render.helm.walking import scalars
from rules.lib.kube.address import RELEASE_NAMESPACE
from rules.lib.yaml.edits import Edit, EditError, Remove, Set
from rules.lib.yaml.fields import dig
from rules.lib.yaml.rewrite import rewrite
from rules.lib.yaml.text import Patch


class _ValueEdit(NamedTuple):
    value: Value
    edit: Edit


def candidate_patches(outline: Outline, tracer: Tracer, edits: Sequence[Edit]) -> Iterator[Patch]:
    """The values wherever they reach, then the templates alone."""
    if requoted := requoting(outline, edits):
        yield requoted
        return
    in_values = {index: found for index, edit in enumerate(edits) if (found := _in_values(outline, tracer, edit))}
    offered = set()
    for plan in [in_values, {}][not in_values :]:
        try:
            rest = [edit for index, edit in enumerate(edits) if index not in plan]
            patch = tuple(sorted((*_values_patch(list(plan.values())), *TemplateEditor(outline, edits).patch(rest))))
        except EditError:
            continue
        overlaps = any(one.path == other.path and one.end_line >= other.line for one, other in pairwise(patch))
        if patch and not overlaps and patch not in offered:
            offered.add(patch)
            yield patch


def _in_values(outline: Outline, tracer: Tracer, edit: Edit) -> _ValueEdit | None:
    value = tracer.value_of(edit.field)
    if value is None or not (isinstance(edit, Remove) or _is_plain_data(edit.value)):
        return None
    if isinstance(edit, Remove) and not _goes_with_its_value(outline, edit, value):
        return None
    overridden = len(list(tracer.values.written_at(value.path))) > 1
    if not value.layer.packed_at and not (isinstance(edit, Remove) and overridden):
        return _ValueEdit(value, edit._replace(field=value.field))
    # A default in a subchart is overridden: `null` deletes it, and a list is replaced whole.
    override = tracer.values.to_override(value.path) if value.layer.packed_at else value
    if override is None or any(isinstance(step, int) for step in value.path):
        return None
    if isinstance(edit, Remove | Set):
        return _ValueEdit(override, Set(override.field, None if isinstance(edit, Remove) else edit.value))
    return _ValueEdit(override, Set(override.field, [*(dig(outline.data, *edit.field) or ()), edit.value]))


def _is_plain_data(value: Any) -> bool:
    """A values file is no template, and must not hold what only this one render gave."""
    words = ("{{", RELEASE_NAME, RELEASE_NAMESPACE)
    return not any(word in scalar for _, scalar in scalars(value) if isinstance(scalar, str) for word in words)


def _goes_with_its_value(outline: Outline, edit: Remove, value: Value) -> bool:
    """A key that the template writes stays, empty, unless a condition on that same value guards it."""
    entry = outline.entry(edit.field)
    if entry is None:
        return True
    return any(str(value.path[-1]) in head.code for scope in entry.scope.chain() for head in scope.heads)


def _values_patch(edits: list[_ValueEdit]) -> Patch:
    by_document = defaultdict(list)
    for each in edits:
        by_document[id(each.value.layer.document)].append(each)
    return tuple(
        line_edit
        for first, *others in by_document.values()
        for line_edit in rewrite(first.value.layer.file, first.value.layer.document, [e.edit for e in (first, *others)])
    )
