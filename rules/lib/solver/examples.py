"""Finds values that fit a set of facts, simplest first, or shows that there are none."""

import json
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import chain, count, islice
from typing import Any, NamedTuple

from rules.lib.openapi.patterns import literal
from rules.lib.regex.samples import FORMAT_PATTERNS, samples
from rules.lib.solver.conditions import Fact, Kind, answer, arguments, fits, kind_of, length_range

MAX_LENGTH = 70_000  # Of a string that is written out.
MISSES_ALLOWED = 200  # Candidates tried in vain before a search gives up.
INT64 = 2**63


class Examples(NamedTuple):
    values: tuple[Any, ...]  # For a list or a mapping, only those that an enum names.
    exist: bool | None  # None: none was found, and there may yet be some.
    work: int = 0


@lru_cache(maxsize=4096)
def examples(kind: Kind, facts: tuple[Fact, ...], wanted: int = 1) -> Examples:
    if listed := arguments(facts, "among", True):
        texts = sorted(listed[0], key=lambda text: (text == '""', text))
        return _of_all((value for value in map(json.loads, texts) if kind_of(value) == kind), facts)
    if kind in ("boolean", "null"):
        return _of_all((True, False) if kind == "boolean" else (None,), facts)
    least, most = length_range(facts)
    if most is not None and least > most:
        return Examples((), False)
    if kind in ("array", "object"):
        return Examples((), True)
    return _strings(facts, wanted) if kind == "string" else _numbers(kind, facts, wanted)


def _of_all(values: Iterable[Any], facts: tuple[Fact, ...]) -> Examples:
    possible = [value for value in values if all(answer(what, value) in (outcome, None) for what, outcome in facts)]
    fitting = tuple(value for value in possible if fits(value, facts))
    return Examples(fitting, True if fitting else None if possible else False)


def _first(candidates: Iterable[Any], facts: tuple[Fact, ...], wanted: int) -> Examples:
    """Where the candidates run out, they were all that there are."""
    fitting: dict[Any, None] = {}
    misses = -len(set(chain(*arguments(facts, "among", False))))
    for candidate in candidates:
        if candidate not in fitting and fits(candidate, facts):
            fitting[candidate] = None
        else:
            misses += 1
        if len(fitting) == wanted or misses > MISSES_ALLOWED:
            return Examples(tuple(fitting), True if fitting else None)
    return Examples(tuple(fitting), bool(fitting))


def _numbers(kind: Kind, facts: tuple[Fact, ...], wanted: int) -> Examples:
    limit = INT64 if kind == "integer" else INT64 >> 11  # Past it, floating point has no fractions.
    low = max([Fraction(-limit), *arguments(facts, "above", True), *arguments(facts, "at-least", True)])
    high = min([Fraction(limit - 1), *arguments(facts, "above", False), *arguments(facts, "at-least", False)])
    divisors = arguments(facts, "multiple-of", True) + ([Fraction(1)] if kind == "integer" else [])
    if divisors:
        step = Fraction(math.lcm(*(d.numerator for d in divisors)), math.gcd(*(d.denominator for d in divisors)))
        avoided = arguments(facts, "multiple-of", False) + ([Fraction(1)] if kind == "fraction" else [])
        if any(not step % divisor for divisor in avoided):
            return Examples((), False)
        candidates = _multiples(step, low, high)
    elif low >= high:
        candidates = iter([low])
    else:
        # There is no end to them, so running out of these proves nothing.
        steps = chain([Fraction(1, 2)], (Fraction(1, 10**digits) for digits in count(1)))
        candidates = chain.from_iterable(islice(_multiples(step, low, high), 2 * wanted + 8) for step in steps)
        tried = _first(_as_kind(islice(candidates, 4 * wanted + MISSES_ALLOWED), kind), facts, wanted)
        return tried._replace(exist=tried.exist or None)
    return _first(_as_kind(candidates, kind), facts, wanted)


def _as_kind(numbers: Iterable[Fraction], kind: Kind) -> Iterator[float]:
    if kind == "integer":
        return map(int, numbers)
    return (float(number) for number in numbers if number.denominator > 1)


def _multiples(step: Fraction, low: Fraction, high: Fraction) -> Iterator[Fraction]:
    """All in the range, from the one nearest to the step itself outwards."""
    first, last = math.ceil(low / step), math.floor(high / step)
    start = min(max(1, first), last)
    for distance in count():
        factors = [factor for factor in dict.fromkeys((start + distance, start - distance)) if first <= factor <= last]
        if not factors:
            return
        yield from (factor * step for factor in factors)


def _strings(facts: tuple[Fact, ...], wanted: int) -> Examples:
    least, most = length_range(facts)
    candidates = samples(arguments(facts, "format", True), least if least <= MAX_LENGTH else 0, wanted)
    readable = tuple(islice((text for text in candidates if fits(text, facts)), wanted))
    if len(readable) == wanted:
        return Examples(readable, True)
    from rules.lib.regex.language import Language  # Most strings need no automaton.
    from rules.lib.regex.syntax import TooComplex

    demands = _patterns(facts)
    if len(set(demands)) > len(dict(demands)):
        return Examples((), False)
    language = None
    try:
        language = Language(dict(demands))
        # The empty string comes last: it reads like a missing value.
        lengths = list(islice(language.lengths(max(least, 1), most), 1))
        if lengths:
            more = islice(language.lengths(lengths[0], min(MAX_LENGTH, most or MAX_LENGTH)), 4 + wanted // 8)
            texts = chain.from_iterable(map(language.strings, more))
            tried = _first(chain(readable, texts, [""]), facts, wanted)
            only_too_long = lengths[0] > MAX_LENGTH and not any(what.name == "format" for what, _ in facts)
            return Examples(tried.values, tried.exist or only_too_long or None, language.work)
        return _of_all([""], facts)._replace(work=language.work)
    except TooComplex:
        return Examples(readable, True if readable else None, language.work if language else 0)


def _patterns(facts: tuple[Fact, ...]) -> list[tuple[str, bool]]:
    """The facts as patterns that must match or miss. What cannot be put so is left out, which only admits more."""
    demands = []
    for (name, argument), outcome in facts:
        if name == "matches":
            demands.append((argument, outcome))
        elif name == "among":
            if texts := [literal(value) for value in map(json.loads, sorted(argument)) if isinstance(value, str)]:
                demands.append((f"^(?:{'|'.join(texts)})$", outcome))
        elif name == "format" and argument in FORMAT_PATTERNS:
            pattern, is_exact = FORMAT_PATTERNS[argument]
            if outcome or is_exact:
                demands.append((pattern, outcome))
    return demands
