"""Parses what stands between the braces of one action."""

import re
from typing import NamedTuple

from rules.lib.gotemplate.nodes import Chain, Function, Literal, Operand, Pipeline
from rules.lib.patterns import lazy_pattern

DEEPEST = 40  # Parentheses in parentheses, and blocks in blocks.
_TOKEN = lazy_pattern(
    r"""\s*+(?: (?P<string>"(?:[^"\\\n]|\\.)*+") | (?P<raw>`[^`]*+`) | (?P<character>'(?:[^'\\\n]|\\.)++')
      | (?P<number>[+-]?\.?\d(?:[eEpP][+-]|[\w.])*+) | (?P<chain>\$\w*+(?:\.\w++)*+|(?:\.\w++)++|\.)
      | (?P<word>\w++) | (?P<close>\)(?:\.\w++)*+) | (?P<mark>:=|[=|(,]) | (?P<stray>\S) )""",
    re.VERBOSE,
)
_ESCAPE = lazy_pattern(r"\\(?:[xuU]((?<=x)[0-9a-fA-F]{2}|(?<=u)[0-9a-fA-F]{4}|(?<=U)000[0-9a-fA-F]{5})|(.))")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_WORDS = {"true": True, "false": False, "nil": None}


class BadSyntax(Exception):
    pass


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def parse_pipeline(text: str, start: int, end: int) -> Pipeline:
    tokens = []
    while match := _TOKEN.match(text, start, end):
        kind = match.lastgroup or ""
        first, start = match.span(kind)
        tokens.append(_Token(kind, text[first:start], first, start))
    tokens.reverse()
    pipeline = _pipeline(tokens, 0)
    if tokens:
        raise BadSyntax("unexpected right paren")
    return pipeline


def _pipeline(tokens: list[_Token], depth: int) -> Pipeline:
    """Takes tokens from the end of the list, up to a closing parenthesis."""
    if depth > DEEPEST:
        raise BadSyntax(f"nested deeper than {DEEPEST} levels")
    variables, declares = _assignment(tokens)
    commands: list[list[Operand]] = [[]]
    while tokens and tokens[-1].kind != "close":
        token = tokens.pop()
        if token.text == "|":
            commands.append([])
        else:
            commands[-1].append(_operand(token, tokens, depth))
    if len(commands) > 1 and not commands[-1]:  # Go lets a pipeline end in `|`.
        commands.pop()
    if not all(commands):
        raise BadSyntax("missing command")
    return Pipeline(tuple(map(tuple, commands)), variables, declares)


def _assignment(tokens: list[_Token]) -> tuple[tuple[str, ...], bool]:
    if tokens and tokens[-1].text[0] == "$":
        texts = [token.text for token in tokens[:-5:-1]]
        count = 3 if texts[1:2] == [","] else 1
        if texts[count : count + 1] in ([":="], ["="]):
            del tokens[-count - 1 :]
            return tuple(texts[:count:2]), texts[count] == ":="
    return (), False


def _operand(token: _Token, tokens: list[_Token], depth: int) -> Operand:
    kind, text, start, end = token
    if kind == "chain":
        head, *fields = text.split(".")
        return Chain(start, end, head or ".", tuple(filter(None, fields)))
    if kind == "word":
        return Literal(start, end, _WORDS[text]) if text in _WORDS else Function(start, end, text)
    if kind == "string":
        return Literal(start, end, _unescaped(text[1:-1]))
    if kind == "raw":
        return Literal(start, end, text[1:-1])
    if kind == "character":
        return Literal(start, end, ord(_unescaped(text[1:-1])[0]))
    if kind == "number":
        return Literal(start, end, _number(text))
    if text != "(":
        raise BadSyntax(f"unexpected {text}")
    inner = _pipeline(tokens, depth + 1)
    if not tokens:
        raise BadSyntax("unclosed left paren")
    close = tokens.pop()
    return Chain(start, close.end, inner, tuple(close.text.split(".")[1:]))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else _CONTROLS.get(found[2], found[2]), text)


def _number(text: str) -> int | float:
    try:
        return int(text, 8 if re.fullmatch(r"[+-]?0[0-7]+", text) else 0)
    except ValueError:
        try:
            return float.fromhex(text) if "x" in text.lower() else float(text)
        except (ValueError, OverflowError):
            raise BadSyntax("bad number syntax") from None
