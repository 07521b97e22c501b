"""Supplies what a chart's `required` asks for, and keeps clear of its `fail`."""

import re
from collections.abc import Iterator
from itertools import islice

from bot.render.helm.invention.evaluation import UNSURE
from bot.render.helm.invention.model import Goal, Goals
from bot.render.helm.invention.solving import Solver, cost
from bot.render.helm.invention.state import State
from rules.lib.gotemplate.records import Called, Way
from rules.lib.gotemplate.terms import ANY, Constant, call, parts
from rules.lib.patterns import lazy_pattern

_MOST_ROUNDS = 12
_MOST_WAYS = 8
_LONGEST_MESSAGE = 300
_NAMED = lazy_pattern(r"(?<![\w./-])(?:\.?Values\.)?+([a-z]\w*+(?:\.\w++|\[\d+\])++)(?![/:]\S)")
_OFFERED = lazy_pattern(
    r"""(?i)\b(?:one of|either|must be|(?:values|options|types|modes)(?: are)?)\W{1,4}([\w-]+)['"`]?(?:,| or |\|)"""
)


def with_demands_met(solver: Solver, state: State, goals: Goals, error: str = "") -> State:
    """As far as that leaves the goals true. `error` is helm's, and names a demand that evaluation cannot decide."""
    hopeless: set[Goals] = set()
    for _ in range(_MOST_ROUNDS):
        refusal = next((it for it in _refusals(solver, state, error) if it not in hopeless), None)
        if refusal is None:
            break
        # The innermost condition is the one that says what is wrong.
        escapes = (_escape(solver, state, goals, Goal(it.term, not it.holds)) for it in refusal[:-4:-1])
        changed = [it for it in escapes if it and it.settings != state.settings]
        if changed:
            state = min(changed, key=cost)
        hopeless.add(refusal)
    return state


def with_named_values(solver: Solver, state: State, error: str) -> State:
    """Fills the empty values that a message names, as in `ingress.hosts[0].name is not set`."""
    for name in _NAMED.findall(error.partition("): ")[2][:_LONGEST_MESSAGE]):
        path = tuple(ANY if step.isdigit() else step for step in re.findall(r"[\w-]+", name))
        if state.at(path) in (None, "", [], {}) and state.at(path[:1]) is not None:
            state = next(solver.filled(path, state), state)
    return state


def with_offered_word(state: State, error: str) -> State:
    """For a made-up word that a message refuses, the first that it offers: `level must be one of: debug, info`."""
    message = error.partition("): ")[2][:_LONGEST_MESSAGE]
    words = [each for each in state.settings if each.kind == "fill" and isinstance(each.value, str)]
    refused = [it for it in words if it.value in message] or [it for it in words if str(it.path[-1]) in message]
    offered = _OFFERED.search(message)
    return state.replacing({refused[-1].path: offered[1]}) if refused and offered else state


def _escape(solver: Solver, state: State, goals: Goals, escape: Goal) -> State | None:
    """A part of a condition that cannot be evaluated did hold, so hoping is no use."""
    found = solver.solve((*goals, escape), state)
    if found is None or found.settings != state.settings:
        return found
    found = solver.solve((escape,), state, insists=True)
    return found if found and solver.evaluator.all_hold(goals, found) is not False else None


def _refusals(solver: Solver, state: State, error: str) -> Iterator[Goals]:
    """The conditions under which each demand that is not met stops the render."""
    model, evaluator = solver.model, solver.evaluator
    for demand in model.demands:
        missing: Goals = ()
        if demand.function == "required":
            value = demand.arguments[1]
            if evaluator.value(value, state) not in (None, "", UNSURE):
                continue
            missing = (Goal(call("empty", value)),)
        is_named = bool(error) and _is_quoted(demand, error)
        for way in islice(model.flow.ways_into(demand.run), _MOST_WAYS * (1 + 9 * is_named)):
            goals = (*model.goals(Way(way.entry, way.conditions + demand.conditions)), *missing)
            holds = evaluator.all_hold(goals, state)
            if holds and not is_named and solver.sound and evaluator.all_hold(goals, solver.sound):
                continue  # It is evaluated wrongly, since helm did not stop there.
            if holds or (holds is None and is_named):
                yield goals


def _is_quoted(demand: Called, error: str) -> bool:
    texts = (it.value for argument in demand.arguments[:1] for it in parts(argument) if isinstance(it, Constant))
    starts = (" ".join(text.partition("%")[0].split())[:40] for text in texts if isinstance(text, str))
    return any(len(start) > 5 and start in error for start in starts)
