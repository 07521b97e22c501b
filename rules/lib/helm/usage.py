"""Which values a chart reads, with its subcharts, in every branch."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from rules.lib.gotemplate.flow import Flow
from rules.lib.gotemplate.nodes import Tree
from rules.lib.gotemplate.records import Called, Read, Run
from rules.lib.gotemplate.syntax import parse
from rules.lib.gotemplate.terms import ANY, Constant, Context, Path, contents, parts
from rules.lib.helm.chart import MOST_MEMBERS, Chart, Keys, content_of, members_of
from rules.lib.helm.values import defaults_of
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location

_trees: WeakKeyDictionary[SourceFile, Tree] = WeakKeyDictionary()


class Home(NamedTuple):
    """Where a template is written."""

    chart: Chart
    file: SourceFile
    field: FieldPath | None = None  # For one that is a string in a values file.


class Usage:
    def __init__(self, chart: Chart) -> None:
        self.chart, self.members = chart, members_of(chart)
        self.homes: dict[Tree, Home] = {}
        self._scopes = {member.scope for member in self.members}
        present = [(member.chart, member.scope) for member in self.members if member.chart]
        # A chart's own helper replaces a subchart's of the same name.
        templates = {each: self._templates(each) for each, _ in reversed(present)}
        self.flow = Flow(tree for trees in templates.values() for tree in trees)
        for each, scope in present:
            for tree in () if each.is_library else templates[each]:
                if not posixpath.basename(tree.name).startswith("_"):
                    self.flow.follow(tree, scope)
        self._unfollowed = list(self.flow.unfollowed)
        if self._unfollowed or any(called.function == "tpl" for called in self.flow.calls):
            for each, scope in present:
                self._follow_texts(each, scope)
        self.reads = list(self.flow.reads)  # Without those in helpers that nothing is seen to include.
        # A parent chart, a user's value or a computed name may include them.
        reached = {run.helper for run in self.flow.runs}
        is_computed = any(map(_has_computed_name, self._unfollowed))
        for each, scope in present:
            for tree in templates[each] if is_computed or not each.is_library else ():
                for name in (name for name in tree.definitions if name not in reached):
                    self.flow.follow(tree, scope[:-1] if each.is_library else scope, name)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return defaults_of(self.members)

    @cached_property
    def is_seen_whole(self) -> bool:
        """False if a template that could not be followed may read anything."""
        missing = sum(member.chart is None for member in self.members)
        unseen = self.flow.unfollowed if missing else self._unfollowed
        return (
            self.flow.is_complete
            and len(self.members) < MOST_MEMBERS
            and len(set(self.chart.gaps)) <= missing
            and not any(tree.problem for tree in self.homes)
            and not any(member.is_stale for member in self.members)
            and not any(_hands_on_all(called, bool(missing)) for called in unseen)
        )

    def may_read(self, path: Path) -> bool:
        """Whether setting it may change what is installed."""
        return not self.is_seen_whole or self._possible.covers(self.canonical(path))

    def does_read(self, path: Path) -> bool:
        """Whether a template is seen to read it, or Helm does."""
        return self._certain.covers(self.canonical(path))

    def canonical(self, path: Path) -> Path:
        """Every chart's `global` is the same."""
        at = path.index("global") if "global" in path else 0
        return path[at:] if path[:at] in self._scopes else path

    def location(self, run: Run, offset: int) -> Location:
        chart, file, field = self.homes[run.tree]
        if field is not None:
            start, end = file.documents[0].span(field)
            line = run.tree.text[offset:].partition("\n")[0][:40]
            offset = max(start, file.text.find(line, start, end))
        return chart.packed_at or file.location(offset, offset)

    @cached_property
    def _possible(self) -> "_Paths":
        # `.Values` under the wrong dot stops the render, which is that fault's own comment.
        astray = (
            it._replace(path=it.path[it.path.index("Values") + 1 :])
            for it in self.flow.reads
            if "Values" in it.path[1:-1]
        )
        paths = self._paths([*self.flow.reads, *astray])
        for member in self.members:
            for path in [member.scope, ("global",)] if member.chart is None else ():
                paths.add(path, is_whole=True)
            for source, _ in member.imports:
                paths.add(self.canonical(source), is_whole=True)
        return paths

    @cached_property
    def _certain(self) -> "_Paths":
        # A key that is computed at the top says nothing of any one value.
        return self._paths(read for read in self.reads if read.use != "named" and read.path[:1] not in ((), (ANY,)))

    def _paths(self, reads: Iterable[Read]) -> "_Paths":
        paths = _Paths()
        for path, use in {(read.path, read.use) for read in reads if read.use != "set"}:
            paths.add(self.canonical((*path, ANY) if use == "range" else path), use == "whole")
            if use == "whole" and path in self._scopes:
                paths.add(("global",), is_whole=True)
        for path in (path for member in self.members for path in member.switches):
            paths.add(self.canonical(path), is_whole=False)
        return paths

    def _templates(self, chart: Chart) -> list[Tree]:
        trees = []
        for file in (file for name, file in chart.files.items() if name.startswith("templates/")):
            if file not in _trees:
                _trees[file] = parse(file.text, file.path)
            self.homes[_trees[file]] = Home(chart, file)
            trees.append(_trees[file])
        return trees

    def _follow_texts(self, chart: Chart, scope: Keys) -> None:
        """What `tpl` may be given: strings among the values, and the files that templates open."""
        found = [
            (file.text, Home(chart, file), scope)
            for name, file in chart.files.items()
            if not name.startswith("templates/") and name not in ("values.yaml", "Chart.yaml")
        ]
        for field, text in strings_in(content_of(chart, "values.yaml")):
            path = (*scope, *field)
            owner = max((each for each in self._scopes if path[: len(each)] == each), key=len)
            found.append((text, Home(chart, chart.files["values.yaml"], field), owner))
        for text, home, owner in found:
            is_for_helm = "{{" in text and any(word in text for word in ("Values", "include", "template"))
            if is_for_helm and not (tree := parse(text, home.file.path)).problem:
                self.homes[tree] = home
                for name in tree.definitions:
                    self.flow.definitions.setdefault(name, tree)
                self.flow.follow(tree, owner)


def usage_of(chart: Chart) -> Usage:
    if "usage" not in chart.memo:
        chart.memo["usage"] = Usage(chart)
    usage: Usage = chart.memo["usage"]
    return usage


def strings_in(data: Any, field: FieldPath = ()) -> Iterator[tuple[FieldPath, str]]:
    """Keys too, since a mapping may go through `tpl` as text."""
    if isinstance(data, str):
        yield field, data
    elif isinstance(data, dict | list):
        for step, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from strings_in(step, (*field, step))
            yield from strings_in(value, (*field, step))


def _has_computed_name(called: Called) -> bool:
    """Not the name of a file, which is followed anyway."""
    name = called.arguments[0]
    is_file = any(isinstance(part, Context) and part.fields[:1] == ("Template",) for part in parts(name))
    return not isinstance(name, Constant) and not is_file


def _hands_on_all(called: Called, may_be_elsewhere: bool) -> bool:
    """Whether an include may give Helm's dot to a helper that is not here."""
    is_unseen = may_be_elsewhere if _has_computed_name(called) else isinstance(called.arguments[0], Constant)
    handed = (each for dot in called.arguments[1:] for each in contents(dot))
    return is_unseen and any(isinstance(each, Context) and not each.fields for each in handed)


class _Paths:
    """A tree of the paths that are read."""

    def __init__(self) -> None:
        self._below: dict[str | int, _Paths] = {}
        self._is_whole = False

    def add(self, path: Path, is_whole: bool) -> None:
        node = self
        for step in path:
            node = node._below.get(step) or node._below.setdefault(step, _Paths())
        node._is_whole |= is_whole

    def covers(self, path: Path) -> bool:
        if self._is_whole or not path:
            return True
        return any(self._below[step].covers(path[1:]) for step in {path[0], ANY} if step in self._below)
