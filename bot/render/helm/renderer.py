"""Renders the touched charts on both sides of a change, and makes units of the output."""

import posixpath
import shutil
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bot.render.helm.build import Build
from bot.render.helm.capabilities import api_versions
from bot.render.helm.chart import Chart, is_plain
from bot.render.helm.failure import lacking_dependency
from bot.render.helm.folders import charts_around
from bot.render.helm.loading import TooLarge, load_charts
from bot.render.helm.origin import Suspects
from bot.render.helm.program import Helm
from bot.render.helm.selection import is_chart_material, judged_through_parent, values_files, with_dependents
from bot.render.helm.units import plain_unit, rendered_unit
from bot.render.helm.unrendered import plain_files, plain_resources
from bot.render.rendering import Rendering, Request
from bot.trees.workspace import Workspace
from rules.engine.unit import Gap
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code

_AT_ONCE = 4
_NO_HELM = "helm is not installed, so the chart was not rendered: see https://helm.sh/docs/intro/install/"


@dataclass
class _Job:
    """One chart with one set of values, on one side."""

    chart: Chart
    variant: str
    values: SourceFile | None
    values_id: str
    build: Build | None = None
    obstacle: str = ""  # Why it is not rendered, where that is no fault of the change.

    @property
    def key(self) -> tuple[str, str]:
        return self.chart.folder, self.variant

    @property
    def values_files(self) -> list[SourceFile]:
        own = (chart.files.get("values.yaml") for _, chart in self.chart.walk() if not chart.packed_at)
        return [file for file in (*own, self.values) if file]

    @property
    def renders(self) -> bool:
        return self.build is not None and self.build.outcome.succeeded


def render_both_trees(request: Request, touched_folders: Collection[str]) -> tuple[Rendering, Rendering]:
    folders, unsure = with_dependents(request.new, touched_folders)
    folders = {*folders, *(outer for folder in folders for outer in charts_around(request, folder))}
    old, new = Rendering(), Rendering()
    new.gaps += unsure
    old_jobs, new_jobs = _jobs(request, request.old, folders, old), _jobs(request, request.new, folders, new)
    reached = {job.key for job in (*old_jobs, *new_jobs) if _touched_inputs(request, job)}
    before = {job.key: job for job in old_jobs if job.key in reached}
    after = {job.key: job for job in new_jobs if job.key in reached}
    _build(request, [*before.values(), *after.values()])
    _even_out(before, after)
    for job in before.values():
        _add(request, job, old, None)
    for key, job in after.items():
        _add(request, job, new, before.get(key))
    new.claimed |= {path for path in request.touched if is_chart_material(request, path)}
    old.claimed = new.claimed = old.claimed | new.claimed
    return old, new


def _jobs(request: Request, workspace: Workspace, folders: Collection[str], rendering: Rendering) -> list[_Job]:
    charts = []
    for folder, chart in load_charts(workspace, sorted(folders)).items():
        if isinstance(chart, TooLarge):
            rendering.gaps.append(Gap(posixpath.join(folder, "Chart.yaml"), str(chart)))
        else:
            charts.append(chart)
    inner = judged_through_parent(charts)
    jobs = []
    for chart in (chart for chart in charts if chart.folder not in inner):
        jobs.append(_Job(chart, "", None, ""))
        for path in values_files(request, chart.folder):
            if file := workspace.file(path):
                jobs.append(_Job(chart, path, file, workspace.entries[file.path].id))
            elif not request.touched.isdisjoint((path, *chart.inputs)):
                rendering.gaps.append(Gap(path, "`helm.values` names this file, but it cannot be read"))
    return jobs


def _touched_inputs(request: Request, job: _Job) -> list[str]:
    return [path for path in (*job.chart.inputs, job.variant) if path in request.touched]


def _build(request: Request, jobs: list[_Job]) -> None:
    """All reading is done by now, so that threads only wait for helm."""
    cache, program = request.new.cache.renders, shutil.which("helm")
    keys, pending = [], {}
    for job in jobs:
        metadata = posixpath.join(job.chart.folder, "Chart.yaml")
        job.obstacle = _obstacle(job, request.config.at(metadata).render, program)
        kubernetes = request.config.settings(metadata).kubernetes
        keys.append(key := ("helm", job.key, job.values_id, kubernetes, *sorted(job.chart.inputs.items())))
        if program and not job.obstacle and key not in cache:
            crds = (crd for found in plain_files(job.chart, "crds/") for crd in plain_resources(*found))
            pending[key] = Helm(program, job.chart, job.values, kubernetes, api_versions(kubernetes, crds))
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for (key, helm), outcome in zip(pending.items(), pool.map(Helm.run, pending.values()), strict=True):
            cache[key] = Build(helm, outcome, cache.setdefault("helm output", {}))
    for job, key in zip(jobs, keys, strict=True):
        if not job.obstacle:
            job.build = build = cache[key]
            if build.outcome.stopped:
                job.obstacle = f"helm {build.outcome.stopped}"
            elif not job.renders:
                job.obstacle = lacking_dependency(job.chart, build.outcome.stderr)


def _obstacle(job: _Job, may_render: bool, program: str | None) -> str:
    if job.chart.is_library:
        return "a library chart is only rendered through a chart that uses it, and the repository has none"
    if not may_render:
        return "`render: false` is set, so the chart was not rendered"
    if "Chart.yaml" not in job.chart.files:
        return "the chart's Chart.yaml cannot be read"
    if broken := next((file for file in job.values_files if file.parsed.problem), None):
        return f"the chart cannot be rendered while {code(broken.path)} does not parse"
    return "" if program else _NO_HELM


def _even_out(before: dict[tuple[str, str], _Job], after: dict[tuple[str, str], _Job]) -> None:
    """What only one side shows would pass for added or removed."""
    rendering = {job.chart.folder for job in after.values() if job.renders}
    for key, job in list(after.items()):
        earlier = before.get(key)
        if earlier and job.obstacle:
            earlier.obstacle = job.obstacle
        elif earlier and earlier.build and earlier.build.outcome.stopped and job.renders:
            job.obstacle = f"on the old side, {earlier.obstacle}"
        # A chart may need values that it has no default for. `helm.values` gives them.
        if not job.variant and not job.renders and key[0] in rendering and not (earlier and earlier.renders):
            del after[key]
            before.pop(key, None)


def _add(request: Request, job: _Job, rendering: Rendering, earlier: _Job | None) -> None:
    touched = _touched_inputs(request, job)
    members = [member for _, member in job.chart.walk() if not member.packed_at]
    plain = [file for member in members for name, file in member.files.items() if is_plain(name, file)]
    # A manifest that a chart only links to is also judged where it lies.
    linked = {file.path for file in plain if not list(charts_around(request, file.path))}
    rendering.claimed.update(set(touched) - linked)
    rendering.files += [file for file in (*plain, *job.values_files) if file.path in request.touched]
    if job.build and not job.obstacle:
        rendering.units.append(
            rendered_unit(job.build, job.variant, Suspects(request.touched, earlier.build if earlier else None))
        )
        return
    rendering.units.append(unit := plain_unit(job.chart, job.variant))
    # The `yaml/` rules speak for a values file that does not parse.
    told = {file.path for file in (*plain, *(file for file in job.values_files if file.parsed.problem))}
    if earlier is not None and not touched:
        touched = [posixpath.join(job.chart.folder, "Chart.yaml")]
    unit.gaps += [
        Gap(path, job.obstacle)
        for path in touched
        if path not in told and not path.endswith((".helmignore", "NOTES.txt"))
    ]
