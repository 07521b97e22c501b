"""Reads the entries of a kustomization's `helmCharts`."""

from collections.abc import Iterator

from bot.render.installers.orders import HERE, Declared, Named, Order, Source
from bot.render.installers.values import from_mapping
from bot.render.installers.views import at
from bot.render.kustomize.kustomization import Kustomization
from rules.lib.helm.values import Given
from rules.lib.kube.kustomization import joined
from rules.lib.kube.located import EACH


def inflations(layers: tuple[Kustomization, ...], home: str, inputs: tuple[str, ...]) -> Iterator[Order]:
    """Those of the first of the layers."""
    own = layers[0]
    for entry in own.root.select("helmCharts", EACH):
        name = entry.string("releaseName") or entry.string("name")
        declared = Declared(entry._replace(value={"kind": "helmCharts", "metadata": {"name": name}}), home, inputs)
        folder = own.chart_folder(entry)
        source = HERE
        if entry.string("repo") and not own.has_chart(entry):
            source, folder = Source(), own.folder  # The chart's folder would change with its version.
        order = Order(declared, "kubectl", Named(source, folder, at(entry, "name")), is_chart=True, layers=layers)
        order.release, order.namespace = entry.string("releaseName"), entry.string("namespace") or own.namespace
        first, further = (
            [Named(HERE, joined(own.folder, each.value), each) for each in entry.strings(*steps)]
            for steps in (("valuesFile",), ("additionalValuesFiles", EACH))
        )
        inline, how = from_mapping(at(entry, "valuesInline")), entry.string("valuesMerge")
        if how == "merge" and inline:  # The file wins, and that is the chart's own if none is named.
            first = first or [Named(HERE, joined(folder, "values.yaml"), entry, is_optional=True)]
        ways: dict[str, list[Named | Given]] = {"merge": [*inline, *first], "replace": [*(inline or first)]}
        order.values = [*ways.get(how, [*first, *inline]), *further]
        if source != HERE:  # The kustomization's own review lists a change to the entry.
            order.values = [each for each in order.values if isinstance(each, Named)]
        yield order
