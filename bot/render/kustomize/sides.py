"""Puts the old and the new side together: units, claimed files, and what is skipped."""

import shutil
from collections.abc import Collection, Iterable

from bot.render.kustomize.failure import yaml_inputs
from bot.render.kustomize.fragments import fragments_among
from bot.render.kustomize.graph import Graph, Top, nearest
from bot.render.kustomize.references import kustomization_paths
from bot.render.kustomize.selection import MAX_BUILDS, resource_files, select
from bot.render.kustomize.units import Result, render_all, replay_all
from bot.render.plain import by_folder, read_files
from bot.render.rendering import Rendering, Request
from bot.review.result import Skipped
from bot.trees.workspace import Workspace, has_manifest_suffix

NOT_INSTALLED = (
    "kustomize is not on PATH, so kustomizations and patches are not reviewed;"
    " install it from https://kubectl.docs.kubernetes.io/installation/kustomize/"
)
SWITCHED_OFF = "`render: false` is set, so kustomizations and patches are not reviewed"
TOO_MANY = f"not built: the change reaches more than {MAX_BUILDS} kustomizations"


class Sides:
    def __init__(self, request: Request, folders: Collection[str]) -> None:
        """`folders` are all that hold a kustomization, on either side."""
        self._request = request
        self._folders = folders
        near = [each for each in nearest(folders, request.touched) if not request.config.ignores(self._file_in(each))]
        self._old_graph, self._new_graph = Graph(request.old, near), Graph(request.new, near)
        self._selection = select(self._old_graph, self._new_graph, request.touched)
        self._tops = [*self._selection.old.values(), *self._selection.new.values()]
        self._old, self._new = Rendering(), Rendering()

    def render(self) -> tuple[Rendering, Rendering]:
        request, selection = self._request, self._selection
        manifests = set(filter(has_manifest_suffix, request.touched))
        for workspace, tops in ((request.new, selection.new), (request.old, selection.old)):
            workspace.read(manifests.union(*(top.inputs for top in tops.values())))
        self._new.skipped += [Skipped(self._file_in(folder), TOO_MANY) for folder in selection.left_out]
        self._add_units(self._results())
        self._claim()
        return self._old, self._new

    def _results(self) -> dict[Top, Result]:
        request = self._request
        program = shutil.which("kustomize")
        allowed = [top for top in self._tops if request.config.at(top.kustomization.file.path).render]
        built = allowed if program else []
        replayed = [top for top in self._tops if top not in built]
        resources = resource_files(replayed)
        for path in sorted(_inputs(replayed) - _inputs(built) - resources):
            if path in request.touched and path in request.new.paths:
                is_allowed = any(path in top.inputs for top in allowed)
                self._new.skipped.append(Skipped(path, NOT_INSTALLED if is_allowed else SWITCHED_OFF))
        # Without a build, only a change to the resources themselves is reviewed.
        results = {} if request.touched.isdisjoint(resources) else replay_all(replayed, request.touched)
        return results | (render_all(built, program, request.touched, request.new.cache) if program else {})

    def _add_units(self, results: dict[Top, Result]) -> None:
        self._old.units += [results[top].unit for top in self._selection.old.values() if top in results]
        sound = {unit.path for unit in self._old.units if not unit.failure}
        for unit, skipped in (results[top] for top in self._selection.new.values() if top in results):
            if unit.failure and unit.path in sound:
                # A build that the change breaks is one fault. What can be made out of it would add false ones.
                unit.resources = []
            self._new.units.append(unit)
            self._new.skipped += skipped

    def _claim(self) -> None:
        """Also adds, as plain files, what only one side builds, so that it seems neither new nor gone."""
        old, new, touched = self._request.old, self._request.new, self._request.touched
        sources = sorted(touched.intersection(path for top in self._tops for path in yaml_inputs(top)))
        self._old.files, self._new.files = old.files(sources), new.files(sources)
        read = {path for path in touched if self._old_graph.reads(path) or self._new_graph.reads(path)}
        were_fragments = self._fragments(touched - read, old)
        self._old.claimed = self._new.claimed = read | were_fragments | self._fragments(touched - read, new)

        adopted = {path for path in resource_files(self._selection.new.values()) if not self._old_graph.reads(path)}
        self._old.units += by_folder(old.files(sorted(adopted - self._fragments(adopted, old))))

        vanished = [top for folder, top in self._selection.old.items() if folder not in self._new_graph]
        released = resource_files(vanished) | (resource_files(self._selection.old.values()) & touched) | were_fragments
        released = {path for path in released if not self._new_graph.reads(path)}
        plain = read_files(new, sorted(released - self._fragments(released, new)), old)
        self._new.units += by_folder(plain.files)
        self._new.files += [file for file in plain.files if file.path in touched]
        self._new.skipped += [entry for entry in plain.skipped if entry.path in touched]

    def _fragments(self, paths: Iterable[str], workspace: Workspace) -> set[str]:
        return fragments_among(paths, self._folders, workspace)

    def _file_in(self, folder: str) -> str:
        old, new = self._request.old, self._request.new
        return (kustomization_paths(new, folder) or kustomization_paths(old, folder))[0]


def _inputs(tops: Iterable[Top]) -> set[str]:
    return {path for top in tops for path in top.inputs}
