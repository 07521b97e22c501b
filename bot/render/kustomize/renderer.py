"""Puts the old and the new side together: units, claimed files, and gaps."""

import shutil
from collections.abc import Collection, Iterable
from functools import cache

from bot.render.kustomize.failure import yaml_inputs
from bot.render.kustomize.fragments import fragments_among
from bot.render.kustomize.graph import MOST_READ_IN_FULL, Graph, Top, nearest
from bot.render.kustomize.references import kustomization_paths
from bot.render.kustomize.selection import is_rebuilt_for_bundle, key_of, resource_files, select, with_installs
from bot.render.kustomize.units import render_all, replay_all
from bot.render.plain import by_folder, read_files
from bot.render.rendering import Rendering, Request
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.unit import Gap, Unit

MAX_BUILDS = 500
NOT_INSTALLED = (
    "kustomize is not on PATH, nor is kubectl, so kustomizations are not built, and patches are not reviewed;"
    " install it from https://kubectl.docs.kubernetes.io/installation/kustomize/"
)
SWITCHED_OFF = "`render: false` is set, so kustomizations and patches are not reviewed"
TOO_MANY = f"the change reaches more than {MAX_BUILDS} kustomizations, so this file is not reviewed in all of them"
NOT_ALL_READ = f"there are more than {MOST_READ_IN_FULL:,} kustomizations, so some that include this file may be missed"


class Renderer:
    def __init__(self, request: Request, folders: Collection[str]) -> None:
        """`folders` are all that hold a kustomization, on either side."""
        self._request = request
        self._folders = folders
        self._old, self._new = Rendering(), Rendering()
        near = self._not_ignored(nearest(folders, request.touched))
        standing = cache(request.config.standing)
        self._old_graph, self._new_graph = Graph(request.old, near, standing), Graph(request.new, near, standing)
        self._read_further(near)
        selection = select(self._old_graph, self._new_graph, request.touched)
        self._selection = with_installs(selection, self._old_graph, request.installs, request.touched)
        for graph, installs in (self._old_graph, request.installs.old), (self._new_graph, request.installs.new):
            graph.note_reads(path for install in installs if install.top for path in install.top.inputs)
        self._tops = [*self._selection.old.values(), *self._selection.new.values()]

    def _not_ignored(self, folders: Iterable[str]) -> list[str]:
        return [folder for folder in folders if not self._request.config.ignores(self._file_in(folder))]

    def _read_further(self, near: Collection[str]) -> None:
        graphs = self._old_graph, self._new_graph
        included = sorted(path for path in self._request.touched if any(graph.reads(path) for graph in graphs))
        others = self._not_ignored(sorted(set(self._folders).difference(near))) if included else []
        if others and len(near) + len(others) > MOST_READ_IN_FULL:
            self._new.gaps += [Gap(path, NOT_ALL_READ) for path in included]
        else:
            for graph in graphs:
                graph.load(others)

    def render(self) -> tuple[Rendering, Rendering]:
        request, selection = self._request, self._selection
        manifests = set(filter(has_manifest_suffix, request.touched))
        for workspace, tops in ((request.new, selection.new), (request.old, selection.old)):
            workspace.read(manifests.union(*(top.inputs for top in tops.values())))
        self._add_units(self._built())
        self._add_sources()
        self._claim()
        return self._old, self._new

    def _built(self) -> dict[Top, Unit]:
        touched = self._request.touched
        program = shutil.which("kustomize") or shutil.which("kubectl")
        within_limit = set(sorted({top.folder for top in self._tops})[:MAX_BUILDS])
        obstacles = {}
        for top in self._tops:
            if not self._request.config.at(top.kustomization.file.path).render:
                obstacles[top] = SWITCHED_OFF
            elif not program:
                obstacles[top] = NOT_INSTALLED
            elif top.folder not in within_limit:
                obstacles[top] = TOO_MANY
        built = [top for top in self._tops if top not in obstacles]
        # Without a build, only a change to the resources themselves is reviewed.
        resources = resource_files(obstacles)
        kept_resources = {path for path in resources if path in self._request.new.paths}
        for top, reason in obstacles.items():
            # Who has switched builds off knows that resource files are reviewed without one.
            unreviewed = (top.inputs & touched) - (kept_resources if reason == SWITCHED_OFF else set())
            is_still_built = top.folder in self._new_graph  # Then deleting one of its files may break it.
            self._new.gaps += [
                Gap(path, reason) for path in sorted(unreviewed) if is_still_built or path in self._request.new.paths
            ]
        units = {} if touched.isdisjoint(resources) else replay_all(list(obstacles), touched)
        return units | (render_all(built, program, touched, self._request.new.cache) if program else {})

    def _add_units(self, units: dict[Top, Unit]) -> None:
        installs = self._request.installs
        for tops, side in (self._selection.old, installs.old), (self._selection.new, installs.new):
            for install in side:
                if (top := tops.get(key_of(install))) and top in units:
                    units[top].variant = install.variant
                    install.finish(units[top])
        for top in self._selection.new.values():
            if top in units and is_rebuilt_for_bundle(top, self._request.touched):
                units[top].is_applied = False
        before = {units[top].key: units[top] for top in self._selection.old.values() if top in units}
        self._old.units += before.values()
        for unit in (units[top] for top in self._selection.new.values() if top in units):
            earlier = before.get(unit.key)
            if earlier and unit.failure and not earlier.failure:
                # A build that the change breaks is one fault. What can be made out of it would add false ones.
                unit.resources = []
            self._new.units.append(unit)

    def _add_sources(self) -> None:
        """Hands the touched YAML to the `yaml/` rules, but for what is no YAML yet or cannot be read."""
        old, new, touched = self._request.old, self._request.new, self._request.touched
        sources = touched.intersection(path for top in self._tops for path in yaml_inputs(top))
        passed_over = read_files(new, sources, old).gaps
        self._new.gaps += passed_over
        readable = sorted(sources.difference(entry.path for entry in passed_over))
        self._old.files, self._new.files = old.files(readable), new.files(readable)

    def _claim(self) -> None:
        """Also adds, as plain files, what only one side builds, so that it seems neither new nor gone."""
        old, new, touched = self._request.old, self._request.new, self._request.touched
        read = {path for path in touched if self._old_graph.reads(path) or self._new_graph.reads(path)}
        were_fragments = self._fragments(touched - read, old)
        self._old.claimed = self._new.claimed = read | were_fragments | self._fragments(touched - read, new)

        adopted = {path for path in _declaring(self._new.units) if not self._old_graph.reads(path)}
        vanished = _declaring(unit for unit in self._old.units if unit.path not in self._new_graph)
        dropped = vanished | were_fragments | (resource_files(self._selection.old.values()) & touched)
        released = {path for path in dropped if not self._new_graph.reads(path)}

        self._old.units += by_folder(old.files(sorted(adopted - self._fragments(adopted, old))))
        plain = read_files(new, sorted(released - self._fragments(released, new)), old)
        self._new.units += by_folder(plain.files)
        self._new.files += [file for file in plain.files if file.path in touched]
        self._new.gaps += [entry for entry in plain.gaps if entry.path in touched]

    def _fragments(self, paths: Iterable[str], workspace: Workspace) -> set[str]:
        return fragments_among(paths, self._folders, workspace)

    def _file_in(self, folder: str) -> str:
        old, new = self._request.old, self._request.new
        return (kustomization_paths(new, folder) or kustomization_paths(old, folder))[0]


def _declaring(units: Iterable[Unit]) -> set[str]:
    return {resource.path for unit in units for resource in unit.resources}
