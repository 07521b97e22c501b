"""A default that goes through `tpl` and no longer parses, in a chart that helm could not be asked about."""

from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, dotted


def broken_defaults(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in (each for each in snapshot.units if not (each.is_built or each.failure or each.variant)):
        file = unit.chart.files.get("values.yaml") if unit.chart else None
        old = snapshot.change.previous_unit(unit)
        if not (unit.chart and file and file.path in snapshot.touched and old and old.chart):
            continue
        from rules.lib.gotemplate.syntax import parse
        from rules.lib.helm.chart import content_of
        from rules.lib.helm.usage import usage_of

        usage, values = usage_of(unit.chart), content_of(unit.chart, "values.yaml")
        for path in dict.fromkeys(read.path for read in usage.reads if read.function == "tpl"):
            text, before = dig(values, *path), dig(content_of(old.chart, "values.yaml"), *path)
            if not (isinstance(text, str) and (problem := parse(text).problem)) or parse(str(before)).problem:
                continue
            start, end = file.documents[0].span(path)
            at = max(start, file.text.find(text[problem.offset :].partition("\n")[0], start, end))
            yield Finding(
                file.location(at, at),
                (),
                f"The default of {code(dotted(path))} goes through `tpl`, and no longer parses as a template: "
                f"{code(problem.message)}. The chart does not render wherever that value is used.",
                severity="warning",
                key=f"tpl {dotted(path)}",
            )
