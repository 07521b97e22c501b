"""Calls that no release of Kubernetes compiles. A name that is merely unknown may belong to a later one."""

import json
import re
from functools import cache

from rules.lib.cel.syntax import Expr
from rules.lib.openapi.patterns import pattern_error
from rules.lib.openapi.wording import ELIDED

_FUNCTIONS = """
    all exists exists_one existsOne filter map has size matches contains startsWith endsWith duration timestamp string
    int double bool charAt indexOf lastIndexOf lowerAscii upperAscii replace split substring trim join find findAll
    isSorted sum min max hasValue orValue isURL url getScheme getHost getHostname getPort getEscapedPath getQuery isIP
    ip isCIDR cidr containsIP containsCIDR prefixLength isQuantity quantity isInteger asInteger isGreaterThan
    isLessThan compareTo isSemver semver
"""
# What other languages call them.
_MISNAMED = {
    "size": "len length",
    "matches": "match",
    "contains": "contain",
    "startsWith": "startWith beginsWith hasPrefix",
    "endsWith": "endWith hasSuffix",
    "lowerAscii": "lower toLower toLowerCase",
    "upperAscii": "upper toUpper toUpperCase",
    "exists": "exist any",
    "all": "every",
}
_NUMBERS_AND_TIMES = ("bool", "int", "double", "duration", "timestamp")
# The types that each is sure not to take.
_NOT_FOR = {
    "size": (*_NUMBERS_AND_TIMES, "object"),
    "contains": _NUMBERS_AND_TIMES,
    **dict.fromkeys(
        ("matches", "startsWith", "endsWith", "lowerAscii", "upperAscii"),
        (*_NUMBERS_AND_TIMES, "object", "list", "map"),
    ),
}
_DURATION = r"[-+]?(0|(([0-9]+(\.[0-9]*)?|\.[0-9]+)([nuµμm]?s|m|h))+)"


class Uncompilable(Exception):
    """With the server's words for why. It finds some faults only as it turns a checked expression into a program."""

    def __init__(self, reason: str, advice: str = "", *, is_checked: bool = False) -> None:
        super().__init__(reason)
        self.advice = advice
        self.is_checked = is_checked


def check_name(name: str) -> None:
    meant = _meanings().get(_folded(name))
    if meant and name not in meant:
        raise Uncompilable(f"undeclared reference to '{name}' (in container '')", f"CEL calls it `{meant[0]}`.")


def check_arguments(call: Expr, first_kind: str) -> None:
    """`first_kind` is the type of the receiver, or else of the first argument."""
    if first_kind in _NOT_FOR.get(call.name, ()):
        raise Uncompilable(f"found no matching overload for '{call.name}' applied to '{ELIDED}'")
    if call.name in ("matches", "find", "findAll") and (complaint := pattern_error(_text(call, 1) or "")):
        advice = "Patterns are RE2, which has no lookaround and no backreferences."
        if call[:2] == ("method", "matches"):
            raise Uncompilable("invalid matches argument", f"{advice} Go says: {complaint}.")
        raise Uncompilable(complaint, advice, is_checked=True)
    if call[:2] == ("call", "duration") and (text := _text(call, 0)) is not None and not re.fullmatch(_DURATION, text):
        raise Uncompilable("invalid duration argument", "The units are `h`, `m`, `s`, `ms`, `us` and `ns`.")


def _text(call: Expr, position: int) -> str | None:
    """The argument, if it is a string literal."""
    is_literal = position < len(call.parts) and call.parts[position].form == "literal"
    value = json.loads(call.parts[position].name) if is_literal else None
    return value if isinstance(value, str) else None


def _folded(name: str) -> str:
    return name.lower().replace("_", "")


@cache
def _meanings() -> dict[str, list[str]]:
    meanings = {_folded(wrong): [name] for name, others in _MISNAMED.items() for wrong in others.split()}
    for name in _FUNCTIONS.split():
        meanings.setdefault(_folded(name), []).append(name)
    return meanings
