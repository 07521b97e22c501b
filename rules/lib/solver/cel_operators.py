"""CEL's operators and functions, on values that an assignment has not yet decided."""

import json
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from rules.lib import cel
from rules.lib.cel.syntax import Unsupported
from rules.lib.openapi.formats import nanoseconds
from rules.lib.openapi.patterns import literal, matches
from rules.lib.solver.assignment import Assignment
from rules.lib.solver.conditions import NUMBERS, Condition, among, answer, exactly, kind_of
from rules.lib.solver.views import Ref, order, same
from rules.lib.yaml.fields import FieldPath

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
SEARCHES = {"matches": "", "contains": "{}", "startsWith": "^{}", "endsWith": "{}$"}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_QUANTITY_TESTS = ("isGreaterThan", "isLessThan", "compareTo")
_DURATION = r"(\d{1,6}(\.\d{1,9})?(h|m|[mun]?s)){1,6}"


class Failed(Exception):
    """Evaluation ends in an error, which fails the rule unless `&&` or `||` absorbs it."""


class Size(NamedTuple):
    of: Ref


class Term(NamedTuple):
    """The result of what is not modelled. In a concrete assignment, `text` is CEL that the runtime can run."""

    text: str
    whole: bool = False  # Known to be an integer.
    amount: float | None = None  # Of a quantity that is a constant.


class Operators:
    def __init__(self, assignment: Assignment, hints: Callable[[FieldPath], Iterable[Any]]) -> None:
        """`hints` gives the values worth trying where a field must be given one."""
        self.assignment = assignment
        self.hints = hints

    def truth(self, value: Any) -> bool:
        if isinstance(value, Ref) and self.assignment.kind(value.path) == "boolean":
            return self.assignment.ask(value.path, among([True]))
        if isinstance(value, Term):
            return self._run(value) if self.assignment.concrete else self.assignment.guess(value, (True, False))
        if not isinstance(value, bool):
            raise Failed
        return value

    def term(self, text: str, *, whole: bool = False) -> Term:
        if not self.assignment.concrete and self.assignment.guess(("fails", text), (False, True)):
            raise Failed
        return Term(text, whole)

    def call(self, name: str, values: Sequence[Any], *, is_method: bool = False) -> Any:
        if name in COMPARISONS:
            return self.compare(name, *values)
        if name == "size" and len(values) == 1 and isinstance(values[0], Ref):
            if self.assignment.kind(values[0].path) not in ("string", "array", "object"):
                raise Failed
            return Size(values[0])
        if name in SEARCHES and len(values) == 2 and isinstance(values[1], str) and isinstance(values[0], Ref | str):
            return self._search(values[0], SEARCHES[name].format(literal(values[1])) or values[1])
        values = [self._settled(value) for value in values]
        if name == "size" and len(values) == 1 and isinstance(values[0], str | list | dict):
            return len(values[0])
        if name == "duration" and len(values) == 1 and re.fullmatch(_DURATION, str(values[0])):
            return nanoseconds(values[0])
        if name in _ARITHMETIC and all(isinstance(value, int | float) and abs(value) < 2**63 for value in values):
            return _ARITHMETIC[name](*values)
        texts = [self.text(value) for value in values]
        if not self.assignment.concrete and (known := self._of_quantities(name, values)) is not None:
            return known
        if name in ("+", "-", "*", "/", "%", "in"):
            return self.term(f"({texts[0]} {name} {texts[1]})")
        receiver = f"({texts.pop(0)})." if is_method else ""
        return self.term(f"{receiver}{name}({', '.join(texts)})", whole=name == "size")

    def compare(self, sign: str, left: Any, right: Any) -> bool:
        if sign == "!=":
            return not self.compare("==", left, right)
        if sign == "==" and isinstance(left, Ref) and isinstance(right, Ref):
            return same(self.assignment, right, left)
        if not _is_open(left) and _is_open(right):
            return self.compare(_MIRRORED.get(sign, sign), right, left)
        if self.assignment.concrete and _is_open(right):
            right = self._settled(right)
        if isinstance(left, Ref | Size) and _is_scalar(right):
            outcome = self._compare_with_constant(sign, left, right)
            if outcome is not None:
                return outcome
        left = self._settled(left)
        if _is_scalar(left) and _is_scalar(right):
            if sign == "==" or _comparable(kind_of(left), kind_of(right)):
                return _comparable(kind_of(left), kind_of(right)) and COMPARISONS[sign](left, right)
            raise Failed
        if self.assignment.concrete:
            return self._run(Term(f"{self.text(left)} {sign} {self.text(right)}"))
        if isinstance(left, Term) and _is_scalar(right) and kind_of(right) in NUMBERS:
            return _ordered(
                sign, right, lambda condition: self.assignment.ask_number(left, condition, whole=left.whole)
            )
        return COMPARISONS[sign](order(self.assignment, self.text(left), self.text(right)), 0)

    def text(self, value: Any) -> str:
        value = self._settled(value)
        if isinstance(value, Term):
            return value.text
        if isinstance(value, Ref):
            return repr(value.path)
        if isinstance(value, Size):
            return f"size({value.of.path!r})"
        if isinstance(value, list):
            return f"[{', '.join(map(self.text, value))}]"
        if isinstance(value, tuple):
            raise Unsupported
        return json.dumps(value, ensure_ascii=False)

    def _compare_with_constant(self, sign: str, left: Ref | Size, constant: Any) -> bool | None:
        if isinstance(left, Size):
            if kind_of(constant) != "integer":
                return None
            above, at_least = (
                lambda less=less: self.assignment.is_longer(left.of.path, constant - less) for less in (0, 1)
            )
            return _by_bounds(sign, above, at_least)
        kind = self.assignment.kind(left.path)
        if sign == "==":
            return self.assignment.ask(left.path, among([constant]))
        if not _comparable(kind, kind_of(constant)):
            raise Failed
        return _ordered(sign, constant, lambda what: self.assignment.ask(left.path, what)) if kind in NUMBERS else None

    def _of_quantities(self, name: str, values: Sequence[Any]) -> Any:
        """A quantity is some number, which can be held against a constant. None for any other call."""
        if name == "quantity" and len(values) == 1 and (amount := _amount(values[0])) is not None:
            return Term(f"quantity({self.text(values[0])})", amount=amount)
        if name not in _QUANTITY_TESTS or len(values) != 2 or not all(isinstance(value, Term) for value in values):
            return None
        if all(value.amount is None for value in values):
            return None
        left, right = (value if value.amount is None else value.amount for value in values)
        if name == "compareTo":
            return 1 if self.compare(">", left, right) else -self.compare("<", left, right)
        return self.compare(">" if name == "isGreaterThan" else "<", left, right)

    def _search(self, subject: Ref | str, pattern: str) -> bool:
        if matches(pattern, "") is None:
            raise Unsupported
        if isinstance(subject, Ref) and self.assignment.kind(subject.path) != "string":
            raise Failed
        condition = Condition("matches", pattern)
        return (
            self.assignment.ask(subject.path, condition)
            if isinstance(subject, Ref)
            else bool(answer(condition, subject))
        )

    def _settled(self, value: Any) -> Any:
        """In a concrete assignment, the constant that a field or a size is given."""
        if not self.assignment.concrete or not isinstance(value, Ref | Size):
            return value
        if isinstance(value, Size):
            if self.assignment.kind(value.of.path) == "string":
                return len(self._settled(value.of))
            size = 0
            while self.assignment.is_longer(value.of.path, size):
                size += 1
            return size
        kind = self.assignment.kind(value.path)
        if kind == "array":
            paths = [(*value.path, number) for number in range(self._settled(Size(value)))]
            return [self._settled(Ref(path, value.shape.items)) for path in paths if self.assignment.reaches(path)]
        if kind == "object":
            raise Unsupported
        constant = self.assignment.value(value.path, lambda: self.hints(value.path))
        return float(constant) if kind in NUMBERS and value.shape.schema.get("type") == "number" else constant

    def _run(self, term: Term) -> bool:
        self.assignment.backtracker.spend(100)
        result = cel.evaluate({"rule": term.text}, {"type": "boolean"}, True)
        if result.holds is False and result.detail:
            raise Failed
        return self.assignment.guess(term, (True, False)) if result.holds is None else result.holds


def _amount(text: Any) -> float | None:
    """Of a quantity, where a float holds it exactly and has room for fractions beside it."""
    from rules.lib.cel.library import parse_quantity

    try:
        amount = Fraction(parse_quantity(text)) if isinstance(text, str) else None
    except (ValueError, NotImplementedError):
        return None
    return float(amount) if amount is not None and abs(amount) <= 2**50 and exactly(float(amount)) == amount else None


def _is_open(value: Any) -> bool:
    return isinstance(value, Ref | Size | Term)


def _is_scalar(value: Any) -> bool:
    return value is None or isinstance(value, str | int | float)


def _comparable(left: str, right: str) -> bool:
    return left == right or (left in NUMBERS and right in NUMBERS)


def _ordered(sign: str, number: float, ask: Callable[[Condition], bool]) -> bool:
    bound = exactly(number)
    return _by_bounds(sign, lambda: ask(Condition("above", bound)), lambda: ask(Condition("at-least", bound)))


def _by_bounds(sign: str, above: Callable[[], bool], at_least: Callable[[], bool]) -> bool:
    if sign == "==":
        return at_least() and not above()
    return (above() if sign in (">", "<=") else at_least()) == sign.startswith(">")
