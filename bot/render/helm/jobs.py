"""A chart with one setup, on one side of the change, and its render."""

import posixpath
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bot.render.confine import Outcome
from bot.render.helm.build import Build, large_templates
from bot.render.helm.bystanders import bystanders
from bot.render.helm.capabilities import api_versions
from bot.render.helm.chart import Chart, is_template
from bot.render.helm.failure import lacking_dependency
from bot.render.helm.program import Helm
from bot.render.helm.setups import Setup
from bot.render.helm.switched_off import installed_crds
from bot.render.rendering import Request
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code

_AT_ONCE = 4
_HEAD = 5_000  # Characters within which a template names its kind.
_NO_HELM = "helm is not installed, so the chart was not rendered: see https://helm.sh/docs/intro/install/"

JobKey = tuple[str, str]


@dataclass
class Job:
    chart: Chart
    setup: Setup
    build: Build | None = None
    obstacle: str = ""  # Why it is not rendered, where that is no fault of the change.
    run: Callable[[Helm], Outcome] = Helm.run
    lender: Build | None = None  # A render of the same chart, which stands for the templates that it spares.
    borrows_crds: bool = False  # Also where its values file bears on them.

    @property
    def key(self) -> JobKey:
        return self.chart.folder, self.setup.variant

    @property
    def values_files(self) -> list[SourceFile]:
        own = (chart.files.get("values.yaml") for _, chart in self.chart.walk() if not chart.packed_at)
        return [file for file in (*own, *(each.file for each in self.setup.given if not each.document)) if file]

    @property
    def renders(self) -> bool:
        return self.build is not None and self.build.outcome.succeeded

    def with_setup(self, setup: Setup, run: Callable[[Helm], Outcome] = Helm.run) -> "Job":
        return Job(self.chart, setup, run=run, lender=self.build if self.renders else None)

    def touched_inputs(self, request: Request) -> list[str]:
        return [path for path in dict.fromkeys((*self.chart.inputs, *self.setup.paths)) if path in request.touched]


def build_defaults_first(request: Request, *sides: dict[JobKey, Job]) -> None:
    """A chart's large templates are not rendered again for a values file that leaves them alone."""
    later = [
        (job, defaults)
        for side in sides
        for job in side.values()
        if job.setup.variant and not job.setup.install and (defaults := side.get((job.chart.folder, "")))
        if large_templates(job.chart)
    ]
    waiting = {id(job) for job, _ in later}
    build_all(request, [job for side in sides for job in side.values() if id(job) not in waiting])
    # The file may reword a CRD, but then alike on both sides. So both borrow it, or neither does.
    wary = {job.key for job, defaults in later if not (defaults.renders and _changes_only_objects(request, job))}
    for job, defaults in later:
        job.lender = defaults.build if defaults.renders else None
        job.borrows_crds = job.key not in wary and all(job.key in side and defaults.key in side for side in sides)
    build_all(request, [job for job, _ in later])


def build_all(request: Request, jobs: list[Job]) -> None:
    """All reading is done by now, so that threads only wait for helm."""
    cache, program = request.new.cache.renders, shutil.which("helm")
    keys, pending = [], {}
    for job in jobs:
        metadata = posixpath.join(job.chart.folder, "Chart.yaml")
        job.obstacle = job.obstacle or _obstacle(job, request.config.at(metadata).render, program)
        kubernetes = job.setup.kubernetes(request.config.settings(metadata).kubernetes)
        inputs = sorted(job.chart.inputs.items())
        keys.append(key := ("helm", job.chart.folder, job.setup.key, job.borrows_crds, kubernetes, *inputs))
        if program and not job.obstacle and key not in cache:
            untouched = frozenset(file for file in _spared(job) if file.path not in request.touched)
            apis = api_versions(kubernetes, installed_crds(job.chart, job.setup))
            pending[key] = job, Helm(program, job.chart, job.setup, kubernetes, apis, spared=untouched)
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        running = [(key, job, helm, pool.submit(job.run, helm)) for key, (job, helm) in pending.items()]
        for key, job, helm, outcome in running:
            cache[key] = Build(helm, outcome.result(), cache.setdefault("helm output", {}), job.lender)
    for job, key in zip(jobs, keys, strict=True):
        if not job.obstacle:
            job.build = build = cache[key]
            if build.outcome.stopped:
                job.obstacle = f"helm {build.outcome.stopped}"
            elif not job.renders:
                job.obstacle = lacking_dependency(job.chart, build.outcome.stderr)


def _spared(job: Job) -> frozenset[SourceFile]:
    if not job.lender:
        return frozenset()
    large, idle = large_templates(job.chart), bystanders(job.chart, job.setup)
    crds = frozenset(file for file in large if "CustomResourceDefinition" in file.text[:_HEAD])
    if job.setup.invented:
        return crds | idle
    return large & idle | crds if job.borrows_crds else large & idle


def _changes_only_objects(request: Request, job: Job) -> bool:
    """Whether the change leaves the values and the helpers alone."""
    own = {file.path: (chart, name) for _, chart in job.chart.walk() for name, file in chart.files.items()}
    for path in job.touched_inputs(request):
        chart, name = own.get(path, (job.chart, ""))
        if name != "Chart.yaml" and (not is_template(name) or chart.template(name).definitions):
            return False
    return True


def _obstacle(job: Job, may_render: bool, program: str | None) -> str:
    if job.chart.is_library:
        return "a library chart is only rendered through a chart that uses it, and the repository has none"
    if not may_render:
        return "`render: false` is set, so the chart was not rendered"
    if "Chart.yaml" not in job.chart.files:
        return "the chart's Chart.yaml cannot be read"
    if broken := next((file for file in job.values_files if file.parsed.problem), None):
        return f"the chart cannot be rendered while {code(broken.path)} does not parse"
    return "" if program else _NO_HELM
