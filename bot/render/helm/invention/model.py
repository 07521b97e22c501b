"""A chart's templates as terms and conditions, followed only as far as somebody asks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from bot.render.helm.chart import Chart, Source, data_of, is_template
from bot.render.helm.program import LARGE_FILE
from rules.lib.gotemplate.flow import Flow
from rules.lib.gotemplate.nodes import Tree
from rules.lib.gotemplate.records import Called, Conditions, Read, Run, Way
from rules.lib.gotemplate.syntax import parse
from rules.lib.gotemplate.terms import Constant, Context, Path, Term, Value, alternatives, parts
from rules.lib.helm.values import laid_over
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import dig, mapping_at, mappings_at, string_at, strings_at


class Goal(NamedTuple):
    term: Term
    holds: bool = True


Goals = tuple[Goal, ...]


def goals_of(conditions: Conditions) -> Goals:
    return tuple(Goal(each.term, each.holds) for each in conditions)


def canonical(path: Path) -> Path:
    """All charts share one `global`, which is set at the top."""
    return path[path.index("global") :] if "global" in path[1:3] else path


@lru_cache(maxsize=2048)
def tree_of(file: SourceFile) -> Tree:
    return parse(file.text, file.path)


class Model:
    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        self.uses = list(_uses(Source((chart,), (), "values.yaml")))
        # A chart's own helper replaces a subchart's of the same name.
        files = (file for _, member in reversed(list(chart.walk())) for file in _templates(member).values())
        self.flow = Flow(tree_of(file) for file in files if "define" in file.text or "block" in file.text)
        self._entries: dict[Run, Source] = {}
        self._followed: set[tuple[Path, str]] = set()
        self._indexed = 0, 0
        self._reads: defaultdict[str | int, list[Read]] = defaultdict(list)
        self.demands: list[Called] = []  # Each `required` and `fail`.
        self.compared: defaultdict[Path, list[Any]] = defaultdict(list)  # The constants that a value is compared with.
        self.stored: defaultdict[Any, list[Called]] = defaultdict(list)  # By key: `set . "mode" "ha"`.

    @cached_property
    def defaults(self) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for use in reversed(self.uses):
            own = mapping_at(data_of(use.chart.files.get("values.yaml")))
            shared = {"global": own["global"]} if isinstance(own.get("global"), dict) else {}
            for alias in reversed(use.aliases):
                own = {alias: own}
            values = laid_over(laid_over(values, own, keeps_null=True), shared, keeps_null=True)
        return values

    def sources(self) -> Iterator[Source]:
        """Every file under `templates/`, once for each use of its chart."""
        return (use._replace(name=name) for use in self.uses for name in _templates(use.chart))

    def follow(self, sources: Iterable[Source]) -> None:
        for source in sources:
            is_rendered = is_template(source.name) or source.name.endswith("NOTES.txt")
            if is_rendered and not source.chart.is_library and (source.aliases, source.name) not in self._followed:
                self._followed.add((source.aliases, source.name))
                self._entries[self.flow.follow(tree_of(source.file), source.aliases)] = source
        self._index()

    def follow_all(self) -> None:
        """But for other projects' templates, and those so large that they are nearly all text."""
        self.follow(it for it in self.sources() if not it.chart.packed_at and len(it.file.text) <= LARGE_FILE)

    def goals(self, way: Way) -> Goals:
        """With the `condition` of each subchart that it starts in."""
        source = self._entries[way.entry]
        switches = (self._switch(source, depth) for depth in range(len(source.aliases)))
        return (*(Goal(Value(path)) for path in switches if path), *goals_of(way.conditions))

    def reads_near(self, path: Path) -> list[Read]:
        """Those that start with the same key."""
        return self._reads.get(path[0], []) if path else []

    def _switch(self, source: Source, depth: int) -> Path:
        root, files = source.aliases[:depth], source.charts[depth].files
        for name in "Chart.yaml", "requirements.yaml":
            for _, entry in mappings_at(data_of(files.get(name)), "dependencies"):
                if (string_at(entry, "alias") or string_at(entry, "name")) == source.aliases[depth]:
                    paths: list[Path] = [
                        (*root, *it.strip().split(".")) for it in string_at(entry, "condition").split(",")
                    ]
                    paths += [("tags", tag) for tag in strings_at(entry, "tags")]
                    return next((path for path in paths if isinstance(dig(self.defaults, *path), bool)), ())
        return ()

    def _index(self) -> None:
        reads, calls = self._indexed
        self._indexed = len(self.flow.reads), len(self.flow.calls)
        for read in self.flow.reads[reads:]:
            if path := canonical(read.path):
                self._reads[path[0]].append(read._replace(path=path))
        for called in self.flow.calls[calls:]:
            match called.function, called.arguments:
                case ("required", (_, _)) | ("fail", _):
                    self.demands.append(called)
                case "set", (target, Constant(key), _) if any(isinstance(it, Context) for it in alternatives(target)):
                    self.stored[key].append(called)
                case "eq" | "ne" | "has", arguments:
                    inner = [part for argument in arguments for part in parts(argument)]
                    for path in (canonical(part.path) for part in inner if isinstance(part, Value)):
                        self.compared[path] += [part.value for part in inner if isinstance(part, Constant)]


def _templates(chart: Chart) -> dict[str, SourceFile]:
    return {name: file for name, file in chart.files.items() if name.startswith("templates/")}


def _uses(use: Source) -> Iterator[Source]:
    yield use
    for subchart in use.chart.subcharts.values():
        aliases = [each.alias for each in use.chart.dependencies if each.name == subchart.name]
        for alias in aliases[: 1 if len(use.aliases) > 1 else 10] or [subchart.name]:
            yield from _uses(Source((*use.charts, subchart), (*use.aliases, alias), use.name))
