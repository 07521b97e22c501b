"""What can be told of a rule from its words alone, without the runtime."""

import re
from functools import lru_cache

_TOKEN = "|".join(
    (
        r"//[^\n]*",
        r"""[bB]?[rR](?:'''.*?'''|\"\"\".*?\"\"\"|'[^'\n]*'|"[^"\n]*")""",
        r"""[bB]?(?:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")""",
        r"\w+|\s+|.",
    )
)
RESERVED = frozenset(
    [
        "true",
        "false",
        "null",
        "in",
        "as",
        "break",
        "const",
        "continue",
        "else",
        "for",
        "function",
        "if",
        "import",
        "let",
        "loop",
        "package",
        "namespace",
        "return",
        "var",
        "void",
        "while",
    ]
)
_ESCAPES = {"__": "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__"}


@lru_cache(maxsize=1024)
def tokens(expression: str) -> tuple[str, ...]:
    """Joined, they give the expression back. A string literal is one token."""
    return tuple(re.findall(_TOKEN, expression, re.DOTALL))


def is_transition(expression: str) -> bool:
    return "oldSelf" in expression and "oldSelf" in tokens(expression)


def escape(name: str) -> str | None:
    """The name by which a rule reads a property. None if no rule can."""
    if name in RESERVED:
        return f"__{name}__"
    if not re.fullmatch(r"[A-Za-z_./-][A-Za-z0-9_./-]*", name):
        return None
    return re.sub(r"__|[./-]", lambda match: _ESCAPES[match[0]], name)


def spellings(name: str) -> list[str]:
    """Every name by which a rule reads a property: since 1.31, a reserved word needs no escape."""
    escaped = escape(name)
    return [] if escaped is None else [escaped, name] if name in RESERVED else [escaped]
