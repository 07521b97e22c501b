"""The rest of the repository, as rules may look into it. Cost follows the change, not the repository."""

import heapq
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.core.paths import folders_above
from rules.core.resource import Resource
from rules.core.source import SourceFile

MOST_UNTOUCHED_FILES = 100  # For each search.


class Context:
    """Implements `rules.core.snapshot.Repository`."""

    def __init__(self, workspace: Workspace, touched: Collection[str]) -> None:
        self._workspace = workspace
        self._touched = touched
        self._projects: dict[str, str] = {"": ""}
        self._distances: dict[str, tuple[int, int]] = {}
        self._chosen: dict[tuple[frozenset[str], frozenset[str]], list[SourceFile]] = {}
        self._answers: dict[tuple[frozenset[str], frozenset[str], str], list[SourceFile]] = {}

    @property
    def paths(self) -> Collection[str]:
        return self._workspace.paths

    def below(self, folder: str) -> Sequence[str]:
        return self._workspace.below(folder)

    def files(self, paths: Iterable[str]) -> list[SourceFile]:
        return self._workspace.files(paths)

    def project(self, path: str) -> str:
        folder = posixpath.dirname(path)
        if folder not in self._projects:
            self._projects[folder] = next(above for above in folders_above(path) if self._is_project(above))
        return self._projects[folder]

    def search(self, words: Collection[str], *, near: str, hints: Collection[str] = ()) -> list[SourceFile]:
        project = self.project(near)
        key = frozenset(words), frozenset(hints), project
        if key not in self._answers:
            # One batch serves all the touched projects.
            projects = self._touched_projects if project in self._touched_projects else frozenset([project])
            if (key[1], projects) not in self._chosen:
                self._chosen[key[1], projects] = self.files(self._nearest_untouched(projects, hints))
            touched = self.files(path for path in self.below(project) if path in self._touched_manifests)
            others = (
                file
                for file in self._chosen[key[1], projects]
                if f"/{file.path}".startswith(f"/{project}/") or not project
            )
            files = dict.fromkeys((*touched, *others))
            self._answers[key] = [file for file in files if any(word in file.text for word in words)]
        return self._answers[key]

    def find(self, kinds: Collection[str], *, near: str, hints: Collection[str] = ()) -> list[Resource]:
        files = (file for file in self.search(kinds, near=near, hints=hints) if file.may_hold_manifests)
        return [resource for file in files for resource in file.resources if resource.kind in kinds]

    def _is_project(self, folder: str) -> bool:
        paths = self.paths
        if not folder or f"{folder}/PROJECT" in paths or f"{folder}/go.mod" in paths:
            return True
        is_in_catalog = re.match(r"v?\d+\.\d+", posixpath.basename(folder))
        return bool(is_in_catalog) and f"{folder}/metadata/annotations.yaml" in paths

    @cached_property
    def _touched_manifests(self) -> frozenset[str]:
        return frozenset(filter(has_manifest_suffix, self._touched))

    @cached_property
    def _touched_projects(self) -> frozenset[str]:
        return frozenset(map(self.project, self._touched))

    @cached_property
    def _touched_folders(self) -> frozenset[str]:
        return frozenset(folder for path in self._touched_manifests or self._touched for folder in folders_above(path))

    def _nearest_untouched(self, projects: Collection[str], hints: Collection[str]) -> list[str]:
        is_hinted = re.compile("|".join(map(re.escape, hints)) or "$^").search
        candidates = {path for project in projects for path in self.below(project)} - self._touched_manifests
        return heapq.nsmallest(
            MOST_UNTOUCHED_FILES,
            filter(has_manifest_suffix, candidates),
            key=lambda path: (not is_hinted(path.lower()), self._distance(path), path),
        )

    def _distance(self, path: str) -> tuple[int, int]:
        """Less for a file that shares a deeper folder with the change, then for one less far below that."""
        folder = path.rpartition("/")[0]
        if folder not in self._distances:
            shared = next((above for above in folders_above(path) if above in self._touched_folders), "")
            self._distances[folder] = -(shared.count("/") + bool(shared)), path.count("/")
        return self._distances[folder]
