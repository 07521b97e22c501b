"""Reads from a tree the files that helm needs, and no others. Nothing is fetched."""

import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from bot.render.helm.archive import Archive, BadArchive
from bot.render.helm.chart import Chart
from bot.render.helm.folders import metadata_in
from bot.render.helm.siblings import is_dependency, sibling_folder
from bot.trees.tree import Unreadable
from bot.trees.workspace import Workspace
from rules.engine.unit import Gap
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.text import Location

MOST_FILES = 10_000
MOST_SUBCHARTS = 200
_DEEPEST = 8  # Linked folders in linked folders, and subcharts in subcharts.
_ALWAYS_READ = r"(Chart|values|requirements)\.yaml|values\.schema\.json|\.helmignore|templates/[^.].*|crds/.+"
_OWN_FILE = lazy_pattern(_ALWAYS_READ)
_ANY_FILE = lazy_pattern(rf"(charts/[^/]+/)*({_ALWAYS_READ}|charts/[^/]+\.tgz)")
_OUTSIDE = "a symbolic link that does not lead to a file in the repository"


class TooLarge(Exception):
    pass


def load_charts(workspace: Workspace, folders: Iterable[str]) -> dict[str, Chart | TooLarge]:
    """Those of the folders that hold a chart."""
    present = [folder for folder in folders if metadata_in(workspace, folder)]
    wanted = [[p for p in workspace.below(f) if _ANY_FILE.fullmatch(_relative(p, f))] for f in present]
    workspace.read(path for paths in wanted if len(paths) <= MOST_FILES for path in paths)
    charts: dict[str, Chart | TooLarge] = {}
    for folder in present:
        try:
            chart = charts[folder] = _Loader().load(workspace, folder, (), None)
            chart.memo = workspace.cache.renders.setdefault(("chart", folder, *sorted(chart.inputs.items())), {})
        except TooLarge as error:
            charts[folder] = error
    return charts


def _relative(path: str, folder: str) -> str:
    return path[len(folder) + 1 :] if folder else path


class _Loader:
    """Loads one outermost chart, and counts what that takes."""

    def __init__(self) -> None:
        self._files = self._charts = 0

    def load(self, workspace: Workspace, folder: str, parents: tuple[str, ...], packed_at: Location | None) -> Chart:
        self._charts += 1
        if self._charts > MOST_SUBCHARTS or len(parents) > _DEEPEST:
            raise TooLarge(f"the chart is past the limit of {MOST_SUBCHARTS} subcharts, {_DEEPEST} deep")
        chart = Chart(folder, {}, packed_at=packed_at)
        ignores = _helmignore(workspace, chart)
        listing = {name: path for name, path in self._list(workspace, chart, folder, "", 0) if not ignores(name)}
        if metadata := metadata_in(workspace, folder):
            listing["Chart.yaml"] = metadata
        self._read(workspace, chart, {name: path for name, path in listing.items() if _OWN_FILE.fullmatch(name)})
        self._read(workspace, chart, {name: listing[name] for name in _opened_by_templates(chart, listing)})
        self._add_subcharts(workspace, chart, (*parents, folder), ignores)
        return chart

    def _list(self, workspace: Workspace, chart: Chart, folder: str, prefix: str, depth: int) -> list[tuple[str, str]]:
        """Each file's name in the chart and its path, through links to folders."""
        listing = []
        for path in workspace.below(folder):
            name = prefix + _relative(path, folder)
            if name.partition("/")[0] == "charts":
                continue
            target = workspace.link_target(path) if workspace.entries[path].is_link else path
            if target is not None and target not in workspace.entries and depth < _DEEPEST:
                chart.inputs[path] = workspace.entries[path].id
                self._count(len(workspace.below(target)))
                listing += self._list(workspace, chart, target, f"{name}/", depth + 1)
            elif target is None and name in ("templates", "crds"):
                chart.inputs[path] = workspace.entries[path].id
                chart.gaps.append(Gap(path, _OUTSIDE))
            else:
                listing.append((name, path))
        return listing

    def _count(self, files: int) -> None:
        self._files += files
        if self._files > MOST_FILES:
            raise TooLarge(f"the chart is past the limit of {MOST_FILES:,} files")

    def _read(self, workspace: Workspace, chart: Chart, paths: dict[str, str]) -> None:
        self._count(len(paths))
        contents = workspace.read(paths.values())
        for name, path in paths.items():
            chart.inputs[path] = workspace.entries[path].id
            if isinstance(content := contents[path], Unreadable):
                chart.gaps.append(Gap(path, content.reason))
            elif file := workspace.file(path):
                chart.inputs[file.path] = workspace.entries[file.path].id
                if name == "values.schema.json":
                    chart.schema = file
                elif name != ".helmignore":
                    chart.files[name] = file

    def _add_subcharts(
        self, workspace: Workspace, chart: Chart, parents: tuple[str, ...], ignores: Callable[[str], bool]
    ) -> None:
        vendored = workspace.link_target(posixpath.join(chart.folder, "charts"))
        names = (_relative(path, vendored).partition("/")[0] for path in workspace.below(vendored)) if vendored else ()
        for name in dict.fromkeys(names):
            path = f"{vendored}/{name}"
            if name.startswith(("_", ".")) or ignores(f"charts/{name}"):
                continue
            if path in workspace.entries:
                chart.inputs[path] = workspace.entries[path].id
            if name.endswith(".tgz") and path in workspace.entries:
                self._add_archive(workspace, chart, path, parents)
            else:
                self._add_folder(workspace, chart, name, path, parents)
        for name in _superseded(chart):
            del chart.subcharts[name]
        for index, dependency in enumerate(chart.dependencies):
            if not _holds(chart, dependency.name):
                folder = dependency.local_folder(chart.folder)
                folder = sibling_folder(workspace, chart.folder, dependency) if folder is None else folder
                if folder is not None:
                    self._add_folder(workspace, chart, f"local-{index}", folder, parents)
            if not _holds(chart, dependency.name):
                chart.missing.append(dependency)
                chart.gaps.append(dependency.gap)

    def _add_folder(self, workspace: Workspace, chart: Chart, name: str, path: str, parents: tuple[str, ...]) -> None:
        folder = workspace.link_target(path)
        if folder is not None and folder not in parents and metadata_in(workspace, folder):
            subchart = chart.subcharts[name] = self.load(workspace, folder, parents, chart.packed_at)
            chart.inputs |= subchart.inputs
            chart.gaps += subchart.gaps

    def _add_archive(self, workspace: Workspace, chart: Chart, path: str, parents: tuple[str, ...]) -> None:
        try:
            if isinstance(content := workspace.read([path])[path], Unreadable):
                raise BadArchive(content.reason)
            target = workspace.link_target(path) or path
            content_id = chart.inputs[target] = workspace.entries[target].id
            if (key := ("archive", content_id)) not in workspace.cache.renders:
                workspace.cache.renders[key] = Workspace(Archive(content, content_id), workspace.cache)
            unpacked = workspace.cache.renders[key]
            if "Chart.yaml" not in unpacked.entries:
                raise BadArchive("an archive without a Chart.yaml")
        except BadArchive as error:
            chart.gaps.append(Gap(path, str(error)))
            return
        stem = posixpath.basename(path).removesuffix(".tgz")
        declared = (found.location for found in chart.dependencies if found.name == _name_of(unpacked))
        packed_at = chart.packed_at or next(declared, Location(posixpath.join(chart.folder, "Chart.yaml"), 1, 1))
        # Folders in an archive are not those of the repository, so none of them can be a parent.
        subchart = chart.subcharts[f"{stem}-unpacked"] = self.load(unpacked, "", (path,) * len(parents), packed_at)
        chart.gaps += [Gap(path, entry.reason) for entry in subchart.gaps]


def _name_of(unpacked: Workspace) -> str:
    return Chart("", {file.path: file for file in unpacked.files(["Chart.yaml"])}).name


def _superseded(chart: Chart) -> list[str]:
    """Archives of other versions than a dependency that is there, which `helm dependency build` deletes."""
    wanted = [
        it
        for it in chart.subcharts.values()
        if any(is_dependency(it.files["Chart.yaml"], each) for each in chart.dependencies if "Chart.yaml" in it.files)
    ]
    names = {it.name for it in wanted}
    packed = ((name, it) for name, it in chart.subcharts.items() if name.endswith("-unpacked"))
    return [name for name, it in packed if it.name in names and all(it is not other for other in wanted)]


def _holds(chart: Chart, name: str) -> bool:
    return any(subchart.name == name for subchart in chart.subcharts.values())


def _helmignore(workspace: Workspace, chart: Chart) -> Callable[[str], bool]:
    file = workspace.file(posixpath.join(chart.folder, ".helmignore"))
    if file is None:
        return lambda name: False
    ignores = _matcher(file.text)
    return lambda name: name not in ("Chart.yaml", ".helmignore") and ignores(name)


@lru_cache(maxsize=64)  # Both sides, and most charts of a collection, have the same.
def _matcher(text: str) -> Callable[[str], bool]:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    # To helm, `!` does not bring a file back.
    for line in text.splitlines():
        with suppress(ValueError, re.error):
            patterns += GitIgnoreSpec.from_lines([] if line.strip().startswith("!") else [line.strip()]).patterns
    return lru_cache(maxsize=4096)(GitIgnoreSpec(patterns).match_file)


def _opened_by_templates(chart: Chart, listing: Iterable[str]) -> list[str]:
    """The further files that `.Files` may reach: those whose outermost name is mentioned, or all for a wildcard."""
    if not chart.file_openers:
        return []
    texts = [file.text for name, file in chart.files.items() if not name.startswith("crds/")]
    words = {word for text in texts for word in re.findall(r"[\w.-]+", text)}
    reaches_all = any(re.search(r'Files\.Glob\s+"[^/"]*[*{]', text) for text in texts)
    further = (name for name in listing if not _OWN_FILE.fullmatch(name))
    return [name for name in further if name.partition("/")[0] in words or (reaches_all and name[0] != ".")]
