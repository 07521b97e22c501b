"""A chart as the rules see it."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, Protocol

from rules.lib.kube.constraints import satisfies
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import dig, list_at, mappings_at, string_at, strings_at
from rules.lib.yaml.text import Location

Keys = tuple[str, ...]
MOST_MEMBERS = 400  # Aliases of aliases multiply.


class Chart(Protocol):
    @property
    def folder(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def is_library(self) -> bool: ...
    @property
    def files(self) -> Mapping[str, SourceFile]: ...
    @property
    def schema(self) -> SourceFile | None: ...
    @property
    def subcharts(self) -> Mapping[str, "Chart"]: ...
    @property
    def packed_at(self) -> Location | None: ...
    @property
    def gaps(self) -> Sequence[tuple[str, str]]: ...
    @property
    def memo(self) -> dict[str, Any]: ...


class Member(NamedTuple):
    """The outermost chart, or one use of a dependency."""

    chart: Chart | None  # None for a dependency that is not in the repository.
    scope: Keys  # Where its values lie in those of the outermost chart.
    entry: Mapping[str, Any]  # What its parent's `dependencies` say of it.

    @property
    def switches(self) -> list[Keys]:
        """The values that decide whether it is installed: its conditions, then its tags."""
        conditions = filter(None, map(str.strip, string_at(self.entry, "condition").split(",")))
        tags = [("tags", tag) for tag in strings_at(self.entry, "tags")]
        return [*((*self.scope[:-1], *each.split(".")) for each in conditions), *tags]

    @property
    def is_stale(self) -> bool:
        """Whether it is a packed version that its parent no longer asks for, and that a release fetches anew."""
        wanted = str(self.entry.get("version") or "*")
        return bool(self.chart and self.chart.packed_at and not satisfies(version_of(self.chart), wanted))

    @property
    def imports(self) -> Iterator[tuple[Keys, Keys]]:
        """From where in its values, and to where in its parent's."""
        for each in list_at(self.entry, "import-values"):
            child, parent = f"exports.{each}", ""
            if isinstance(each, dict):
                child, parent = string_at(each, "child"), string_at(each, "parent")
            yield (*self.scope, *filter(None, child.split("."))), (*self.scope[:-1], *filter(None, parent.split(".")))


def content_of(chart: Chart, name: str) -> Any:
    file = chart.files.get(name)
    return file.documents[0].data if file and file.documents else None


def version_of(chart: Chart) -> str:
    return str(dig(content_of(chart, "Chart.yaml"), "version") or "")


def described(chart: Chart, path: Sequence[str | int]) -> Any:
    """What its schema says of a value, where that is written in place."""
    documents = chart.schema.documents if chart.schema else []
    return dig(documents[0].data, *(step for key in path for step in ("properties", key))) if documents else None


def members_of(chart: Chart) -> list[Member]:
    """Each parent before its dependencies."""
    return list(islice(_members(Member(chart, (), {})), MOST_MEMBERS))


def lies_in(chart: Chart, outermost: Chart) -> bool:
    """Whether its files are written in the other's folder."""
    return not chart.packed_at and f"{chart.folder}/".startswith(f"{outermost.folder}/".lstrip("/"))


def _members(member: Member) -> Iterator[Member]:
    yield member
    if not (chart := member.chart):
        return
    listings = (content_of(chart, name) for name in ("Chart.yaml", "requirements.yaml"))
    entries = [entry for listing in listings for _, entry in mappings_at(listing, "dependencies")]
    by_name = {subchart.name: subchart for subchart in chart.subcharts.values()}
    listed = {string_at(entry, "name") for entry in entries}
    for entry in (*entries, *({"name": name} for name in by_name if name not in listed)):
        if name := string_at(entry, "name"):
            yield from _members(Member(by_name.get(name), (*member.scope, string_at(entry, "alias") or name), entry))
