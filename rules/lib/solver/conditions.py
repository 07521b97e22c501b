"""Yes-or-no questions about one value. Schema keywords and CEL comparisons both come down to these."""

import json
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from rules.lib.apiserver.validation import integer_bound, overflows
from rules.lib.openapi import formats, patterns
from rules.lib.openapi.schema import Schema

# "fraction" is a number that is not an integer.
Kind = Literal["string", "integer", "boolean", "object", "array", "fraction", "null"]
KINDS: tuple[Kind, ...] = ("string", "integer", "boolean", "object", "array", "fraction", "null")
NUMBERS: tuple[Kind, ...] = ("integer", "fraction")


class Condition(NamedTuple):
    name: Literal["among", "above", "at-least", "multiple-of", "longer", "matches", "format"]
    argument: Any


Fact = tuple[Condition, bool]

# The keywords that ask one question of the value itself, and the kinds of value that they apply to.
PLAIN_KEYWORDS: dict[str, tuple[Kind, ...]] = {
    "enum": KINDS,
    "minimum": NUMBERS,
    "maximum": NUMBERS,
    "multipleOf": NUMBERS,
    "minLength": ("string",),
    "maxLength": ("string",),
    "pattern": ("string",),
    "format": ("string",),
    "minItems": ("array",),
    "maxItems": ("array",),
    "minProperties": ("object",),
    "maxProperties": ("object",),
}
EXCLUSIVE = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}


def kind_of(value: Any) -> Kind:
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int | float):
        return "fraction" if value % 1 else "integer"
    return "string" if isinstance(value, str) else "array" if isinstance(value, list) else "object"


def kinds_of_type(name: Any) -> tuple[Kind, ...] | None:
    """None for anything but the name of a type."""
    return NUMBERS if name == "number" else (name,) if name in KINDS[:5] else None


def frozen(value: Any) -> str:
    """Equal exactly where the values are equal as JSON, in which 1 is not true."""
    return json.dumps(int(value) if kind_of(value) == "integer" else value, sort_keys=True)


def among(values: Iterable[Any]) -> Condition:
    return Condition("among", frozenset(map(frozen, values)))


def longer(length: int) -> Condition:
    return Condition("longer", length)


def exactly(number: float) -> Fraction:
    """The number as it was written, not as binary floating point holds it."""
    return Fraction(str(number))


def fact_of(schema: Schema, keyword: str, kind: Kind | None = None, *, is_new: bool = False) -> Fact | None:
    """What a plain keyword demands. None where it is absent, does nothing, or is one that the server refuses."""
    value = schema.get(keyword)
    if keyword == "enum":
        # Null fails every enum, even one that lists it.
        return (among(() if kind == "null" else value), True) if isinstance(value, list) and value else None
    if keyword == "pattern":
        is_valid = isinstance(value, str) and value and not patterns.pattern_error(value)
        return (Condition("matches", value), True) if is_valid else None
    if keyword == "format":
        is_checked = isinstance(value, str) and formats.is_checked(value)
        return (Condition("format", formats.canonical(str(value))), True) if is_checked else None
    if not isinstance(value, int | float) or isinstance(value, bool):
        return None
    if kind == "integer":
        # Only x86-64 overflows. A stored object may come from another processor, and a new one must pass on all.
        is_as_written = overflows(value) and (keyword == "minimum") == is_new
        value = min(int(value), 2**63 - 1) if is_as_written else integer_bound(value)
    if keyword == "multipleOf":
        return (Condition("multiple-of", exactly(value)) if value > 0 else among([]), True)
    is_lower = keyword.startswith("min")
    if keyword in EXCLUSIVE:
        is_exclusive = schema.get(EXCLUSIVE[keyword]) is True
        return Condition("above" if is_exclusive == is_lower else "at-least", exactly(value)), is_lower
    return longer(int(value) - is_lower), is_lower


def answer(condition: Condition, value: Any) -> bool | None:
    """For a value of a kind that the condition applies to. None where that cannot be told."""
    name, argument = condition
    if name == "among":
        return frozen(value) in argument
    if name == "matches":
        return patterns.matches(argument, value)
    if name == "format":
        return formats.conforms(argument, value)
    if name == "longer":
        return bool(len(value) > argument)
    if name == "multiple-of":
        return not exactly(value) % argument
    return bool(exactly(value) > argument if name == "above" else exactly(value) >= argument)


def fits(value: Any, facts: Iterable[Fact]) -> bool:
    return all(answer(condition, value) == wanted for condition, wanted in facts)


def arguments(facts: Iterable[Fact], name: str, wanted: bool) -> list[Any]:
    return [condition.argument for condition, outcome in facts if condition.name == name and outcome == wanted]


def length_range(facts: Iterable[Fact]) -> tuple[int, int | None]:
    return max([-1, *arguments(facts, "longer", True)]) + 1, min(arguments(facts, "longer", False), default=None)
