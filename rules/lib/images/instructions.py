"""Splits a Dockerfile into instructions, and expands the variables in them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.text import split_lines

LONGEST_VALUE = 4096  # Variables that repeat each other would otherwise grow without bound.

_DIRECTIVE = lazy_pattern(r"\s*#\s*(\w+)\s*=\s*(\S+)\s*")
_WORD = lazy_pattern(r"""(?:"[^"]*"|'[^']*'|\S)+""")
_HEREDOC = lazy_pattern(r"""\d*<<(-?)(["']?)([^<"']+)\2""")
_PIECE = lazy_pattern(r"""'([^']*)'|"|\$(\w+)|\$\{(\w+)(?:(:?)([-+])([^{}]*))?\}|\$|[^'"$]+|'""")

Variables = Mapping[str, str | None]  # None for one that is declared with no default, or not known.


class Instruction(NamedTuple):
    keyword: str  # In capitals.
    arguments: str  # With continuation lines joined.
    line: int
    end_line: int

    @property
    def words(self) -> list[str]:
        """Its arguments with their quotes, and without options such as `--platform=...`."""
        return [word for word in _WORD.findall(self.arguments) if not word.startswith("--")]


def instructions(text: str) -> Iterator[Instruction]:
    lines = [line.rstrip("\r\n") for line in split_lines(text)]
    escape = _escape_character(lines)
    numbered = enumerate(lines, 1)
    parts: list[str] = []
    first = 0
    for number, line in numbered:
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        first = first if parts else number
        continues = line.rstrip().endswith(escape)
        parts.append(line.rstrip()[:-1] if continues else line)
        if not continues:
            instruction = _joined(parts, first, number)
            parts = []
            _skip_heredocs(instruction, numbered)
            yield instruction
    if parts:
        yield _joined(parts, first, len(lines))


def expand(word: str, variables: Variables) -> str | None:
    """A word without its quotes and with its variables filled in. None if the files do not decide it."""
    result = ""
    for piece in _PIECE.finditer(word):
        quoted, bare, braced, colon, operator, alternative = piece.groups()
        value: str | None = piece[0] if quoted is None else quoted
        if bare or braced:
            value = variables.get(bare or braced)
            is_set = bool(value) if colon else value is not None
            if operator and is_set == (operator == "+"):
                value = expand(alternative, variables)
            elif operator == "+":
                value = ""
        elif piece[0] == "$":
            return None
        elif piece[0] == '"':
            continue
        if value is None or len(result) + len(value) > LONGEST_VALUE:
            return None
        result += value
    return result


def _escape_character(lines: list[str]) -> str:
    for line in lines:
        directive = _DIRECTIVE.fullmatch(line)
        if not directive:
            break
        if directive[1].lower() == "escape" and directive[2] == "`":
            return "`"
    return "\\"


def _joined(parts: list[str], line: int, end_line: int) -> Instruction:
    keyword, arguments, *_ = *"".join(parts).split(maxsplit=1), "", ""
    return Instruction(keyword.upper(), arguments.strip(), line, end_line)


def _skip_heredocs(instruction: Instruction, lines: Iterator[tuple[int, str]]) -> None:
    if instruction.keyword not in ("RUN", "COPY", "ADD", "ONBUILD") or "<<" not in instruction.arguments:
        return
    for heredoc in filter(None, map(_HEREDOC.fullmatch, instruction.words)):
        indent = "\t" if heredoc[1] else ""
        for _, line in lines:
            if line.lstrip(indent) == heredoc[3]:
                break
