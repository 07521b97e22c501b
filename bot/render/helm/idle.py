"""The dependencies that are missing, and would install nothing if they were there."""

from bot.render.helm.chart import Chart, Dependency
from bot.render.helm.common_library import brings_common
from bot.render.helm.setups import Setup
from rules.engine.unit import Gap
from rules.lib.helm.chart import members_of
from rules.lib.helm.values import defaults_of, laid_over
from rules.lib.yaml.fields import dig, string_at


def idle_dependencies(chart: Chart, setup: Setup) -> dict[Gap, str]:
    """A known library, or one that these values switch off under each of its aliases."""
    missing = [dependency for _, each in chart.walk() for dependency in each.missing]
    if not missing:
        return {}
    members = members_of(chart)
    values = laid_over(defaults_of(members), setup.values)
    installed = set()
    for member in members:
        switches = (dig(values, *path) for path in member.switches if path[0] != "tags")
        if next((it for it in switches if isinstance(it, bool)), True):
            installed.add(string_at(member.entry, "name"))
    return {it.gap: it.alias for it in missing if it.name not in installed or _is_library(it)}


def _is_library(dependency: Dependency) -> bool:
    return dependency.name == "common" and brings_common(dependency)
