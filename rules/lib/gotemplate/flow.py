"""Follows templates through all their branches and helpers, without values.

flow = Flow(trees)              # Every file that may define a helper. A later definition replaces an earlier one.
flow.follow(tree)               # Each file that Helm renders; a subchart's with its `scope`.
flow.reads                      # Which values are read, where and how.
flow.ways_to(tree, offset)      # The conditions under which a place is reached, through every `include`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from rules.lib.gotemplate.nodes import Tag, Tree
from rules.lib.gotemplate.records import Called, Conditions, Read, Run, Way
from rules.lib.gotemplate.running import Include, Trace, trace_of
from rules.lib.gotemplate.terms import Call, Constant, Context, Path, Term, Value, contents, parts

MOST_WAYS = 200
MOST_STEPS = 400_000  # For all the files of a flow.
_DEEPEST_INCLUDE = 20


class Flow:
    def __init__(self, trees: Iterable[Tree]) -> None:
        self._files = list(trees)
        self.definitions = {name: tree for tree in self._files for name in tree.definitions}
        self.runs: list[Run] = []
        self.included: dict[tuple[str, Term], Run] = {}
        self.callers: defaultdict[Run, list[tuple[Run, Tag, Conditions]]] = defaultdict(list)
        self.reads: list[Read] = []
        self.calls: list[Called] = []
        self.unfollowed: list[Called] = []  # Includes of what is not defined, or has a name that is computed.
        self.is_complete = True  # False if a file does not parse, or past MOST_STEPS.
        self._steps_left = MOST_STEPS
        self._runs_by_tree: defaultdict[Tree, list[Run]] = defaultdict(list)

    def follow(self, tree: Tree, scope: Path = (), helper: str = "") -> Run:
        """A file, or one helper of it, with the dot that Helm gives to the chart whose values lie at `scope`."""
        self.is_complete &= tree.problem is None
        return self._add(self._trace(tree, helper, Context((), scope), is_included=False), (helper,))

    def _trace(self, tree: Tree, helper: str, dot: Term, *, is_included: bool) -> Trace:
        """Both sides of a change, each round of patches, and the charts that use one library share most files."""
        trace: Trace | None = tree.memo.get(key := (helper, dot, is_included))
        if not (trace and trace.is_complete and trace.steps <= self._steps_left):
            trace = tree.memo[key] = trace_of(Run(tree, helper, dot), self._steps_left)
        return trace

    def _add(self, trace: Trace, helpers: tuple[str, ...]) -> Run:
        self.runs.append(run := trace.run)
        self._runs_by_tree[run.tree].append(run)
        self._steps_left -= trace.steps
        self.is_complete &= trace.is_complete
        for event in trace.events:
            if isinstance(event, Read):
                self.reads.append(event)
            elif isinstance(event, Called):
                self.calls.append(event)
            else:
                self._include(event, helpers)
        return run

    def _include(self, include: Include, helpers: tuple[str, ...]) -> None:
        name, dot, called, tag = include
        partial = None if name in self.definitions else self._partial_file(called)
        tree, name = (partial, partial.name) if partial else (self.definitions.get(name), name)
        if tree is None:
            self.unfollowed.append(called)
        elif name not in helpers and len(helpers) <= _DEEPEST_INCLUDE:
            if (name, dot) not in self.included:
                trace = self._trace(tree, "" if partial else name, dot, is_included=True)
                self.included[name, dot] = self._add(trace, (*helpers, name))
            self.callers[self.included[name, dot]].append((called.run, tag, called.conditions))
            return
        # Values that go where they are not followed count as read.
        for each in contents(dot):
            if isinstance(each, Value):
                self._steps_left -= 1
                place = called.run, called.start, called.end, called.conditions
                self.reads.append(Read(each.path, "whole", "include", *place))

    def _partial_file(self, include: Called) -> Tree | None:
        """What `print .Template.BasePath "/_env.yaml"` names. Helm renders such a file in no other way."""
        pieces = list(parts(include.arguments[0]))
        if not any(isinstance(it, Context) and it.fields == ("Template", "BasePath") for it in pieces):
            return None
        text = "".join(str(it.value).replace("%s", "") for it in pieces if isinstance(it, Constant))
        path = f"{include.run.tree.name.rpartition('templates/')[0]}templates/{text.lstrip('/')}"
        return next((it for it in self._files if it.name == path), None) if "/_" in f"/{text}" else None

    def run_of(self, term: Term) -> Run | None:
        """The helper that an `include` runs."""
        if isinstance(term, Call) and term.function == "include" and isinstance(name := term.arguments[0], Constant):
            return self.included.get((str(name.value), term.arguments[1]))
        return None

    def ways_into(self, run: Run) -> Iterator[Way]:
        """At most MOST_WAYS."""
        return islice(self._all_ways_into(run), MOST_WAYS)

    def _all_ways_into(self, run: Run) -> Iterator[Way]:
        if not self.callers[run]:
            yield Way(run, ())
        for caller, _, conditions in self.callers[run]:
            yield from (Way(way.entry, way.conditions + conditions) for way in self._all_ways_into(caller))

    def with_callers(self, runs: Iterable[Run]) -> set[Run]:
        """However indirectly they include these."""
        found = set(runs)
        waiting = list(found)
        while waiting:
            for caller, _, _ in self.callers[waiting.pop()]:
                if caller not in found:
                    found.add(caller)
                    waiting.append(caller)
        return found

    def ways_to(self, tree: Tree, offset: int) -> Iterator[Way]:
        """An `if` or `else` itself lies outside its branch. There is no way into a helper that nothing includes."""
        holders = (name for name, branch in tree.definitions.items() if branch.head.start <= offset < branch.end)
        helper = next(holders, "")
        for run in self._runs_by_tree[tree]:
            if run.helper == helper:
                inside = _conditions_at(run, offset)
                yield from (Way(way.entry, way.conditions + inside) for way in self.ways_into(run))


def _conditions_at(run: Run, offset: int) -> Conditions:
    for branch, conditions in reversed(run.branches):
        if branch.head.end <= offset < branch.end:
            return conditions
        if branch.head.start <= offset < branch.head.end:
            return tuple(each for each in conditions if each.tag is not branch.head)
    return ()
