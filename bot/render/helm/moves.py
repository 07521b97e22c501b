"""A chart that only moves renders as it did, so neither side is rendered. A repository may move dozens at once."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from bot.render.helm.jobs import Job
from bot.render.rendering import Request
from bot.trees.workspace import Workspace


def only_moved(request: Request, before: Collection[Job], after: Collection[Job]) -> set[str]:
    """Both folders of each such chart."""
    old, new = _by_folder(before), _by_folder(after)
    gone = {_own_files(request.old, folder): folder for folder, jobs in old.items() if folder not in new}
    arrived = {folder: jobs for folder, jobs in new.items() if folder not in old}
    names = Counter(jobs[0].chart.name for jobs in arrived.values())
    moved: set[str] = set()
    for folder, jobs in arrived.items():
        source = gone.get(_own_files(request.new, folder))
        # An edited namesake descends from the old chart too, and an installer has a release at stake.
        if source is None or names[jobs[0].chart.name] > 1 or any(job.setup.install for job in (*jobs, *old[source])):
            continue
        was, now = (request.config.settings(posixpath.join(it, "Chart.yaml")) for it in (source, folder))
        if now.standing == "test" or (was == now and _read_elsewhere(old[source]) == _read_elsewhere(jobs)):
            moved |= {source, folder}
    return moved


def _by_folder(jobs: Iterable[Job]) -> dict[str, list[Job]]:
    found = defaultdict(list)
    for job in jobs:
        found[job.chart.folder].append(job)
    return found


def _own_files(workspace: Workspace, folder: str) -> frozenset[tuple[str, str]]:
    paths = (path for path in workspace.below(folder) if not path.endswith(".md"))
    return frozenset((path[len(folder) :], workspace.entries[path].id) for path in paths)


def _read_elsewhere(jobs: list[Job]) -> set[tuple[str, str]]:
    """Dependencies and values files. From another folder, a chart may find others."""
    chart = jobs[0].chart
    given = ((each.file.path, each.file.text) for job in jobs for each in job.setup.given)
    return {(path, it) for path, it in (*chart.inputs.items(), *given) if not path.startswith(f"{chart.folder}/")}
