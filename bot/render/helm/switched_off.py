"""The dependencies that install nothing with a set of values."""

from collections.abc import Iterator
from typing import Any

from bot.render.helm.chart import Chart, Dependency
from bot.render.helm.common_library import brings_common
from bot.render.helm.setups import Setup
from bot.render.helm.unrendered import plain_files, plain_resources
from rules.engine.unit import Gap
from rules.lib.helm.chart import Keys, Member, members_of
from rules.lib.helm.values import defaults_of, laid_over
from rules.lib.kube.resource import Resource
from rules.lib.yaml.fields import dig, string_at


def idle_dependencies(chart: Chart, setup: Setup) -> dict[Gap, str]:
    """Those that are missing, and are a known library or off under each of their aliases."""
    missing = [dependency for _, each in chart.walk() for dependency in each.missing]
    installed = {string_at(member.entry, "name") for member in _installed(chart, setup)} if missing else set()
    return {it.gap: it.alias for it in missing if it.name not in installed or _is_library(it)}


def installed_crds(chart: Chart, setup: Setup) -> list[Resource]:
    """Those in `crds/`. A subchart that is off has its own reviewed only if they are written here."""
    files = list(plain_files(chart, "crds/"))
    if any(each.packed_at for each, _ in files):
        installed = {member.chart for member in _installed(chart, setup)}
        files = [(each, name) for each, name in files if each in installed or not each.packed_at]
    return [crd for found in files for crd in plain_resources(*found)]


def _installed(chart: Chart, setup: Setup) -> Iterator[Member]:
    members = members_of(chart)
    values = laid_over(defaults_of(members), setup.values)
    off: set[Keys] = set()
    for member in members:
        if member.scope[:-1] in off or not _is_on(member, values):
            off.add(member.scope)
        else:
            yield member


def _is_on(member: Member, values: dict[str, Any]) -> bool:
    """The first condition that is set decides, or else any tag."""
    switches = [(path[0] == "tags", it) for path in member.switches if isinstance(it := dig(values, *path), bool)]
    return not switches or (any(it for _, it in switches) if switches[0][0] else switches[0][1])


def _is_library(dependency: Dependency) -> bool:
    return dependency.name == "common" and brings_common(dependency)
