"""Adds the renders with invented values to those that the repository asks for."""

from collections import defaultdict
from collections.abc import Sequence

from bot.render.helm.chart import Chart, is_template
from bot.render.helm.failure import failure_of, lacking_dependency
from bot.render.helm.invention.plan import Plan
from bot.render.helm.jobs import Job, JobKey, build_all
from bot.render.helm.values_files import configured_files
from bot.render.rendering import Request
from rules.engine.unit import Gap
from rules.lib.quoting import code

_LEAST_SHARED = 0.7  # Of the lines of both.


def add_invented(request: Request, before: dict[JobKey, Job], after: dict[JobKey, Job]) -> list[Gap]:
    """Both sides get the same values. Returns what no render reached."""
    _drop_bare_defaults(request, before, after)
    pairs: list[tuple[Job | None, Job]] = []
    gaps = []
    for base, earlier, plan in _plans(request, before, after):
        gaps += plan.gaps
        for setup in (setups := plan.setups(request)):
            old = earlier and earlier.with_setup(earlier.setup.inventing_as(setup))
            pairs.append((old, base.with_setup(base.setup.inventing_as(setup))))
        if setups and not base.renders and not (earlier and earlier.renders):
            # It needs values that have no default, and now has them.
            del after[base.key]
            before.pop(earlier.key if earlier else base.key, None)
    build_all(request, [job for pair in pairs for job in pair if job])
    for old, new in pairs:
        if new.renders or old is None or old.renders:
            before |= {old.key: old} if old else {}
            after[new.key] = new
        elif new.build:
            location, error, _ = failure_of(new.build)
            reason = f"the chart does not render with {code(new.setup.variant)}, and did not before: {error}"
            gaps.append(Gap(location.path, reason))
    return gaps


def _drop_bare_defaults(request: Request, before: dict[JobKey, Job], after: dict[JobKey, Job]) -> None:
    """A chart may start to demand a value, if every file that `helm.values` says it is installed with gives it."""
    for key, job in list(after.items()):
        if not job.setup.variant and job.build and "execution error at" in job.build.outcome.stderr:
            configured = [after.get((key[0], path)) for path in configured_files(request, key[0])]
            if configured and all(each and each.renders for each in configured):
                del after[key]
                before.pop(key, None)


def _lacks_values(job: Job) -> bool:
    """Whether it only stops at a default of a dependency that is missing."""
    error = job.build.outcome.stderr if job.build else ""
    return "nil pointer" in error and bool(job.obstacle) and job.obstacle == lacking_dependency(job.chart, error)


def _plans(request: Request, before: dict[JobKey, Job], after: dict[JobKey, Job]) -> list[tuple[Job, Job | None, Plan]]:
    by_chart = defaultdict(list)
    for job in after.values():
        by_chart[job.chart.folder].append(job)
    gone = [job for job in before.values() if job.chart.folder not in by_chart and not job.key[1]]
    cache, found, fresh = request.new.cache.renders, [], []
    for folder, jobs in by_chart.items():
        jobs.sort(key=lambda job: bool(job.setup.variant) and not job.renders)
        base = jobs[0]
        earlier = before.get(base.key) or next((it for it in before.values() if it.key[0] == folder), None)
        if earlier is None and not base.setup.variant:
            earlier = _moved_to(base.chart, gone)
        if earlier and earlier.key[1] != base.key[1]:
            earlier = Job(earlier.chart, base.setup)
        key = "plan", base.key, request.old
        # A chart that the change breaks outright has a fault to mend first.
        is_broken = not base.renders and earlier is not None and earlier.renders and not _lacks_values(base)
        if key not in cache and base.build and (not base.obstacle or _lacks_values(base)) and not is_broken:
            cache[key] = Plan(request, jobs, base.build.helm, earlier.chart if earlier else None)
            fresh.append(cache[key])
        if key in cache:
            found.append((base, earlier, cache[key]))
    Plan.carry_out(fresh, has_base=bool(request.old.paths))
    return found


def _moved_to(chart: Chart, gone: Sequence[Job]) -> Job | None:
    """It keeps its name, or else most of its templates' lines."""
    if namesake := next((job for job in gone if job.chart.name == chart.name), None):
        return namesake
    own = _template_lines(chart) if gone else set()
    shares = [len(own & lines) / len(own | lines) if (lines := _template_lines(it.chart)) else 0 for it in gone]
    return gone[shares.index(max(shares))] if max(shares, default=0) >= _LEAST_SHARED else None


def _template_lines(chart: Chart) -> set[tuple[str, str]]:
    templates = ((name, file) for name, file in chart.files.items() if is_template(name))
    return {(name, line.strip()) for name, file in templates for line in file.text.splitlines()}
