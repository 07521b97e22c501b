"""What can be said of a chart without helm: its plain files, and the objects whose version is written out."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from bot.render.helm.chart import Chart, is_plain, is_template
from bot.render.helm.template import Action, Template
from bot.render.helm.wording import Wording, conditions_at
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile, objects_in
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.edits import Edit, Set
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location, Patch, Splice

_HEADER = lazy_pattern(
    r"""(?m)^\x01*(?:(?P<separator>---)|(?P<key>apiVersion|kind|metadata|[ ]{2}name|\w+):
        [ \t]*(?:["']?(?P<value>[\w./-]++)["']?[ \t\x01]*(?:[ ]\#.*)?\r?$)?)""",
    re.VERBOSE,
)
_INCLUDE = lazy_pattern(r'\b(?:include|template)\s+"[^"]+"')
_VERSION_TEST = lazy_pattern(r"semver|lookup|(?i:capabilities|(kube|kubernetes|k8s|api)_?version)")


class Packed(NamedTuple):
    """The origin of all that is in an archive."""

    location: Location

    def locate(self, field: FieldPath) -> Location:
        return self.location

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        return iter(())


class VersionLine(NamedTuple):
    """The origin of an object of which only the `apiVersion` line is known."""

    file: SourceFile
    start: int
    end: int

    def locate(self, field: FieldPath) -> Location:
        return self.file.location(self.start, self.end)

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        match edits:
            case [Set(("apiVersion",), str(version))]:
                yield self.file.patch([Splice(self.start, self.end, version)])


class _Object(NamedTuple):
    data: dict[str, Any]
    origin: VersionLine


def plain_resources(chart: Chart, name: str) -> list[Resource]:
    written = chart.files[name].resources
    if location := chart.packed_at:
        return [Resource(resource.data, location.path, Packed(location)) for resource in written]
    # A copy for each unit, since rules look a resource's unit up by identity.
    return [Resource(resource.data, resource.path, resource.origin) for resource in written]


def plain_files(outermost: Chart, folder: str) -> Iterator[tuple[Chart, str]]:
    """The files under `crds/` or `templates/`, of a chart and its subcharts, that need no rendering."""
    for _, chart in outermost.walk():
        yield from ((chart, n) for n, file in chart.files.items() if n.startswith(folder) and is_plain(n, file))


def dormant_resources(outermost: Chart, rendered: Collection[Resource], wording: Wording) -> Iterator[Resource]:
    """The objects that are not among those rendered, unless the chart tests for their version first."""
    printed = Counter((resource.path, resource.api_version, resource.kind) for resource in rendered)
    known: dict[Template, list[_Object]] = outermost.memo.setdefault("unguarded", {})
    for _, chart in outermost.walk():
        for name in () if chart.packed_at or chart.is_library else filter(is_template, chart.files):
            path, ordinals = chart.files[name].path, Counter[str]()
            template = chart.template(name)
            if template not in known:
                known[template] = list(_unguarded_objects(template, wording))
            for data, origin in known[template]:
                key = path, data["apiVersion"], data["kind"]
                printed[key] -= 1
                ordinals[data["kind"]] += 1
                if printed[key] < 0:
                    own_name = data.get("metadata", {}).get("name")
                    resource = Resource(data, path, origin, own_name or f"{name} {ordinals[data['kind']]}")
                    resource.is_dormant = True
                    yield resource


def _unguarded_objects(template: Template, wording: Wording) -> Iterator[_Object]:
    for headers in _documents(template):
        kinds = [header for header in headers if header["key"] == "kind"]
        for version in (header for header in headers if header["key"] == "apiVersion" and header["value"]):
            scope = template.scope_at(version.start("key"))
            kind = _belonging_to(version, kinds, template)
            conditions = conditions_at(template, version.start("key"))
            is_a_choice = bool(scope.heads) and not any(scope in template.scope_at(it.end()).chain() for it in kinds)
            if kind is None or is_a_choice or scope.defined_name or _may_test_version(conditions, wording):
                continue
            data: dict[str, Any] = {"apiVersion": version["value"], "kind": kind}
            if name := _name_after(version, headers):
                data["metadata"] = {"name": name}
            if any(objects_in(data)):
                yield _Object(data, VersionLine(template.file, *version.span("value")))


def _may_test_version(conditions: list[tuple[Template, Action]], wording: Wording) -> bool:
    """A helper that is not here, such as one of a missing dependency, may."""
    text = wording.mentions(conditions).text
    includes = [Action(0, 0, include, "", False) for include in _INCLUDE.findall(text)]
    return bool(_VERSION_TEST.search(text)) or len(list(wording.included_by(includes))) < len(includes)


@lru_cache(maxsize=4096)
def _documents(template: Template) -> list[list[re.Match[str]]]:
    """For each document, the lines at its left margin and those that may hold its name."""
    documents: list[list[re.Match[str]]] = [[]]
    for header in _HEADER.finditer(template.masked):
        if header["separator"] or len(documents[-1]) > 200:
            documents.append([])
        else:
            documents[-1].append(header)
    return documents


def _belonging_to(version: re.Match[str], kinds: list[re.Match[str]], template: Template) -> str | None:
    """The nearest `kind` that is not in another branch than the version."""
    own = template.scope_at(version.start("key"))
    others = {id(scope.heads): scope for scope in own.chain()}
    for kind in sorted(
        kinds, key=lambda kind: (template.scope_at(kind.end()) is not own, abs(kind.start() - version.start()))
    ):
        if all(others.get(id(scope.heads), scope) is scope for scope in template.scope_at(kind.start("key")).chain()):
            return kind["value"]
    return None


def _name_after(version: re.Match[str], headers: list[re.Match[str]]) -> str | None:
    later = [header for header in headers if header.start() > version.start()]
    return next((b["value"] for a, b in pairwise(later) if a["key"] == "metadata" and b["key"] == "  name"), None)
