"""Chooses among a chart's many values files those that bear on a change."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache, partial
from itertools import islice, takewhile

from bot.render.helm.chart import Chart, data_of
from bot.render.helm.jobs import Job, JobKey, build_all
from bot.render.helm.values_files import configured_files, is_beside
from bot.render.rendering import Request
from rules.engine.unit import Gap
from rules.lib.gotemplate.nodes import Tree
from rules.lib.gotemplate.records import Conditions, Run
from rules.lib.gotemplate.terms import ANY, Path, PathSet, Value, parts
from rules.lib.helm.usage import Usage, usage_of
from rules.lib.helm.values import Given, leaves
from rules.lib.kube.source import SourceFile

MOST_FILES = 6  # That the change does not touch, for a small chart.
MOST_TOUCHED_FILES = 20
_CHARACTERS = 1_200_000  # Of a chart's files, times the values files that it is rendered with.
_WAYS = 20
_MOST_STAND_INS = 3


def thin_out(request: Request, before: dict[JobKey, Job], after: dict[JobKey, Job]) -> list[Gap]:
    """Takes out the jobs that there is no room for. Gives the files among them that bear on the change."""
    gaps: list[Gap] = []
    for folder, jobs in _unasked(request, after).items():
        touched = [name for name in jobs if name in request.touched]
        others = {name: job.setup.given[0].file for name, job in jobs.items() if name not in request.touched}
        chart = next(iter(jobs.values())).chart
        room, kept, cut = _room_for(chart), touched[:MOST_TOUCHED_FILES], touched[MOST_TOUCHED_FILES:]
        if len(others) <= room:
            kept += others
        elif earlier := before.get((folder, "")):
            # Patches are verified with the files that the change itself was reviewed with.
            known, key = request.new.cache.renders, ("bearing", folder, request.old)
            if key not in known:
                known[key] = _bearing_on_change(earlier.chart, chart, others, request.touched)
            bearing = [name for name in known[key] if name in others]
            kept, cut = kept + bearing[:room], cut + bearing[room:]
        for name in jobs.keys() - kept:
            del after[folder, name]
            before.pop((folder, name), None)
        reason = f"the chart was rendered with only {len(kept)} of its values files; `helm.values` can name more"
        gaps += (Gap(name, reason) for name in cut)
    return gaps


def stand_in_for_defaults(
    request: Request, sides: Sequence[dict[JobKey, Job]], unthinned: Sequence[dict[JobKey, Job]]
) -> None:
    """A chart that never renders with its defaults gets back one of its values files that it does render with."""
    for folder, jobs in _unasked(request, unthinned[-1]).items():
        if any(job.renders for side in sides for job in side.values() if job.chart.folder == folder):
            continue
        # Those in `ci/` are complete, since the chart's own tests install them.
        names = sorted(
            (name for name in jobs if (folder, name) not in sides[-1]), key=lambda it: "/ci/" not in f"/{it}"
        )
        for key in ((folder, name) for name in names[:_MOST_STAND_INS]):
            pairs = [(side, whole[key]) for side, whole in zip(sides, unthinned, strict=True) if key in whole]
            build_all(request, [job for _, job in pairs])
            if any(job.renders for _, job in pairs):
                for side, job in pairs:
                    side[key] = job
                break


def drop_long_broken(request: Request, before: dict[JobKey, Job], after: dict[JobKey, Job]) -> None:
    """An untouched values file that renders on neither side is none of the change's business."""
    for folder, jobs in _unasked(request, after).items():
        for name, job in jobs.items():
            earlier = before.get((folder, name))
            if name not in request.touched and not job.renders and not (earlier and earlier.renders):
                del after[folder, name]
                before.pop((folder, name), None)


def _unasked(request: Request, jobs: dict[JobKey, Job]) -> dict[str, dict[str, Job]]:
    """By chart and values file, the jobs for files that only lie beside it."""
    found: dict[str, dict[str, Job]] = {}
    configured = cache(partial(configured_files, request))
    for (folder, name), job in jobs.items():
        if job.setup.paths == [name] and is_beside(name, folder) and name not in configured(folder):
            found.setdefault(folder, {})[name] = job
    return found


def _room_for(chart: Chart) -> int:
    files = (file for _, each in chart.walk() for name, file in each.files.items() if not name.startswith("crds/"))
    return max(1, min(MOST_FILES, _CHARACTERS // (1 + sum(len(file.text) for file in files))))


def _bearing_on_change(old: Chart, new: Chart, files: dict[str, SourceFile], touched: Collection[str]) -> list[str]:
    """Those that set what the changed lines read or lie under, the most first. Of those that agree in it, one."""
    before, after = usage_of(old), usage_of(new)
    at_stake = {*_at_stake(after, before, touched), *_at_stake(before, after, touched)}
    for path in _changed_in_schema(old, new):
        at_stake |= {path} if path else {(key,) for file in files.values() for key in Given(file).merged}
    bearing = PathSet(path for path in at_stake if path and path[0] != ANY)
    settings: dict[str, tuple[str, int]] = {}
    for name, file in files.items():
        own = sorted((keys, repr(value)) for keys, value in leaves(Given(file).merged) if bearing.overlaps(keys))
        if own:
            settings.setdefault(repr(own), (name, len(own)))
    return [name for name, _ in sorted(settings.values(), key=lambda each: -each[1])]


def _changed_in_schema(old: Chart, new: Chart) -> Iterator[Path]:
    """The values of which it says something else. An empty path stands for any."""
    before, after = ({(keys, repr(it)) for keys, it in leaves(data_of(chart.schema))} for chart in (old, new))
    for keys, _ in before ^ after:
        if keys[-1] not in ("description", "title", "default", "examples"):
            steps = takewhile(lambda pair: pair[0] == "properties", zip(keys[::2], keys[1::2], strict=False))
            yield tuple(name for _, name in steps)


def _at_stake(usage: Usage, other: Usage, touched: Collection[str]) -> Iterator[Path]:
    texts = {tree.name: tree.text for tree, home in other.homes.items() if home.field is None}
    changed = {
        tree: _new_lines(tree, texts.get(tree.name, ""))
        for tree, home in usage.homes.items()
        if tree.name in touched and home.field is None
    }
    others = dict(leaves(other.defaults))
    defaults = [keys for keys, value in leaves(usage.defaults) if keys not in others or others[keys] != value]
    tops, changed_defaults = {keys[0] for keys in defaults}, PathSet(defaults)
    yield from defaults

    def is_changed(run: Run, start: int, end: int) -> bool:
        return any(first < end and start < last for first, last in changed.get(run.tree, ()))

    included: set[Run] = set()  # By a changed line.
    for run in usage.flow.runs:
        if any(it in included or is_changed(it, tag.start, tag.end) for it, tag, _ in usage.flow.callers[run]):
            included.add(run)
    for read in usage.reads:
        if read.use != "named" and (read.run in included or is_changed(read.run, read.start, read.end)):
            yield read.path
        elif tops.intersection(read.path[:1]) and changed_defaults.overlaps(read.path):
            yield from _values_in(read.conditions)
    for tree, spans in changed.items():
        for start, _ in spans:
            for way in islice(usage.flow.ways_to(tree, start), _WAYS):
                yield from _values_in(way.conditions)


def _new_lines(tree: Tree, other: str) -> Sequence[tuple[int, int]]:
    """The offsets of each run of lines that the other text does not have after the same line."""
    theirs = other.split("\n")
    known = set(zip(["", *theirs], theirs, strict=False))
    spans: list[tuple[int, int]] = []
    start, previous = 0, ""
    for line in tree.text.split("\n"):
        end = start + len(line) + 1
        if (previous, line) not in known:
            # A line with an action may open a branch, so the next one is a place of its own.
            joins = spans and spans[-1][1] == start and "{{" not in previous
            spans.append((spans.pop()[0] if joins else start, end))
        start, previous = end, line
    return spans


def _values_in(conditions: Conditions) -> Iterator[Path]:
    return (part.path for each in conditions for part in parts(each.term) if isinstance(part, Value))
