"""Reads Argo CD's Applications."""

import re
from collections.abc import Iterator

from bot.render.installers.orders import Declared, Named, Order, Source
from bot.render.installers.sources import address, is_pin
from bot.render.installers.values import from_mapping, from_setting, from_text, typed
from bot.render.installers.views import at
from bot.render.kustomize.traced import Traced
from rules.lib.helm.values import Given
from rules.lib.kube.kustomization import joined
from rules.lib.kube.located import EACH, Located
from rules.lib.kube.placeholders import is_placeholder, literal
from rules.lib.yaml.fields import dig, strings_at

_AS_IN_KUSTOMIZE = ("namePrefix", "nameSuffix", "namespace", "commonAnnotations", "patches", "components")


def application_orders(declared: Declared) -> Iterator[Order]:
    spec = at(declared.located, "spec")
    sources = list(spec.select("sources", EACH)) or list(spec.select("source"))
    references = {f"${each.string('ref')}": _source(each) for each in sources if each.string("ref")}
    options = strings_at(spec.value, "syncPolicy", "syncOptions")
    for source in sources:
        path = source.string("path")
        if not (path or source.string("chart")) or is_placeholder(path) or dig(source.value, "plugin") is not None:
            continue
        order = Order(declared, "argocd", Named(_source(source), joined("", path.lstrip("/")), at(source, "path")))
        order.is_chart = True if source.string("chart") or dig(source.value, "helm") else None
        order.release = source.string("helm", "releaseName") or declared.name
        order.namespace = literal(source.string("helm", "namespace") or spec.string("destination", "namespace"))
        automated = dig(spec.value, "syncPolicy", "automated")
        order.prunes = automated is None or dig(automated, "prune") is True  # Who syncs by hand may choose to.
        order.forces = {"Force=true", "Replace=true"} <= set(options)
        order.directory = at(source, "directory")
        order.settings = _kustomize_settings(at(source, "kustomize"))
        _add_values(order, at(source, "helm"), references)
        yield order


def _source(source: Located) -> Source:
    if source.string("chart"):
        return Source()
    revision = source.string("targetRevision")
    return Source(address(source.string("repoURL")), is_pin(revision), "" if revision == "HEAD" else revision)


def _add_values(order: Order, helm: Located, references: dict[str, Source]) -> None:
    is_optional = dig(helm.value, "ignoreMissingValueFiles") is True
    for entry in helm.strings("valueFiles", EACH):
        first, _, rest = entry.value.partition("/")
        source, path = (references[first], rest) if first in references else (order.target.source, entry.value)
        if is_placeholder(path) or re.search(r"://|[*?]|^\$", path):
            order.lacks(entry, "a values file whose name the files do not decide")
        else:
            folder = "" if first in references or path.startswith("/") else order.target.path
            order.values.append(Named(source, joined(folder, path.lstrip("/")), entry, is_optional))
    if isinstance(dig(helm.value, "valuesObject"), dict):  # It takes the place of `values`.
        order.values += from_mapping(at(helm, "valuesObject"))
    elif (layers := from_text(at(helm, "values"))) is not None:
        order.values += layers
    else:
        order.lacks(at(helm, "values"), "`values`, which do not parse")
    for parameter in helm.select("parameters", EACH):
        value = at(parameter, "value")
        setting = value.value if dig(parameter.value, "forceString") is True else typed(value.value or "")
        below = [each for each in order.values if isinstance(each, Given)]
        order.values.append(from_setting(parameter.string("name"), setting, value.location, below))
    for parameter in helm.select("fileParameters", EACH):
        order.lacks(parameter, "its `fileParameters`")


def _kustomize_settings(options: Located) -> dict[str, Traced]:
    settings = {key: Traced(at(options, key)) for key in _AS_IN_KUSTOMIZE if dig(options.value, key)}
    if (labels := at(options, "commonLabels")).value:
        entry = {"pairs": labels.value, "includeSelectors": dig(options.value, "labelWithoutSelector") is not True}
        entry["includeTemplates"] = dig(options.value, "labelIncludeTemplates") is True
        settings["labels"] = Traced(labels._replace(value=[entry]))
    if images := [_image(each.value) for each in options.strings("images", EACH)]:
        settings["images"] = Traced(at(options, "images")._replace(value=images))
    replicas = [(each.string("name"), typed(at(each, "count").value)) for each in options.select("replicas", EACH)]
    if counts := [{"name": name, "count": count} for name, count in replicas if isinstance(count, int)]:
        settings["replicas"] = Traced(at(options, "replicas")._replace(value=counts))
    return settings


def _image(text: str) -> dict[str, str]:
    """Of `[OLD=]NAME[:TAG][@DIGEST]`."""
    old, _, new = text.rpartition("=")
    tagged, _, digest = new.partition("@")
    name, tag = found.groups() if (found := re.fullmatch(r"(.*):([^/:]*)", tagged)) else (tagged, "")
    entry = {"name": old or name, "newName": name if old else "", "newTag": tag, "digest": digest}
    return {key: value for key, value in entry.items() if value}
