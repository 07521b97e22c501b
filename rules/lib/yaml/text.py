"""A file's text, with lines counted as git counts them."""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from io import BytesIO
from itertools import accumulate, islice
from operator import contains
from typing import Any, NamedTuple, TypeVar, cast

BOM = "\ufeff"
_BLOCK = 1024  # Lines are counted by blocks of characters, which is far quicker than finding each one.
_QUICK_TO_SEARCH = 5000  # Characters.

T = TypeVar("T")


class Location(NamedTuple):
    """Whole lines of a file, from 1, `end_line` included."""

    path: str
    line: int
    end_line: int


class LineEdit(NamedTuple):
    """Replaces whole lines, which now read `old`, with `text`. Both have the file's own line ends."""

    path: str
    line: int
    end_line: int
    text: str
    old: str


Patch = tuple[LineEdit, ...]


class Splice(NamedTuple):
    """Replaces the characters `start:end` of a text."""

    start: int
    end: int
    text: str


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only a line feed ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def lines_of(patch: Patch) -> set[tuple[str, int]]:
    return {(edit.path, line) for edit in patch for line in range(edit.line, edit.end_line + 1)}


def apply_line_edits(content: bytes, edits: Iterable[LineEdit]) -> bytes:
    """For edits that do not overlap. Works on bytes, so that every other line stays exactly as it is."""
    lines, lines_read = BytesIO(content), 0

    def end_of(line: int) -> int:
        nonlocal lines_read
        skipped, lines_read = line - lines_read, line
        next(islice(lines, skipped, skipped), None)
        return lines.tell()

    pieces: list[bytes | memoryview] = []
    position = 0
    for edit in sorted(edits):
        pieces += [memoryview(content)[position : end_of(edit.line - 1)], edit.text.encode()]
        position = end_of(edit.end_line)
    return b"".join([*pieces, memoryview(content)[position:]])


class TextFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.bom = text[: len(text) - len(text.lstrip(BOM))]
        self.text = text.lstrip(BOM)
        self._known: dict[Hashable, Any] = {}
        self._line_starts: dict[int, list[int]] = {}  # In the blocks that were asked about.

    def once(self, ask: Callable[..., T], *arguments: Hashable) -> T:
        """`ask(text, *arguments)`, kept: each round that verifies patches asks the same of the unchanged files."""
        key = ask, *arguments
        if key not in self._known:
            self._known[key] = ask(self.text, *arguments)
        return cast(T, self._known[key])

    def holds(self, word: str) -> bool:
        return word in self.text if len(self.text) < _QUICK_TO_SEARCH else self.once(contains, word)

    @cached_property
    def _line_ends_before_block(self) -> list[int]:
        counts = (self.text.count("\n", start, start + _BLOCK) for start in range(0, len(self.text), _BLOCK))
        return list(accumulate(counts, initial=0))

    @cached_property
    def line_count(self) -> int:
        return self._line_ends_before_block[-1] + (not self.text.endswith("\n"))

    @cached_property
    def newline(self) -> str:
        return "\r\n" if self.text[: self.text.find("\n") + 1].endswith("\r\n") else "\n"

    def line_of(self, offset: int) -> int:
        if offset >= len(self.text):
            return self.line_count
        block = offset // _BLOCK
        return 1 + self._line_ends_before_block[block] + self.text.count("\n", block * _BLOCK, offset)

    def offset_of(self, line: int) -> int:
        """Where a line starts; the end of the text for the line after the last."""
        if not 1 < line <= self.line_count:
            return 0 if line <= 1 else len(self.text)
        block = bisect_left(self._line_ends_before_block, line - 1) - 1
        if block not in self._line_starts:
            pieces = self.text[block * _BLOCK : (block + 1) * _BLOCK].split("\n")
            self._line_starts[block] = list(accumulate((len(it) + 1 for it in pieces), initial=block * _BLOCK))
        return self._line_starts[block][line - 1 - self._line_ends_before_block[block]]

    def lines(self, line: int, end_line: int | None = None) -> str:
        """One or several lines with their ends."""
        return self.text[self.offset_of(line) : self.offset_of((end_line or line) + 1)]

    def location(self, start: int, end: int) -> Location:
        return Location(self.path, self.line_of(start), self.line_of(max(start, end - 1)))

    def replace_lines(self, line: int, end_line: int, text: str) -> LineEdit:
        bom = self.bom if line == 1 else ""
        return LineEdit(self.path, line, end_line, bom + text, bom + self.lines(line, end_line))

    def patch(self, splices: Iterable[Splice]) -> Patch:
        """The fewest whole-line edits that carry out splices which do not overlap."""
        runs: list[tuple[int, int, list[Splice]]] = []
        for splice in sorted(splices, key=lambda splice: splice[:2]):
            first, last = self._lines_touched(splice)
            if runs and first <= runs[-1][1] + 1:
                first, previous_last, members = runs.pop()
                runs.append((first, max(last, previous_last), [*members, splice]))
            else:
                runs.append((first, last, [splice]))
        return tuple(
            self.replace_lines(first, last, self.spliced(members, self.offset_of(first), self.offset_of(last + 1)))
            for first, last, members in runs
        )

    def spliced(self, splices: Iterable[Splice], start: int, end: int) -> str:
        """The text `start:end` after splices that lie within it."""
        pieces = []
        for splice in sorted(splices, key=lambda splice: splice[:2]):
            pieces += [self.text[start : splice.start], splice.text]
            start = max(start, splice.end)
        return "".join([*pieces, self.text[start:end]])

    def _lines_touched(self, splice: Splice) -> tuple[int, int]:
        start, end, text = splice
        if start == end and start > 0 and self.text[start - 1] == "\n" and text.endswith("\n"):
            # New whole lines hang on the line above them, where a reader expects the comment.
            return self.line_of(start - 1), self.line_of(start - 1)
        joins_next_line = self.text[end - 1 : end] == "\n" and not (self.text[start - 1 : start] + text).endswith("\n")
        return self.line_of(start), self.line_of(end if joins_next_line and start else max(start, end - 1))
