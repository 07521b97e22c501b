"""Tells the remote dependencies that a change leaves alone. What they hold is unseen, and is no part of the change."""

import posixpath
import re
from typing import Any

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Gap
from rules.engine.upstream import is_for_own_clusters
from rules.lib.helm.versions import differ_but_in_versions
from rules.lib.kube.kustomization import joined
from rules.lib.quoting import code
from rules.lib.yaml.fields import dig, mappings_at, string_at, strings_at

_OF_A_CHART = r"the dependency .* is not in the repository, and is never fetched"
_OF_A_KUSTOMIZATION = r"`.*` is remote, and is never fetched"
_OF_A_PLUGIN = r"`.*` is a kustomize plugin or is built by patches, and is never run"
_INFLATED = "the charts of `helmCharts` are never inflated"
_RENDERED_APART = "the charts of `helmCharts` are reviewed as units of their own"


def is_untouched_remote(gap: Gap, old: Snapshot, new: Snapshot) -> bool:
    if gap.reason == _RENDERED_APART:
        return True
    if re.fullmatch(_OF_A_PLUGIN, gap.reason):
        return any(gap in unit.gaps for unit in old.units) and _is_idle_generator(gap.path, new)
    is_of_chart = re.fullmatch(_OF_A_CHART, gap.reason)
    if not (is_of_chart or gap.reason == _INFLATED or re.fullmatch(_OF_A_KUSTOMIZATION, gap.reason)):
        return False
    if not any(gap in unit.gaps for unit in old.units):
        return False
    if is_of_chart:
        was, now = _dependencies(gap, old), _dependencies(gap, new)
        # On the repository's own clusters such a chart stands in for a HelmRelease, and counts like one.
        return was == now or (not differ_but_in_versions("", was, now) and new.shared(is_for_own_clusters))
    # The reason for a remote base quotes its address, so the same gap is the same base.
    return gap.reason != _INFLATED or _inflated(gap, old) == _inflated(gap, new)


def _is_idle_generator(path: str, new: Snapshot) -> bool:
    """One that makes objects out of the files that it lists, as KSOPS does, none of which changes."""
    files = [joined(posixpath.dirname(path), it) for it in strings_at(_data(new, path), "files")]
    return bool(files) and not any(it in new.touched for it in (path, *files))


def _dependencies(gap: Gap, side: Snapshot) -> list[Any]:
    """How the dependency is declared, and the values that it is handed."""
    declared = [
        entry
        for _, entry in mappings_at(_data(side, gap.path), "dependencies")
        if code(string_at(entry, "name")) in gap.reason
    ]
    values = _data(side, posixpath.join(posixpath.dirname(gap.path), "values.yaml"))
    layers = [values, *(given.merged for unit in side.units if gap in unit.gaps for given in unit.given)]
    names = [string_at(entry, "alias") or string_at(entry, "name") for entry in declared]
    return [declared, *(handed for name in names for layer in layers if (handed := dig(layer, name)))]


def _inflated(gap: Gap, side: Snapshot) -> list[Any]:
    charts = [entry for _, entry in mappings_at(_data(side, gap.path), "helmCharts")]
    names = (name for it in charts for name in (string_at(it, "valuesFile"), *strings_at(it, "additionalValuesFiles")))
    paths = (posixpath.normpath(posixpath.join(posixpath.dirname(gap.path), name)) for name in names if name)
    unversioned = [{key: value for key, value in chart.items() if key != "version"} for chart in charts]
    return [unversioned, *(_data(side, path) for path in paths)]


def _data(side: Snapshot, path: str) -> Any:
    files = side.repository.files([path])
    return next((document.data for file in files for document in file.documents), None)
