"""The further renders of one chart. It is made once for a review, so that patches are verified with the same values."""

import shlex
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import islice

from bot.render.helm.chart import Chart
from bot.render.helm.command import invented_options
from bot.render.helm.invention.budget import Purse, budget_for
from bot.render.helm.invention.evaluation import Evaluator
from bot.render.helm.invention.model import Model, canonical
from bot.render.helm.invention.places import Place, changed_lines, changed_values, places_in
from bot.render.helm.invention.probes import Probes
from bot.render.helm.invention.side_effects import side_effects
from bot.render.helm.invention.side_effects.sides import Side
from bot.render.helm.invention.solving import Solver
from bot.render.helm.invention.standing import Past, is_refused_by_schema
from bot.render.helm.invention.state import State, difference
from bot.render.helm.invention.trials import Trials, Tried
from bot.render.helm.invention.unreached import causes, unreached
from bot.render.helm.invention.wishes import Wish, Wishes
from bot.render.helm.jobs import Job, build_all
from bot.render.helm.program import Helm
from bot.render.helm.secrets import secrets_given
from bot.render.helm.setups import Setup
from bot.render.rendering import Request
from rules.engine.invented import Invented
from rules.engine.unit import Gap, UnitKey
from rules.lib.gotemplate.nodes import Tree
from rules.lib.gotemplate.terms import Path
from rules.lib.helm.values import laid_over
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.text import Location

_TRIED_FOR_A_FAULT = 2
_MOST_SIDE_EFFECTS = 24
_WIDEST_FOR_PATCHES = 5
_UNCONFIRMED = "a fault shows with many values at once, and no render was left to confirm it"


class Plan:
    def __init__(self, request: Request, jobs: Sequence[Job], helm: Helm, before: Chart | None) -> None:
        """`helm` is that of the first job, whose values are added to."""
        self._request, self._base, self._helm, self._before = request, jobs[0], helm, before
        self._model, self._old = Model(helm.chart), Model(before) if before else None
        self._solver = Solver(Evaluator(self._model, helm))
        self._places = _changed_places(request, self._model, before)
        self._probes = Probes(self._places)
        self._past, self._secrets = Past(self._old), secrets_given(self._base)
        self._budget = budget_for(request, self._model, self._places)
        self._trials = Trials(self._solver, self._render, self._budget)
        self._alone: set[Wish] = set()
        self._narrowings_left = 2 * _TRIED_FOR_A_FAULT
        self._start = self._state_of(self._model, self._base.setup)
        self._others = [self._state_of(self._model, it.setup) for it in jobs[1:] if it.renders]
        self._reached: set[Hashable] = set()
        self._unreached: dict[Place, str] = {}  # With the cause.
        self._cut_off: list[Wish] = []
        self._unconfirmed: list[Gap] = []

    @staticmethod
    def carry_out(plans: Sequence["Plan"], *, has_base: bool) -> None:
        """Those with the least to reach come first. A line of a shared chart need be reached through only one."""
        purse, exploring = Purse(len(plans)), sum(bool(it._places) for it in plans)
        for plan in sorted(plans, key=lambda it: len(it._places)):
            plan._budget = plan._budget.among(max(exploring, 1))
            plan._render_trials(purse if has_base else Purse(1))
        reached = Counter(key for plan in plans for key in plan._reached)
        for plan in plans:
            plan._forget(reached)

    def _forget(self, reached: Counter[Hashable]) -> None:
        """What other charts reached is not listed for this one."""

        def is_left(place: Place) -> bool:
            return reached[place.key] == (place.key in self._reached)

        self._unreached = {place: why for place, why in self._unreached.items() if is_left(place)}
        self._cut_off = [wish for wish in self._cut_off if not wish.places or any(map(is_left, wish.places))]

    @property
    def gaps(self) -> list[Gap]:
        return [*unreached(self._unreached, self._cut_off, is_brief=not self._request.old.paths), *self._unconfirmed]

    def _render_trials(self, purse: Purse) -> None:
        self._trials.renders_left = granted = purse.grant(self._budget)
        self._narrowings_left = max(granted, self._narrowings_left)
        if self._base.renders:
            self._explore(self._start, self._others)
        elif not self._base.setup.variant and (first := self._trials.alone(Wish(self._start))) and first.job.renders:
            is_quick = first.job.build and self._budget.renders_in(first.job.build.outcome) == 1
            self._trials.renders_left = max(self._trials.renders_left, granted // 2 if is_quick else 0)
            self._explore(first.state, [])
        else:
            self._trials.tried.clear()
        purse.spend(self._budget, granted - self._trials.renders_left)

    def setups(self, request: Request) -> list[Setup]:
        """Those with the fewest values come first, and of those that fail alike only that one."""
        found: dict[str, Setup] = {}
        for tried in sorted(self._trials.tried, key=lambda it: (len(it.wishes) > 1, len(it.state.settings))):
            first, setup = tried.wishes[0], tried.job.setup
            is_trial = len(tried.wishes) > 1 or first.is_guess or is_refused_by_schema(self._model, setup, tried.state)
            # A whole chart has many patches to verify, which all the trials would make slow.
            is_spared = is_trial and not request.old.paths and request.new is not self._request.new
            if tried.job.key != self._base.key and not is_spared and (tried.job.renders or not is_trial):
                is_new = not all(map(self._past.knew, tried.state.settings))
                invented = Invented(tried.state.settings, is_new, is_trial, partial(self._narrow, tried), first.aim)
                key = setup.variant if tried.job.renders else self._trials.refused[first]
                found.setdefault(key, setup._replace(invented=invented))
        setups = list(found.values())
        return setups if request.at_stake is None else self._for_patches(setups, request.at_stake)

    def _for_patches(self, setups: list[Setup], at_stake: frozenset[UnitKey]) -> list[Setup]:
        """Those that show a finding, and the widest few of the rest, which show what else a patch changes."""
        folder, widest = self._model.chart.folder, setups[-_WIDEST_FOR_PATCHES:]
        return [it for it in setups if ("chart", folder, it.variant) in at_stake or any(it is each for each in widest)]

    def _explore(self, ground: State, others: Sequence[State]) -> None:
        self._solver.sound = ground
        wishes = Wishes(self._solver, ground, others)
        is_shown = {place: wishes.is_reached(place, [ground, *others]) for place in self._places}
        for place in self._budget.places:
            wishes.reach(place, bool(place.writing) and not is_shown[place], everywhere=self._before is not None)
        if self._request.old.paths:
            wishes.exercise(self._budget.places)
            for place in self._budget.places:
                wishes.repeat(place)
        for path in self._changed_values():
            wishes.follow_value(path)
        self._trials.run([*wishes.found.values(), *self._for_old_lines(ground, wishes)])
        hidden = [place for place in self._places if not is_shown[place]]
        refused = {place for wish in self._trials.refused for place in wish.places}
        missed = [it for it in self._left(hidden, wishes) if it not in refused and it in self._budget.places]
        if missed and self._trials.renders_left > 0:
            self._trials.run(wishes.insist(missed))
        left = dict.fromkeys(self._left(hidden, wishes))
        self._reached = {place.key for place in self._places if place not in left}
        self._unreached, self._cut_off = causes(left, wishes, self._trials, self._budget), list(self._trials.cut_off)
        if self._trials.renders_left > 0:
            self._trials.run_if_spared(self._for_side_effects(ground, others))

    def _for_side_effects(self, ground: State, others: Sequence[State]) -> list[Wish]:
        wishes, tried = Wishes(self._solver, ground, others), [it.state for it in self._trials.tried]
        effects = (effect for new, old in self._changed_sides() for effect in side_effects(new, old))
        for effect in islice(effects, _MOST_SIDE_EFFECTS):
            wishes.show(effect, tried)
        return list(wishes.found.values())

    def _changed_sides(self) -> Iterator[tuple[Side, Side]]:
        for file, tree, old in _changed_templates(self._request, self._model, self._before):
            if self._old and old and (old_tree := self._old.tree_of(old)):
                yield Side(self._model, file, tree), Side(self._old, old, old_tree)

    def _left(self, places: Sequence[Place], wishes: Wishes) -> list[Place]:
        """Those that no trial reached. Where one failed by the chart's fault, the finding speaks for it."""
        tried, errors = self._trials.tried, self._trials.refused
        rendered = [it for it in tried if it.job.renders]
        settled = {place for it in rendered if it.job.build for place in self._probes.reached(it.job.build.outcome)}
        faults = {errors.get(it.wishes[0]) for it in tried if not it.job.renders}
        settled.update(place for wish, error in errors.items() if error in faults for place in wish.places)
        refused = {place for wish in errors for place in wish.places if place.lines}
        return [
            place
            for place in places
            if (place.writing or place in refused) and place not in settled
            # A probe cannot stand outside a branch, nor speak from a helper that is not given the dot.
            if not ((place.is_helper or not place.branch) and wishes.is_reached(place, (it.state for it in rendered)))
        ]

    def _for_old_lines(self, ground: State, new: Wishes) -> Iterator[Wish]:
        """What the change deletes is reached on the old side. Its absence may break what stays."""
        if not (model := self._old):
            return
        places = _changed_places(self._request, model, self._model.chart)
        start = self._state_of(model, self._base.setup)
        wishes = Wishes(Solver(Evaluator(model, self._helm)), start.with_all(ground.settings), [])
        for place in budget_for(self._request, model, places).places:
            wishes.reach(place, is_needed=False, everywhere=False)
        for key, wish in wishes.found.items():
            if key not in new.found and wish.state.settings and not wish.is_guess and not self._was_refilled(wish):
                yield Wish(self._start.with_all(wish.state.settings), wish.goals, entries=wish.entries)

    def _was_refilled(self, wish: Wish) -> bool:
        """Whether it fills a value that the new side still reads, and may want in another shape."""
        fills = (each.path for each in wish.state.settings if each.kind == "fill")
        return any(read.path[: len(path)] == path for path in fills for read in self._model.reads_near(path))

    def _changed_values(self) -> Iterator[Path]:
        """Not those of a dependency that only one side holds: which of them changed is not known."""
        if self._old:
            one_sided = _missing(self._old) ^ _missing(self._model)
            changed = changed_values(self._old.defaults, self._model.defaults)
            yield from (canonical(it) for it in changed if not any(it[: len(scope)] == scope for scope in one_sided))

    def _render(self, state: State) -> Job:
        values = difference(self._start.values, state.values)
        setup = self._base.setup._replace(invented=Invented(state.settings), further=values)
        helm = self._helm._replace(setup=setup, kubernetes=setup.kubernetes(self._helm.kubernetes))
        options = invented_options(helm, self._secrets)
        setup = setup._replace(variant=f"{setup.variant} {shlex.join(options)}".strip())
        job = self._base.with_setup(setup, self._probes.run)
        if not state.settings and self._base.build:
            # The chart is rendered so already, but without probes.
            job.build = self._base.build.again(self._helm, self._probes.run) if self._base.renders else self._base.build
        else:
            build_all(self._request, [job])
        return job

    def _narrow(self, tried: Tried, path: str, location: Location) -> bool:
        suspects = [
            wish for wish in tried.wishes if len(tried.wishes) > 1 and wish not in self._alone and not wish.is_guess
        ]
        suspects = sorted(suspects, key=lambda wish: wish.distance(path, location))[:_TRIED_FOR_A_FAULT]
        if suspects and self._narrowings_left <= 0:
            self._unconfirmed.append(Gap(path, _UNCONFIRMED))
            return False
        for wish in suspects:
            self._alone.add(wish)
            self._narrowings_left -= 1
            self._trials.alone(wish)
        return bool(suspects)

    @staticmethod
    def _state_of(model: Model, setup: Setup) -> State:
        return State(laid_over(model.defaults, setup.values))


def _changed_places(request: Request, model: Model, other: Chart | None) -> list[Place]:
    templates = _changed_templates(request, model, other)
    return [place for file, tree, old in templates for place in places_in(file, tree, changed_lines(file, old))]


def _changed_templates(
    request: Request, model: Model, other: Chart | None
) -> list[tuple[SourceFile, Tree, SourceFile | None]]:
    """Each with the file that has its name on the other side."""
    theirs = {
        start + name: file for start, chart in (other.walk() if other else ()) for name, file in chart.files.items()
    }
    files = {
        file: theirs.get(start + name)
        for start, chart in model.chart.walk()
        for name, file in chart.files.items()
        if name.startswith("templates/") and not name.endswith((".txt", ".md")) and not chart.packed_at
        if file.path in request.touched
    }
    return [(file, tree, old) for file, old in files.items() if (tree := model.tree_of(file))]


def _missing(model: Model) -> set[Path]:
    return {member.scope for member in model.usage.members if not member.chart}
