from collections.abc import Iterator

from rules.chart.common.charts import Side, named, spelt
from rules.chart.common.examples import METADATA, TEMPLATE, VALUES, config_map
from rules.chart.common.near_misses import NearMiss, new_near_misses
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.helm.values import depth_in
from rules.lib.quoting import code
from rules.lib.yaml.text import Location


@rule(
    "chart/value-misspelt",
    "warning",
    reads=["charts"],
    summary="A template reads a near miss of a declared value.",
    what="Reports a read of a value that nothing declares, beside a declared one that differs in case or by one "
    "letter. If nothing reads the declared one, a similar name or the same name one level away is enough. Names "
    "that are offered in a comment, the schema or a values file, and fallbacks to an older name, are left alone. See "
    "[Chart values](chart-values.md).",
    why="What users set under the declared name is ignored, or the template fails on a nil pointer.",
    example=Example(
        path=TEMPLATE,
        wrong=config_map('level: "{{ .Values.loglevel }}"'),
        right=config_map('level: "{{ .Values.logLevel }}"'),
        beside={**METADATA, VALUES: "logLevel: info\n"},
    ),
    sources=["https://helm.sh/docs/chart_best_practices/values/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for side, miss in snapshot.shared(new_near_misses):
        places = [side.usage.location(read.run, read.start) for read in miss.reads]
        failure = _failure_from(side, miss, places)
        place = failure or _changed_place(side, miss, places, snapshot)
        effect = "" if side.usage.does_read(miss.meant) else ", which nothing reads"
        yield Finding(
            place,
            (),
            f"{code(places[0].path if place not in places else place.path)} reads {named(miss.written)}, but the "
            f"chart declares {named(miss.meant)}{effect}. What users set under that name has no effect there.",
            advice="Use one name in both places.",
            key=spelt(miss.written),
            grouping=Grouping(comment_key=f"render {failure}" if failure else f"misspelt {side.chart.folder}"),
        )


def _failure_from(side: Side, miss: NearMiss, places: list[Location]) -> Location | None:
    failures = (unit.failure for unit in side.units if unit.failure)
    return next((it.location for it in failures if it.location in places or f".{miss.written[-1]}" in it.error), None)


def _changed_place(side: Side, miss: NearMiss, places: list[Location], snapshot: Snapshot) -> Location:
    """A read in a changed file, or else the declaration."""
    for scope, given in side.declarations:
        field = miss.meant[len(scope) :]
        if miss.meant[: len(scope)] == scope and depth_in(given.merged, field) == len(field):
            places = [*places, given.line(field)]
    return next((place for place in places if place.path in snapshot.touched), places[0])
