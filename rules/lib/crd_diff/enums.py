"""An enum that is new or narrower, held against the old one and against the field's description."""

from collections.abc import Iterator
from typing import Any

from rules.lib.crd_diff.descriptions import values_named
from rules.lib.crd_diff.difference import Difference, Pair, listed
from rules.lib.solver.conditions import among, frozen
from rules.lib.yaml.edits import Add
from rules.lib.yaml.fields import list_at


def changes(pair: Pair, change: Difference) -> Iterator[Difference]:
    """`change` is the plain difference of the keyword. Of those yielded, the first that breaks is told."""
    allowed = pair.new.schema["enum"]
    kept = set(map(frozen, allowed))
    if lost := [value for value in list_at(pair.old.schema, "enum") if frozen(value) not in kept]:
        yield _restoring(change, allowed, lost)._replace(what=f"no longer allows {listed(lost)}")
        return
    texts = {value for value in allowed if isinstance(value, str)}
    # The items of a list are described on the list.
    described = (
        pair.above if pair.above and pair.label.endswith("[]") and not pair.new.schema.get("description") else pair
    )
    named = values_named(described.new.schema, texts) if texts else []
    what = f"now allows only {listed(allowed)}"
    if omitted := [value for value in named if value not in texts]:
        yield _restoring(change, allowed, omitted)._replace(
            breaks=lambda assignment, ref: assignment.ask(ref.path, among(omitted)),
            what=f"{what}, although its description also names {listed(omitted)}",
            advice="Add what is missing to the enum, or correct the description.",
            edits=(),  # With them the enum would still be new, and so still a break.
            stands_alone=True,
        )
    yield change._replace(what=what, is_as_described=bool(named) and set(named) == texts - {""})


def _restoring(change: Difference, allowed: list[Any], missing: list[Any]) -> Difference:
    return change._replace(
        edits=[Add(change.field, value) for value in missing],
        source_line=f"// {change.marker}={';'.join(map(_marker_value, [*allowed, *missing]))}",
    )


def _marker_value(value: Any) -> str:
    return value if isinstance(value, str) and value.isidentifier() else frozen(value)
