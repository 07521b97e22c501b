import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from rules.chart.common.charts import Side, changed_charts, named, spelt
from rules.chart.common.examples import METADATA, VALUES
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.gotemplate.records import Printed, Run
from rules.lib.gotemplate.terms import Call, Constant, Path, Term, Value, parts
from rules.lib.helm.chart import described, lies_in
from rules.lib.helm.values import depth_in
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig
from rules.lib.yaml.text import Location

# What 0 asks for, in the fields where leaving it out gives something else.
_MEANINGS = {
    "replicas": "no pod runs",
    "maxUnavailable": "no pod is taken down",
    "minAvailable": "every pod may be evicted",
    "maxSurge": "no extra pod is started",
    "revisionHistoryLimit": "no old revision is kept",
    "terminationGracePeriodSeconds": "pods are killed at once",
    "backoffLimit": "a Job is not retried",
    "ttlSecondsAfterFinished": "a finished Job is deleted at once",
    "successfulJobsHistoryLimit": "no successful Job is kept",
    "failedJobsHistoryLimit": "no failed Job is kept",
}
_KEY = lazy_pattern(rf"(?:\A|\n)[ -]*({'|'.join(_MEANINGS)}): +\Z")
_ZERO = lazy_pattern(rf"\b({'|'.join(_MEANINGS)}): +0\b")
_KIND = lazy_pattern(r"(?m)^kind: *(\S+)")
_DEFAULT = lazy_pattern(r"(?<![\w.$])default\s")
_CASTS = ("int", "int64", "toYaml", "toJson", "toString", "float64")
_LOOKS_CLOSER = ("eq", "ne", "kindIs", "typeIs", "kindOf", "typeOf", "hasKey", "ge", "le", "lt")
_MEANS_UNSET = lazy_pattern(r"(?i)unset|disabl|omit|leave|ignor|\boff\b|autoscal|not (be )?set|default|greater|least")
_BUDGET = (
    "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata:\n  name: web\nspec:\n  selector: {{}}\n"
    "  {{{{- if {} }}}}\n  maxUnavailable: {{{{ .Values.maxUnavailable }}}}\n  {{{{- end }}}}\n"
)


class _Dropped(NamedTuple):
    field: str
    path: Path
    how: str
    place: Location


@rule(
    "chart/zero-ignored",
    "warning",
    reads=["charts"],
    summary="A condition drops a 0 that means something.",
    what="Reports an `if`, `with` or `default` that takes 0 for unset, where the value fills a field such as "
    "`replicas`, `maxUnavailable`, `revisionHistoryLimit` or `backoffLimit`. It is silent where the chart shows that 0 "
    "stands for unset. See [Chart values](chart-values.md).",
    why="To a template 0 is false. Whoever asks for it gets the default instead, and no error.",
    example=Example(
        path="chart/templates/budget.yaml",
        wrong=_BUDGET.format(".Values.maxUnavailable"),
        right=_BUDGET.format('not (kindIs "invalid" .Values.maxUnavailable)'),
        beside={**METADATA, VALUES: "maxUnavailable: 1\n"},
    ),
    sources=["https://helm.sh/docs/chart_template_guide/control_structures/#ifelse"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for new, old in snapshot.shared(changed_charts):
        found = {(it.field, it.path): it for it in _dropped(new, snapshot.touched)}
        found = {key: it for key, it in found.items() if not _is_meant(new, it)}
        known = {(it.field, it.path) for it in _dropped(old)} if old and found else set()
        gone = known - found.keys()
        news = (it for key, it in found.items() if key not in known and not _was_regrouped(it, gone))
        news = (it for it in news if not _stood_reworded(snapshot, it))
        for field, path, how, place in news:
            yield Finding(
                place,
                (),
                f"This `{how}` takes 0 for unset, so {code(f'{spelt(path)}: 0')} is ignored. "
                f"In `{field}`, 0 means that {_MEANINGS[field]}.",
                advice=f'Test {named(path)} with `not (kindIs "invalid" …)`, which lets 0 through.',
                # A budget that protects nothing is left out, and not set to 0.
                severity="notice" if field == "minAvailable" else None,
                key=f"{field} {spelt(path)}",
                grouping=Grouping(comment_key=f"zero {new.chart.folder}"),
            )


def _was_regrouped(found: _Dropped, gone: set[tuple[str, Path]]) -> bool:
    """`web.replicas` becomes `web.deployment.replicas`, or the reverse, perhaps in another template."""
    steps = set(found.path)
    return any(field == found.field and len(path) > 1 and len(steps ^ set(path)) == 1 for field, path in gone)


def _stood_reworded(snapshot: Snapshot, found: _Dropped) -> bool:
    """Whether its template has no more such defaults than before: the value is renamed, or loses its quotes."""
    pattern = rf"\b{found.field}: .*{_DEFAULT.pattern}"
    sides = (side.repository.files([found.place.path]) for side in (snapshot.before, snapshot) if side)
    counts = [len(re.findall(pattern, file.text)) for files in sides for file in files]
    return found.how == "default" and len(counts) == 2 and counts[0] >= counts[1] > 0


def _dropped(side: Side, within: Container[str] | None = None) -> Iterator[_Dropped]:
    usage, looked_at = side.usage, _looked_at(side)
    for run in usage.flow.runs:
        home = usage.homes[run.tree]
        is_left_out = within is not None and home.file.path not in within
        if is_left_out or home.field is not None or not lies_in(home.chart, side.chart):
            continue
        zeroed = set(_ZERO.findall(run.tree.text)) if any(_key_of(run, each) for each in run.prints) else set()
        for printed in run.prints:
            # Another branch may see to the 0.
            if (key := _key_of(run, printed)) and key not in zeroed and _is_in_an_object(run, printed, key):
                for value, how, start in _guards(run, printed):
                    names = {value, *map(Constant, value.path[-1:])}
                    if names.isdisjoint(looked_at.get(run, set())):
                        yield _Dropped(key, value.path, how, usage.location(run, start))


def _key_of(run: Run, printed: Printed) -> str:
    if isinstance(printed.term, Constant):
        return ""
    key = _KEY.search(run.tree.text, max(0, printed.start - 100), printed.start)
    return key[1] if key else ""


def _guards(run: Run, printed: Printed) -> Iterator[tuple[Value, str, int]]:
    term = _without_casts(printed.term)
    if isinstance(term, Call) and term.function == "default" and len(term.arguments) == 2:
        fallback, value = term.arguments[0], _without_casts(term.arguments[1])
        while isinstance(value, Call) and value.function == "coalesce" and value.arguments:
            value = value.arguments[0]
        is_zero = isinstance(fallback, Constant) and fallback.value in (0, "0")
        # `dig` gives the same term, but falls back only where the key is absent.
        if isinstance(value, Value) and not is_zero and _DEFAULT.search(run.tree.text, printed.start, printed.end):
            yield value, "default", printed.start
    elif isinstance(term, Value):
        for condition in printed.conditions:
            # A guard around a whole object leaves it out for 0, which is a meaning of its own.
            is_narrow = not _KIND.search(run.tree.text, condition.tag.end, printed.start)
            if condition.holds and condition.keyword != "range" and is_narrow and _demands(condition.term, term):
                yield term, condition.keyword, condition.tag.start
                return


def _without_casts(term: Term) -> Term:
    while isinstance(term, Call) and term.function in _CASTS and len(term.arguments) == 1:
        term = term.arguments[0]
    return term


def _demands(condition: Term, value: Value) -> bool:
    match condition:
        case Call("and", arguments):
            return any(_demands(each, value) for each in arguments)
        case Call("not", (Call("empty" | "not", (inner,)),)) | Call("int" | "int64", (inner,)):
            return _demands(inner, value)
    return condition == value


def _is_in_an_object(run: Run, printed: Printed, field: str) -> bool:
    """A program's configuration has `replicas` too."""
    kind = _KIND.match(run.tree.text, run.tree.text.rfind("\nkind:", 0, printed.start) + 1)
    return kind[1] not in ("ConfigMap", "Secret") if kind else field != "replicas"


def _looked_at(side: Side) -> dict[Run, set[Term]]:
    """What each run tests more closely than by its truth."""
    found: dict[Run, set[Term]] = {}
    for called in (each for each in side.usage.flow.calls if each.function in _LOOKS_CLOSER):
        found.setdefault(called.run, set()).update(part for each in called.arguments for part in parts(each))
    return found


def _is_meant(side: Side, dropped: _Dropped) -> bool:
    """Whether the chart uses 0 for unset, or does not admit it."""
    path = dropped.path
    least = dig(described(side.chart, path), "minimum")
    if isinstance(least, int | float) and least > 0:
        return True
    default = dig(side.usage.defaults, *path)
    if default == 0 and dropped.field in ("replicas", "maxUnavailable", "minAvailable"):
        return True
    comments = (
        given.comment_on(path[len(scope) :])
        for scope, given in side.declarations
        if path[: len(scope)] == scope and depth_in(given.merged, path[len(scope) :]) == len(path) - len(scope)
    )
    return any(re.search(r"(?i)\b(0|zero)\b", text) and _MEANS_UNSET.search(text) for text in comments)
