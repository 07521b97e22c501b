"""Changes after which the API server prunes what it used to keep."""

from collections.abc import Iterable, Iterator
from typing import Any

from rules.lib.crd_diff.difference import Difference, Pair
from rules.lib.openapi.schema import EMBEDDED, META_FIELDS, PRESERVE
from rules.lib.solver.shape import EMPTIED
from rules.lib.yaml.edits import Edit, Remove, Set
from rules.lib.yaml.fields import FieldPath, dig

_MAP = "additionalProperties"


def changes(pair: Pair, old_crd: dict[str, Any]) -> Iterable[Difference]:
    if pair.new.entries or pair.label == "metadata":  # No schema prunes that.
        return ()
    return [_on_its_cause(pair, change, old_crd) for change in _removals(pair, old_crd)]


def _restored(pair: Pair, old_crd: dict[str, Any], *steps: str) -> list[Edit]:
    written = dig(old_crd, *pair.old.field, *steps) if pair.old.field and pair.new.field else None
    return [] if written is None else [Set((*pair.new.field, *steps), written)]


def _removals(pair: Pair, old_crd: dict[str, Any]) -> Iterator[Difference]:
    old, new = pair.old, pair.new

    def removal(step: str | int, field: FieldPath, what: str) -> Difference:
        change = pair.change("field-removed", "", lambda assignment, ref: assignment.has(ref.path, step), field, what)
        consequence = "stored values vanish from reads at once and are lost at the next write"
        return change._replace(consequence=consequence, effect="pruned", side="base")

    for name in old.properties:
        if name not in new.properties:
            change = removal(name, (*old.field, "properties", name), "is removed")._replace(
                label=pair.label_of(name),
                advice="Keep the field and mark it deprecated, or remove it in a new version.",
                edits=_restored(pair, old_crd, "properties", name),
            )
            yield _unembedded(pair, change) if name in META_FIELDS and _is_unembedded(pair) else change
    if not old.entries:
        return
    keyword = _MAP if old.schema.get(_MAP) else PRESERVE
    change = removal(0, (*old.field, keyword), "no longer keeps keys that it does not declare")._replace(
        aspect="undeclared",
        group=pair.declarations,
        advice=f"Keep `{keyword}`.",
        edits=_restored(pair, old_crd, keyword) if keyword == PRESERVE or not new.properties else (),
        marker="+kubebuilder:pruning:PreserveUnknownFields" if keyword == PRESERVE else "",
    )
    if keyword not in old.schema and new.field:
        change = change._replace(field=new.field, side="head", edits=[Set((*new.field, PRESERVE), True)])
        change = change._replace(advice=f"Declare its keys, or set `{PRESERVE}: true`.")
        if not old.prunes and old.properties.keys() - META_FIELDS and not old.preserves:
            change = change._replace(label="", aspect="starts pruning", group="", severity="notice", edits=())
    yield change


def _on_its_cause(pair: Pair, change: Difference, old_crd: dict[str, Any]) -> Difference:
    """Moves a loss to the keyword further up that brings it about."""
    while holder := pair.above:
        if pair.at[-1] == "metadata" and _is_unembedded(holder):
            return _unembedded(holder, change)
        if pair.new is EMPTIED and holder.new.field and isinstance(pair.at[-1], int):
            return _emptied(holder, change, old_crd) if holder.new.schema.get(_MAP) is True else change
        pair = holder
    return change


def _is_unembedded(pair: Pair) -> bool:
    return pair.old.schema.get(EMBEDDED) is True and pair.new.schema.get(EMBEDDED) is not True and bool(pair.new.field)


def _unembedded(pair: Pair, change: Difference) -> Difference:
    is_written = EMBEDDED in pair.new.schema
    lost = [f"`{name}`" for name in META_FIELDS[:2] if not pair.new.child(name)]
    return change._replace(
        label=pair.label,
        aspect=EMBEDDED,
        group="",
        field=(*(pair.new if is_written else pair.old).field, EMBEDDED),
        side="head" if is_written else "base",
        what=f"no longer has `{EMBEDDED}: true`",
        consequence=f"what is stored in its {', '.join(lost)}{' and ' * bool(lost)}`metadata` vanishes from reads at "
        "once and is lost at the next write",
        advice="Keep it.",
        edits=[Set((*pair.new.field, EMBEDDED), True)],
        marker="+kubebuilder:validation:EmbeddedResource",
    )


def _emptied(pair: Pair, change: Difference, old_crd: dict[str, Any]) -> Difference:
    field = (*pair.new.field, _MAP)
    if isinstance(pair.old.schema.get(_MAP), dict):
        advice, edits = "Keep the schema of its values.", _restored(pair, old_crd, _MAP)
    else:
        advice, edits = f"Use `{PRESERVE}: true` in its place.", [Remove(field)]
        edits += [] if pair.new.schema.get(PRESERVE) is True else [Set((*pair.new.field, PRESERVE), True)]
    return change._replace(
        label=pair.label,
        aspect="emptied",
        group="",
        field=field,
        side="head",
        what=f"keeps its keys with `{_MAP}: true`, but now empties the objects under them",
        advice=advice,
        edits=edits,
        marker="",
    )
