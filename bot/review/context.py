"""The rest of the repository, as rules may look into it. Cost follows the change, not the repository."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from bot.review.text_search import Sifted, sift
from bot.trees.tree import Unreadable
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.unit import Gap
from rules.lib.kube.answer import Answer, Reach
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.paths import folders_above
from rules.lib.quoting import code

MOST_UNTOUCHED_FILES = 100  # For each search, at first.
SMALL_PROJECT = 500  # Up to so many manifests, a search for hinted files reads the others too.
MOST_HINTED_FILES = 1000
MOST_FILES_WIDENED = 3000
_VENDORED = r"(^|/)(vendor|third_party|node_modules)/"
_CHART_FOLDERS = ("chart", "charts", "helm", "helm-charts")


class _Read(NamedTuple):
    files: list[SourceFile]
    gaps: dict[str, str]  # For each file that was within reach and not read, why not.
    passed_over: list[str]  # For their names. Nearest first.


class Context:
    """Implements `rules.engine.snapshot.Repository`."""

    def __init__(self, workspace: Workspace, touched: Collection[str]) -> None:
        self._workspace = workspace
        self._touched = touched
        self._projects: dict[str, str] = {"": ""}
        self._untouched = cache(self._nearest_untouched)
        self._distances: dict[str, tuple[int, int]] = {}
        self._read: dict[tuple[frozenset[str], frozenset[str], Reach], _Read] = {}
        self._answers: dict[tuple[frozenset[str], frozenset[str], str, Reach], tuple[list[SourceFile], str]] = {}
        self.gaps: list[Gap] = []
        # Of the searches that go by file name: how many files one left unread, by project, and what only text found.
        self.unsearched: dict[str, int] = {}
        self.found_by_text: set[str] = set()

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

    def search(self, words: Collection[str], *, near: str, hints: Collection[str] = ()) -> Answer[SourceFile]:
        look = partial(self._look, frozenset(words), frozenset(hints), self.project(near))
        return Answer(look, partial(self.skip, near))

    def find(self, kinds: Collection[str], *, near: str, hints: Collection[str] = ()) -> Answer[Resource]:
        return self.search(kinds, near=near, hints=hints).each(
            lambda file: (each for each in file.resources if each.kind in kinds) if file.may_hold_manifests else ()
        )

    def skip(self, path: str, reason: str) -> None:
        self.gaps.append(Gap(path, reason))

    def _look(
        self, words: frozenset[str], hints: frozenset[str], project: str, reach: Reach
    ) -> tuple[list[SourceFile], str]:
        def is_inside(path: str) -> bool:
            return not project or path.startswith(f"{project}/")

        key = words, hints, project, reach
        if key not in self._answers:
            # One batch serves all the touched projects.
            is_shared = reach == "near" and project in self._touched_projects
            projects = self._touched_projects if is_shared else frozenset([project])
            if (hints, projects, reach) not in self._read:
                self._read[hints, projects, reach] = self._read_untouched(projects, hints, reach)
            others, gaps, passed_over = self._read[hints, projects, reach]
            others = others + self._among(passed_over, words, project, room=MOST_HINTED_FILES - len(others))
            touched = [path for path in self.below(project) if path in self._touched_manifests]
            files = dict.fromkeys((*self.files(touched), *(file for file in others if is_inside(file.path))))
            gap = next((gap for path, gap in (gaps | self._unreadable(touched)).items() if is_inside(path)), "")
            self._answers[key] = [file for file in files if any(map(file.holds, words))], gap
        return self._answers[key]

    def _among(self, passed_over: list[str], words: Collection[str], project: str, room: int) -> list[SourceFile]:
        is_local = self._workspace.is_local
        found, unsearched = (
            sift(self._workspace, passed_over, words, room) if is_local else Sifted([], len(passed_over))
        )
        self.found_by_text.update(found)
        if unsearched:
            self.unsearched[project] = max(unsearched, self.unsearched.get(project, 0))
        return self.files(found)

    def _is_project(self, folder: str) -> bool:
        paths = self.paths
        if not folder or f"{folder}/PROJECT" in paths:
            return True
        if f"{folder}/go.mod" in paths:  # Among charts, a module only holds their tests.
            return f"{folder}/Chart.yaml" not in paths and posixpath.basename(folder) not in _CHART_FOLDERS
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

    def _read_untouched(self, projects: Collection[str], hints: Collection[str], reach: Reach) -> _Read:
        is_hinted = re.compile("|".join(map(re.escape, hints)) or "$^").search
        untouched = self._untouched(frozenset(projects))
        ranked = sorted(filter(has_manifest_suffix, untouched), key=lambda path: not is_hinted(path.lower()))
        passed_over: list[str] = []
        if reach == "hinted" and len(ranked) > SMALL_PROJECT:
            named = max(MOST_UNTOUCHED_FILES, sum(bool(is_hinted(path.lower())) for path in ranked))
            ranked, passed_over = ranked[:named], ranked[named:]
        most = {"near": MOST_UNTOUCHED_FILES, "hinted": MOST_HINTED_FILES, "all": MOST_FILES_WIDENED}[reach]
        gaps = dict.fromkeys(ranked[most:], f"the search stops at {most:,} files")
        closed = self._workspace.closed_folders.intersection(untouched)
        gaps |= {path: f"the folder {code(path)} cannot be read" for path in closed}
        return _Read(self.files(ranked[:most]), gaps | self._unreadable(ranked[:most]), passed_over)

    def _nearest_untouched(self, projects: frozenset[str]) -> list[str]:
        """The manifests, and the folders that may hide some."""
        paths = {path for project in projects for path in self.below(project)} - self._touched_manifests
        kept = (path for path in paths if has_manifest_suffix(path) or path in self._workspace.closed_folders)
        return sorted(kept, key=lambda path: (self._distance(path), path))

    def _unreadable(self, paths: Collection[str]) -> dict[str, str]:
        """A link that leads nowhere hides nothing, and a vendored file nothing of this project."""
        own = (path for path in paths if not re.search(_VENDORED, path))
        contents = self._workspace.read(path for path in own if not self._workspace.entries[path].is_link)
        return {path: f"{code(path)}: {it.reason}" for path, it in contents.items() if isinstance(it, Unreadable)}

    def _distance(self, path: str) -> tuple[int, int]:
        """Less for a file that shares a deeper folder with the change, then for one less far below that."""
        folder = path.rpartition("/")[0]
        if folder not in self._distances:
            shared = next((above for above in folders_above(path) if above in self._touched_folders), "")
            self._distances[folder] = -(shared.count("/") + bool(shared)), path.count("/")
        return self._distances[folder]
