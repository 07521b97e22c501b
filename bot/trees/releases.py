"""Releases, as tags and as versioned paths."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from bot.trees.workspace import Workspace
from rules.lib.kube.versions import loose_version, version_order
from rules.lib.paths import folders_above
from rules.lib.yaml.fields import dig, string_at

VERSION = r"\d{1,9}\.\d{1,9}\.\d{1,9}(?:-(?:rc|alpha|beta)\.?\d+)?"
MOST_RELEASES = 6  # That one file is compared with. Each costs a listing and a read.

_MINOR_VERSION = r"(?<![\d.])\d{1,9}\.\d{1,9}(?!\.?\d)"
_CSV = r"(?i)(clusterserviceversion|[._-]csv)[^/]*\.ya?ml$"
_TAG = r"(.*?[-/@_]|)[vV]?([0-9]{1,9}(?:\.[0-9]{1,9}){1,3}(?:-[0-9A-Za-z.-]+)?)(?:\+[0-9A-Za-z.-]+)?"
_PREVIEW = r"(?i)(?<![a-z])(rc|alpha|beta|dev|devel|pre|preview|snapshot|nightly|canary|test)(?![a-z])"
_NAMES_NO_COMPONENT = frozenset(("helm", "chart", "charts", "release", "releases", "version"))
# What is released under such a name may ship CRDs from any folder.
_SHIPS_CRDS = frozenset(("operator", "controller", "manager", "crd", "crds", "api", "apis", "bundle"))
_FIRST_YEAR = 1990
_RELEASES_THAT_SUPERSEDE = 5


class Tag(NamedTuple):
    name: str
    component: str  # What stands before the version, or is a word after it. Empty for the whole repository.
    version: str
    is_dated: bool  # `2021.03.01` cannot be held against `v1.2.0`.
    is_preview: bool


def read_tag(name: str) -> Tag | None:
    parts = re.fullmatch(_TAG, name)
    version = loose_version(parts[2]) if parts else None
    if parts is None or version is None:
        return None
    suffix = version.prerelease or ""
    is_preview = bool(re.search(_PREVIEW, suffix))
    component = parts[1][:-1] or (suffix if suffix.isalpha() and not is_preview else "")
    return Tag(name, component, parts[2], version.major >= _FIRST_YEAR, is_preview)


def latest_releases(names: Iterable[str], path: str, workspace: Workspace) -> list[str]:
    """Of tags with the newest commit first, those that may be the latest release of a file. Likeliest first.

    None where too many may be. They need not be ancestors of the change: many projects tag on release branches.
    """
    known = list(filter(None, map(read_tag, names)))
    own, others = _components_of(path, {tag.component for tag in known}, workspace)
    series = _living_series(tag for tag in known if tag.component in own or tag.component in others)
    latest: list[str] = []
    for tags in sorted(series, key=lambda tags: tags[0].component not in own):
        if final := [tag for tag in tags if not tag.is_preview]:
            # They differ after a backport, and where the numbering began again.
            latest += [max(final, key=lambda tag: version_order(tag.version)).name, final[0].name]
        elif tags[0].component in own:
            return []  # The component has had only previews, and people may well run them.
    latest = list(dict.fromkeys(latest))
    return latest if len(latest) <= MOST_RELEASES else []


def _living_series(tags: Iterable[Tag]) -> list[list[Tag]]:
    """Without the ways of naming that were given up: what they shipped went on in the releases that followed."""
    series: defaultdict[tuple[str, bool], list[Tag]] = defaultdict(list)
    releases: Counter[tuple[str, bool]] = Counter()
    is_superseded = False
    for tag in tags:
        key = tag.component, tag.is_dated
        if key in series or not is_superseded:
            series[key].append(tag)
            releases[key] += not tag.is_preview
            is_superseded = is_superseded or releases[key] >= _RELEASES_THAT_SUPERSEDE
    return list(series.values())


def _components_of(path: str, components: set[str], workspace: Workspace) -> tuple[set[str], set[str]]:
    """Those whose releases hold a file for certain, and then those whose releases may."""
    if components <= {""}:
        return set(), components
    above = [folder for folder in folders_above(path) if folder]
    charts = [posixpath.dirname(each) for each in workspace.paths if posixpath.basename(each) == "Chart.yaml"]
    own_charts = [folder for folder in folders_above(path) if folder in charts]
    metadata = workspace.files(posixpath.join(folder, "Chart.yaml") for folder in own_charts)
    names = [string_at(dig([document.data for document in file.documents], 0), "name") for file in metadata]
    own_names = {_words(name) for name in (*names, *above, *map(posixpath.basename, above))} - {()}
    whole = {component for component in components if not _words(component)}
    own = {component for component in components if _words(component) in own_names}
    other_charts = {_words(posixpath.basename(folder)): folder for folder in charts if own_charts}
    siblings = {each: other_charts[_words(each)] for each in components - own - whole if _words(each) in other_charts}
    users = {
        posixpath.dirname(file.path)
        for file in workspace.files(posixpath.join(folder, "Chart.yaml") for folder in siblings.values())
        if any(re.search(rf"file://\S*{re.escape(posixpath.basename(folder))}\b", file.text) for folder in own_charts)
    }
    shipping = {component for component, folder in siblings.items() if folder in users}
    if own:
        return own, whole | shipping
    elsewhere = {each for each in components - whole if workspace.below(each) and _SHIPS_CRDS.isdisjoint(_words(each))}
    return set(), components - elsewhere - siblings.keys() | shipping


def _words(name: str) -> tuple[str, ...]:
    return tuple(word for word in re.findall(r"[a-z0-9]+", name.lower()) if word not in _NAMES_NO_COMPONENT)


def previous_version(path: str, workspace: Workspace) -> str | None:
    """For a path that holds a version, the file that has the next lower one in its place."""
    if csv := _previous_csv(path, workspace):
        depth = next(index for index, step in enumerate(csv.split("/")) if _is_a_release(step))
        this, last = (it.split("/")[depth].lstrip("v") for it in (path, csv))
        rest = (step.replace(this, last) for step in path.split("/")[depth + 1 :])
        namesake = "/".join([*csv.split("/")[: depth + 1], *rest])
        # What was renamed is found through the CSV, and not in a still older release.
        return namesake if namesake in workspace.paths else csv if re.search(_CSV, path) else None
    version = re.search(VERSION, path) or re.search(_MINOR_VERSION, path)
    if not version:
        return None
    pattern = re.compile(f"({version.re.pattern})".join(map(re.escape, path.split(version[0]))))
    own = version_order(version[0])
    earlier = [
        (order, other)
        for other in workspace.below(path[: version.start()].rpartition("/")[0])
        if (found := pattern.fullmatch(other)) and (order := version_order(found[1])) < own
    ]
    return max(earlier)[1] if earlier else None


def _previous_csv(path: str, workspace: Workspace) -> str | None:
    """Of a catalog's bundles, whose folders have versions of every form: `v1.2.0`, `1.2.0-12`, `1.2.0-nightly.3`."""
    steps = path.split("/")
    depth = next((index for index, step in enumerate(steps[:-1]) if _is_a_release(step)), None)
    if depth is None:
        return None
    own = version_order(steps[depth])
    csvs = (it for it in workspace.below("/".join(steps[:depth])) if re.search(_CSV, it))
    folders = ((it.split("/")[depth], it) for it in csvs)
    earlier = [(order, it) for name, it in folders if _is_a_release(name) and (order := version_order(name)) < own]
    return max(earlier)[1] if earlier else None


def _is_a_release(folder: str) -> bool:
    return folder.count(".") >= 2 and loose_version(folder) is not None
