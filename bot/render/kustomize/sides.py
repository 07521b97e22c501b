"""Puts the old and the new side together: units, claimed files, and what is skipped."""

import posixpath
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable

from bot.render.kustomize.failure import yaml_inputs
from bot.render.kustomize.fragments import fragments_among
from bot.render.kustomize.graph import Graph, Top, nearest
from bot.render.kustomize.references import kustomization_paths
from bot.render.kustomize.selection import MAX_BUILDS, Selection, resource_files, select
from bot.render.kustomize.units import render_all, replay_all
from bot.render.rendering import Rendering, Request
from bot.review.result import Skipped
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.core.resource import Unit

NOT_INSTALLED = (
    "kustomize is not on PATH, so kustomizations and patches are not reviewed;"
    " install it from https://kubectl.docs.kubernetes.io/installation/kustomize/"
)
SWITCHED_OFF = "`render: false` is set, so kustomizations and patches are not reviewed"
TOO_MANY = f"not built: the change reaches more than {MAX_BUILDS} kustomizations"


def render_sides(request: Request, folders: Collection[str]) -> tuple[Rendering, Rendering]:
    """`folders` are all that hold a kustomization, on either side."""
    touched = request.touched
    near = [folder for folder in nearest(folders, touched) if not request.config.ignores(_file_in(folder, request))]
    graphs = Graph(request.old, near), Graph(request.new, near)
    selection = select(*graphs, touched)
    for workspace, tops in ((request.new, selection.new), (request.old, selection.old)):
        workspace.read({*filter(has_manifest_suffix, touched), *(path for top in tops.values() for path in top.inputs)})

    old, new = Rendering(), Rendering()
    read = {path for path in touched if any(graph.reads(path) for graph in graphs)}
    fragments = [fragments_among(touched - read, folders, workspace) for workspace in (request.old, request.new)]
    # A whole object that used to be a fragment is still news.
    old.claimed = new.claimed = read | fragments[1] | (fragments[0] - set(request.new.paths))
    new.skipped += [Skipped(_file_in(folder, request), TOO_MANY) for folder in selection.left_out]

    tops = [*selection.old.values(), *selection.new.values()]
    sources = sorted(touched & {path for top in tops for path in yaml_inputs(top)})
    old.files, new.files = request.old.files(sources), request.new.files(sources)

    program = shutil.which("kustomize")
    allowed = [top for top in tops if request.config.at(top.kustomization.file.path).render]
    built = allowed if program else []
    # Without a build, only a change to the resources themselves is reviewed.
    replayed = [top for top in tops if top not in built]
    resources = {path for top in replayed for path in top.files("resource")}
    unreviewed = {path for top in replayed for path in top.inputs & touched if path not in resources}
    for path in sorted(unreviewed.difference(*(top.inputs for top in built)).intersection(request.new.paths)):
        is_allowed = any(path in top.inputs for top in allowed)
        new.skipped.append(Skipped(path, NOT_INSTALLED if is_allowed else SWITCHED_OFF))

    results = replay_all([] if touched.isdisjoint(resources) else replayed, touched)
    if program:
        results |= render_all(built, program, touched, request.new.cache)
    old.units = [results[top].unit for top in selection.old.values() if top in results]
    new.units = [results[top].unit for top in selection.new.values() if top in results]
    new.skipped += dict.fromkeys(
        entry for top in selection.new.values() if top in results for entry in results[top].skipped
    )
    _settle_failures(old, new)
    _add_plain_units(old, new, request, selection, graphs, folders)
    return old, new


def _file_in(folder: str, request: Request) -> str:
    return (kustomization_paths(request.new, folder) or kustomization_paths(request.old, folder))[0]


def _settle_failures(old: Rendering, new: Rendering) -> None:
    """A build that the change breaks is one fault. What can be made out of it would add false ones."""
    before = {unit.path: unit for unit in old.units}
    told = {
        file.path
        for file in new.files
        if file.parsed.problem or any(document.duplicates for document in file.documents)
    }
    for unit in new.units:
        if unit.failure is None:
            continue
        earlier = before.get(unit.path)
        if earlier and not earlier.failure:
            unit.resources, earlier.resources = [], []
        is_yaml_fault = unit.failure.unparsable or "already defined" in unit.failure.error
        if is_yaml_fault and unit.failure.location.path in told:
            unit.failure = None  # The `yaml/` rules report it.


def _add_plain_units(
    old: Rendering,
    new: Rendering,
    request: Request,
    selection: Selection,
    graphs: tuple[Graph, Graph],
    folders: Collection[str],
) -> None:
    """A file that only one side builds stands as a plain file on the other, so that it is neither new nor gone."""
    adopted = {path for path in resource_files(selection.new) if not graphs[0].reads(path)}
    vanished: dict[str, Top] = {folder: top for folder, top in selection.old.items() if folder not in graphs[1]}
    released = {path for path in resource_files(vanished) | new.claimed if not graphs[1].reads(path)}
    released &= resource_files(selection.old)
    old.units += _plain_units(adopted - fragments_among(adopted, folders, request.old), request.old)
    new.units += _plain_units(released - fragments_among(released, folders, request.new), request.new)


def _plain_units(paths: Iterable[str], workspace: Workspace) -> list[Unit]:
    by_folder = defaultdict(list)
    for file in workspace.files(sorted(paths)):
        by_folder[posixpath.dirname(file.path)] += file.resources
    return [Unit("plain", folder, resources) for folder, resources in by_folder.items()]
