"""Why a render with invented values failed: for want of other values, or by the chart's own fault."""

import re
from collections.abc import Iterator
from functools import cached_property

from bot.render.helm.build import Build
from bot.render.helm.failure import error_text, failure_of
from bot.render.helm.invention.demands import with_demands_met, with_named_values, with_offered_word
from bot.render.helm.invention.model import BUILT_IN, canonical, goals_of, is_astray
from bot.render.helm.invention.samples import kind_of
from bot.render.helm.invention.solving import Solver
from bot.render.helm.invention.state import State
from bot.render.helm.invention.wishes import Wish
from rules.engine.invented import Setting
from rules.lib.gotemplate.records import Read
from rules.lib.gotemplate.terms import ANY, Path, overlap
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import dig, has_child

_LINES_AROUND = 4  # The line of a YAML error is only known roughly.
_MOST_SUSPECTS = 2
_WRONG_DOT = lazy_pattern(rf"at <\.({'|'.join(BUILT_IN)})\b[^>]*>: (can't evaluate field \1 |nil pointer)")
# No value mends these.
_MALFORMED = re.compile("is not a method but has arguments|can't give argument to non-function|wrong number of args")


class Refusal:
    def __init__(self, solver: Solver, wish: Wish, build: Build) -> None:
        self._solver, self._wish, self._build = solver, wish, build
        self._state = wish.state
        self.error = error_text(build.outcome.stderr)
        self._is_about_yaml = self.error.startswith("YAML parse error")
        self._is_by_design = not self._is_about_yaml and not re.search('executing "|^parse error', self.error)

    def remedies(self) -> Iterator[State]:
        """Further values that may be all that it lacks."""
        if self._is_by_design:
            yield with_offered_word(self._state, self.error)
            yield with_demands_met(self._solver, self._state, self._wish.goals, self.error)
            yield with_named_values(self._solver, self._state, self.error)
        elif not self._has_wrong_dot:
            state = self._state
            for path in dict.fromkeys(self._left_to_users()):
                state = next(self._solver.filled(path, state), state)
            yield state

    def bypass(self) -> State | None:
        """With the section whose absence is the fault, so that the lines from there on are rendered too."""
        state = self._state
        for read in self._reads if "nil pointer" in self.error and not self._has_wrong_dot else ():
            if state.at(read.path[:-1]) is None:
                state = next(self._solver.filled(read.path, state), state)
        return None if state is self._state else state

    def reshaped(self) -> Iterator[State]:
        """The same, with other shapes where those were only assumed."""
        assumed = (each for each in self._state.settings if each.kind == "fill" and not each.is_vouched)
        fills = list(assumed) if self._is_about_yaml else []
        others = {each.path: self._solver.shapes.other_shapes(each.path, each.value) for each in fills}
        for turn in range(max(map(len, others.values()), default=0)):
            yield self._state.replacing({path: shapes[turn] for path, shapes in others.items() if turn < len(shapes)})
        # One by itself, or a field in it, where the others had the right shape.
        printed = (read.path for read in self._reads_around(_LINES_AROUND) if read.use == "whole") if fills else ()
        suspects = [path for path in printed if any(path[: len(it.path)] == it.path for it in fills)]
        for path in (
            path for path in list(dict.fromkeys(suspects))[:_MOST_SUSPECTS] if len(fills) > 1 or path not in others
        ):
            for shape in self._solver.shapes.other_shapes(path, self._state.at(path)):
                is_set = path in others
                yield (
                    self._state.replacing({path: shape}) if is_set else self._state.with_(Setting("fill", path, shape))
                )

    @property
    def is_charts_fault(self) -> bool:
        made_up = [each for each in self._state.settings if each.kind in ("fill", "empty", "guess")]
        # What a text that goes through `tpl` reads is not known. That it does not parse is nobody else's doing.
        is_in_text = "error calling tpl" in self.error and not re.search(
            "cannot parse template|parse error", self.error
        )
        if self._is_by_design or self._wish.is_guess or is_in_text:
            return False
        if self._is_about_yaml:
            return all(each.kind == "fill" and "cannot unmarshal" not in self.error for each in made_up)
        if self._has_wrong_dot or _MALFORMED.search(self.error):
            return True
        if any(self._left_to_users()) or (made_up and not self._reads):
            return False
        # A switch or word of another type than the default's may be none that the chart offers.
        defaults = State(self._solver.model.defaults)
        made_up += (
            it for it in self._state.settings if it.path and kind_of(it.value) is not kind_of(defaults.at(it.path))
        )
        return not any(overlap(read.path, each.path) for read in self._reads for each in made_up)

    @cached_property
    def _has_wrong_dot(self) -> bool:
        """`.Values` inside a `with` or `range`, where the dot is something else."""
        is_below_value = any(is_astray(read.path) for read in self._reads)
        found = _WRONG_DOT.search(self.error)
        return bool(found) and (is_below_value or "can't evaluate" in self.error)

    @cached_property
    def _reads(self) -> list[Read]:
        return self._reads_around(0)

    def _reads_around(self, lines: int) -> list[Read]:
        """Those on the line that failed, or that many lines from it."""
        path, line, _ = failure_of(self._build).location
        files = (it.file for it in self._solver.model.usage.homes.values() if it.file.path == path)
        if not (file := next(files, None)):
            return []
        start, end = file.offset_of(max(1, line - lines)), file.offset_of(line + lines + 1)
        return [
            read._replace(path=canonical(read.path))
            for read in self._solver.model.usage.reads
            if read.run.tree.name == path and read.start < end and start < read.end and read.path
            if self._solver.evaluator.all_hold(goals_of(read.conditions), self._state) is not False
        ]

    def _left_to_users(self) -> Iterator[Path]:
        """The values on that line that have no default, and that whoever gets here is meant to give."""
        state, defaults = self._state, self._solver.model.defaults
        for read in self._reads:
            path = read.path
            missing = next((path[:end] for end in range(1, len(path) + 1) if state.at(path[:end]) in (None, "")), ())
            if missing and "nil pointer" in self.error and missing != path:
                holder = dig(defaults, *missing[:-1])
                is_offered = has_child(holder, missing[-1]) or self._solver.shapes.hints.is_commented_out(missing)
                is_unseen = any(not it.chart and overlap(it.scope, missing) for it in self._solver.model.usage.members)
                if is_offered or is_unseen or not holder or ANY in missing:
                    yield missing
            elif missing and "nil pointer" not in self.error:
                is_printed = read.use == "whole" and not read.function.startswith("to")
                if is_printed or not (self._is_about_yaml or read.use == "named"):
                    yield path
