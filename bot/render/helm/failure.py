"""Reads helm's error: what it says, which line it is about, and whether the chart is to blame."""

import re
from functools import lru_cache

from bot.render.helm.build import Build
from bot.render.helm.chart import METADATA_FILES, Chart, Source
from bot.render.helm.key_sites import MARK
from bot.render.helm.program import split_output
from bot.render.helm.setups import Setup
from rules.engine.unit import Failure
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code
from rules.lib.yaml.document import parse
from rules.lib.yaml.text import Location

_LONGEST_ERROR = 600
_TEMPLATE_LINE = lazy_pattern(r"(?:^|[ (])([^\s(\"]+/templates/[^:\"]+):(\d{1,9})\b")
_UNPARSABLE = lazy_pattern(r"YAML parse error on (.+?): ")


def error_text(stderr: str) -> str:
    """Without the warnings before it and the hint after it, on one line."""
    error = stderr[max(0, stderr.find("Error: ")) :].removeprefix("Error: ").partition("\nUse --debug flag")[0]
    return " ".join(error.split())


@lru_cache(maxsize=64)  # It may cost a render.
def failure_of(build: Build) -> Failure:
    chart, error = build.helm.chart, error_text(build.outcome.stderr)
    half = _LONGEST_ERROR // 2
    shown = error if len(error) <= _LONGEST_ERROR else f"{error[:half]} … {error[-half:]}"
    if (unparsable := _UNPARSABLE.match(error)) and (source := chart.find(unparsable[1])):
        return Failure(_unparsable_line(build, source, unparsable[1]), shown, unparsable=True)
    for name, line in _innermost_first(error):
        if source := chart.find(name):
            return Failure(source.at_line(int(line)), shown)
    return Failure(_in_settings(chart, build.helm.setup, error), shown)


def _innermost_first(error: str) -> list[tuple[str, str]]:
    """The templates and lines that an error names."""
    return _TEMPLATE_LINE.findall(error[-5000:])[::-1]


def lacking_dependency(chart: Chart, stderr: str) -> str:
    """Why the error may be none of the chart's: it may need a helper or a value of a dependency that is missing."""
    missing = [dependency for _, member in chart.walk() for dependency in member.missing]
    error = error_text(stderr)
    if helper := re.search(r'(?:no template|template) "([^".]*)[^"]*" (?:associated|not defined)', error):
        own = (
            defined
            for name in chart.files
            if name.startswith("templates/")
            for defined in chart.template(name).definitions
        )
        is_theirs = helper[1] not in {name.partition(".")[0] for name in own} - {each.name for each in missing}
    else:
        names = {"global", "Subcharts", *(name for each in missing for name in (each.name, each.alias))}
        is_theirs = any(
            names.intersection(re.findall(r"[\w-]+", at)) for at in re.findall(r" at <([^>]*)>", error)[-1:]
        )
        is_theirs = is_theirs or _reads_a_subcharts_context(chart, error)
    # `.Values` under the wrong dot fails with the dependency too.
    if not missing or not is_theirs or "can't evaluate field Values " in error:
        return ""
    lacking = next((each for each in missing if f'"{each.name}.' in error), missing[0])
    return f"the chart does not render without its dependency {code(lacking.name)}, which is never fetched"


def _reads_a_subcharts_context(chart: Chart, error: str) -> bool:
    """Through a variable, as in `$db := .Subcharts.db`."""
    variable = re.search(r" at <(\$\w+)\.[^>]*>: nil pointer", error)
    innermost = next((chart.find(name) for name, _ in _innermost_first(error)), None)
    return bool(variable and innermost and re.search(rf"\{variable[1]} *:?=[^}}]*Subcharts", innermost.file.text))


def _in_settings(outermost: Chart, setup: Setup, error: str) -> Location:
    """An error that names no template is about a values file or a Chart.yaml."""
    charts = [chart for _, chart in outermost.walk() if not chart.packed_at]
    files = [chart.files[name] for chart in charts for name in (*METADATA_FILES, "values.yaml") if name in chart.files]
    for file in (*files, *(each.file for each in setup.given)):
        if problem := file.parsed.problem:
            return file.location(problem.offset, problem.offset)
        if file.documents and not isinstance(file.documents[0].data, dict):
            return Location(file.path, 1, 1)
    inner = re.findall(r"subchart (\S+) in", error)
    metadata = next(
        (chart for place, chart in outermost.walk() if inner and place.endswith(f"/{inner[-1]}/")), outermost
    )
    file = metadata.files.get("Chart.yaml", outermost.files["Chart.yaml"])
    key = re.search(r"chart\.metadata\.(\w+)|(dependenc)", error)
    if metadata.packed_at or not key or not file.documents:
        return metadata.packed_at or Location(file.path, 1, 1)
    start, _ = file.documents[0].span((key[1] or "dependencies",))
    return file.location(start, start)


def _unparsable_line(build: Build, source: Source, source_name: str) -> Location:
    """Helm counts lines in its output. With marks in that output, the nearest one above leads to the template."""
    outcome = build.helm.run(build.marking(with_helpers=False), debug=True)
    for name, text in split_output(outcome.stdout):
        if name != source_name or not (problem := parse(text).problem):
            continue
        line_end = (text + "\n").find("\n", problem.offset)
        marks = [(mark, site) for mark in MARK.finditer(text, 0, line_end) if (site := build.marks.site(mark))]
        own = [(mark, site) for mark, site in marks if site.is_in(source)]
        if not own:
            break
        mark, site = own[-1]
        line = source.file.line_of(site.offset)
        if lines_down := text.count("\n", mark.end(), line_end):
            line = _line_that_printed(source, line, lines_down, text[text.rfind("\n", 0, line_end) + 1 : line_end])
        return source.at_line(line)
    return source.at_line(1)


def _line_that_printed(source: Source, key_line: int, lines_down: int, printed: str) -> int:
    """Below a key and before the next: the line that reads the same, or else the first action that prints."""
    template, file = source.template, source.file
    start = file.offset_of(key_line + 1)
    end = next((key.start for key in template.written_keys() if key.start >= start), len(file.text))
    for line in range(key_line + 1, file.line_of(end) + 1):
        if file.lines(line).rstrip() == printed.rstrip():
            return line
    action = next((action for action in template.actions_in(start, end) if action.prints), None)
    has_own = any(action.prints for action in template.actions_in(file.offset_of(key_line), start))
    return file.line_of(action.start) if action else key_line if has_own else key_line + lines_down
