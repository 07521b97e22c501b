import re
from collections.abc import Iterator

from rules.chart.common.charts import MOST_TOLD, Side, changed_charts, named, outermost, spelt
from rules.chart.common.examples import METADATA, TEMPLATE, VALUES, config_map
from rules.chart.common.near_misses import new_near_misses
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.gotemplate.terms import overlap
from rules.lib.helm.chart import Keys
from rules.lib.helm.usage import strings_in
from rules.lib.helm.values import Given, depth_in, leaves

# Helm, or the chart that this one is a dependency of, reads them.
_FOR_OTHERS = ("exports", "tags", "enabled")


@rule(
    "chart/value-unused",
    "warning",
    reads=["charts"],
    summary="A value is declared or set, and no template reads it.",
    what="Reports a key that the change adds to `values.yaml` or to a values file of the chart, if no template reads "
    "it in any branch. It says nothing where [it cannot tell](chart-values.md#where-nothing-is-said).",
    why="Whoever sets it gets no error, and no effect.",
    example=Example(
        path=VALUES,
        wrong="logLevel: info\nlogFormat: json\n",
        right="logLevel: info\n",
        beside={**METADATA, TEMPLATE: config_map("level: {{ .Values.logLevel }}")},
    ),
    sources=["https://helm.sh/docs/chart_template_guide/values_files/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for new, old in snapshot.shared(changed_charts):
        told = [miss.meant for side, miss in snapshot.shared(new_near_misses) if side is new]
        for given, scopes, is_declaration in _files(new):
            if given.file.path not in snapshot.touched:
                continue
            known = _known_before(old, scopes[0], given, is_declaration, snapshot)
            entries = dict(leaves(given.merged))
            # A file that takes a default away, or repeats a key of `values.yaml`, says nothing new.
            added = [
                field
                for field, value in entries.items()
                if not any(depth_in(data, field) == len(field) for data in known)
                if is_declaration or (value is not None and depth_in(new.usage.defaults, field) < len(field))
            ]
            texts = (text for each in (given, *new.given) for _, text in strings_in(each.merged) if "{{" in text)
            # A string that goes through `tpl` may read any key that it names.
            in_templates = {word for text in texts if "Values" in text for word in re.findall(r"[\w-]+", text)}
            unread = [
                field
                for field in added
                if not any(new.usage.may_read((*scope, *field)) for scope in scopes)
                if not any(overlap((*scopes[0], *field), meant) for meant in told)
                if field[0] not in in_templates and not _is_for_others(field) and not given.is_shared(field)
            ]
            for field in outermost(unread, list(entries))[:MOST_TOLD]:
                yield _finding(given, field, is_declaration)


def _files(side: Side) -> Iterator[tuple[Given, list[Keys], bool]]:
    """A subchart has a scope for each of its aliases."""
    for given in {given.file: given for _, given in side.declarations}.values():
        yield given, [scope for scope, other in side.declarations if other.file is given.file], True
    for given in side.given:
        yield given, [()], False


def _known_before(old: Side | None, scope: Keys, given: Given, is_declaration: bool, now: Snapshot) -> list[object]:
    if is_declaration:
        return [each.merged for at, each in old.declarations if at == scope] if old else []
    files = now.before.repository.files([given.file.path]) if now.before else []
    return [Given(file, document, given.root).merged for file in files for document in file.documents]


def _is_for_others(field: Keys) -> bool:
    return field[0] in _FOR_OTHERS or field == ("global",) or field[0].startswith(("x-", "_", "."))


def _finding(given: Given, field: Keys, is_declaration: bool) -> Finding:
    return Finding(
        given.line(field),
        (),
        f"No template reads {named(field)}, so setting it has no effect."
        if is_declaration
        else f"{named(field)} is set here, but the chart neither declares nor reads it, so it has no effect.",
        advice="Use it in a template, or take it out." if is_declaration else "Check its name and its indentation.",
        key=spelt((*given.root, *field)),
        grouping=Grouping(comment_key=f"values {given.file.path}"),
    )
