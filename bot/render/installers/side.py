"""The installers of one tree, as the kustomizations and the other installers above them leave them."""

import posixpath
from collections.abc import Collection, Iterator
from functools import cache

from bot.config import Config
from bot.render.installers.application_sets import applications_of
from bot.render.installers.argo import application_orders
from bot.render.installers.flux import Flux
from bot.render.installers.helm_charts import inflations
from bot.render.installers.orders import Declared, Named, Order
from bot.render.installers.overlays import installed_kustomization
from bot.render.installers.search import Found
from bot.render.installers.sources import exists
from bot.render.installers.views import view_of
from bot.render.kustomize.graph import Graph, Top
from bot.render.kustomize.kustomization import Kustomization
from bot.render.kustomize.layout import Layout, Placed, TooEntangled
from bot.render.kustomize.references import kustomization_paths
from bot.render.kustomize.replay import replay
from bot.render.kustomize.traced import Traced
from bot.trees.workspace import Workspace
from rules.lib.kube.kustomization import is_kustomization, joined
from rules.lib.kube.located import EACH, Located, documents_of
from rules.lib.yaml.fields import string_at

MOST_LEVELS = 4  # Of installers that install installers.
_KINDS = ("Application", "ApplicationSet", "HelmRelease", "Kustomization", "GitRepository", "ArtifactGenerator")


def _takes_values(content: bytes) -> bool:
    return b"valuesFrom" in content or b"substituteFrom" in content


class Side:
    def __init__(self, workspace: Workspace, found: Found, config: Config) -> None:
        self.workspace = workspace
        contents = workspace.read(found.searched)
        texts = {path: content for path, content in contents.items() if isinstance(content, bytes)}
        self._paths = {path for path in found.paths if not is_kustomization(path)}
        takes_values = workspace.cache.renders.setdefault("takes values", cache(_takes_values))
        if any(map(takes_values, texts.values())):
            self._paths |= {path for path, text in texts.items() if b"ConfigMap" in text and b"data" in text}
        folders = [posixpath.dirname(path) for path in texts if is_kustomization(path)]
        self._graph = Graph(workspace, folders, config.standing)
        self._plain_tops = self._graph.tops([it for it in folders if self._graph.is_top(it)])
        self._tops: dict[object, Top] = {}
        self._layouts: dict[Top, Layout | None] = {}
        self._own: Collection[str] = ()
        self.orders = self.first_orders = self._orders([])

    def follow(self, own: Collection[str]) -> None:
        """Reads the installers again as those of these repositories build them, until that changes nothing."""
        if own == self._own:
            return
        self._own, self.orders, seen = own, self.first_orders, set[object]()
        for _ in range(MOST_LEVELS):
            parents = [order for order in self.orders if self.top_of(order)]
            if (state := {(self._key(order), repr(order.declared.located.value)) for order in parents}) == seen:
                break
            seen, self.orders = set(state), self._orders(parents)

    def is_here(self, named: Named) -> bool:
        return named.source.repository in self._own and not named.source.is_pinned

    def has_folder(self, order: Order) -> bool:
        return self.is_here(order.target) and exists(self.workspace, order.target.path)

    def is_chart(self, order: Order) -> bool:
        if order.is_chart is not None:
            return order.is_chart
        has_chart = posixpath.join(order.target.path, "Chart.yaml") in self.workspace.entries
        return has_chart and not order.settings and not kustomization_paths(self.workspace, order.target.path)

    def top_of(self, order: Order) -> Top | None:
        folder = order.target.path
        if not self.has_folder(order) or self.is_chart(order):
            return None
        if order.installer != "flux" and not kustomization_paths(self.workspace, folder):
            return None
        if (key := self._key(order)) not in self._tops:
            own = installed_kustomization(self.workspace, folder, order.settings, order.target.located)
            self._tops[key] = self._graph.top_with(own)
        return self._tops[key]

    def _key(self, order: Order) -> object:
        settings = repr({key: setting.value for key, setting in order.settings.items()})
        return order.target.path, order.target.located.location, settings

    def _orders(self, parents: list[Order]) -> list[Order]:
        builds: list[tuple[Top, Order | None]] = [(top, it) for it in parents if (top := self.top_of(it))]
        installed = {folder for top, _ in builds for folder in top.members}
        builds += ((top, None) for folder, top in self._plain_tops.items() if folder not in installed)
        objects: list[Declared] = []
        orders: list[Order] = []
        built: set[str] = set()
        for top, parent in builds:
            if layout := self._layout(top):
                built |= top.files("resource", "patch")
                objects += (it for placed in layout.placed for it in self._built(placed, layout, parent))
                for layers in layout.inflating:
                    for order in inflations(layers, top.folder, _inputs(layers, parent)):
                        if parent:
                            order.installer, order.prunes, order.forces = parent.installer, parent.prunes, parent.forces
                        orders.append(order)
        for file in self.workspace.files(sorted(self._paths - built)):
            written = (Located(it.origin, (), it.data, file) for it in file.resources)
            objects += (Declared(each, file.path, (file.path,)) for each in written)
        flux = Flux(objects, self.workspace)
        return orders + [order for declared in objects for order in self._read(declared, flux)]

    def _layout(self, top: Top) -> Layout | None:
        if top not in self._layouts:
            try:
                self._layouts[top] = Layout(top, only=self._paths)
            except (TooEntangled, RecursionError):
                self._layouts[top] = None  # Its own review says so.
        return self._layouts[top]

    def _built(self, placed: Placed, layout: Layout, parent: Order | None) -> Iterator[Declared]:
        written = placed.written
        if written.kind not in (*_KINDS, "ConfigMap"):
            return
        inputs = (written.path, *_inputs(placed.layers, parent))
        if written.kind == "ConfigMap" and is_kustomization(written.path):
            root, _, is_deleted = replay(placed, layout)
            inputs += self._generate(root, placed.layers[0], written.name)
            located = view_of(root)
        else:
            key = _replayed, written, *(layer.treatment for layer in placed.layers)
            located, is_deleted = self.workspace.cache.memo.kept(key, lambda: _replayed(placed, layout))
        if parent and parent.variables:
            located = located._replace(value=parent.variables.filled_in(written, located.value))
        if not is_deleted:
            yield Declared(located, layout.top.folder, inputs)

    def _generate(self, root: Traced, layer: Kustomization, name: str) -> tuple[str, ...]:
        """Gives a generated ConfigMap the data of its files and literals. Returns those files."""
        root.put("data", data := Traced(root.located._replace(value={})))
        paths = []
        for entry in (each for each in layer.root.select("configMapGenerator", EACH) if each.string("name") == name):
            for literal in entry.strings("literals", EACH):
                key, _, value = literal.value.partition("=")
                data.put(key, Traced(literal._replace(value=value.strip("\"'"))))
            for listed in entry.strings("files", EACH):
                key, _, path = listed.value.rpartition("=")
                if file := self.workspace.file(joined(layer.folder, path)):
                    text = (documents_of(file) or [listed])[0]._replace(value=file.text)
                    data.put(key or posixpath.basename(path), Traced(text))
                    paths.append(file.path)
        return tuple(paths)

    def _read(self, declared: Declared, flux: Flux) -> Iterator[Order]:
        match string_at(declared.located.value, "apiVersion").partition("/")[0], declared.kind:
            case "argoproj.io", "Application":
                yield from application_orders(declared)
            case "argoproj.io", "ApplicationSet":
                yield from (it for each in applications_of(declared, self.workspace) for it in application_orders(each))
            case "kustomize.toolkit.fluxcd.io", "Kustomization":
                yield from flux.kustomization(declared)
            case "helm.toolkit.fluxcd.io", "HelmRelease":
                yield from flux.release(declared)


def _replayed(placed: Placed, layout: Layout) -> tuple[Located, bool]:
    """With whether a patch deletes it."""
    root, _, is_deleted = replay(placed, layout)
    return view_of(root), is_deleted


def _inputs(layers: tuple[Kustomization, ...], parent: Order | None) -> tuple[str, ...]:
    patches = (reference.target for layer in layers for reference in layer.targets("patch"))
    above = (*parent.declared.inputs, *parent.inputs) if parent else ()
    return tuple(dict.fromkeys((*(layer.file.path for layer in layers), *patches, *above)))
