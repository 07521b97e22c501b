"""What can be told of a rule from its words alone, without the runtime."""

import re
from collections.abc import Iterator
from functools import lru_cache

_TOKEN = r"""(?asx)\s+|//[^\n]*
    |(?P<string>[bB]?(?:[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"\n]*"|'[^'\n]*')
        |"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'))
    |(?P<number>0x[0-9a-fA-F]{1,16}|(?:\d{0,40}\.)?\d{1,40}(?:[eE][-+]?\d\d?)?)[uU]?
    |(?P<word>[A-Za-z_]\w*)
    |(?P<sign>&&|\|\||[=!<>]=|\.\?|\[\?|.)"""
RESERVED = {"true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function", "if"}
RESERVED |= {"import", "let", "loop", "package", "namespace", "return", "var", "void", "while"}
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}


def scan(expression: str) -> Iterator[re.Match[str]]:
    """Each match's `lastgroup` is the kind of its token, or None for spacing and comments."""
    return re.finditer(_TOKEN, expression)


@lru_cache(maxsize=1024)
def tokens(expression: str) -> tuple[str, ...]:
    """Joined, they give the expression back. A string literal is one token."""
    return tuple(match[0] for match in scan(expression))


def is_transition(expression: str) -> bool:
    return "oldSelf" in expression and "oldSelf" in tokens(expression)


def escape(name: str) -> str | None:
    """The name by which a rule reads a property. None if no rule can."""
    if name in RESERVED:
        return f"__{name}__"
    if not re.fullmatch(r"[A-Za-z_./-][A-Za-z0-9_./-]*", name):
        return None
    return re.sub(r"__|[./-]", lambda match: _ESCAPES[match[0]], name)


@lru_cache(maxsize=4096)
def spellings(name: str) -> list[str]:
    """Every name by which a rule reads a property: since 1.31, a reserved word needs no escape."""
    escaped = escape(name)
    return [] if escaped is None else [escaped, name] if name in RESERVED else [escaped]
