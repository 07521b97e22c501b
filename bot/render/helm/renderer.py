"""Renders the touched charts on both sides of a change, and makes units of the output."""

import posixpath
from collections.abc import Collection

from bot.render.helm.bumps import unseen_bump
from bot.render.helm.chart import is_plain
from bot.render.helm.command import command_for
from bot.render.helm.folders import charts_around
from bot.render.helm.invention.jobs import add_invented
from bot.render.helm.jobs import Job, JobKey, build_defaults_first
from bot.render.helm.loading import TooLarge, load_charts
from bot.render.helm.moves import only_moved
from bot.render.helm.origin import Suspects
from bot.render.helm.relevant_values import drop_long_broken, stand_in_for_defaults, thin_out
from bot.render.helm.secrets import secrets_given
from bot.render.helm.selection import is_chart_material, judged_through_parent, with_dependents
from bot.render.helm.setups import Given, Setup
from bot.render.helm.units import pair_invented, plain_unit, rendered_unit
from bot.render.helm.values_files import configured_files, files_beside, is_for_tests
from bot.render.rendering import Rendering, Request
from bot.trees.workspace import Workspace
from rules.engine.unit import Gap


def render_both_trees(request: Request, touched_folders: Collection[str]) -> tuple[Rendering, Rendering]:
    folders, unsure = with_dependents(request, touched_folders)
    folders = {*folders, *(outer for folder in folders for outer in charts_around(request, folder))}
    old, new = Rendering(), Rendering()
    new.gaps += unsure
    old_jobs, new_jobs = _jobs(request, request.old, folders, old), _jobs(request, request.new, folders, new)
    moved = only_moved(request, old_jobs, new_jobs)
    reached = set()
    for job in (*old_jobs, *new_jobs):
        if job.chart.folder in moved:
            new.claimed.update(job.touched_inputs(request))
        elif job.touched_inputs(request):
            reached.add(job.key)
    # What a new values file installs descends from what the defaults did.
    reached |= {(folder, "") for folder, _ in reached - {job.key for job in old_jobs}}
    before = {job.key: job for job in old_jobs if job.key in reached}
    after = {job.key: job for job in new_jobs if job.key in reached}
    # An installer that goes may leave its release behind, or hand it to another.
    if not any(job.setup.install and key not in before for key, job in after.items()):
        before = {key: job for key, job in before.items() if key in after or not job.setup.install}
    for key in before.keys() & after.keys():
        if request.touched.isdisjoint(after[key].setup.paths):
            before[key].obstacle = after[key].obstacle = unseen_bump(request, before[key].chart, after[key].chart)
    unthinned = dict(before), dict(after)
    new.gaps += thin_out(request, before, after)
    build_defaults_first(request, before, after)
    stand_in_for_defaults(request, (before, after), unthinned)
    _even_out(before, after)
    drop_long_broken(request, before, after)
    new.gaps += add_invented(request, before, after)
    for job in before.values():
        _add(request, job, old, None)
    for key, job in after.items():
        _add(request, job, new, before.get(key) or (None if job.setup.invented else before.get((key[0], ""))))
    pair_invented(old.units, new.units)
    new.claimed |= {path for path in request.touched if is_chart_material(request, path)}
    old.claimed = new.claimed = old.claimed | new.claimed
    return old, new


def _jobs(request: Request, workspace: Workspace, folders: Collection[str], rendering: Rendering) -> list[Job]:
    charts = []
    for folder, chart in load_charts(workspace, sorted(folders)).items():
        if isinstance(chart, TooLarge):
            rendering.gaps.append(Gap(posixpath.join(folder, "Chart.yaml"), str(chart)))
        else:
            charts.append(chart)
    inner = judged_through_parent(charts)
    installs = request.installs.new if workspace is request.new else request.installs.old
    jobs = []
    for chart in (chart for chart in charts if chart.folder not in inner):
        own = [each for each in installs if each.kind == "chart" and each.folder == chart.folder]
        if not own and request.config.standing(posixpath.join(chart.folder, "Chart.yaml")) == "vendored":
            continue
        jobs.append(Job(chart, Setup()))
        jobs += (Job(chart, Setup.of(each)) for each in own)
        beside = () if chart.is_library else files_beside(workspace, chart.folder)
        # A file that an installer lays over others need not stand alone.
        layered = {given.file.path for each in own for given in each.given}
        alone = [path for path in beside if path not in layered]
        for path in dict.fromkeys([*configured_files(request, chart.folder), *alone]):
            if file := workspace.file(path):
                jobs.append(Job(chart, Setup(path, (Given(file),))))
            elif path in workspace.entries and not request.touched.isdisjoint((path, *chart.inputs)):
                rendering.gaps.append(Gap(path, "`helm.values` names this file, but it cannot be read"))
    return jobs


def _even_out(before: dict[JobKey, Job], after: dict[JobKey, Job]) -> None:
    """What only one side shows would pass for added or removed."""
    rendering = {job.chart.folder for job in after.values() if job.renders}
    for key, job in list(after.items()):
        earlier = before.get(key)
        if earlier and job.obstacle:
            earlier.obstacle = job.obstacle
        elif job.build and not job.renders and job.setup.install and job.setup.install.unseen:
            job.obstacle = "the chart does not render without the values that the files do not show"
        elif earlier and earlier.build and earlier.build.outcome.stopped and job.renders:
            job.obstacle = f"on the old side, {earlier.obstacle}"
        # A chart may need values that it has no default for. `helm.values` gives them.
        if not job.setup.variant and not job.renders and key[0] in rendering and not (earlier and earlier.renders):
            del after[key]
            before.pop(key, None)


def _add(request: Request, job: Job, rendering: Rendering, earlier: Job | None) -> None:
    touched = job.touched_inputs(request)
    members = [member for _, member in job.chart.walk() if not member.packed_at]
    plain = [file for member in members for name, file in member.files.items() if is_plain(name, file)]
    # A manifest that a chart only links to is also judged where it lies.
    linked = {file.path for file in plain if not list(charts_around(request, file.path))}
    rendering.claimed.update(set(touched) - linked - set(job.setup.inputs))
    rendering.files += [file for file in (*plain, *job.values_files) if file.path in request.touched]
    secrets = secrets_given(job, earlier)
    if job.build and not job.obstacle:
        rendering.units.append(
            unit := rendered_unit(job.build, Suspects(request.touched, earlier.build if earlier else None))
        )
        unit.invented = invented = job.setup.invented
        if invented and invented.aim and unit.failure and unit.failure.location.path not in request.touched:
            unit.failure = unit.failure._replace(location=invented.aim)  # One helper may break many templates.
        unit.only_tests, unit.secrets = is_for_tests(request, *job.key), secrets.texts
        if job.setup.variant:
            unit.values, unit.command = secrets.hidden(job.setup.values), command_for(job.build.helm, secrets)
        if job.setup.install:
            job.setup.install.finish(unit)
        return
    rendering.units.append(unit := plain_unit(job.chart, job.setup))
    unit.secrets = secrets.texts
    # The `yaml/` rules speak for a values file that does not parse.
    told = {file.path for file in (*plain, *(file for file in job.values_files if file.parsed.problem))}
    if earlier is not None and not touched:
        touched = [posixpath.join(job.chart.folder, "Chart.yaml")]
    unit.gaps += [
        Gap(path, job.obstacle)
        for path in touched
        if path not in told and not path.endswith((".helmignore", "NOTES.txt"))
    ]
