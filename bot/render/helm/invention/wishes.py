"""For each changed place, the fewest values that reach it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from bot.render.helm.invention.model import Goal, Goals
from bot.render.helm.invention.places import Place
from bot.render.helm.invention.samples import names_a_thing
from bot.render.helm.invention.side_effects.sides import SideEffect
from bot.render.helm.invention.solving import Solver, cost
from bot.render.helm.invention.state import State
from rules.engine.invented import Setting
from rules.lib.gotemplate.nodes import Tag, Tree
from rules.lib.gotemplate.records import Called, Conditions, Printed, Read, Run, Way
from rules.lib.gotemplate.terms import Call, Constant, Context, Path, Term, Value, contents, parts
from rules.lib.yaml.text import Location

_MOST_WAYS = 120  # To one place.
_WAYS_A_FILE = 3
_WAYS_TO_A_TAG = 4
_WAYS_TO_A_VALUE = 12


@dataclass(eq=False)
class Wish:
    state: State
    goals: Goals = ()
    places: list[Place] = field(default_factory=list)  # Those that it is meant for.
    entries: set[str] = field(default_factory=set)  # The templates through which it reaches them.
    is_needed: bool = False  # Without it, a changed line is not reached at all.

    @property
    def is_guess(self) -> bool:
        return any(each.kind == "guess" for each in self.state.settings)

    @property
    def aim(self) -> Location | None:
        innermost = (place for place in reversed(self.places) if place.lines)
        return next((Location(place.file.path, min(place.lines), min(place.lines)) for place in innermost), None)

    def includes(self, other: "Wish") -> bool:
        return all(each in self.state.settings for each in other.state.settings)

    def distance(self, path: str, location: Location) -> tuple[int, int]:
        """How unlikely it is to show a fault at a place, in an object of the template at `path`."""
        own = [place for place in self.places if place.file.path == location.path]
        is_on_line = any(location.line <= line <= location.end_line for place in own for line in place.lines)
        return 4 * (path not in self.entries and not own) + 2 * (not is_on_line) + (path not in self.entries), cost(
            self.state
        )


class Wishes:
    def __init__(self, solver: Solver, ground: State, others: Sequence[State]) -> None:
        """`ground` is what is added to; `others` are the further values that the chart is rendered with anyway."""
        self._solver, self._evaluator, self._model = solver, solver.evaluator, solver.model
        self._ground, self._rendered = ground, [ground, *others]
        self._solved: dict[Goals, State | None] = {}
        self.found: dict[str, Wish] = {}

    def goals_for(self, place: Place) -> list[tuple[Run, Goals]]:
        ways = islice(self._model.flow.ways_to(place.tree, place.offset), _MOST_WAYS)
        return [(way.entry, self._model.goals(way)) for way in ways]

    def is_reached(self, place: Place, states: Iterable[State]) -> bool:
        ways = self.goals_for(place)
        return any(self._evaluator.all_hold(goals, state) for state in states for _, goals in ways)

    def reach(self, place: Place, is_needed: bool, everywhere: bool) -> None:
        """With `everywhere`, a helper is reached through each template that uses it."""
        by_entry: defaultdict[Run, list[Goals]] = defaultdict(list)
        for entry, goals in self.goals_for(place):
            by_entry[entry].append(goals)
        options = []
        for entry, ways in by_entry.items():
            if not any(self._evaluator.all_hold(goals, state) for goals in ways for state in self._rendered):
                solved = ((self._solve(goals), goals) for goals in ways[: 4 * _WAYS_A_FILE])
                found = islice(((state, goals, entry) for state, goals in solved if state), _WAYS_A_FILE)
                options += sorted(found, key=lambda option: cost(option[0]))[:1]
            if options and not everywhere:
                break
        for index, (state, goals, entry) in enumerate(sorted(options, key=lambda option: cost(option[0]))):
            self._add(state, goals, place, entry.tree.name, is_needed and index == 0)

    def insist(self, places: Sequence[Place]) -> list[Wish]:
        """New wishes, for places where a condition was only hoped to hold and did not."""
        known = set(self.found)
        for place in places:
            for entry, goals in self.goals_for(place)[:1]:
                if state := self._solver.solve(goals, self._ground, insists=True):
                    self._add(state, goals, place, entry.tree.name, is_needed=True)
        return [wish for key, wish in self.found.items() if key not in known]

    def exercise(self, places: Sequence[Place]) -> None:
        """What a changed action reads or prints is made to be something, and a version test meets a vendor's suffix."""
        flow = self._model.flow
        by_tree: defaultdict[Tree, list[tuple[Tag, Place]]] = defaultdict(list)
        for place in places:
            by_tree[place.tree] += [(tag, place) for tag in place.tags]
        records: list[tuple[Run, Read | Called | Printed]] = [
            *((read.run, read) for read in flow.reads if read.use in ("whole", "range", "test")),
            *((called.run, called) for called in flow.calls if called.function == "semverCompare"),
            *((run, it) for run in flow.runs for it in run.prints if flow.run_of(_inner(it.term))),
        ]
        tried: defaultdict[object, int] = defaultdict(int)
        for run, record in records:
            for tag, place in by_tree.get(run.tree, ()):
                key = tag, place, record.path if isinstance(record, Read) else type(record)
                if tag.start <= record.start < tag.end and tried[key] < _WAYS_TO_A_TAG:
                    tried[key] += 1
                    self._exercise(run, record, place)

    def repeat(self, place: Place) -> None:
        """A loop around it that has one entry by default gets another."""
        for way in islice(self._model.flow.ways_to(place.tree, place.offset), _WAYS_A_FILE):
            loops = [each.term for each in way.conditions if each.keyword == "range" and each.holds]
            goals = self._model.goals(way)
            state = self._solve(goals) if loops else None
            for looped in contents(loops[-1]) if state else ():
                if state and isinstance(looped, Value) and _is_single(state.at(looped.path)):
                    longer = next(self._solver.filled(looped.path, state), state)
                    self._add(longer, goals, place, way.entry.tree.name, False)

    def follow_value(self, path: Path) -> None:
        """A changed default reaches the templates that read it."""
        entries: set[Run] = set()
        for read in self._model.reads_overlapping(path):
            if read.use == "whole" or (read.use != "named" and len(read.path) >= len(path)):
                for entry, goals in self._ways(read.run, read.conditions):
                    if entry not in entries and len(entries) < _WAYS_TO_A_VALUE:
                        entries.add(entry)
                        if (state := self._solve(goals)) and state.settings != self._ground.settings:
                            self._add(state, goals, None, entry.tree.name, False)

    def show(self, effect: SideEffect, tried: Sequence[State]) -> None:
        """Only with what the chart offers: a default that is taken away, or a guess, shows nothing of the change."""
        if not effect.setting and any(self._evaluator.all_hold(effect.goals, it) for it in (*self._rendered, *tried)):
            return
        state = self._solve(effect.goals)
        if state and (setting := effect.setting):
            others = tuple(each for each in state.settings if each.path != setting.path)
            state = state._replace(settings=others).with_(setting) if _is_free(setting, self._ground) else None
        added = state.settings[len(self._ground.settings) :] if state else ()
        if state and added and not any(each.kind in ("empty", "guess", "minor") for each in added):
            self._add(state, effect.goals, effect.place, effect.entry, False)

    def _exercise(self, run: Run, record: Read | Called | Printed, place: Place) -> None:
        for entry, goals in islice(self._ways(run, record.conditions), _WAYS_A_FILE):
            if isinstance(record, Printed):
                goals = (*goals, Goal(_inner(record.term)))
            if not (state := self._solve(goals)):
                continue
            if isinstance(record, Read):
                state = self._with_content(record, state)
            elif isinstance(record, Called):
                state = self._with_vendor(record, state)
            if state.settings != self._ground.settings and self._evaluator.all_hold(goals, state) is not False:
                self._add(state, goals, place, entry.tree.name, False)
            return

    def _with_content(self, read: Read, state: State) -> State:
        value = state.at(read.path)
        if state.at(read.path[:-1]) is None:
            return state
        if read.function == "include" and value and isinstance(value, dict):
            # A helper that is not here may print any of its lists.
            for key in (key for key, inner in value.items() if inner == []):
                state = next(self._solver.filled((*read.path, key), state), state)
        is_single = read.use == "range" and _is_single(value)
        is_empty = not value and (read.use == "test" if isinstance(value, int | float) else True)
        return next(self._solver.filled(read.path, state), state) if is_single or is_empty else state

    def _with_vendor(self, called: Called, state: State) -> State:
        term, suffixed = Call(called.function, called.arguments), state.with_(Setting("vendor"))
        has_suffix = isinstance(first := called.arguments[0], Constant) and "-" in str(first.value)
        is_about_cluster = any(isinstance(it, Context) or self._model.flow.run_of(it) for it in parts(term))
        return (
            suffixed
            if is_about_cluster and not has_suffix and self._evaluator.truth(term, state) is not False
            else state
        )

    def _ways(self, run: Run, conditions: Conditions) -> Iterator[tuple[Run, Goals]]:
        for way in islice(self._model.flow.ways_into(run), _MOST_WAYS):
            yield way.entry, self._model.goals(Way(way.entry, way.conditions + conditions))

    def _solve(self, goals: Goals) -> State | None:
        if goals not in self._solved:
            self._solved[goals] = self._solver.solve(goals, self._ground)
        return self._solved[goals]

    def _add(self, state: State, goals: Goals, place: Place | None, entry: str, is_needed: bool) -> None:
        wish = self.found.setdefault(repr(sorted(map(repr, state.settings))), Wish(state))
        wish.goals = tuple(dict.fromkeys((*wish.goals, *goals)))
        wish.places += [place] if place and place not in wish.places else []
        wish.entries.add(entry)
        wish.is_needed |= is_needed


def _is_free(setting: Setting, defaults: State) -> bool:
    """A default that is a bare word, such as `info`, is one of a few that users choose from."""
    default = defaults.at(setting.path)
    if isinstance(setting.value, int):
        return type(default) is int
    is_word = isinstance(default, str) and default.isalpha() and not names_a_thing(setting.path)
    return isinstance(default, str | None) and not is_word


def _is_single(value: object) -> bool:
    return isinstance(value, dict | list) and len(value) == 1


def _inner(term: Term) -> Term:
    """`include "a" . | nindent 4` without the indentation."""
    match term:
        case Call("indent" | "nindent" | "trim", (*_, last)):
            return _inner(last)
    return term
