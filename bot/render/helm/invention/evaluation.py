"""What a term comes to with certain values, as far as that can be told without helm."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from bot.render.helm.capabilities import built_in_kinds
from bot.render.helm.chart import data_of
from bot.render.helm.invention.functions import FUNCTIONS, printed
from bot.render.helm.invention.model import BUILT_IN, Goals, Model, goals_of
from bot.render.helm.invention.state import State
from bot.render.helm.program import Helm
from bot.render.helm.setups import VENDOR_SUFFIX
from rules.lib.gotemplate.terms import ANY, Call, Constant, Context, Path, Term, Value
from rules.lib.yaml.fields import dig

UNSURE: Any = object()
MOST_STEPS = 600_000  # For all the questions about one chart. Past it, nothing is sure.
# Their result is empty just if one of their arguments is: the first, or the last.
_AS_FIRST = ("tpl",)
_AS_LAST = ("required", "fromYaml", "fromYamlArray", "fromJson", "fromJsonArray", "trim", "sortAlpha", "values")
ANY_OF = ("or", "default", "coalesce", "merge", "concat", "either", "any", "keys")
ALL_OF = ("and", "all")
_DEEPEST = 60


def stands_for(term: Call) -> Term | None:
    """The argument that is empty when the call is."""
    if not term.arguments:
        return None
    if term.function in _AS_FIRST:
        return term.arguments[0]
    inner = term.arguments[-1]
    if term.function.startswith("from") and isinstance(inner, Call) and inner.function.startswith("to"):
        return inner.arguments[-1] if inner.arguments else None
    return inner if term.function in _AS_LAST else None


def sought_key(term: Term) -> tuple[Path, str] | None:
    """`eq $key "word"` in a loop, which holds in one round if the mapping has that key."""
    match term:
        case Call("eq", (Call("key", (Value(path),)), Constant(str(key)))):
            return path, key
        case Call("eq", (Constant(str(key)), Call("key", (Value(path),)))):
            return path, key
    return None


@cache
def built_in_apis(minor: int) -> frozenset[str]:
    return frozenset(name for version, kind in built_in_kinds((1, minor)) for name in (version, f"{version}/{kind}"))


class Evaluator:
    def __init__(self, model: Model, helm: Helm) -> None:
        self.model, self.helm = model, helm
        self.steps = self._depth = 0
        self._added_apis = set(helm.api_versions) - built_in_apis(helm.kubernetes[1])

    def all_hold(self, goals: Goals, state: State) -> bool | None:
        return _all(_is(self.truth(goal.term, state), goal.holds) for goal in goals)

    def pieces(self, term: Term) -> list[tuple[Goals, Term]] | None:
        """What a helper prints, or what is stored in the dot, each with its conditions."""
        if isinstance(term, Context) and len(term.fields) == 1 and term.fields[0] in self.model.stored:
            return [(goals_of(each.conditions), each.arguments[2]) for each in self.model.stored[term.fields[0]]]
        run = self.model.flow.run_of(term)
        return [(goals_of(each.conditions), each.term) for each in run.prints] if run else None

    def truth(self, term: Term, state: State) -> bool | None:
        if not self._enter():
            return None
        try:
            return self._truth(term, state)
        finally:
            self._depth -= 1

    def value(self, term: Term, state: State) -> Any:
        if not self._enter():
            return UNSURE
        try:
            return self._value(term, state)
        except (ValueError, TypeError, AttributeError, IndexError, OverflowError):
            return UNSURE
        finally:
            self._depth -= 1

    def _enter(self) -> bool:
        self.steps += 1
        if self.steps > MOST_STEPS or self._depth > _DEEPEST:
            return False
        self._depth += 1
        return True

    def _truth(self, term: Term, state: State) -> bool | None:
        if isinstance(term, Call):
            each = (self.truth(argument, state) for argument in term.arguments)
            if term.function in ("not", "empty") and term.arguments:
                return _is(next(each), False)
            if term.function in ALL_OF:
                return _all(each)
            if term.function in ANY_OF:
                return _any(each)
            if term.function == "ternary" and len(term.arguments) == 3:
                chosen = self.truth(term.arguments[2], state)
                return None if chosen is None else self.truth(term.arguments[not chosen], state)
            if term.function == "list":
                return bool(term.arguments)
            if inner := stands_for(term):
                return self.truth(inner, state)
            if (pieces := self.pieces(term)) is not None:
                return _any(self._prints(goals, piece, state) for goals, piece in pieces)
        value = self.value(term, state)
        return None if value is UNSURE else bool(value)

    def _prints(self, goals: Goals, piece: Term, state: State) -> bool | None:
        if (holds := self.all_hold(goals, state)) is False:
            return False
        if isinstance(piece, Call) and piece.function in ("toYaml", "toJson", "printf", "nindent", "quote"):
            return holds
        value = self.value(piece, state)
        return _all([holds, self.truth(piece, state) if value is UNSURE else value not in (None, "")])

    def _value(self, term: Term, state: State) -> Any:
        if isinstance(term, Constant):
            return term.value
        if isinstance(term, Value):
            return UNSURE if ANY in term.path[:1] else state.at(term.path)
        if (pieces := self.pieces(term)) is not None:
            shown = [self._sure(piece, state) for goals, piece in pieces if _sure(self.all_hold(goals, state))]
            return (shown or [None])[-1] if isinstance(term, Context) else "".join(map(printed, shown))
        if isinstance(term, Context):
            return self._built_in(term, state)
        function, arguments = term.function, term.arguments
        if function in ("not", "empty"):
            return _sure(self.truth(term, state))
        if function in ("and", "or", "default", "coalesce"):
            *firsts, last = arguments[::-1] if function == "default" else arguments
            deciding = (each for each in firsts if _sure(self.truth(each, state)) != (function == "and"))
            return self.value(next(deciding, last), state)
        if function == "ternary":
            return self.value(arguments[not _sure(self.truth(arguments[2], state))], state)
        if function in ("required", "tpl"):
            value = self._sure(arguments[function == "required"], state)
            return UNSURE if function == "tpl" and "{{" in value else value
        if function == "either" and all(isinstance(it, Value) for it in arguments):
            return next(filter(None, (self._sure(it, state) for it in arguments)), None)
        if function == "lookup":
            return {}
        if sought := sought_key(term):
            return sought[1] in (state.at(sought[0]) or ())
        if function == "key":
            items = self._sure(arguments[0], state)
            return min(items) if isinstance(items, dict) else UNSURE  # A list's index takes several values.
        if api := self.api_asked_for(term, state):
            built_in = built_in_apis(state.minor or self.helm.kubernetes[1])
            return api in built_in or api in self._added_apis or state.has("api", api)
        return FUNCTIONS[function](*(self._sure(it, state) for it in arguments)) if function in FUNCTIONS else UNSURE

    def api_asked_for(self, term: Term, state: State) -> str:
        match term:
            case Call("method", (Context(("Capabilities", "APIVersions", "Has")), asked)):
                return api if isinstance(api := self.value(asked, state), str) else ""
        return ""

    def _sure(self, term: Term, state: State) -> Any:
        if (value := self.value(term, state)) is UNSURE:
            raise ValueError
        return value

    def _built_in(self, term: Context, state: State) -> Any:
        setup, (major, minor) = self.helm.setup, self.helm.kubernetes
        minor = state.minor or minor
        version = f"v{major}.{minor}.0{VENDOR_SUFFIX if state.has('vendor') else ''}"
        match term.fields:
            case ("Release", str(name)):
                release = {"Name": setup.release, "Namespace": setup.namespace, "Service": "Helm", "Revision": 1}
                return (release | {"IsUpgrade": state.has("upgrade"), "IsInstall": not state.has("upgrade")}).get(name)
            case ("Capabilities", "KubeVersion", str(name)):
                return {"Major": str(major), "Minor": str(minor)}.get(name, version)
            case ("Chart", str(name)) if not term.scope:
                return dig(data_of(self.model.chart.files.get("Chart.yaml")), name[:1].lower() + name[1:])
            case () | ("Release" | "Chart" | "Capabilities",) | ("Capabilities", "KubeVersion" | "APIVersions"):
                return {"": None}
            case (name, *_) if name not in (*BUILT_IN, "Subcharts") and name not in self.model.stored:
                return None  # An option of a helper that is given the plain dot.
        return UNSURE


def _is(truth: bool | None, wanted: bool) -> bool | None:
    return None if truth is None else truth == wanted


def _sure(truth: bool | None) -> bool:
    if truth is None:
        raise ValueError
    return truth


def _all(truths: Iterable[bool | None]) -> bool | None:
    result: bool | None = True
    for truth in truths:
        if truth is False:
            return False
        result = result and truth
    return result


def _any(truths: Iterable[bool | None]) -> bool | None:
    return _is(_all(_is(truth, False) for truth in truths), False)
