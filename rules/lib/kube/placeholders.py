"""Text that stands for a value which the files do not show. Nothing may be concluded from it."""

import re
from collections.abc import Iterator

VARIABLE = r"\$\{[^{}\n]*+(?:\{[^{}\n]*+\}[^{}\n]*+)*+\}"  # envsubst's, Flux's and an OpenShift Template's.
# It may stand for any number of lines.
VARIABLE_LINE = rf"(?m)^[ \t]*+((?:{VARIABLE}|\$\([^()\n]*+\)|\$[A-Za-z_]\w*+)++)[ \t]*+(?:#[^\n]*+)?\r?$"
DIRECTIVE = r"\{\{|\{%|<%|[%@][A-Za-z_]\w*+[%@]"  # Of Go, Jinja, ERB and autoconf templates.
ENCRYPTED = "ENC[AES256_GCM,"  # SOPS.

_FOR_A_TOOL = rf"\$[{{(A-Z]|{DIRECTIVE}|\{{[A-Z_]+\}}|__\w{{1,80}}__|\bENC\[|\[\[ ?\.[A-Z]"
_FOR_A_PERSON = (
    r"<[^\n]{1,80}>|%[sdv(]|\bTODO\b"
    r"|(?i:change.?me|replace.?me|to.?be.?replaced|placeholder|^todo\b(?![-.]\w)|\byour[-_ ])"
)


def is_placeholder(value: object) -> bool:
    """Text that a tool fills in or decrypts before a cluster sees it."""
    return isinstance(value, str) and re.search(_FOR_A_TOOL, value) is not None


def holds_stand_in(value: object) -> bool:
    """At any depth: a placeholder, or what asks the reader of a sample for a value, such as `<your-bucket>`."""
    for part in _parts(value):
        if isinstance(part, str) and (is_placeholder(part) or re.search(_FOR_A_PERSON, part)):
            return True
        if isinstance(part, dict) and [*part.values()] == [None] and re.fullmatch(r"\w+", next(iter(part))):
            return True  # An unquoted `{name}`.
    return False


def holds_encrypted(value: object) -> bool:
    return any(isinstance(part, str) and ENCRYPTED in part for part in _parts(value))


def is_literal_name(text: str) -> bool:
    """Where only a DNS label is allowed, anything else is there to be replaced, even a bare `NAMESPACE`."""
    return re.fullmatch(r"[a-z0-9-]+", text) is not None


def _parts(value: object) -> Iterator[object]:
    waiting = [value]
    while waiting:
        yield (part := waiting.pop())
        if isinstance(part, dict):
            waiting += (*part, *part.values())
        elif isinstance(part, list | tuple):
            waiting += part


def literal(value: object) -> str:
    """A string whose value is known, or else the empty one."""
    return value if isinstance(value, str) and not is_placeholder(value) else ""
