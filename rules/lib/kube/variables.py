"""Reads a manifest that is YAML only once its `${VARIABLES}` are filled in."""

import re
from bisect import bisect_left
from functools import cached_property

from rules.lib.kube.placeholders import VARIABLE, VARIABLE_LINE
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import Document, Parsed, parse

_PRIVATE_USE = 0xF0000  # YAML gives these characters no meaning, and one for one they keep every offset.
_MASK = {code: _PRIVATE_USE + code for code in range(ord(" "), ord("~") + 1)}
_UNMASK = {masked: code for code, masked in _MASK.items()}
_COMMENTED = f"#(?=[{chr(min(_UNMASK))}-{chr(max(_UNMASK))}])"


class FileWithVariables(SourceFile):
    """Not for what helm or kustomize reads: they parse a file before anything fills it in."""

    @cached_property
    def parsed(self) -> Parsed:
        if not self.gaps:
            return self._with_every_line
        # As comments. In a block of text they stay what they were.
        text = re.sub(VARIABLE_LINE, _commented, self.text)
        return parse(_masked(text), _unmasked)

    @cached_property
    def gaps(self) -> list[int]:
        """The offsets of the variables on lines of their own, if it does not parse with them. Each may be anything."""
        return [line.start(1) for line in re.finditer(VARIABLE_LINE, self.text) if self._with_every_line.problem]

    def has_gap_in(self, document: Document) -> bool:
        return bisect_left(self.gaps, document.start) < bisect_left(self.gaps, document.end)

    @cached_property
    def _with_every_line(self) -> Parsed:
        return parse(_masked(self.text), _unmasked)


def with_variables(file: SourceFile) -> SourceFile:
    """The file itself, unless it does not parse and a variable may be why."""
    is_suspect = "$" in file.text and file.may_hold_manifests and file.parsed.problem
    if is_suspect and re.search(f"{VARIABLE_LINE}|{VARIABLE}", file.text):
        return FileWithVariables(file.path, file.bom + file.text)
    return file


def _masked(text: str) -> str:
    return re.sub(VARIABLE, lambda variable: variable[0].translate(_MASK), text)


def _commented(line: re.Match[str]) -> str:
    return line[0].replace(line[1], "#" + line[1][1:].translate(_MASK), 1)


def _unmasked(value: str) -> str:
    return value if value.isascii() else re.sub(_COMMENTED, "$", value).translate(_UNMASK)
