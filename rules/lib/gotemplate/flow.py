"""Follows templates through all their branches and helpers, without values.

flow = Flow(trees)              # Every file that may define a helper. A later definition replaces an earlier one.
flow.follow(tree)               # Each file that Helm renders; a subchart's with its `scope`.
flow.reads                      # Which values are read, where and how.
flow.ways_to(tree, offset)      # The conditions under which a place is reached, through every `include`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from rules.lib.gotemplate.nodes import Tree
from rules.lib.gotemplate.records import Conditions, Run, Way
from rules.lib.gotemplate.running import Record, Runner, TooLong
from rules.lib.gotemplate.terms import Call, Constant, Context, Path, Term

MOST_WAYS = 200


class Flow(Record):
    def __init__(self, trees: Iterable[Tree]) -> None:
        super().__init__({name: (tree, branch) for tree in trees for name, branch in tree.definitions.items()})
        self._runs_by_tree: defaultdict[Tree, list[Run]] = defaultdict(list)
        self._indexed = 0

    def follow(self, tree: Tree, scope: Path = (), helper: str = "") -> Run:
        """A file, or one helper of it, with the dot that Helm gives to the chart whose values lie at `scope`."""
        self.runs.append(run := Run(tree, helper, Context((), scope)))
        try:
            Runner(self, run, ()).go(tree.definitions[helper].body if helper else tree.body)
        except (TooLong, RecursionError):
            self.is_complete = False
        self.is_complete &= tree.problem is None
        return run

    def run_of(self, term: Term) -> Run | None:
        """The helper that an `include` runs."""
        if isinstance(term, Call) and term.function == "include" and isinstance(name := term.arguments[0], Constant):
            return self.included.get((str(name.value), term.arguments[1]))
        return None

    def ways_into(self, run: Run) -> Iterator[Way]:
        """At most MOST_WAYS."""
        return islice(_ways_into(run), MOST_WAYS)

    def ways_to(self, tree: Tree, offset: int) -> Iterator[Way]:
        """An `if` or `else` itself lies outside its branch. There is no way into a helper that nothing includes."""
        for run in self.runs[self._indexed :]:
            self._runs_by_tree[run.tree].append(run)
        self._indexed = len(self.runs)
        holders = (name for name, branch in tree.definitions.items() if branch.head.start <= offset < branch.end)
        helper = next(holders, "")
        for run in self._runs_by_tree[tree]:
            if run.helper == helper:
                inside = _conditions_at(run, offset)
                yield from (Way(way.entry, way.conditions + inside) for way in self.ways_into(run))


def _ways_into(run: Run) -> Iterator[Way]:
    if not run.callers:
        yield Way(run, ())
    for caller, _, conditions in run.callers:
        yield from (Way(way.entry, way.conditions + conditions) for way in _ways_into(caller))


def _conditions_at(run: Run, offset: int) -> Conditions:
    for branch, conditions in reversed(run.branches):
        if branch.head.end <= offset < branch.end:
            return conditions
        if branch.head.start <= offset < branch.head.end:
            return tuple(each for each in conditions if each.tag is not branch.head)
    return ()
