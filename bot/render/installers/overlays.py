"""Lays an installer's settings over a folder's kustomization, or over what a chart renders."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from bot.render.installers.views import view_of
from bot.render.kustomize.graph import Top
from bot.render.kustomize.kustomization import Kustomization, read_kustomizations
from bot.render.kustomize.layout import Layout, Placed
from bot.render.kustomize.origin import Overlaid
from bot.render.kustomize.references import kustomization_paths
from bot.render.kustomize.replay import replay
from bot.render.kustomize.traced import Traced
from bot.trees.workspace import Workspace, has_manifest_suffix
from rules.engine.unit import RenderedChart, Unit
from rules.lib.kube.address import is_cluster_scoped
from rules.lib.kube.kustomization import is_kustomization
from rules.lib.kube.located import Located
from rules.lib.kube.resource import Conditional, Resource, Templated
from rules.lib.kube.source import SourceFile
from rules.lib.paths import folders_above
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, dig, mapping_at
from rules.lib.yaml.text import Patch


def installed_kustomization(
    workspace: Workspace, folder: str, settings: Mapping[str, Traced], path: Located
) -> Kustomization:
    """Argo CD and Flux edit the folder's own file: lists grow, and other fields are replaced."""
    own = read_kustomizations(workspace, [folder])[0] if kustomization_paths(workspace, folder) else None
    if own and (not settings or own.file.parsed.problem or not isinstance(own.root.value, dict)):
        return own
    root = Traced(own.root if own else path._replace(value={"resources": _listed_by_flux(workspace, folder)}))
    for key, setting in settings.items():
        old = root.at(key)
        if old and isinstance(old.children, list) and isinstance(setting.children, list):
            named = {each.string("name") for each in setting.children} - {""}
            old.children[:] = [each for each in old.children if each.string("name") not in named] + setting.children
        elif old and isinstance(old.children, dict) and isinstance(setting.children, dict):
            old.children.update(setting.children)
        else:
            root.put(key, setting)
    kustomization = Kustomization(workspace, folder, view_of(root))
    kustomization.read_plugins()
    return kustomization


def _listed_by_flux(workspace: Workspace, folder: str) -> list[str]:
    """The manifests at any depth, with a folder that has a kustomization in place of its files."""
    inside = [path for path in workspace.below(folder) if path.endswith((".yaml", ".yml")) or is_kustomization(path)]
    # Flux leaves out `.github/`, and could not build a chart's templates unless told to leave them out too.
    left_out = {posixpath.dirname(path) for path in inside if posixpath.basename(path) == "Chart.yaml"} | {".github"}
    inside = [path for path in inside if left_out.isdisjoint(folders_above(path))]
    built = {posixpath.dirname(path) for path in inside if is_kustomization(path)}
    entries = {next((it for it in reversed([*folders_above(path)]) if it in built), path) for path in inside}
    contents = workspace.read(entries - built)
    kept = (it for it in entries if it in built or _is_manifest(workspace, it, contents.get(it)))
    return sorted(f"./{posixpath.relpath(f'/{path}', f'/{folder}')}" for path in kept)


def _is_manifest(workspace: Workspace, path: str, content: object) -> bool:
    """Flux refuses other YAML, so where there is some, its source leaves that out. What is unreadable may be one."""
    if not isinstance(content, bytes) or re.search(rb"(?m)^apiVersion:", content):
        return not isinstance(content, bytes) or b"kind" in content
    file = workspace.file(path) if b"apiVersion" in content else None  # Values may hold whole objects.
    return bool(file and (file.resources or file.parsed.problem))


def plain_files(workspace: Workspace, folder: str, options: Any) -> frozenset[str]:
    """Those that Argo CD takes from a directory."""

    def matches(name: str, key: str) -> bool:
        globs = str(dig(options, key) or "")
        return any(fnmatchcase(name, glob.strip()) for glob in re.split(r"[{,}]", globs))

    names = {path: path[len(folder) :].lstrip("/") for path in workspace.below(folder) if has_manifest_suffix(path)}
    return frozenset(
        path
        for path, name in names.items()
        if "/" not in name or dig(options, "recurse") is True
        if (not dig(options, "include") or matches(name, "include")) and not matches(name, "exclude")
    )


def post_renderer(settings: Located, workspace: Workspace) -> Kustomization:
    kept = {key: value for key, value in mapping_at(settings.value).items() if key.startswith(("patches", "images"))}
    return Kustomization(workspace, "", settings._replace(value=kept))


def post_render(layers: Sequence[Kustomization], unit: Unit) -> None:
    """Takes a chart's objects through the patches, labels and namespaces of kustomizations."""
    if not layers or unit.invented:
        return
    layout = Layout(Top({layers[0].folder: layers[0]}), only=())
    resources = []
    for resource in unit.resources:
        file = layout.top.workspace.file(resource.path) or SourceFile(resource.path, "")
        placed = Placed(resource, Located(resource.origin, (), resource.data, file), tuple(layers))
        root, _, is_deleted = replay(placed, layout)
        if is_deleted:
            continue
        if resource not in unit.created_once and (data := root.value) != resource.data:
            resource = Resource(data, resource.path, _PostRendered(data, placed, layout), resource.written_name)
        resources.append(resource)
    unit.resources = resources
    if isinstance(unit, RenderedChart):
        unpatched = unit.on_openshift

        def on_openshift() -> Unit | None:
            if other := unpatched():
                post_render(layers, other)
            return other

        unit.on_openshift = on_openshift


class _PostRendered(Overlaid):
    def conditions(self, edits: Sequence[Edit], patch: Patch) -> Iterator[str]:
        origin = self._placed.written.origin
        return origin.conditions(edits, patch) if isinstance(origin, Conditional) else iter(())

    def code_behind(self, field: FieldPath) -> str:
        origin = self._placed.written.origin
        return origin.code_behind(field) if isinstance(origin, Templated) else ""


def default_namespace(namespace: str, unit: Unit) -> None:
    """Of a custom kind it is not known whether it has one."""
    for index, it in enumerate(unit.resources if namespace else ()):
        is_built_in = "." not in it.group or it.group.endswith(".k8s.io")
        if is_built_in and it.name and not it.namespace and not is_cluster_scoped(it.kind):
            data = {**it.data, "metadata": {**it.data["metadata"], "namespace": namespace}}
            unit.resources[index] = Resource(data, it.path, it.origin, it.written_name)
