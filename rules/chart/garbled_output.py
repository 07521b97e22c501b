import re
from collections.abc import Iterator

from rules.chart.common.examples import METADATA, TEMPLATE, VALUES, config_map
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.helm.chart import members_of
from rules.lib.helm.usage import strings_in
from rules.lib.kube.resource import named
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dotted

_GARBLE = lazy_pattern(
    r"""(?P<nothing> %![a-zA-Z]\(<nil>\) | <nil> | <no\ value> )
      | (?P<verb> %!(?:[a-zA-Z]\((?:MISSING|[\w\[\]{}. ]{1,40}=[^)\n]{0,80})
                    | \((?:EXTRA\ [^)\n]{1,80}|NOVERB|BAD[A-Z]+))\) )
      | (?P<mapping> (?<![\w\]])map\[(?:\](?!\w)|[\w./-]{1,100}:) )
      | (?P<number> (?<![\w.+/])[1-9](?:\.\d{1,16})?e\+(?:0[6-9]|1\d)(?![\w+/]) )""",
    re.VERBOSE,
)
_WHATEVER_THE_VALUE = lazy_pattern(r"%!(d\(float64|\w\(MISSING|\()")
_EXPLANATIONS = {
    "nothing": ("which is how Go prints a value that is not set", "Give the value a `default`, or test for it."),
    "verb": (
        "which is Go's error text for a `printf` whose arguments do not fit",
        "Check the verbs. A number from a values file is a float: use `%v`, or `int` before `%d`.",
    ),
    "mapping": ("which is how Go prints a mapping", "Write it with `toYaml` or `toJson`, or name one of its keys."),
    "number": ("which is how Go prints a large number from a values file", "Pass the value through `int64`."),
}


@rule(
    "chart/garbled-output",
    "warning",
    reads=["charts"],
    summary="A template prints Go's error text, or its notation for a value, into an object.",
    what="Reports `%!d(float64=8080)`, `%!s(MISSING)`, `<nil>`, `<no value>`, `map[a:b]` and `1e+06` in a rendered "
    "string, unless the chart or its values spell that text out.",
    why="Helm and the API server accept the text, and the program that reads it fails or misreads it.",
    example=Example(
        path=TEMPLATE,
        wrong=config_map('address: {{ printf "localhost:%d" .Values.port }}'),
        right=config_map('address: {{ printf "localhost:%v" .Values.port }}'),
        beside={**METADATA, VALUES: "port: 8080\n"},
    ),
    sources=["https://pkg.go.dev/fmt#hdr-Format_errors"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    marked: dict[int, list[tuple[FieldPath, str]]] = {}  # The renders of one chart share most of their objects.
    for unit in (unit for unit in snapshot.units if unit.chart and unit.is_built):
        for resource in (each for each in unit.resources if each.kind != "CustomResourceDefinition"):
            if id(resource.data) not in marked:
                strings = strings_in(resource.data) if _has_mark(str(resource.data)) else ()
                marked[id(resource.data)] = [(field, text) for field, text in strings if _has_mark(text)]
            for field, text in marked[id(resource.data)]:
                if found := next((it for it in _GARBLE.finditer(text) if _is_the_charts(it, unit)), None):
                    meaning, advice = _EXPLANATIONS[str(found.lastgroup)]
                    shown = text[found.start() :].partition("\n")[0][:60] if found["mapping"] else found[0]
                    what = "garbled text" if resource.kind == "Secret" and not found["nothing"] else code(shown)
                    message = f"{named(resource)} gets {what} in {code(dotted(field))}, {meaning}."
                    yield Finding(resource, field, message, advice=advice)


def _has_mark(text: str) -> bool:
    return "%!" in text or "<n" in text or "map[" in text or "e+" in text


def _is_the_charts(found: re.Match[str], unit: Unit) -> bool:
    """Invented values may have the wrong type, or lack what users would give with them."""
    if unit.invented and found["nothing"]:
        return False
    is_filled = unit.invented and any(each.kind in ("fill", "guess") for each in unit.invented.settings)
    return (not is_filled or bool(_WHATEVER_THE_VALUE.match(found[0]))) and not _is_written(found[0], unit)


def _is_written(text: str, unit: Unit) -> bool:
    charts = (member.chart for member in members_of(unit.chart) if member.chart) if unit.chart else ()
    files = [*(file for chart in charts for file in chart.files.values()), *(given.file for given in unit.given)]
    # A template that tests for `<nil>` does not print it.
    tests = re.compile(rf"""\{{\{{[^\n}}]{{0,200}}?["`]{re.escape(text)}""")
    return any(file.text.count(text) > len(tests.findall(file.text)) for file in files if text in file.text)
