"""Finds the values that would install a chart's CRDs, which many charts leave off by default."""

import re
from collections.abc import Collection, Iterator

from bot.render.helm.chart import Chart, data_of, is_template
from bot.render.helm.wording import Wording, conditions_at
from rules.lib.yaml.fields import FieldPath, dig

MOST_SETTINGS_TRIED = 4
_CRD = r"""(?m)^kind:[ \t]*["']?CustomResourceDefinition"""


def crd_switches(outermost: Chart, paths: Collection[str], wording: Wording) -> list[tuple[FieldPath, ...]]:
    """Sets of values to turn on, for the CRDs in the templates at these paths. Some charts refuse two at once."""
    found = tuple(dict.fromkeys(_off_around_crds(outermost, (), paths, wording, outermost)))
    settings = dict.fromkeys([found, *((switch,) for switch in found)] if found else [])
    return list(settings)[:MOST_SETTINGS_TRIED]


def _off_around_crds(
    chart: Chart, root: FieldPath, paths: Collection[str], wording: Wording, outermost: Chart
) -> Iterator[FieldPath]:
    """`root` leads to the chart's values in those of the outermost one."""
    own, outer = (data_of(each.files.get("values.yaml")) for each in (chart, outermost))
    for name in (name for name in chart.files if is_template(name) and chart.files[name].path in paths):
        template = chart.template(name)
        around = [head for crd in re.finditer(_CRD, template.masked) for head in conditions_at(template, crd.start())]
        for chain in re.findall(r"\.Values\.([\w.]+)", wording.mentions(around).text):
            steps = chain.split(".")
            if dig(own, *steps) is False or dig(outer, *root, *steps) is False:
                yield (*root, *steps)
    for subchart in chart.subcharts.values():
        alias = next((found.alias for found in chart.dependencies if found.name == subchart.name), subchart.name)
        yield from _off_around_crds(subchart, (*root, alias), paths, wording, outermost)
