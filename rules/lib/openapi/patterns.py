"""Patterns as Go reads them: RE2, unanchored."""

from functools import lru_cache
from typing import Any

# RE2's words for a syntax error, and Go's.
_SYNTAX_ERRORS = {
    "invalid escape sequence": "invalid escape sequence",
    "invalid character class range": "invalid character class range",
    "missing ]": "missing closing ]",
    "missing )": "missing closing )",
    "unexpected )": "unexpected )",
    "trailing \\": "trailing backslash at end of expression",
    "no argument for repetition operator": "missing argument to repetition operator",
    "invalid repetition size": "invalid repeat count",
    "bad repetition operator": "invalid nested repetition operator",
    "invalid perl operator": "invalid or unsupported Perl syntax",
    "invalid named capture group": "invalid named capture",
}


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    """The pattern's program, or RE2's complaint as a string."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace"), options)
    except re2.error as error:
        return error.args[0].decode(errors="replace")


def literal(text: str) -> str:
    """A pattern for exactly this text, unanchored."""
    return "".join(char if char.isalnum() else f"\\x{{{ord(char):x}}}" for char in text)


def matches(pattern: str, text: str) -> bool | None:
    """None where RE2 cannot compile the pattern."""
    program = _compiled(pattern)
    return None if isinstance(program, str) else program.search(text.encode(errors="replace")) is not None


def find_all(pattern: str, text: str) -> list[str] | None:
    program = _compiled(pattern)
    if isinstance(program, str):
        return None
    found, previous_end = [], -1
    for match in program.finditer(text.encode(errors="replace")):
        if match.end() > previous_end:  # Go passes over an empty match that follows another match.
            found.append(match.group().decode(errors="replace"))
        previous_end = match.end()
    return found


def pattern_error(pattern: str) -> str | None:
    """Go's complaint, where Go is sure to have one. It takes larger patterns than RE2, and more Unicode classes."""
    complaint = _compiled(pattern)
    if not isinstance(complaint, str):
        return None
    kind, _, part = complaint.partition(": ")
    if kind not in _SYNTAX_ERRORS or part.startswith(("\\p", "\\P")):
        return None
    if part.startswith(("(?<=", "(?<!")):
        head, bracket, _ = pattern[pattern.index(part) :].partition(">")
        kind, part = "invalid named capture group", head + bracket
    return f"error parsing regexp: {_SYNTAX_ERRORS[kind]}: `{part}`"
