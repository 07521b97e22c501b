import re
from collections.abc import Iterator

from rules.chart.common.charts import MOST_TOLD, Side, changed_charts, named, outermost, spelt
from rules.chart.common.examples import METADATA, TEMPLATE, VALUES, config_map
from rules.chart.common.near_misses import new_near_misses
from rules.engine.announcements import ANNOUNCES, added_notes
from rules.engine.finding import Finding, Grouping
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.gotemplate.terms import ANY, overlap
from rules.lib.helm.chart import Keys, lies_in, version_of
from rules.lib.helm.values import Given, depth_in, leaves
from rules.lib.kube.versions import loose_version
from rules.lib.quoting import code
from rules.lib.severity import Side as DiffSide
from rules.lib.yaml.text import Location

_LEVEL = "level: {{ .Values.logLevel }}"


@rule(
    "chart/value-removed",
    "warning",
    reads=["charts"],
    summary="A value that users could set is no longer read.",
    what="Reports a value that `values.yaml` offered, also in a comment, and that a template read before the change "
    "and none reads after it. It is a notice where the chart's major version goes up (below 1.0, its minor), where "
    "the value was marked as deprecated, or where the change's notes announce it. See [Chart values](chart-values.md).",
    why="The upgrade succeeds, and what users set is dropped without a word.",
    example=Example(
        path=TEMPLATE,
        old=config_map(_LEVEL, "format: {{ .Values.logFormat }}"),
        wrong=config_map(_LEVEL, "format: json"),
        right=config_map(_LEVEL, 'format: {{ .Values.logFormat | default "json" }}'),
        beside={**METADATA, VALUES: "logLevel: info\nlogFormat: text\n"},
    ),
    sources=["https://helm.sh/docs/topics/charts/#charts-and-versioning"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    for new, old in snapshot.shared(changed_charts):
        if not old or not new.usage.is_seen_whole:
            continue
        told = [miss.meant for side, miss in snapshot.shared(new_near_misses) if side is new]
        offered, sees_more = _offered(old), new.sees_more_than(old)
        lost = [
            path
            for path in offered
            if not new.usage.may_read(path) and old.usage.does_read(path)
            if not any(overlap(path, meant) for meant in told)
            # A helper that was not seen may have been given a whole section, and never have read this.
            if not sees_more or any(read.path == path for read in old.usage.reads)
        ]
        notes = added_notes(snapshot, new.chart.folder) if lost else []
        for path in outermost(lost, list(offered))[:MOST_TOLD]:
            place, side = _place(path, old, new, snapshot)
            announcement = _announcement(path, old, new, notes)
            message = f"No template reads {named(path)} any more, so an upgrade ignores what users have set."
            yield Finding(
                place,
                (),
                f"{message} {announcement}".strip(),
                advice="" if announcement else _advice(path, old, new),
                severity="notice" if announcement else None,
                side=side,
                key=spelt(path),
                grouping=Grouping(comment_key=f"removed {new.chart.folder} {side} {bool(announcement)}"),
            )


def _offered(side: Side) -> dict[Keys, None]:
    """The declared leaves, and what is read under a name that a comment gives."""
    paths = dict.fromkeys((*scope, *field) for scope, given in side.declarations for field, _ in leaves(given.merged))
    for read in side.usage.reads:
        is_plain = read.path and all(isinstance(step, str) and step != ANY for step in read.path)
        if is_plain and read.use != "set" and read.path[-1] in side.commented_keys:
            depth = depth_in(side.usage.defaults, read.path)
            is_own = lies_in(side.usage.homes[read.run.tree].chart, side.chart)
            if is_own and depth < len(read.path) and side.commented_keys.issuperset(read.path[depth:]):
                paths[tuple(map(str, read.path))] = None
    return paths


def _declaration(side: Side, path: Keys) -> tuple[Given, Keys] | None:
    for scope, given in side.declarations:
        if path[: len(scope)] == scope and depth_in(given.merged, field := path[len(scope) :]) == len(field):
            return given, field
    return None


def _place(path: Keys, old: Side, new: Side, snapshot: Snapshot) -> tuple[Location, DiffSide]:
    """The declaration if it went, or else a read that went."""
    before, after = _declaration(old, path), _declaration(new, path)
    if before and not after:
        return before[0].line(before[1]), "base"
    reads = (read for read in old.usage.reads if read.path[: len(path)] == path)
    for place in (old.usage.location(read.run, read.start) for read in reads):
        if place.path in snapshot.touched:
            return place, "base"
    if after:
        return after[0].line(after[1]), "head"
    return Location(new.units[0].entry, 1, 1), "head"


def _announcement(path: Keys, old: Side, new: Side, notes: list[tuple[str, str]]) -> str:
    before, after = (loose_version(version_of(side.chart)) for side in (old, new))
    if before and after and (after.major > before.major or (not after.major and after.minor > before.minor)):
        return f"The step to version {code(version_of(new.chart))} announces that."
    for side in old, new:
        found = _declaration(side, path)
        above = (found[0].comment_on(found[1][:length]) for length in range(1, len(found[1]) + 1)) if found else ()
        if any(re.search(r"(?i)deprecated|obsolete|no longer", comment) for comment in above):
            return "It was marked as deprecated."
    names = "|".join(re.escape(spelt(path[:length])) for length in range(1, len(path) + 1))
    mention = re.compile(rf"(?<![\w.-])(?:\.?Values\.)?(?:{re.escape(spelt(path))}\b|(?:{names})(?:\.\*|[`'\"]))")
    # A line that itself speaks of a break may leave out the sections above the value, or its subchart.
    ending = re.compile(rf"`(?:{'|'.join(re.escape(spelt(path[start:])) for start in range(len(path)))})(?![\w-])")
    lines = ((file, line) for file, text in notes for line in text.split("\n"))
    telling = (file for file, line in lines if mention.search(line) or (ending.search(line) and ANNOUNCES.search(line)))
    return next((f"{code(file)} announces that." for file in telling), "")


def _advice(path: Keys, old: Side, new: Side) -> str:
    before = old.usage.defaults
    added = (field for field, _ in leaves(new.usage.defaults) if depth_in(before, field) < len(field))
    heir = next((field for field in added if field[-1].lower() == path[-1].lower()), None)
    first = f"Fall back on it where {named(heir)} is read" if heir else "Keep reading it"
    return f"{first}, or `fail` when it is set, or raise the chart's major version."
