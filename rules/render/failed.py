from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.quoting import code
from rules.render.common.schema import refused_values
from rules.render.common.tpl import broken_defaults
from rules.render.common.untracked import why_untracked

_WITH_SOME_VALUES = "does not render with some values, so whoever sets them cannot install it"
_TEMPLATE = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  host: {{{{ .Values.{}.host }}}}\n"


@rule(
    "render/failed",
    "error",
    reads=["failed renders", "charts"],
    summary="A chart or kustomization that rendered before the change no longer does.",
    what="Reports the error of `helm template` or `kustomize build` on the line that the tool names. A unit that "
    "did not render before either is listed as not reviewed instead. Also reports values that the chart's "
    "`values.schema.json` [newly refuses](chart-values.md#the-schema).",
    why="Nothing in it can be installed.",
    example=Example(
        path="chart/templates/config.yaml",
        old=_TEMPLATE.format("database"),
        wrong=_TEMPLATE.format("db"),
        right=_TEMPLATE.format("database"),
        beside={
            "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
            "chart/values.yaml": "database:\n  host: db\n",
        },
    ),
    sources=["https://helm.sh/docs/chart_template_guide/debugging/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    has_yaml_fault = {
        file.path for file in snapshot.files if file.parsed.problem or any(each.duplicates for each in file.documents)
    }
    for unit, failure in snapshot.new_failures():
        is_told = failure.location.path in has_yaml_fault and "yaml" in failure.error.lower()
        if not failure.unparsable and not is_told:
            values = f" with {code(unit.variant)}" if unit.variant else ""
            outcome = f"no longer renders{values}, so it cannot be installed"
            if failure.error.startswith("execution error at"):  # Its own `required` or `fail`.
                outcome = f"now refuses to render{values}, so installs and upgrades fail until users do as it says"
            if why := why_untracked(snapshot.repository, unit, failure):
                outcome = f"renders only with a file that {why}"
            yield Finding(
                failure.location,
                (),
                f"The {unit.kind} in {code(unit.path or '.')} {_WITH_SOME_VALUES if unit.invented else outcome}.",
                error=failure.error,
                severity="notice" if why else None,
                key="render",
                # A misspelt value that causes it is told in the same comment.
                grouping=Grouping(comment_key=f"render {failure.location}"),
            )
    yield from refused_values(snapshot)
    yield from broken_defaults(snapshot)
