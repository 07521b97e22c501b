import re
from collections.abc import Iterator

from rules.engine.announcements import added_notes, has_new_major_version
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.quoting import code
from rules.lib.severity import Severity
from rules.render.common.schema import refused_values
from rules.render.common.tpl import broken_defaults
from rules.render.common.untracked import why_untracked

_BREAKING = r"(?i)(?<!\bno )(?<!\bnon.)(?<!\bnot )(?<!\bnot a )(?<!without )\bbreaking"
_WITH_SOME_VALUES = "does not render with some values, so whoever sets them cannot install it"
_TEMPLATE = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  host: {{{{ .Values.{}.host }}}}\n"


@rule(
    "render/failed",
    "error",
    reads=["failed renders", "charts"],
    summary="A chart or kustomization that rendered before the change no longer does.",
    what="Reports the error of `helm template` or `kustomize build` on the line that the tool names. A unit that "
    "did not render before either is listed as not reviewed instead. Also reports values that the chart's "
    "`values.schema.json` [newly refuses](chart-values.md#the-schema). A new `required` or `fail` is a warning where "
    "the chart's major version goes up, or its new notes speak of a breaking change.",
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
            severity: Severity | None = None
            if failure.error.startswith("execution error at"):  # Its own `required` or `fail`.
                outcome = f"now refuses to render{values}, so installs and upgrades fail until users do as it says"
                if _announces_a_break(snapshot, unit):
                    outcome, severity = f"{outcome}. The change announces a break", "warning"
            if why := why_untracked(snapshot.repository, unit, failure):
                outcome, severity = f"renders only with a file that {why}", "notice"
            yield Finding(
                failure.location,
                (),
                f"The {unit.kind} in {code(unit.path or '.')} {_WITH_SOME_VALUES if unit.invented else outcome}.",
                error=failure.error,
                severity=severity,
                key="render",
                # A misspelt value that causes it is told in the same comment.
                grouping=Grouping(comment_key=f"render {failure.location}"),
            )
    yield from refused_values(snapshot)
    yield from broken_defaults(snapshot)


def _announces_a_break(snapshot: Snapshot, unit: Unit) -> bool:
    notes = added_notes(snapshot, unit.path)
    return has_new_major_version(snapshot, unit) or any(re.search(_BREAKING, text) for _, text in notes)
