"""Parses the structure of an RE2 pattern. What one character class matches is left to RE2 itself."""

import re
from typing import Literal, NamedTuple

from rules.lib.openapi.patterns import literal
from rules.lib.patterns import lazy_pattern

MAX_NESTING = 60

Edge = Literal["text-start", "text-end", "line-start", "line-end", "word", "not-word"]


class Char(NamedTuple):
    """One character. `source` is a whole RE2 pattern for it, flags included."""

    source: str


class Assert(NamedTuple):
    edge: Edge


class Concat(NamedTuple):
    parts: tuple["Node", ...]


class Choice(NamedTuple):
    branches: tuple["Node", ...]


class Repeat(NamedTuple):
    part: "Node"
    least: int
    most: int | None


Node = Char | Assert | Concat | Choice | Repeat


class TooComplex(Exception):
    """The pattern is past a limit, or uses syntax that is not modelled."""


_ESCAPE = r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)"
_CHAR = lazy_pattern(rf"\[\^?\]?(?:\[:\^?[a-z]+:\]|{_ESCAPE}|[^\]])*\]|{_ESCAPE}|.", re.DOTALL)
_GROUP = lazy_pattern(r"\((?:\?P?<\w+>|\?([imsU]*)(?:-([imsU]*))?([:)]))?")
_REPEAT = lazy_pattern(r"(?:([*+?])|\{(0|[1-9][0-9]*)(,(0|[1-9][0-9]*)?)?\})\??")
_QUOTED = lazy_pattern(r"\\Q(.*?)(?:\\E|\Z)", re.DOTALL)
_SHORT_REPEATS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_EDGES: dict[str, Edge] = {
    "^": "text-start",
    "$": "text-end",
    r"\A": "text-start",
    r"\z": "text-end",
    r"\b": "word",
    r"\B": "not-word",
}


def parse(pattern: str) -> Node:
    """`pattern` is one that RE2 compiles."""
    return _Parser(pattern).choice(frozenset(), 0)


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.at = 0

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if match := token.match(self.pattern, self.at):
            self.at = match.end()
        return match

    def choice(self, flags: frozenset[str], depth: int) -> Node:
        """Up to and past the closing bracket. A flag such as `(?i)` lasts until then, across `|`."""
        if depth > MAX_NESTING:
            raise TooComplex
        branches: list[list[Node]] = [[]]
        while self.at < len(self.pattern):
            parts = branches[-1]
            if parts and (repeat := self.take(_REPEAT)):
                parts[-1] = Repeat(parts[-1], *_bounds(repeat))
            elif quoted := self.take(_QUOTED):
                parts += [_char(literal(char), flags) for char in quoted[1]]
            elif group := self.take(_GROUP):
                inner = (flags | set(group[1] or "")) - set(group[2] or "")
                if group[3] == ")":
                    flags = inner
                else:
                    parts.append(self.choice(inner, depth + 1))
            elif not (token := self.take(_CHAR)) or token[0] == ")":
                break
            elif token[0] == "|":
                branches.append([])
            else:
                parts.append(_single(token[0], flags))
        return Choice(tuple(Concat(tuple(parts)) for parts in branches))


def _bounds(repeat: re.Match[str]) -> tuple[int, int | None]:
    if repeat[1]:
        return _SHORT_REPEATS[repeat[1]]
    if not repeat[3]:
        return int(repeat[2]), int(repeat[2])
    return int(repeat[2]), int(repeat[4]) if repeat[4] else None


def _single(token: str, flags: frozenset[str]) -> Node:
    if token == r"\C":
        raise TooComplex
    if "m" in flags and token in ("^", "$"):
        return Assert("line-start" if token == "^" else "line-end")
    return Assert(_EDGES[token]) if token in _EDGES else _char(token, flags)


def _char(token: str, flags: frozenset[str]) -> Char:
    active = "".join(sorted(flags & {"i", "s"}))
    return Char(f"(?{active}:{token})")
