"""Where each object of a build is declared, and the kustomizations that it passes through on its way up."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from bot.render.kustomize.graph import Top
from bot.render.kustomize.kustomization import Kustomization
from bot.render.kustomize.patches import Patches, patches_of
from rules.lib.kube.groups import is_custom_group
from rules.lib.kube.located import EACH, Located
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile

MAX_DEPTH = 100
MAX_STEPS = 200_000  # Each object counts once for every kustomization that it passes through.
_GENERATED_KINDS = {"configMapGenerator": "ConfigMap", "secretGenerator": "Secret"}
_NEVER_RENAMED = ("CustomResourceDefinition", "APIService", "Namespace")
_MOST_RENAMES = 1
_RENAMING = re.compile(r"""allowNameChange\W+true|/metadata/name(?![\w/])""")


class TooEntangled(Exception):
    """Bases that include one another twice over double the work at every level."""


class Placed(NamedTuple):
    written: Resource
    located: Located
    layers: tuple[Kustomization, ...]  # Innermost first.

    @property
    def final_name(self) -> str:
        name = self.written.name
        if self.written.kind == "Namespace":
            return next(filter(None, (layer.namespace for layer in reversed(self.layers))), name)
        for layer in self.layers:
            name = renamed(self.written.kind, name, layer)
        return name

    @property
    def final_namespace(self) -> str:
        return next(filter(None, (layer.namespace for layer in reversed(self.layers))), self.written.namespace)


def renamed(kind: str, name: str, layer: Kustomization) -> str:
    return name if kind in _NEVER_RENAMED else layer.prefix + name + layer.suffix


class Layout:
    def __init__(self, top: Top, only: Collection[str] | None = None) -> None:
        """`only` narrows the resource files that are read."""
        self.top = top
        self.inflating: list[tuple[Kustomization, ...]] = []  # Each that has `helmCharts`, and those above it.
        self._only = only
        self._patches: dict[str, Patches] = {}
        self._steps = 0
        self.placed = self._place(top.kustomization, [], ())

    def patches(self, layer: Kustomization) -> Patches:
        if layer.folder not in self._patches:
            self._patches[layer.folder] = patches_of(layer)
        return self._patches[layer.folder]

    @cached_property
    def accounts(self) -> set[tuple[str, str]]:
        """The name and namespace of each ServiceAccount, as written and as each layer leaves them."""
        found = set()
        for written, _, layers in self.placed:
            if written.kind == "ServiceAccount":
                namespaces = [written.namespace or "default", *(layer.namespace for layer in layers)]
                found |= {(written.name, namespace) for namespace in namespaces}
        return found

    @cached_property
    def merges_only_custom_kinds(self) -> bool:
        """Whether it has strategic merge patches, and none for a kind whose lists kustomize knows how to merge."""
        layers = self.top.members.values()
        if any(layer.builtins or any(layer.root.select("openapi")) for layer in layers):
            return False
        kinds = {it.written.kind for it in self.placed if not is_custom_group(it.written.group)}
        patches = (patch for layer in layers for stage in self.patches(layer) for patch in stage)
        merged = [patch for patch in patches if not isinstance(patch.body.value, list)]
        return bool(merged) and not any(patch.may_be_for(kinds) for patch in merged)

    @property
    def has_renaming_patches(self) -> bool:
        """Whether it has so many that names will hardly tell where each object is declared."""
        return sum(len(_RENAMING.findall(layer.file.text)) for layer in self.top.members.values()) > _MOST_RENAMES

    def _place(self, layer: Kustomization, inherited: list[Placed], above: tuple[Kustomization, ...]) -> list[Placed]:
        """A component works on what its includer has gathered so far, which it inherits."""
        if layer in above:
            return inherited
        above = (layer, *above)
        if any(layer.root.select("helmCharts", EACH)):
            self.inflating.append(above)
        if len(above) > MAX_DEPTH or self._steps > MAX_STEPS:
            raise TooEntangled
        placed = list(inherited)
        members = self.top.members  # The layers above a chart come without the folders that they include.
        for reference in layer.targets("resource"):
            if reference.is_folder:
                placed += self._place(members[reference.target], [], above) if reference.target in members else []
            elif (self._only is None or reference.target in self._only) and (
                file := layer.workspace.file(reference.target)
            ):
                placed += _declared(file)
        placed += _generated(layer)
        for reference in layer.targets("component"):
            if reference.is_folder and reference.target in members:
                placed = self._place(members[reference.target], placed, above)
        self._steps += len(placed) + len(layer.references) + 1
        return [entry._replace(layers=(*entry.layers, layer)) for entry in placed]


def _declared(file: SourceFile) -> Iterator[Placed]:
    return (Placed(resource, Located(resource.origin, (), resource.data, file), ()) for resource in file.resources)


def _generated(layer: Kustomization) -> Iterator[Placed]:
    entries = [(kind, entry) for key, kind in _GENERATED_KINDS.items() for entry in layer.root.select(key, EACH)]
    for kind, entry in entries:
        if entry.string("behavior") in ("", "create"):
            metadata = {key: entry.string(key) for key in ("name", "namespace") if entry.string(key)}
            data: dict[str, Any] = {"apiVersion": "v1", "kind": kind, "metadata": metadata}
            yield Placed(Resource(data, layer.file.path, entry.origin), entry._replace(value=data), ())
