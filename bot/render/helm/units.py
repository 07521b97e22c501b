"""Makes a unit of a chart, rendered or not."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from bot.render.helm.build import Build
from bot.render.helm.chart import Chart
from bot.render.helm.failure import failure_of
from bot.render.helm.origin import Rendered, Suspects
from bot.render.helm.setups import Setup
from bot.render.helm.switched_off import idle_dependencies, installed_crds
from bot.render.helm.unrendered import dormant_resources, plain_files, plain_resources
from bot.render.helm.walking import nodes
from bot.render.helm.wording import Wording
from rules.engine.unit import Gap, RenderedChart, Unit
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import objects_in, type_flaw
from rules.lib.yaml.document import Document
from rules.lib.yaml.fields import FieldPath


def plain_unit(chart: Chart, setup: Setup) -> Unit:
    """All that is known without rendering."""
    resources = installed_crds(chart, setup)
    resources += (each for found in plain_files(chart, "templates/") for each in plain_resources(*found))
    unit = Unit("chart", chart.folder, resources, setup.variant, entry=posixpath.join(chart.folder, "Chart.yaml"))
    unit.installer, unit.chart, unit.given = setup.installer, chart, setup.given
    unit.gaps = list(chart.gaps)
    unit.dormant = list(dormant_resources(chart, resources, Wording(chart)))
    return unit


def rendered_unit(build: Build, suspects: Suspects) -> Unit:
    chart, setup = build.helm.chart, build.helm.setup
    if not build.outcome.succeeded:
        unit = plain_unit(chart, setup)
        unit.failure = failure_of(build)
        return unit
    crds = installed_crds(chart, setup)
    static = [each for source in build.plain.values() for each in plain_resources(source.chart, source.name)]
    unit = RenderedChart(
        "chart", chart.folder, crds + static, setup.variant, entry=posixpath.join(chart.folder, "Chart.yaml")
    )
    unit.is_built, unit.created_once, unit.installer = True, set(crds), setup.installer
    unit.chart, unit.given = chart, setup.given
    unit.gaps, unit.idle = list(chart.gaps), idle_dependencies(chart, setup)
    unit.gaps += [Gap(source.at_line(1).path, f"its output is not read: {why}") for source, why in build.unread]
    unit.on_openshift = lambda: rendered_unit(build.on_openshift, suspects) if build.on_openshift else None
    for resource, document in _printed(build, suspects):
        unit.resources.append(resource)
        unit.repeated_keys += [(resource, field) for field in _repeated_keys(document, resource.data)]
    unit.untyped = [
        Resource(output.document.data, output.source.at_line(1).path, Rendered(build, output, (), suspects))
        for output in build.outputs
        if type_flaw(output.document.data)
    ]
    unit.dormant = list(dormant_resources(chart, unit.resources, build.wording))
    return unit


def pair_invented(old: Iterable[Unit], new: Iterable[Unit]) -> None:
    """Settles what only both sides of a render with invented values tell."""
    now = {unit.key: unit for unit in new}
    for before in (unit for unit in old if unit.invented and isinstance(unit, RenderedChart)):
        # What only now comes with these values descends from what others installed, and not from a stub.
        before.dormant = []
        after = now.get(before.key)
        if isinstance(after, RenderedChart) and _for_openshift(before) == _for_openshift(after):
            before.on_openshift = after.on_openshift = lambda: None  # Two renders that could show nothing new.


def _for_openshift(unit: Unit) -> list[object]:
    """What OpenShift judges: pods, roles and its own constraints."""
    granting = [it for it in unit.resources if it.kind.endswith(("Role", "RoleBinding", "SecurityContextConstraints"))]
    grants = [{**it.data, "metadata": it.name} for it in granting]
    return [*grants, *(pod.data for resource in unit.resources for pod in pods_in(resource))]


def _printed(build: Build, suspects: Suspects) -> Iterator[tuple[Resource, Document]]:
    for maker, output in (*((build, each) for each in build.outputs), *build.borrowed):
        path = output.source.at_line(1).path
        for root, data in objects_in(output.document.data):
            yield Resource(data, path, Rendered(maker, output, root, suspects)), output.document


def _repeated_keys(document: Document, data: dict[str, Any]) -> list[FieldPath]:
    """Those that lose a value. Two objects with no `---` between them count once."""
    if {"apiVersion", "kind"} <= {each.key for each in document.duplicates if each.mapping is data}:
        return [("kind",)]
    lost = defaultdict(list)
    for mapping, key, _, _, first_value in document.duplicates:
        if first_value not in (None, {}, [], mapping.get(key)):
            lost[id(mapping)].append(key)
    found = ((*field, key) for field, value in (nodes(data) if lost else ()) for key in lost.get(id(value), ()))
    return list(dict.fromkeys(found))
