"""Decides which charts a change reaches, and which touched files are theirs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from bot.render.helm.bumps import is_only_released
from bot.render.helm.chart import METADATA_FILES, Chart, data_of, dependencies_in
from bot.render.helm.folders import charts_around
from bot.render.helm.siblings import MOST_USERS, is_dependency, users_to_render
from bot.render.rendering import Request
from bot.trees.workspace import has_manifest_suffix
from rules.engine.unit import Gap
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern
from rules.lib.quoting import code
from rules.lib.yaml.fields import string_at

MOST_PARTS_FOR_A_BUMP = 10
_SPARED = "only its version changes, so {}, which uses it among many others, was not rendered"
MOST_OTHER_CHARTS = 1000
_NEVER_INSTALLED = lazy_pattern(r"(charts/[^/]+/)*((ci|tests?|unittests?|templates|crds)/.+|(Chart|values)[^/]*)")


def with_dependents(request: Request, folders: Collection[str]) -> tuple[set[str], list[Gap]]:
    """These charts, and those that use them, however indirectly. And where some may be missing."""
    workspace, near = request.new, min(folders)
    metadata = [path for path in workspace.paths if path.rpartition("/")[2] in METADATA_FILES]
    metadata.sort(key=lambda path: -len(posixpath.commonprefix([path, near])))
    beside = defaultdict(list)
    users = defaultdict(list)
    for file in workspace.files(metadata[:MOST_OTHER_CHARTS]):
        folder = posixpath.dirname(file.path)
        beside[posixpath.dirname(folder)].append(file)
        for dependency in dependencies_in(file) if "file://" in file.text else ():
            users[dependency.local_folder(folder)].append(folder)
    reason = f"only {MOST_OTHER_CHARTS:,} charts were searched for those that use this one"
    unsure = sorted(folders) if len(metadata) > MOST_OTHER_CHARTS else []
    gaps = [Gap(posixpath.join(folder, "Chart.yaml"), reason) for folder in unsure]
    reached, room = sorted(folders), MOST_USERS
    for folder in reached:
        direct = users.pop(folder, [])
        siblings = list(_users_of_sibling(request, folder, beside[posixpath.dirname(folder)]))
        spared = _spared_umbrellas(request, folder, [it for it in (*direct, *siblings) if it not in reached])
        gaps += (Gap(posixpath.join(folder, "Chart.yaml"), _SPARED.format(code(it))) for it in spared)
        reached += (user for user in direct if user not in reached and user not in spared)
        if further := [user for user in siblings if user not in reached and user not in spared]:
            chosen, cut = users_to_render(request, folder, further)
            chosen, cut = chosen[:room], chosen[room:] + cut
            reached += chosen
            room -= len(chosen)
            if cut:
                reason = f"{len(cut):,} more of the charts that use it, such as {code(cut[0])}, were not rendered"
                gaps.append(Gap(posixpath.join(folder, "Chart.yaml"), reason))
    return set(reached), gaps


def _spared_umbrellas(request: Request, folder: str, users: list[str]) -> list[str]:
    """Each takes seconds to render, and a new version of one of their many parts seldom breaks it."""
    if not (users and is_only_released(request, folder)):
        return []
    listings = request.new.files(posixpath.join(user, name) for user in users for name in METADATA_FILES)
    return [posixpath.dirname(it.path) for it in listings if len(list(dependencies_in(it))) > MOST_PARTS_FOR_A_BUMP]


def _users_of_sibling(request: Request, folder: str, beside: Iterable[SourceFile]) -> Iterator[str]:
    """Not those that hold a copy of it under `charts/`."""
    own = request.new.file(posixpath.join(folder, "Chart.yaml")) if folder else None
    name = string_at(data_of(own), "name")
    for file in beside if name else ():
        user = posixpath.dirname(file.path)
        dependencies = dependencies_in(file) if user and user != folder and name in file.text else ()
        if own and any(is_dependency(own, dependency) for dependency in dependencies):
            copy = re.compile(rf"{re.escape(f'{user}/charts/{name}')}(/Chart\.yaml|-v?\d[^/]*\.tgz)")
            if not any(map(copy.fullmatch, request.new.below(f"{user}/charts"))):
                yield user


def judged_through_parent(charts: Iterable[Chart]) -> set[str]:
    """The folders of the subcharts that lie inside their parent, and of the library charts that are used."""
    return {
        subchart.folder
        for chart in charts
        for place, subchart in chart.walk()
        if place and not subchart.packed_at
        if subchart.is_library or not chart.folder or subchart.folder.startswith(f"{chart.folder}/")
    }


def is_chart_material(request: Request, path: str) -> bool:
    """Whether a file that helm does not read is still no manifest of its own: a test, a sample of values."""
    folder = next(charts_around(request, path), None)
    if folder is None:
        return False
    if _NEVER_INSTALLED.fullmatch(path[len(folder) :].lstrip("/")):
        return True
    file = has_manifest_suffix(path) and (request.new.file(path) or request.old.file(path))
    return bool(file and "{{" in file.text and file.parsed.problem)
