"""The values files that a repository has for a chart: those that the configuration names, and those beside it."""

import posixpath
import re
from collections.abc import Collection, Iterator

from bot.render.helm.folders import chart_folder, matching, metadata_in, values_paths
from bot.render.rendering import Request
from bot.trees.workspace import Workspace
from rules.engine.unit import Gap
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern

_NAME = r"(values[-_.][^/]+|[^/]+[-_.]values)\.ya?ml"
_BESIDE = lazy_pattern(rf"(ci|values)/[^/.][^/]*\.ya?ml|{_NAME}")
_ANYWHERE = lazy_pattern(rf"(.*/)?({_NAME}|values\.ya?ml|values/[^/]+\.ya?ml)")
_NO_VALUES = lazy_pattern(r"(^|/)(unittests?|templates|\.github)/")
_UNRENDERED = "no chart was rendered with this values file; `helm.values` can name it for a chart of the repository"


def configured_files(request: Request, folder: str) -> list[str]:
    """What `helm.values` matches on either side."""
    configured = request.config.at(posixpath.join(folder, "Chart.yaml")).helm_values
    found: list[str] = []
    for name in (name for key, names in configured.items() if chart_folder(key) == folder for name in names):
        sides = request.new.paths, request.old.paths
        matches = ({path for side in sides for path in matching(each, side)} for each in values_paths(folder, name))
        found += sorted(next(filter(None, matches), ()))
    return list(dict.fromkeys(found))


def is_beside(path: str, folder: str) -> bool:
    return bool(_BESIDE.fullmatch(path.removeprefix(f"{folder}/")))


def is_for_tests(request: Request, folder: str, path: str) -> bool:
    """chart-testing installs the files in `ci/`. One that the configuration names is taken as meant for use."""
    return posixpath.dirname(path) == posixpath.join(folder, "ci") and path not in configured_files(request, folder)


def files_beside(workspace: Workspace, folder: str) -> list[str]:
    paths = [path for path in workspace.below(folder) if is_beside(path, folder)]
    workspace.read(paths)
    return [path for path in paths if (file := workspace.file(path)) and _holds_values(file) and _is_final(file)]


def unrendered_files(request: Request, claimed: Collection[str]) -> Iterator[Gap]:
    """The changed files that look like values, and that no render read."""
    for path in sorted(request.touched):
        folder = posixpath.dirname(path)
        is_ci = posixpath.basename(folder) == "ci" and f"{folder[:-2]}Chart.yaml" in request.new.entries
        if posixpath.basename(path) == "values.yaml" and metadata_in(request.new, folder):
            continue
        is_named = _ANYWHERE.fullmatch(path) or (is_ci and is_beside(path, folder[:-3]))
        if is_named and path not in claimed and not _NO_VALUES.search(path) and not request.config.is_test(path):
            file = request.new.file(path)
            if file and _holds_values(file) and (file.documents or file.parsed.problem):
                yield Gap(path, _UNRENDERED)


def _holds_values(file: SourceFile) -> bool:
    contents = [document.data for document in file.documents]
    return all(isinstance(data, dict) and not {"apiVersion", "kind"} <= data.keys() for data in contents)


def _is_final(file: SourceFile) -> bool:
    """Not one that a tool fills in or decrypts before helm reads it."""
    if file.parsed.problem:
        return not re.search(r"\{[{%]|\$\{", file.text)
    return not any("sops" in document.data for document in file.documents)
