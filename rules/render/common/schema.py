"""Values that a chart's own schema refuses. Helm is never shown the schema, so that it fetches nothing."""

from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.helm.chart import Chart, members_of
from rules.lib.helm.schema import Violation, violations
from rules.lib.helm.values import Given
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, dotted, has_child
from rules.lib.yaml.text import Location

_ERROR = "values don't meet the specifications of the schema(s) in the following chart(s): "
# Defaults that break another keyword may only be a way to make users give a value.
_NEVER_MEANT = ("additionalProperties", "type")


def refused_values(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in (unit for unit in snapshot.units if not unit.invented):
        if not (chart := unit.chart) or chart.is_library or not (found := violations(chart, unit.given)):
            continue
        old = snapshot.change.previous_unit(unit)
        known = {it[1:3] for it in violations(old.chart, old.given)} if old and old.chart else set()
        did_install = old is not None and not old.failure and not known
        for violation in (each for each in found if each[1:3] not in known):
            given = next((each for each in reversed(unit.given) if _sets(each, violation.field)), None)
            if did_install or given or (violation.keyword in _NEVER_MEANT and not unit.given):
                yield _finding(unit, violation, _place(unit, chart, given, violation, snapshot))


def _finding(unit: Unit, violation: Violation, place: Location) -> Finding:
    values = f"with {code(unit.variant)}" if unit.given else "with its defaults"
    return Finding(
        place,
        (),
        f"The chart in {code(unit.path or '.')} cannot be installed {values}, since `values.schema.json` refuses "
        f"{code(dotted(violation.field) or 'them')}: {code(violation.message)}.",
        error=_ERROR + (violation.member.chart.name if violation.member.chart else ""),
        key=f"schema {dotted(violation.field)} {violation.keyword}",
        grouping=Grouping(comment_key=f"values {place.path}"),
    )


def _sets(given: Given, field: tuple[str | int, ...]) -> bool:
    return bool(field) and has_child(dig(given.merged, *field[:-1]), field[-1])


def _place(unit: Unit, chart: Chart, given: Given | None, violation: Violation, snapshot: Snapshot) -> Location:
    """The value, or the schema's words on it if only those changed."""
    places = [given.line(violation.field)] if given else []
    for member in members_of(chart):
        file = member.chart.files.get("values.yaml") if member.chart and not member.chart.packed_at else None
        field = violation.field[len(member.scope) :]
        if file and violation.field[: len(member.scope)] == member.scope and _sets(Given(file), field):
            places.append(Given(file).line(field))
    owner = violation.member.chart
    if owner and owner.schema and owner.schema.documents:
        steps = (step for key in violation.field[len(violation.member.scope) :] for step in ("properties", key))
        places = [*places[:1], owner.packed_at or Given(owner.schema).line(tuple(steps))]
    places.append(Location(unit.entry, 1, 1))
    return next((place for place in places[:2] if place.path in snapshot.touched), places[0])
