"""One kustomization: its file, what it refers to, and the built-in plugins that it configures."""

from collections.abc import Collection, Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from bot.render.kustomize.references import Reference, kustomization_paths, reference_of
from bot.trees.workspace import Workspace
from rules.lib.kube.kustomization import (
    BUILTIN_FIELDS,
    PLUGIN_ROLES,
    KustomizationFile,
    Role,
    entries_in,
    is_inline,
    joined,
    possible_paths,
)
from rules.lib.kube.located import EACH, Located, documents_of
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import string_at

_CHART_FIELDS = ("helmCharts", "helmChartInflationGenerator")
_LISTING_FIELDS = {"apiVersion", "kind", "metadata", "resources"}


class Builtin(NamedTuple):
    """An object that configures one of kustomize's own generators or transformers."""

    role: Role
    located: Located


class Kustomization(KustomizationFile):
    def __init__(self, workspace: Workspace, folder: str, root: Located | None = None) -> None:
        """`root` is what an installer makes of the folder's file, or in its place."""
        self.workspace = workspace
        # kustomize refuses a folder with more than one.
        self.paths = kustomization_paths(workspace, folder) or possible_paths(folder)[:1]
        self._is_written = self.paths[0] in workspace.entries
        file = root.file if root else workspace.file(self.paths[0])
        super().__init__(file or SourceFile(self.paths[0], ""), folder)
        self._is_edited = root is not None
        if root:
            self.root = root
            self.namespace, self.prefix, self.suffix = map(root.string, ("namespace", "namePrefix", "nameSuffix"))
        self.references = [reference_of(entry, workspace) for entry in self.entries]
        for key in _CHART_FIELDS:
            for chart in self.root.select(key):
                if chart.value:
                    is_local = key == "helmCharts" and all(map(self.has_chart, chart.select(EACH)))
                    self.references.append(
                        Reference("generator", chart, key, problem="local chart" if is_local else "chart")
                    )
        self.builtins: list[Builtin] = []

    @cached_property
    def inputs(self) -> frozenset[str]:
        """The files that it reads itself, without those of the kustomizations that it includes."""
        files = (reference.target for reference in self.references if reference.is_file)
        return frozenset((*self.paths, *[self.file.path] * self._is_written, *files))

    @cached_property
    def treatment(self) -> Hashable:
        """Equal in any two trees where it does the same to an object, by the same lines."""
        if self._is_edited or self.builtins:
            return self
        return self.file, *self.workspace.files(reference.target for reference in self.targets("patch"))

    @property
    def children(self) -> list[str]:
        return [reference.target for reference in self.references if reference.is_folder]

    @property
    def plugin_files(self) -> list[str]:
        return [entry.target for entry in self.references if entry.role in PLUGIN_ROLES and entry.is_file]

    def chart_folder(self, entry: Located) -> str:
        """Where kustomize looks for the chart of an entry of `helmCharts`, before it would fetch it."""
        name, version = entry.string("name"), entry.string("version")
        home = joined(self.folder, self.root.string("helmGlobals", "chartHome") or "charts")
        return joined(home, f"{name}-{version}/{name}" if version and entry.string("repo") else name)

    def has_chart(self, entry: Located) -> bool:
        return joined(self.chart_folder(entry), "Chart.yaml") in self.workspace.entries

    def targets(self, role: Role) -> list[Reference]:
        return [reference for reference in self.references if reference.role == role and not reference.problem]

    def read_plugins(self) -> None:
        """Completes `references` and `builtins`. A step of its own, so that `plugin_files` can be read in a batch."""
        for role in PLUGIN_ROLES:
            configurations = [located for entry in self.targets(role) for located in self._configurations(entry)]
            for entry in self.root.strings(f"{role}s", EACH):
                if is_inline(entry.value):
                    configurations += entry.embedded()
            for located in configurations:
                kind = string_at(located.value, "kind")  # Unlike all other keys, in this case only.
                if kind == "HelmChartInflationGenerator":
                    self.references.append(Reference(role, located, kind, problem="chart"))
                elif string_at(located.value, "apiVersion") != "builtin" or kind.endswith("List"):
                    self.references.append(Reference(role, located, kind, problem="plugin"))
                else:
                    self.builtins.append(Builtin(role, located))
                    entries = entries_in(located, BUILTIN_FIELDS, self.folder)
                    self.references += (reference_of(entry, self.workspace) for entry in entries)

    def _configurations(self, entry: Reference) -> Iterator[Located]:
        """The objects in a file, or in a folder that only lists files: a patch there could rewrite their paths."""
        paths = [entry.target]
        if entry.is_folder:
            listing = Kustomization(self.workspace, entry.target)
            paths = [reference.target for reference in listing.references if reference.is_file]
            fields = listing.root.value if isinstance(listing.root.value, dict) else {}
            if len(paths) < len(listing.references) or not fields.keys() <= _LISTING_FIELDS:
                self.references.append(entry._replace(is_folder=False, problem="plugin"))
                return
        for file in self.workspace.files(paths):
            yield from documents_of(file)


def read_kustomizations(workspace: Workspace, folders: Collection[str]) -> list[Kustomization]:
    """With their plugins. Each is read once for a tree, however many graphs hold it."""
    known: dict[str, Kustomization] = workspace.cache.memo.kept((Kustomization, workspace), dict)
    fresh = [Kustomization(workspace, folder) for folder in folders if folder not in known]
    workspace.read(path for kustomization in fresh for path in kustomization.plugin_files)
    for kustomization in fresh:
        kustomization.read_plugins()
        known[kustomization.folder] = kustomization
    return [known[folder] for folder in folders]
