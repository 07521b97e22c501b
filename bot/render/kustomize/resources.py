"""Turns a build, or failing that the written files, into resources that know their origin."""

from collections import defaultdict
from typing import Any

from bot.render.kustomize.build import Build
from bot.render.kustomize.layout import Layout, Placed
from bot.render.kustomize.origin import Overlaid
from bot.render.kustomize.replay import replay
from bot.render.kustomize.schemas import with_schemas
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig, string_at

_MOST_REPLAYED = 4  # Of namesakes, to learn which of them a patch deletes.


def built_resources(build: Build, layout: Layout) -> list[Resource]:
    declarations = _Declarations(layout, build)
    resources = []
    for data, source in build.objects:
        data = with_schemas(data, layout.top.workspace)
        resources.append(_resource(data, declarations.of(data, source), layout))
    return resources


def is_traceable(build: Build, layout: Layout) -> bool:
    """Whether kinds and names alone tell where each object of a build is declared."""
    declarations = _Declarations(layout, build)
    return all(declarations.is_plain(data) for data, _ in build.objects)


def replayed_resources(layout: Layout) -> list[Resource]:
    """The resources as written, with what patches and `namespace:` supply, so that its lack is no false alarm."""
    resources = []
    for placed in layout.placed:
        root, _, is_deleted = replay(placed, layout)
        data = root.value
        if not is_deleted and dig(data, "metadata", "annotations", "config.kubernetes.io/local-config") != "true":
            resources.append(_resource(data, placed, layout))
    return resources


def _resource(data: dict[str, Any], placed: Placed, layout: Layout) -> Resource:
    written = placed.written
    data = written.data if data == written.data else data
    return Resource(data, written.path, Overlaid(data, placed, layout), written.name)


class _Declarations:
    """Finds which written object a built one came from. kustomize names only the file, and not always that."""

    def __init__(self, layout: Layout, build: Build) -> None:
        self._layout, self._build, self._top = layout, build, layout.top.kustomization
        self._exact: dict[tuple[str, ...], list[Placed]] = defaultdict(list)
        self._groups: dict[tuple[str, str], list[Placed]] = defaultdict(list)
        self._unclaimed: dict[str, list[Placed]] = {}
        for placed in layout.placed:
            kind, name = placed.written.kind, placed.final_name
            for path in (placed.written.path, ""):
                self._exact[path, kind, name, placed.final_namespace].append(placed)
                self._exact[path, kind, name].append(placed)
                self._groups[path, kind].append(placed)
            self._groups[placed.written.path, ""].append(placed)

    def is_plain(self, data: dict[str, Any]) -> bool:
        return len(self._namesakes(data, "") or self._left_over(string_at(data, "kind"))) == 1

    def _left_over(self, kind: str) -> list[Placed]:
        """What the only renamed object of a kind may be."""
        if kind not in self._unclaimed:
            found = [self._namesakes(data, "") for data, _ in self._build.objects if data.get("kind") == kind]
            claimed = {id(placed) for namesakes in found for placed in namesakes}
            left = [it for it in self._groups["", kind] if id(it) not in claimed] if found.count([]) == 1 else []
            self._unclaimed[kind] = self._undeleted(left)
        return self._unclaimed[kind]

    def _undeleted(self, candidates: list[Placed]) -> list[Placed]:
        if not 1 < len(candidates) <= _MOST_REPLAYED:
            return candidates
        return [it for it in candidates if not replay(it, self._layout).is_deleted] or candidates

    def _namesakes(self, data: dict[str, Any], path: str) -> list[Placed]:
        kind, namespace = string_at(data, "kind"), string_at(data, "metadata", "namespace")
        names = string_at(data, "metadata", "name"), _unhashed_name(data)
        keys = (key for name in names for key in ((path, kind, name, namespace), (path, kind, name)))
        return self._undeleted(next(filter(None, map(self._exact.get, keys)), []))

    def of(self, data: dict[str, Any], source: str) -> Placed:
        kind, name = string_at(data, "kind"), string_at(data, "metadata", "name")
        for path in (source, ""):
            if namesakes := self._namesakes(data, path):
                return namesakes[0]
            # A patch or a plugin renamed it.
            if path and (group := self._groups.get((path, kind)) or self._groups.get((path, ""))):
                return max(group, key=lambda placed: len(placed.written.name) * (placed.written.name in name))
        if not source and len(left := self._left_over(kind)) == 1:
            return left[0]
        root = self._top.root
        identity = {"kind": kind, "metadata": {"name": _unhashed_name(data)}}
        return Placed(Resource(identity, root.file.path, root.origin), root._replace(value=identity), ())


def _unhashed_name(data: dict[str, Any]) -> str:
    name = string_at(data, "metadata", "name")
    return name.rpartition("-")[0] if string_at(data, "kind") in ("ConfigMap", "Secret") else name
