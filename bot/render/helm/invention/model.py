"""A chart's templates as terms and conditions, indexed for solving them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from bot.render.helm.chart import Chart
from rules.lib.gotemplate.nodes import Tree
from rules.lib.gotemplate.records import Called, Conditions, Read, Way
from rules.lib.gotemplate.terms import UNKNOWN, Call, Constant, Context, Path, Term, Value, alternatives, overlap
from rules.lib.helm.usage import usage_of
from rules.lib.helm.values import laid_over
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import dig, mapping_at

BUILT_IN = ("Values", "Release", "Chart", "Capabilities", "Template", "Files")


class Goal(NamedTuple):
    term: Term
    holds: bool = True


Goals = tuple[Goal, ...]


def goals_of(conditions: Conditions) -> Goals:
    return tuple(Goal(each.term, each.holds) for each in conditions)


def canonical(path: Path) -> Path:
    """All charts share one `global`, which is set at the top."""
    return path[path.index("global") :] if "global" in path[1:3] else path


def is_astray(path: Path) -> bool:
    """Such as `.Values` inside a `with` or `range`, where the dot is a value itself. No value mends that."""
    return any(step in BUILT_IN for step in path[1:])


def operands(term: Term) -> Iterator[Term]:
    """Its parts, without a pattern, or a helper's name and what it is given: those are not what is compared."""
    yield term
    if isinstance(term, Call) and term.function != "include":
        for argument in term.arguments[_starts_with_a_pattern(term) :]:
            yield from operands(argument)


def _starts_with_a_pattern(term: Call) -> bool:
    first = next(iter(term.arguments), None)
    takes_one = term.function.startswith(("regex", "mustRegex", "printf"))
    return takes_one and isinstance(first, Constant) and not str(first.value).isalnum()


class Model:
    def __init__(self, chart: Chart) -> None:
        self.chart, self.usage = chart, usage_of(chart)
        self.flow = self.usage.flow
        self._trees = {home.file: tree for tree, home in self.usage.homes.items() if home.field is None}
        self._reads: defaultdict[str | int, list[Read]] = defaultdict(list)
        self._overlapping: dict[Path, list[Read]] = {}  # By the first two keys: a subchart has thousands of reads.
        self.demands: list[Called] = []  # Each `required` and `fail`.
        self.compared: defaultdict[Path, list[Any]] = defaultdict(list)  # The constants that a value is compared with.
        self.stored: defaultdict[Any, list[Called]] = defaultdict(list)  # By key: `set . "mode" "ha"`.
        for read in self.usage.reads:
            if path := canonical(read.path):
                self._reads[path[0]].append(read if path is read.path else read._replace(path=path))
        for called in self.flow.calls:
            self._note(called)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        values = self.usage.defaults
        for member in self.usage.members[1:]:
            if shared := mapping_at(values, *member.scope, "global"):
                values = laid_over({"global": shared}, values, keeps_null=True)
        return values

    def tree_of(self, file: SourceFile) -> Tree | None:
        return self._trees.get(file)

    def goals(self, way: Way) -> Goals:
        """With the `condition` of each subchart that it starts in."""
        entry = way.entry
        scope = entry.dot.scope if isinstance(entry.dot, Context) else ()
        members = (member for member in self.usage.members[1:] if member.scope == scope[: len(member.scope)])
        switches = ([it for it in member.switches if isinstance(dig(self.defaults, *it), bool)] for member in members)
        # Whether `tpl` is given a text, or a helper is included by a computed name, only a render tells.
        is_rendered = not entry.helper and "/templates/" in f"/{entry.tree.name}"
        start = [Goal(Value(paths[0])) for paths in switches if paths] + [Goal(UNKNOWN)] * (not is_rendered)
        return (*start, *goals_of(way.conditions))

    def reads_near(self, path: Path) -> list[Read]:
        """Those that start with the same key."""
        return self._reads.get(path[0], []) if path else []

    def reads_overlapping(self, path: Path) -> list[Read]:
        if path[:2] not in self._overlapping:
            self._overlapping[path[:2]] = [read for read in self.reads_near(path) if overlap(read.path, path[:2])]
        return [read for read in self._overlapping[path[:2]] if overlap(read.path, path)]

    def _note(self, called: Called) -> None:
        match called.function, called.arguments:
            case ("required", (_, _)) | ("fail", _):
                self.demands.append(called)
            case "set", (target, Constant(key), _) if any(isinstance(it, Context) for it in alternatives(target)):
                self.stored[key].append(called)
            case "eq" | "ne" | "has", arguments:
                inner = [part for argument in arguments for part in operands(argument)]
                for path in (canonical(part.path) for part in inner if isinstance(part, Value)):
                    self.compared[path] += [part.value for part in inner if isinstance(part, Constant)]
