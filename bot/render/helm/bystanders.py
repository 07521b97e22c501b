"""The templates that print the same whatever some values are, so that one render of them stands for another."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence

from bot.render.helm.chart import Chart, is_plain, is_template
from bot.render.helm.setups import Setup
from rules.lib.gotemplate.records import Read, Run
from rules.lib.gotemplate.terms import ANY, Constant, Context, Path, Value, alternatives, overlap
from rules.lib.helm.usage import Usage, usage_of
from rules.lib.helm.values import leaves
from rules.lib.kube.source import SourceFile


def bystanders(chart: Chart, setup: Setup) -> set[SourceFile]:
    """Those that no other template needs, and that read none of its invented values, or else of its files'."""
    if setup.invented:
        paths: list[Path] = [each.path for each in setup.invented.settings]
    else:
        paths = [path for each in setup.given for path, _ in leaves(each.merged)]
    if not paths or not all(paths):
        return set()
    if "readership" not in chart.memo:
        chart.memo["readership"] = _Readership(usage_of(chart))
    readership: _Readership = chart.memo["readership"]
    texts = [repr(setup.further), *(each.text for each in setup.given)]
    return readership.unaffected_by(paths, has_templates=any("{{" in text for text in texts))


class _Readership:
    def __init__(self, usage: Usage) -> None:
        self._usage, flow = usage, usage.flow
        self._readers = _Readers()
        for read in usage.reads:
            self._readers.add(usage.canonical(read.path), read)
        # All templates share the values and the dot, so what one of them writes there another may read.
        self._written: defaultdict[Run, set[Path]] = defaultdict(set)
        for called in (it for it in flow.calls if it.function in ("set", "unset", "merge") and it.arguments):
            keys = [] if called.function == "merge" else called.arguments[1:2]
            for target in alternatives(called.arguments[0]):
                if isinstance(target, Value | Context):
                    key = [it.value for it in keys if isinstance(it, Constant) and isinstance(it.value, str)]
                    path = usage.canonical((*target.path, *key)) if isinstance(target, Value) else ()
                    for run in flow.with_callers([called.run]):
                        self._written[run].add(path)
        self._evaluating = {called.run for called in flow.calls if called.function == "tpl"}
        self._unfollowed = {called.run for called in flow.unfollowed}
        needed = {usage.homes[run.tree].file for run in self._written}
        # A file can be included by its name, mostly for a checksum.
        includers = "".join(it.text for it in usage.homes if "BasePath" in it.text or "/templates/" in it.text)
        homes = ((tree, home.file, _name_in_chart(tree.name)) for tree, home in usage.homes.items())
        self._candidates = {
            file
            for tree, file, name in homes
            if is_template(name) and not is_plain(name, file) and not tree.definitions and file not in needed
            if posixpath.splitext(posixpath.basename(name))[0] + "." not in includers
        }

    def unaffected_by(self, paths: Sequence[Path], has_templates: bool) -> set[SourceFile]:
        """`has_templates` says that the values hold text for `tpl`, which may read anything."""
        usage = self._usage
        switches = (path for member in usage.members for path in member.switches)
        if not usage.flow.is_complete or any(any(member.imports) for member in usage.members):
            return set()
        if any(overlap(usage.canonical(switch), path) for switch in switches for path in paths):
            return set()
        changed = set(map(usage.canonical, paths))
        while all(path and path[0] != ANY for path in changed):
            affected = self._affected_by(changed, has_templates)
            written = {path for run in affected for path in self._written.get(run, ())}
            if written <= changed:
                return self._candidates - {usage.homes[run.tree].file for run in affected}
            changed |= written
        return set()

    def _affected_by(self, paths: Iterable[Path], has_templates: bool) -> set[Run]:
        flow = self._usage.flow
        reading = {run for path in paths for run in self._readers.of(path)}
        affected = flow.with_callers([*reading, *self._unfollowed])
        starts = (run for run in affected if not flow.callers[run])
        if has_templates or any(not _name_in_chart(run.tree.name) for run in starts):
            affected |= flow.with_callers(self._evaluating)
        return affected


class _Readers:
    """A tree of the paths that are read, each with the runs that do so."""

    def __init__(self) -> None:
        self._below: defaultdict[str | int, _Readers] = defaultdict(_Readers)
        self._using: set[Run] = set()  # They read this value, and do not only name it.
        self._within: set[Run] = set()  # They read or name it, or anything below it.

    def add(self, path: Path, read: Read) -> None:
        node = self
        for step in path:
            node = node._below[step]
            node._within.add(read.run)
        if read.use != "named":
            node._using.add(read.run)

    def of(self, path: Path) -> set[Run]:
        if not path:
            return self._within
        steps = self._below.keys() if path[0] == ANY else self._below.keys() & {path[0], ANY}
        return self._using.union(*(self._below[step].of(path[1:]) for step in steps))


def _name_in_chart(path: str) -> str:
    """Empty for what is no template file, and is only rendered through `tpl`."""
    _, folder, name = f"/{path}".rpartition("/templates/")
    return f"templates/{name}" if folder else ""
