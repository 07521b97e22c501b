"""Changes that only raise a version, as bots make them all day, are spared the renders that would show nothing."""

import posixpath
from typing import Any

from bot.render.helm.chart import METADATA_FILES, Chart, data_of
from bot.render.rendering import Request
from rules.lib.yaml.fields import mapping_at, mappings_at

_LOCKS = ("Chart.lock", "requirements.lock")
_OF_A_RELEASE = ("version", "appVersion", "annotations")


def is_only_released(request: Request, folder: str) -> bool:
    """Whether a chart that is rendered by itself gets a new version and no more."""
    path, sides = posixpath.join(folder, "Chart.yaml"), (request.old, request.new)
    touched = (it for side in sides for it in side.below(folder) if it in request.touched)
    if any(it != path and not it.endswith(".md") for it in touched):
        return False
    old, new = (mapping_at(data_of(side.file(path))) for side in sides)
    is_same = _without(old, *_OF_A_RELEASE) == _without(new, *_OF_A_RELEASE)
    return path in request.touched and is_same and new.get("type") != "library"


def unseen_bump(request: Request, old: Chart, new: Chart) -> str:
    """Why nothing is rendered, if all that changes is the version of a dependency that is not here."""
    listings = {file.path: name for name, file in new.files.items() if name in METADATA_FILES and name in old.files}
    touched = request.touched.intersection((*old.inputs, *new.inputs))
    if any(path not in listings and not path.endswith(_LOCKS) for path in touched):
        return ""
    was = {it.alias: it.version for it in old.missing}
    bumped = [it for it in new.missing if was.get(it.alias, it.version) != it.version]
    names = {it.name for it in bumped}
    if not bumped or any(_apart(old, name, names) != _apart(new, name, names) for name in listings.values()):
        return ""
    return bumped[0].gap.reason


def _apart(chart: Chart, listing: str, bumped: set[str]) -> object:
    """A listing without the versions of these dependencies."""
    data = mapping_at(data_of(chart.files[listing]))
    entries = (it for _, it in mappings_at(data, "dependencies"))
    kept = [_without(it, "version") if str(it.get("name")) in bumped else it for it in entries]
    return _without(data, "dependencies"), kept


def _without(data: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in keys}
