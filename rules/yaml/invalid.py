from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.yaml.separators import separator_problem
from rules.lib.yaml.text import Location


@rule(
    "yaml/invalid",
    "error",
    reads=["manifest files", "charts", "kustomizations"],
    summary="A manifest, or a chart's output, is not valid YAML.",
    what="Reports a file that holds or held manifests and no longer parses, and a chart or kustomization whose "
    "output no longer does. That includes content on the line of a `---`, and a `%YAML` directive, which kubectl "
    "and kustomize refuse. A `${VARIABLE}` that stands in the way of parsing a plain file is taken as filled in. "
    "Workflows, playbooks and other YAML are left alone.",
    why="kubectl, Helm and kustomize refuse the whole file, and no other rule can read it.",
    example=Example(
        wrong="apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  motd: note: back soon\n",
        right='apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n  motd: "note: back soon"\n',
    ),
    sources=["https://yaml.org/spec/1.1/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for file in snapshot.files:
        if (problem := file.parsed.problem) and not problem.past_limit:
            line = file.line_of(problem.offset)
            yield Finding(
                Location(file.path, line, line),
                (),
                f"This file does not parse, so nothing in it can be installed: {code(problem.message)}.",
                error=f"error converting YAML to JSON: yaml: line {line}: {problem.message}",
                advice=_advice(file, line),
                key="file",
            )
    yield from _separators(snapshot)
    broken_files = {file.path for file in snapshot.files if file.parsed.problem}
    for unit, failure in snapshot.new_failures():
        if failure.unparsable and failure.location.path not in broken_files:
            when = " with some values" if unit.values else ""
            yield Finding(
                failure.location,
                (),
                f"The {unit.kind} in {code(unit.path or '.')} now renders to text that is not YAML{when}.",
                error=failure.error,
                advice="Check the indentation here, such as the number given to `indent` or `nindent`."
                if unit.kind == "chart"
                else "",
                key="output",
            )


def _separators(snapshot: Snapshot) -> Iterator[Finding]:
    """In what is applied as it is. Helm forgives a template, and kustomize speaks for itself."""
    built = {path for unit in snapshot.units for path in unit.inputs if unit.kind == "kustomization"}
    charts = tuple({f"{unit.path}/".lstrip("/") for unit in snapshot.units if unit.kind == "chart"})
    for file in snapshot.files:
        is_rendered = file.path in built or (file.path.startswith(charts) and "/crds/" not in f"/{file.path}")
        if not is_rendered and (problem := separator_problem(file.text)) and not file.parsed.problem:
            line = file.line_of(problem.offset)
            yield Finding(
                Location(file.path, line, line),
                (),
                "kubectl cuts a file at each `---` before it parses it, and stops at this line.",
                error=problem.message,
                advice="Delete the directive." if file.text[problem.offset] == "%" else "Give `---` a line of its own.",
                key="separator",
            )


def _advice(file: SourceFile, line: int) -> str:
    text = file.lines(line)
    if "\t" in text[: len(text) - len(text.lstrip())]:
        return "The line is indented with a tab; YAML takes only spaces."
    if text.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return "This is left over from a merge conflict."
    return "Quote a value that holds `: `." if text.count(": ") > 1 and "{" not in text else ""
