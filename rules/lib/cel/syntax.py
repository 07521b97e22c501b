"""Parses CEL into a tree in which spacing, brackets and quoting no longer show."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from rules.lib.cel.tokens import scan

MAX_DEPTH = 100
MAX_LENGTH = 20_000


class Expr(NamedTuple):
    """A call's `name` is its function or operator, and its receiver is its first part. A literal's is its JSON."""

    form: str  # literal, name, select, optional-select, call, method or list
    name: str
    parts: tuple["Expr", ...] = ()


class Unsupported(Exception):
    """Not CEL, or a part of it that is not modelled."""


_ESCAPE = r"\\(?:[xX]([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(000[0-9a-fA-F]{5})|([0-3][0-7]{2})|(.))"
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_QUANTIFIERS = ("all", "exists", "exists_one", "existsOne")
_BINDING = {"||": 1, "&&": 2, **dict.fromkeys(("==", "!=", "<", "<=", ">", ">=", "in"), 3), "+": 4, "-": 4}
_BINDING |= dict.fromkeys("*/%", 5)


@lru_cache(maxsize=2048)
def parse(rule: str) -> Expr:
    """A rule that cannot be parsed becomes one name that nothing defines."""
    try:
        if len(rule) <= MAX_LENGTH:
            parser = _Parser(rule)
            tree = parser.expression(0)
            parser.expect("")
            return tree
    except Unsupported:
        pass
    return Expr("name", rule)


@lru_cache(maxsize=2048)
def normal_form(rule: str) -> Expr:
    """The tree, with the variables of its macros named by their depth."""
    return _renamed(parse(rule), {}, 0)


def _renamed(tree: Expr, names: dict[str, str], depth: int) -> Expr:
    if tree.form == "name":
        return Expr("name", names.get(tree.name, tree.name))
    count = 0
    if tree.form == "method" and len(tree.parts) > 2:
        count = len(tree.parts) - 2 if tree.name in _QUANTIFIERS else int(tree.name in ("filter", "map"))
    variables = tree.parts[1 : 1 + count]
    inner = names | {variable.name: f"#{depth + number}" for number, variable in enumerate(variables)}
    receiver = [_renamed(part, names, depth) for part in tree.parts[:1]]
    return tree._replace(parts=(*receiver, *(_renamed(part, inner, depth + count) for part in tree.parts[1:])))


def operands(tree: Expr, operator: str) -> tuple[Expr, ...]:
    """What `&&` or `||` joins."""
    return tree.parts if tree[:2] == ("call", operator) else (tree,)


def subtrees(tree: Expr) -> Iterator[Expr]:
    yield tree
    for part in tree.parts:
        yield from subtrees(part)


def literals(tree: Expr) -> list[Any]:
    return [json.loads(part.name) for part in subtrees(tree) if part.form == "literal"]


class _Parser:
    def __init__(self, text: str) -> None:
        tokens = [(match.lastgroup, match[match.lastgroup]) for match in scan(text) if match.lastgroup]
        self.tokens = [("end", ""), *reversed(tokens)]

    def accept(self, text: str) -> bool:
        found = bool(self.tokens) and self.tokens[-1][1] == text
        if found:
            self.tokens.pop()
        return found

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise Unsupported

    def take(self) -> tuple[str, str]:
        if len(self.tokens) < 2:
            raise Unsupported
        return self.tokens.pop()

    def expression(self, depth: int) -> Expr:
        condition = self.binary(1, depth)
        if not self.accept("?"):
            return condition
        then = self.binary(1, depth + 1)
        self.expect(":")
        return Expr("call", "?:", (condition, then, self.expression(depth + 1)))

    def binary(self, binding: int, depth: int) -> Expr:
        left = self.unary(depth + 1)
        while _BINDING.get(self.tokens[-1][1], 0) >= binding:
            operator = self.take()[1]
            right = self.binary(_BINDING[operator] + 1, depth + 1)
            if operator in ("&&", "||"):
                left = Expr("call", operator, operands(left, operator) + operands(right, operator))
            else:
                left, depth = Expr("call", operator, (left, right)), depth + 1
        return left

    def unary(self, depth: int) -> Expr:
        if depth > MAX_DEPTH:
            raise Unsupported
        if self.accept("!"):
            return Expr("call", "!", (self.unary(depth + 1),))
        if self.accept("-"):
            return Expr("call", "-", (Expr("literal", "0"), self.unary(depth + 1)))
        tree = self.primary(depth)
        while self.tokens[-1][1] in (".", ".?", "[", "[?"):
            sign, depth = self.take()[1], depth + 1
            if depth > MAX_DEPTH:
                raise Unsupported
            if sign.startswith("["):
                tree = Expr("call", f"{sign}]", (tree, self.expression(depth)))
                self.expect("]")
                continue
            name = self.take()[1]
            if self.accept("("):
                tree = Expr("method", name, (tree, *self.sequence(")", depth)))
            else:
                tree = Expr("select" if sign == "." else "optional-select", name, (tree,))
        return tree

    def primary(self, depth: int) -> Expr:
        group, text = self.take()
        if group == "string" and text[0] not in "bB":
            return Expr("literal", json.dumps(_unquoted(text)))
        if group == "number":
            number = int(text, 16) if text.startswith("0x") else int(text) if text.isdigit() else float(text)
            return Expr("literal", json.dumps(number))
        if text in ("true", "false", "null"):
            return Expr("literal", text)
        if group == "word":
            return Expr("call", text, self.sequence(")", depth)) if self.accept("(") else Expr("name", text)
        if text == "[":
            return Expr("list", "", self.sequence("]", depth))
        if text != "(":
            raise Unsupported
        tree = self.expression(depth + 1)
        self.expect(")")
        return tree

    def sequence(self, end: str, depth: int) -> tuple[Expr, ...]:
        parts = []
        while not self.accept(end):
            parts.append(self.expression(depth + 1))
            if self.tokens[-1][1] != end:
                self.expect(",")
        return tuple(parts)


def _unquoted(text: str) -> str:
    quoted = text.lstrip("rR")
    marks = 3 if quoted[:3] in ('"""', "'''") else 1
    body = quoted[marks:-marks]
    return re.sub(_ESCAPE, _unescaped, body) if quoted == text else body


def _unescaped(escape: re.Match[str]) -> str:
    if escape[5]:
        if escape[5] not in _CONTROLS and escape[5] not in "\\?\"'`":
            raise Unsupported  # Such as `\d`, which needs a raw string.
        return _CONTROLS.get(escape[5], escape[5])
    code = int(escape[4], 8) if escape[4] else int(escape[1] or escape[2] or escape[3], 16)
    if 0xD800 <= code < 0xE000:
        raise Unsupported
    return chr(code)
