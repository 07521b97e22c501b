"""The API server's ways of wording an error and printing a value."""

import json
from collections.abc import Iterable
from typing import Any

from rules.lib.openapi.schema import type_of

# Stands for a part of the server's text that is left out, such as a dump of a whole schema.
ELIDED = "…"

_GO_ESCAPES = dict(zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True))


def _number(value: float, plain_exponents: range, exponent_format: str) -> str:
    from decimal import Decimal  # Few messages have a fraction.

    digits = Decimal(repr(value)).normalize()
    if digits.adjusted() in plain_exponents:
        return f"{digits:f}"
    return f"{digits.scaleb(-digits.adjusted()):f}e{digits.adjusted():{exponent_format}}"


def go_json(value: Any) -> str:
    if isinstance(value, float):
        return _number(value, range(-6, 21), "+")
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    for character in "<>&\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def quoted(text: str) -> str:
    return '"' + "".join(map(_escaped, text)) + '"'


def _escaped(character: str) -> str:
    if character in _GO_ESCAPES:
        return "\\" + _GO_ESCAPES[character]
    if character.isprintable():
        return character
    point = ord(character)
    return f"\\x{point:02x}" if point < 0x80 else f"\\u{point:04x}" if point < 0x10000 else f"\\U{point:08x}"


def shown(value: Any) -> str:
    if value is ...:
        return ELIDED
    if isinstance(value, str):
        return quoted(value)
    return _number(float(value), range(-4, 6), "+03") if type_of(value) == "number" else go_json(value)


def _with(text: str, detail: str) -> str:
    return f"{text}: {detail}" if detail else text


def invalid(value: Any, detail: str) -> str:
    """`...` as the value leaves it out."""
    return _with(f"Invalid value: {shown(value)}", detail)


def required(detail: str = "") -> str:
    return _with("Required value", detail)


def forbidden(detail: str) -> str:
    return _with("Forbidden", detail)


def duplicate(value: Any) -> str:
    return f"Duplicate value: {shown(value)}"


def unsupported(value: Any, supported: Iterable[Any]) -> str:
    names = (quoted(name if isinstance(name, str) else go_json(name)) for name in supported)
    return f"Unsupported value: {shown(value)}: supported values: {', '.join(names)}"


def too_long(most: int) -> str:
    return f"Too long: may not be more than {most} {'byte' if most == 1 else 'bytes'}"


def too_many(count: int, most: int) -> str:
    return f"Too many: {count}: must have at most {most} {'item' if most == 1 else 'items'}"
