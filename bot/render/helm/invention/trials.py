"""Renders wishes, as many in one render as agree, until all are tried or the renders are used up."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from bot.render.helm.failure import failure_of
from bot.render.helm.invention.budget import Budget
from bot.render.helm.invention.demands import with_demands_met
from bot.render.helm.invention.refusals import Refusal
from bot.render.helm.invention.solving import Solver, cost
from bot.render.helm.invention.state import State
from bot.render.helm.invention.wishes import Wish
from bot.render.helm.jobs import Job
from rules.engine.invented import Setting
from rules.lib.gotemplate.terms import ANY, Value

_MOST_REMEDIES = 6
_SUSPECTS = 2  # Wishes that are tried alone before a group that fails is cut in halves.


class Tried(NamedTuple):
    """Values that the chart renders with, or that show a fault of its own."""

    state: State
    wishes: Sequence[Wish]
    job: Job


class Trials:
    def __init__(self, solver: Solver, render: Callable[[State], Job], budget: Budget) -> None:
        self._solver, self._render, self._budget = solver, render, budget
        self.renders_left = budget.renders
        self.tried: list[Tried] = []
        self.refused: dict[Wish, str] = {}  # With helm's error, or the limit that it met.
        self.cut_off: list[Wish] = []
        self._supplied: list[Setting] = []  # What earlier groups lacked. Each took a render to find.

    def run(self, wishes: Sequence[Wish]) -> None:
        waiting = self._grouped(wishes)
        while waiting:
            group = waiting.pop(0)
            if self.renders_left <= 0:
                self.cut_off += group
            elif len(group) == 1:
                self.alone(group[0])
            else:
                waiting[:0] = self._together(group)

    def run_if_spared(self, wishes: Sequence[Wish]) -> None:
        """With the renders that are left. No line goes unreached for want of these."""
        cut_off = list(self.cut_off)
        self.run(wishes)
        self.cut_off = cut_off

    def alone(self, wish: Wish) -> Tried | None:
        state, job = self._remedied(wish)
        if not job.renders and job.build and not job.obstacle:
            refusal = Refusal(self._solver, replace(wish, state=state), job.build)
            is_charts_fault = refusal.is_charts_fault
            # A few renders past the limit, since no fault is told until other shapes are ruled out.
            for reshaped in refusal.reshaped():
                if (other := self._try(reshaped)).renders:
                    state, job = reshaped, other
                    break
            else:
                self.refused[wish] = refusal.error
                if not is_charts_fault:
                    return None
                if self.renders_left > 0 and (bypass := refusal.bypass()):
                    further, other = self._remedied(replace(wish, state=bypass))
                    self.tried += [Tried(further, [wish], other)] if other.renders else []
        elif not job.renders:
            self.refused[wish] = job.obstacle
            return None
        self.tried.append(tried := Tried(state, [wish], job))
        return tried

    def _together(self, group: list[Wish]) -> list[list[Wish]]:
        """Returns the groups that are still to be tried."""
        joined = group[0]
        for wish in group[1:]:
            joined = self._joined(joined, wish) or joined
        supplied = joined.state.with_all(it for it in self._supplied if not joined.state.at(it.path))
        if self._solver.evaluator.all_hold(joined.goals, supplied) is not False:
            joined = replace(joined, state=supplied)
        state, job = self._remedied(joined)
        self._supplied += [it for it in state.settings[len(joined.state.settings) :] if it.kind == "fill"]
        if job.renders:
            self.tried.append(Tried(state, group, job))
            return []
        if job.build and not job.obstacle:
            location = failure_of(job.build).location
            for suspect in sorted(group, key=lambda wish: wish.distance(location.path, location))[:_SUSPECTS]:
                group = [wish for wish in group if wish is not suspect]
                self.alone(suspect)
                if suspect in self.refused:
                    self.refused |= {wish: self.refused[suspect] for wish in group if wish.includes(suspect)}
                    return self._grouped([wish for wish in group if wish not in self.refused])
        return [*self._grouped(group[: len(group) // 2]), *self._grouped(group[len(group) // 2 :])]

    def _remedied(self, wish: Wish) -> tuple[State, Job]:
        state = with_demands_met(self._solver, wish.state, wish.goals)
        job = self._try(state)
        for _ in range(_MOST_REMEDIES):
            # A dependency that is missing may only be wanted for its values.
            if job.renders or not job.build or job.build.outcome.stopped or self.renders_left < -_MOST_REMEDIES:
                break
            remedies = Refusal(self._solver, replace(wish, state=state), job.build).remedies()
            if not (remedy := next((it for it in remedies if it.differs_from(state)), None)):
                break
            state, job = remedy, self._try(remedy)
        return state, job

    def _try(self, state: State) -> Job:
        job = self._render(state)
        self.renders_left -= self._budget.renders_in(job.build.outcome) if job.build else 1
        return job

    def _grouped(self, wishes: Sequence[Wish]) -> list[list[Wish]]:
        """Those that reach a line for the first time come first."""
        groups: list[list[Wish]] = []
        sums: list[Wish] = []
        for wish in sorted(wishes, key=lambda wish: (not wish.is_needed, wish.is_guess, cost(wish.state))):
            for index, total in enumerate(sums[: max(self.renders_left, 1)]):
                if joined := self._joined(total, wish):
                    sums[index] = joined
                    groups[index].append(wish)
                    break
            else:
                sums.append(wish)
                groups.append([wish])
        return groups

    def _company(self, wish: Wish) -> Hashable:
        """The cluster's version turns many conditions. A value hides what goes wrong while it is empty or absent."""
        defaults, settings = State(self._solver.model.defaults), wish.state.settings
        is_absent = any(defaults.at(each.path[:-1]) is None for each in settings if ANY not in each.path)
        return wish.state.has("vendor"), wish.state.minor, is_absent or any(each.kind == "fill" for each in settings)

    def _joined(self, one: Wish, other: Wish) -> Wish | None:
        if self._company(one) != self._company(other):
            return None
        state, taken = one.state, {each.path: each for each in one.state.settings if each.path}
        for setting in other.state.settings:
            is_above = any(path[: len(setting.path)] == setting.path for path in taken)
            if setting.path and is_above and taken.get(setting.path) != setting:
                return None
            state = state.with_(setting)
        # A goal that only wants a value to be there is in no danger from one more that is.
        only_adds = all(each.value for each in other.state.settings if each.path)
        at_stake = [it for it in one.goals if not (only_adds and it.holds and isinstance(it.term, Value))]
        if (
            self._solver.evaluator.all_hold((*other.goals, *(at_stake if state is not one.state else ())), state)
            is False
        ):
            return None
        known = {id(goal.term) for goal in one.goals}
        return Wish(state, (*one.goals, *(goal for goal in other.goals if id(goal.term) not in known)))
