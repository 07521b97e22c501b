"""Reads Flux's Kustomizations and HelmReleases."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from bot.render.installers.orders import Declared, Named, Order, Source
from bot.render.installers.overlays import post_renderer
from bot.render.installers.sources import address
from bot.render.installers.values import from_setting, from_text, typed, with_layers
from bot.render.installers.variables import Variables
from bot.render.installers.views import at
from bot.render.kustomize.traced import Traced
from bot.trees.workspace import Workspace
from rules.lib.helm.values import Given
from rules.lib.kube.kustomization import joined
from rules.lib.kube.located import EACH, Located
from rules.lib.kube.placeholders import holds_encrypted, is_placeholder, literal
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, mapping_at

_AS_IN_KUSTOMIZE = ("namePrefix", "nameSuffix", "patches", "patchesStrategicMerge", "images", "components")


class Flux:
    def __init__(self, objects: Iterable[Declared], workspace: Workspace) -> None:
        self._workspace = workspace
        self._named: defaultdict[tuple[str, str], list[Declared]] = defaultdict(list)
        for each in objects:
            self._named[each.kind, each.name].append(each)
            for artifact in each.located.select("spec", "artifacts", EACH) if each.kind == "ArtifactGenerator" else ():
                self._named["ExternalArtifact", artifact.string("name")].append(each)

    def kustomization(self, declared: Declared) -> Iterator[Order]:
        spec = at(declared.located, "spec")
        if is_placeholder(spec.string("path")) or not spec.string("sourceRef", "name"):
            return
        order = Order(declared, "flux", self._target(declared, at(spec, "sourceRef"), at(spec, "path")), is_chart=False)
        order.prunes, order.forces = (dig(spec.value, key) is True for key in ("prune", "force"))
        order.settings = {key: Traced(at(spec, key)) for key in _AS_IN_KUSTOMIZE if dig(spec.value, key)}
        if literal(spec.string("targetNamespace")):
            order.settings["namespace"] = Traced(at(spec, "targetNamespace"))
        if dig(spec.value, "postBuild"):
            order.variables = self._variables(order, at(spec, "postBuild"))
        yield order

    def release(self, declared: Declared) -> Iterator[Order]:
        spec = at(declared.located, "spec")
        chart = at(spec, "chart", "spec")
        target = Named(Source(), "", chart)
        if chart.string("sourceRef", "kind") == "GitRepository" and literal(chart.string("chart")):
            target = self._target(declared, at(chart, "sourceRef"), at(chart, "chart"))
        order = Order(declared, "helm", target, is_chart=True)
        namespace = spec.string("targetNamespace")
        order.release = spec.string("releaseName") or "-".join(filter(None, (namespace, declared.name)))
        order.namespace = literal(namespace or declared.namespace)
        is_optional = dig(chart.value, "ignoreMissingValuesFiles") is True
        for entry in (*chart.strings("valuesFile"), *chart.strings("valuesFiles", EACH)):
            order.values.append(Named(target.source, joined("", entry.value.lstrip("/")), entry, is_optional))
        references = list(spec.select("valuesFrom", EACH))
        for reference in (each for each in references if not each.string("targetPath")):
            self._add_values(order, reference)
        order.values.append(at(spec, "values"))
        for reference in (each for each in references if each.string("targetPath")):
            self._add_values(order, reference)
        renderers = spec.select("postRenderers", EACH, "kustomize")
        order.layers = tuple(post_renderer(each, self._workspace) for each in renderers)
        yield order

    def _find(self, asker: Declared, reference: Located) -> Declared | None:
        """Of namesakes, such as one for each cluster, the nearest."""
        namespace = reference.string("namespace") or asker.namespace
        named = self._named.get((reference.string("kind"), reference.string("name")), ())
        fitting = (each for each in named if not (namespace and each.namespace) or each.namespace == namespace)
        return max(fitting, key=lambda it: len(posixpath.commonprefix([f"{it.home}/", f"{asker.home}/"])), default=None)

    def _target(self, asker: Declared, reference: Located, path: Located) -> Named:
        folder, found = joined("", literal(path.value).lstrip("/")), self._find(asker, reference)
        if found and found.kind == "ArtifactGenerator":
            return self._copied(found, reference.string("name"), Named(Source(), folder, path))
        if not found:
            return Named(Source(reference.string("name")), folder, path)
        is_pinned = any(found.located.string("spec", "ref", key) for key in ("tag", "semver", "commit"))
        url, branch = found.located.string("spec", "url"), found.located.string("spec", "ref", "branch")
        return Named(Source(address(url), is_pinned, branch), folder, path)

    def _copied(self, generator: Declared, name: str, target: Named) -> Named:
        """Follows a folder that is copied whole into an artifact."""
        spec = at(generator.located, "spec")
        artifacts = (each for each in spec.select("artifacts", EACH) if each.string("name") == name)
        for copy in (copy for artifact in artifacts for copy in artifact.select("copy", EACH)):
            alias, _, pattern = copy.string("from").partition("/")
            to = posixpath.join(copy.string("to").partition("/")[2], "")
            sources = [each for each in spec.select("sources", EACH) if f"@{each.string('alias')}" == alias]
            is_of_git = sources and sources[0].string("kind") == "GitRepository"
            if is_of_git and pattern.endswith("**") and f"{target.path}/".startswith(to):
                path = joined(pattern.removesuffix("**"), target.path[len(to) :])
                return self._target(generator, sources[0], target.located)._replace(path=path)
        return target

    def _data(self, order: Order, reference: Located) -> Located | None:
        found = self._find(order.declared, reference) if reference.string("kind") == "ConfigMap" else None
        if not found or holds_encrypted(found.located.value):
            return None
        order.inputs += found.inputs
        return at(found.located, "data")

    def _add_values(self, order: Order, reference: Located) -> None:
        data = self._data(order, reference)
        text = at(data, reference.string("valuesKey") or "values.yaml") if data else None
        if text and isinstance(text.value, str) and (path := reference.string("targetPath")):
            below = [each for each in with_layers(order.values) if isinstance(each, Given)]
            order.values.append(from_setting(path, typed(text.value), text.location, below))
        elif text and isinstance(text.value, str) and (layers := from_text(text)) is not None:
            order.values += layers
        else:
            kind = reference.string("kind")
            kind = kind if kind.isalnum() else code(kind)
            order.lacks(reference, f"the values in {kind} {code(reference.string('name'))}")

    def _variables(self, order: Order, post_build: Located) -> Variables:
        known: dict[str, Located] = {}
        is_complete = True
        for reference in post_build.select("substituteFrom", EACH):
            if data := self._data(order, reference):
                known |= {name: at(data, name) for name in mapping_at(data.value)}
            else:
                is_complete = False
        known |= {name: at(post_build, "substitute", name) for name in mapping_at(post_build.value, "substitute")}
        texts = {name: located for name, located in known.items() if isinstance(located.value, str)}
        return Variables(texts, is_complete and bool(texts) and len(texts) == len(known))
