"""Which kustomization includes which, among those near a change."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from bot.render.kustomize.kustomization import Kustomization, read_kustomizations
from bot.render.kustomize.references import Reference, kustomization_paths
from bot.trees.workspace import Workspace
from rules.engine.settings import Standing
from rules.lib.kube.kustomization import Role
from rules.lib.paths import folders_above

# How many kustomizations are read in search of those that include a changed file, besides those above it.
NEAREST = 190
NEAREST_WITH_NONE_ABOVE = 50
MORE_FOR_EACH_FOLDER = 4
# Once one is found to read a changed file, any other may include that one. Up to so many, all are read.
MOST_READ_IN_FULL = 1000


def nearest(folders: Collection[str], touched: Collection[str]) -> list[str]:
    """The folders above touched files, and a bounded number of others: first those that share rare names with them."""
    above = {folder for path in touched for folder in folders_above(path)}
    own = sorted(above.intersection(folders))
    names = {posixpath.basename(folder) for folder in above}
    shared = {folder: names.intersection(folder.split("/")) for folder in folders if folder not in above}
    frequency = Counter(name for found in shared.values() for name in found)
    ranked = sorted(shared, key=lambda f: (-sum(1 / frequency[name] for name in sorted(shared[f])), f.count("/"), f))
    changed_folders = {posixpath.dirname(path) for path in touched}
    bound = (NEAREST if own else NEAREST_WITH_NONE_ABOVE) + MORE_FOR_EACH_FOLDER * len(changed_folders)
    return own + ranked[:bound]


class Top:
    """A kustomization to build, with all that it includes."""

    def __init__(self, members: dict[str, Kustomization]) -> None:
        self.members = members  # By folder, itself first.
        self.kustomization = next(iter(members.values()))
        self.folder = self.kustomization.folder
        self.workspace = self.kustomization.workspace

    @cached_property
    def references(self) -> list[Reference]:
        return [reference for member in self.members.values() for reference in member.references]

    @cached_property
    def inputs(self) -> frozenset[str]:
        return frozenset().union(*(member.inputs for member in self.members.values()))

    def files(self, *roles: Role) -> set[str]:
        return {reference.target for reference in self.references if reference.is_file and reference.role in roles}


class Graph:
    """The kustomizations of one tree, as far as they were read."""

    def __init__(self, workspace: Workspace, folders: Iterable[str], standing: Callable[[str], Standing]) -> None:
        self.workspace = workspace
        self._standing = standing
        self._loaded: dict[str, Kustomization] = {}
        self._readers: dict[str, set[str]] = defaultdict(set)  # For a file, the folders that read it.
        self._parents: dict[str, set[str]] = defaultdict(set)
        self.load(folders)

    def __contains__(self, folder: str) -> bool:
        return folder in self._loaded

    def reads(self, path: str) -> bool:
        return path in self._readers

    def tops_over(self, paths: Iterable[str]) -> set[str]:
        """The tops whose builds read any of the files. A test overlay counts only for a test's own files."""
        read = list(filter(self.reads, paths))
        tops = {folder for folder in self._tops_over(read) if self._standing_of(folder) not in ("test", "vendored")}
        return tops | self._tops_over(path for path in read if self._standing(path) == "test")

    def _standing_of(self, folder: str) -> Standing:
        return self._standing(self._loaded[folder].file.path)

    def _tops_over(self, paths: Iterable[str]) -> set[str]:
        readers = {folder for path in paths for folder in self._readers.get(path, ())}
        tops = {folder for folder in self._reach(readers, upwards=True) if self.is_top(folder)}
        # A cycle has no top, and must be built to be reported.
        return tops | (readers - self._reach(tops, upwards=False).keys())

    def is_top(self, folder: str) -> bool:
        """Users install what only tests and examples include."""
        if folder not in self._loaded:
            return False
        parents = self._parents.get(folder, ())
        is_installed = self._standing_of(folder) == "installed" and not self._loaded[folder].is_component
        return not any(self._standing_of(parent) == "installed" for parent in parents) if is_installed else not parents

    def tops(self, folders: Collection[str]) -> dict[str, Top]:
        """Reads the rest of what the folders include, a level at a time."""
        while unread := [folder for folder in self._reach(folders, upwards=False) if folder not in self._loaded]:
            self.load(unread)
        return {
            folder: Top({member: self._loaded[member] for member in self._reach([folder], upwards=False)})
            for folder in sorted(folders)
        }

    def top_with(self, own: Kustomization) -> Top:
        """Of a kustomization that an installer has edited."""
        members = {own.folder: own}
        for top in self.tops(own.children).values():
            members |= {folder: member for folder, member in top.members.items() if folder != own.folder}
        return Top(members)

    def note_reads(self, paths: Iterable[str]) -> None:
        """Those of a build that is not in the graph."""
        for path in paths:
            self._readers.setdefault(path, set())

    def _reach(self, start: Iterable[str], *, upwards: bool) -> dict[str, None]:
        reached = dict.fromkeys(start)
        waiting = list(reached)
        for folder in waiting:
            children = self._loaded[folder].children if folder in self._loaded else ()
            for neighbour in self._parents.get(folder, ()) if upwards else children:
                if neighbour not in reached:
                    reached[neighbour] = None
                    waiting.append(neighbour)
        return reached

    def load(self, folders: Iterable[str]) -> None:
        unread = (folder for folder in folders if folder not in self._loaded)
        paths = {folder: found for folder in unread if (found := kustomization_paths(self.workspace, folder))}
        self.workspace.read(found[0] for found in paths.values())
        for kustomization in read_kustomizations(self.workspace, paths):
            self._loaded[kustomization.folder] = kustomization
            for path in kustomization.inputs:
                self._readers[path].add(kustomization.folder)
            for child in kustomization.children:
                self._parents[child].add(kustomization.folder)
