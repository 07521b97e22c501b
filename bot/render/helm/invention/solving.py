"""Searches for the fewest changes to the values under which some conditions hold."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from bot.render.helm.capabilities import built_in_kinds
from bot.render.helm.invention.evaluation import ALL_OF, ANY_OF, Evaluator, built_in_apis, sought_key, stands_for
from bot.render.helm.invention.model import Goal, Goals, canonical, is_astray, operands
from bot.render.helm.invention.samples import is_usual_collection, names_a_thing
from bot.render.helm.invention.shapes import Shapes
from bot.render.helm.invention.state import State, is_plain
from bot.render.helm.invention.versions import version_settings
from rules.engine.invented import Setting
from rules.lib.gotemplate.terms import ANY, Call, Constant, Context, Path, Term, Value, call
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import mapping_at

_MOST_TRIES = 600  # For one question.
_COMPARED = 6  # Solutions, of which the smallest is taken.
_MOST_CONSTANTS = 8
_OLDEST_MINOR = 14
_API = lazy_pattern(r"[a-z0-9.-]+\.[a-z]+(/\w+){0,2}")


class _GaveUp(Exception):
    pass


def cost(state: State) -> int:
    """Taking a default away is less like what users do than adding to it."""
    return sum({"empty": 3, "guess": 6, "vendor": 4, "minor": 7}.get(each.kind, 2) for each in state.settings)


class Solver:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator, self.model = evaluator, evaluator.model
        self.shapes = Shapes(self.model)
        self._built_in_groups = {version.partition("/")[0] for version, _ in built_in_kinds(evaluator.helm.kubernetes)}
        self.sound: State | None = None  # Values that the chart is known to render with.
        self._tries, self._insists = 0, False

    def solve(self, goals: Goals, state: State, insists: bool = False) -> State | None:
        """A condition that cannot be evaluated is hoped to hold. Only a render tells.

        With `insists` it is known not to hold as things are, so something in it is changed.
        """
        self._insists = insists
        # A field that is set makes its section true too.
        inner = {goal.term.path[:-1] for goal in goals if goal.holds and isinstance(goal.term, Value)}
        inner = {path[:end] for path in inner for end in range(len(path) + 1)}
        goals = tuple(sorted(goals, key=lambda goal: isinstance(goal.term, Value) and goal.term.path in inner))
        self._tries, found = 0, []
        with suppress(_GaveUp, RecursionError):
            holding = (it for it in self._all(goals, state) if self.evaluator.all_hold(goals, it) is not False)
            for solution in islice(holding, _COMPARED):
                found.append(solution)
        return min(found, key=cost, default=None)

    def filled(self, path: Path, state: State) -> Iterator[State]:
        """Something that is not empty, and for a collection two entries."""
        value = self.shapes.sample(canonical(path), state.at(path))
        is_usual = is_usual_collection(path, value)
        return self._set(Setting("switch" if value is True else "fill", path, value, is_vouched=is_usual), state)

    def _all(self, goals: Sequence[Goal], state: State) -> Iterator[State]:
        if not goals:
            yield state
            return
        for first in self._satisfy(*goals[0], state):
            yield from self._all(goals[1:], first)

    def _satisfy(self, term: Term, wanted: bool, state: State) -> Iterator[State]:
        self._try()
        truth = self.evaluator.truth(term, state)
        if truth is wanted:
            yield state
            return
        is_changed = False
        for changed in self._changes(term, wanted, state):
            is_changed = True
            yield changed
        if truth is None and not (self._insists and is_changed):
            yield state

    def _changes(self, term: Term, wanted: bool, state: State) -> Iterator[State]:
        if isinstance(term, Value):
            yield from self.filled(term.path, state) if wanted else self._emptied(term.path, state)
            return
        if isinstance(term, Call):
            function, arguments = term.function, term.arguments
            if function in ("not", "empty") and arguments:
                yield from self._satisfy(arguments[0], not wanted, state)
                return
            if function in ALL_OF or function in ANY_OF:
                if wanted == (function in ALL_OF):
                    yield from self._all([Goal(each, wanted) for each in arguments], state)
                else:
                    for each in arguments[:: -1 if function == "default" else 1]:
                        yield from islice(self._satisfy(each, wanted, state), 2)
                return
            if function == "ternary" and len(arguments) == 3:
                for side in True, False:
                    yield from self._all([Goal(arguments[2], side), Goal(arguments[not side], wanted)], state)
                return
            if wanted and (sought := sought_key(term)):
                entry = self.shapes.sample(canonical((*sought[0], ANY)), None)
                yield from self._set(Setting("fill", (*sought[0], sought[1]), entry), state)
                return
            if inner := stands_for(term):
                yield from self._satisfy(inner, wanted, state)
                return
            if (pieces := self.evaluator.pieces(term)) is not None:
                shown = [call("and", *map(_as_term, goals), _printing(piece)) for goals, piece in pieces]
                yield from self._changes(call("or", *shown), wanted, state)
                return
        yield from self._by_trying(term, wanted, state)

    def _by_trying(self, term: Term, wanted: bool, state: State) -> Iterator[State]:
        """A comparison, or any other function: each thing that it depends on is varied in turn."""
        own = list(operands(term))
        constants = list(dict.fromkeys(it.value for it in own if isinstance(it, Constant)))[:_MOST_CONSTANTS]
        if self.evaluator.truth(term, state) is None:
            for setting in version_settings(self.model, term, wanted):
                yield from self._set(setting, state)
                return
        hopeful = []
        for varied in self._variations(term, constants, state):
            truth = self.evaluator.truth(term, varied)
            if truth is wanted:
                yield varied
            elif truth is None and wanted and varied.settings[len(state.settings) :]:
                last = varied.settings[-1]
                hopeful += [varied] if last.path and last.value and not state.at(last.path) else []
        # The very word or version that it is compared with is the best bet.
        for bet in sorted(hopeful, key=lambda it: (not _ends_in_a_word(it), cost(it)))[:1]:
            *earlier, last = bet.settings
            # What a helper makes of a value is not known, so the word may not be meant for that one.
            is_direct = any(isinstance(it, Value) and canonical(it.path) == last.path for it in own)
            is_guess = last.kind == "switch" and isinstance(last.value, str) and not is_direct
            yield bet._replace(settings=(*earlier, last._replace(kind="guess"))) if is_guess else bet

    def _variations(self, term: Term, constants: list[Any], state: State) -> Iterator[State]:
        self._try()
        if isinstance(term, Value):
            yield from self._values_for(term.path, constants, state)
        elif (pieces := self.evaluator.pieces(term)) is not None:
            for goals, piece in pieces:
                for shown in islice(self._all(goals, state), 2):
                    yield shown
                    yield from self._variations(piece, constants, shown)
                for goal in goals if self.evaluator.all_hold(goals, state) else ():
                    yield from islice(self._satisfy(goal.term, not goal.holds, state), 1)
        elif isinstance(term, Context):
            if term.fields[:2] == ("Capabilities", "KubeVersion"):
                yield state.with_(Setting("vendor"))
                named = (int(it) for text in constants for it in re.findall(r"(?:^|\b1\.)(\d\d?)\b", str(text)))
                yield from self._on_other_versions([minor + step for minor in named for step in (0, -1, 1)], state)
            elif term.fields in (("Release", "IsUpgrade"), ("Release", "IsInstall")):
                yield state.with_(Setting("upgrade"))
        elif api := self.evaluator.api_asked_for(term, state):
            # The target's own APIs are known. Any other may be installed.
            if _API.fullmatch(api) and api.partition("/")[0] not in self._built_in_groups:
                yield state.with_(Setting("api", (), api))
            else:
                target = self.evaluator.helm.kubernetes[1]
                is_served = api in built_in_apis(target)
                minors = (it for it in range(target, _OLDEST_MINOR, -1) if (api in built_in_apis(it)) != is_served)
                yield from self._on_other_versions(list(islice(minors, 1)), state)
        elif isinstance(term, Call):
            yield from self._variations_of_call(term, constants, state)

    def _on_other_versions(self, minors: list[int], state: State) -> Iterator[State]:
        for minor in dict.fromkeys(minors) if state.minor is None else ():
            if minor > 1:
                yield state.with_(Setting("minor", (), minor))

    def _variations_of_call(self, term: Call, constants: list[Any], state: State) -> Iterator[State]:
        match term.function, term.arguments:
            case "hasKey", (Value(path), Constant(str(key))):
                yield from self.filled((*path, key), state)
            case "hasKey", (Value(path), Value(key_path)):
                for name in list(mapping_at(state.at(path)))[:1]:
                    yield from self._set(Setting("switch", key_path, name), state)
            case "hasKey", (Value(path), Call("key", (looped,)) as key):
                for varied in islice(self._satisfy(looped, True, state), 1):
                    if isinstance(name := self.evaluator.value(key, varied), str):
                        yield from self.filled((*path, name), varied)
            case "has", (Constant(item), Value(path)) if isinstance(items := state.at(path) or [], list):
                changed = [it for it in items if it != item] if item in items else [*items, item]
                yield from self._set(Setting("switch", path, changed), state)
            case "kindIs" | "typeIs", (Constant(str(kind)), Value(path)):
                samples = self.shapes.of_each_kind(canonical(path), state.at(path))
                for value in (None,) * (kind in ("invalid", "<nil>")) + samples:
                    yield from self._set(Setting("empty" if value is None else "fill", path, value), state)
            case ("kindOf" | "typeOf", (Value(path),)) | ("printf", (Constant("%T"), Value(path))):
                for value in self.shapes.of_each_kind(canonical(path), state.at(path)):
                    yield from self._set(Setting("fill", path, value), state)
            case "ternary", (first, second, test):
                for side in True, False:
                    for chosen in islice(self._satisfy(test, side, state), 2):
                        yield chosen
                        yield from self._variations(first if side else second, constants, chosen)
            case "len" | "keys", arguments:
                for each in arguments:
                    yield from self._changes(each, True, state)
                    yield from self._satisfy(each, False, state)
            case _, arguments:
                for each in arguments:
                    yield from self._variations(each, constants, state)

    def _values_for(self, path: Path, constants: list[Any], state: State) -> Iterator[State]:
        now = state.at(path)
        may_be_switch = now == "-" or (now is None and {"true", "false", True, False} & {*constants})
        is_switch = isinstance(now, bool) or (may_be_switch and not names_a_thing(path))
        for value in (True, False) if is_switch else self.shapes.choices(canonical(path), now, constants):
            yield from self._set(Setting("switch", path, value), state)
        if not is_switch:
            yield from self._emptied(path, state) if now else self.filled(path, state)
        if now and isinstance(now, str):
            yield from self._set(Setting("guess", path, "other"), state)

    def _emptied(self, path: Path, state: State) -> Iterator[State]:
        now = state.at(path)
        if isinstance(now, bool):
            return self._set(Setting("switch", path, False), state)
        # Helm merges an empty mapping into the default, and only `null` takes that away.
        empty = None if isinstance(now, dict) else type(now)()
        return self._set(Setting("empty", path, empty), state)

    def _set(self, setting: Setting, state: State) -> Iterator[State]:
        path = canonical(setting.path)
        if (
            not path
            or path[0] == ANY
            or is_astray(path)
            or any(each.path == path and each.kind != "fill" for each in state.settings)
        ):
            return
        if any(is_plain(state.at(path[:end])) for end in range(len(path)) if path[end - 1] != ANY):
            return
        for depth, step in enumerate(path):
            if (step == ANY or isinstance(step, int)) and not state.at(path[:depth]):
                state = next(self.filled(path[:depth], state), state)
        yield state.with_(setting._replace(path=path))

    def _try(self) -> None:
        self._tries += 1
        if self._tries > _MOST_TRIES:
            raise _GaveUp


def _ends_in_a_word(state: State) -> bool:
    return state.settings[-1].kind == "switch" and isinstance(state.settings[-1].value, str)


def _as_term(goal: Goal) -> Term:
    return goal.term if goal.holds else call("not", goal.term)


def _printing(piece: Term) -> Term:
    """What must be true for a piece to print something."""
    is_choice = isinstance(piece, Value) or (isinstance(piece, Call) and piece.function in (*ANY_OF, "include", "tpl"))
    return piece if is_choice else Constant(True)
