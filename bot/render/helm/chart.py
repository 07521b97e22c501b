"""A chart as helm would load it, with its subcharts."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from bot.render.helm.template import Template
from bot.trees.workspace import has_manifest_suffix
from rules.engine.unit import Gap
from rules.lib.helm.chart import members_of
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.yaml.fields import mappings_at, string_at
from rules.lib.yaml.text import Location

METADATA_FILES = ("Chart.yaml", "requirements.yaml")


class Dependency(NamedTuple):
    name: str
    alias: str  # Its key in the parent's values.
    repository: str
    location: Location
    version: str = ""  # A constraint.

    @property
    def gap(self) -> Gap:
        """What is not seen while it is missing."""
        reason = f"the dependency {code(self.name)} is not in the repository, and is never fetched"
        return Gap(self.location.path, reason)

    def local_folder(self, chart_folder: str) -> str | None:
        if not self.repository.startswith("file://"):
            return None
        folder = posixpath.normpath(posixpath.join(chart_folder, self.repository.removeprefix("file://")))
        return "" if folder == "." else folder


def data_of(file: SourceFile | None) -> Any:
    return file.documents[0].data if file and file.documents else None


def dependencies_in(file: SourceFile) -> Iterator[Dependency]:
    for at, entry in mappings_at(data_of(file), "dependencies"):
        if name := string_at(entry, "name"):
            location = file.location(*file.documents[0].span(at))
            alias, version = string_at(entry, "alias") or name, str(entry.get("version") or "")
            yield Dependency(name, alias, string_at(entry, "repository"), location, version)


def is_plain(name: str, file: SourceFile) -> bool:
    """Whether a chart's file reaches the cluster exactly as it is written."""
    is_static_template = is_template(name) and "{{" not in file.text
    return has_manifest_suffix(name) and (name.startswith("crds/") or is_static_template)


def is_template(name: str) -> bool:
    """Whether helm installs what this file of a chart prints."""
    is_partial = posixpath.basename(name).startswith("_")
    return name.startswith("templates/") and not is_partial and not name.endswith("NOTES.txt")


_template_of = lru_cache(maxsize=4096)(Template)  # Both sides share most of their files.


@dataclass(eq=False)
class Chart:
    folder: str
    files: dict[str, SourceFile]  # By their name in the chart. Those of subcharts are not among them.
    subcharts: dict[str, "Chart"] = field(default_factory=dict)  # By their folder's name under `charts/`.
    missing: list[Dependency] = field(default_factory=list)
    packed_at: Location | None = None  # For a chart in an archive: the lines that stand for all of it.
    schema: SourceFile | None = None  # Not among `files`: helm would fetch what its `$ref` names.
    memo: dict[str, Any] = field(default_factory=dict)  # What is worked out from its files.
    # The following cover the subcharts too.
    inputs: dict[str, str] = field(default_factory=dict)  # The content id of each path that it was read from.
    gaps: list[Gap] = field(default_factory=list)

    @cached_property
    def name(self) -> str:
        return string_at(data_of(self.files.get("Chart.yaml")), "name")

    @property
    def is_library(self) -> bool:
        return string_at(data_of(self.files.get("Chart.yaml")), "type") == "library"

    @cached_property
    def file_openers(self) -> set[SourceFile]:
        return {file for name, file in self.files.items() if not name.startswith("crds/") and ".Files" in file.text}

    @cached_property
    def dependencies(self) -> list[Dependency]:
        return [found for name in METADATA_FILES if name in self.files for found in dependencies_in(self.files[name])]

    @cached_property
    def overridden_libraries(self) -> set[str]:
        """The places of subcharts' libraries of which it always has an equal itself. Helm reads that one last."""
        own = (it.chart for it in members_of(self) if len(it.scope) == 1 and not it.switches)
        helpers = [it._templates for it in own if isinstance(it, Chart) and it.is_library]
        inner = (found for name, it in self.subcharts.items() for found in list(it.walk(f"charts/{name}/"))[1:])
        return {place for place, it in inner if it.is_library and it._templates in helpers} if helpers else set()

    @property
    def _templates(self) -> dict[str, str]:
        return {name: file.text for name, file in self.files.items() if name.startswith("templates/")}

    def template(self, name: str) -> Template:
        return _template_of(self.files[name])

    def walk(self, place: str = "") -> Iterator[tuple[str, "Chart"]]:
        """Itself and all subcharts, each with the start of its files' paths in the outermost chart."""
        yield place, self
        for name, subchart in self.subcharts.items():
            yield from subchart.walk(f"{place}charts/{name}/")

    def find(self, source: str) -> "Source | None":
        """The file that helm calls `web/charts/cache/templates/a.yaml`, where `cache` may be an alias."""
        steps = source.split("/")[1:]
        charts, aliases = [self], []
        while len(steps) > 2 and steps[0] == "charts":
            _, alias, *steps = steps
            name = next((found.name for found in charts[-1].dependencies if found.alias == alias), alias)
            subchart = next((sub for sub in charts[-1].subcharts.values() if sub.name in (name, alias)), None)
            if subchart is None:
                return None
            charts.append(subchart)
            aliases.append(alias)
        name = "/".join(steps)
        return Source(tuple(charts), tuple(aliases), name) if name in charts[-1].files else None


class Source(NamedTuple):
    """A file of a chart, as one use of that chart sees it."""

    charts: tuple[Chart, ...]  # From the outermost to the one that holds the file.
    aliases: tuple[str, ...]  # The path to its values in those of the outermost chart.
    name: str

    @property
    def chart(self) -> Chart:
        return self.charts[-1]

    @property
    def file(self) -> SourceFile:
        return self.chart.files[self.name]

    @property
    def template(self) -> Template:
        return self.chart.template(self.name)

    def at_line(self, line: int) -> Location:
        line = max(1, min(line, self.file.line_count))
        return self.chart.packed_at or Location(self.file.path, line, line)
