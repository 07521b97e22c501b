"""Ignore comments. They are read by indentation, so that they also work in templates and Dockerfiles."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bot.review.go_ignores import go_comments
from bot.review.result import AddedIgnore
from rules.lib.yaml.text import Location, TextFile

MARK = "manifest-review:"
_COMMENT = r"(?:^|(?<=\s))#[ \t]*manifest-review:[ \t]*ignore\[([^\]#]*)\](.*)"
_OPENS_QUOTE = r"""(?:^|[:\-,\[{])[ \t]*("(?:[^"\\]|\\.)*+"?|'(?:[^']|'')*+'?)"""
_OPENS_BLOCK_SCALAR = r"[^#]*[:-][ \t]+[|>][-+0-9]{0,2}[ \t]*(?:#|$)"


class Ignore(NamedTuple):
    line: int
    rules: tuple[str, ...]
    reason: str
    first: int  # The lines that it covers.
    last: int


class Coverage:
    """The lines that a file's ignore comments cover. False if there are none."""

    def __init__(self, ignores: Iterable[Ignore]) -> None:
        self._by_name: dict[str, list[Ignore]] = {}  # By rule or family. Both ends ascend.
        for ignore in sorted(ignores, key=lambda ignore: ignore.first):
            for name in ignore.rules:
                earlier = self._by_name.setdefault(name.removesuffix("*").removesuffix("/"), [])
                if not earlier or ignore.last > earlier[-1].last:
                    earlier.append(ignore)

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def comment_over(self, rule: str, line: int) -> Ignore | None:
        for ignores in filter(None, map(self._by_name.get, (rule, rule.partition("/")[0]))):
            begun = bisect_right(ignores, line, key=lambda ignore: ignore.first)
            if begun and line <= ignores[begun - 1].last:
                return ignores[begun - 1]
        return None


def ignores_in(file: TextFile) -> list[Ignore]:
    if not file.holds(MARK):
        return []
    return [
        Ignore(line, tuple(filter(None, re.split(r"[\s,]+", comment[1]))), comment[2].strip(" \t:-"), first, last)
        for line, comment, first, last in (go_comments if file.path.endswith(".go") else _hash_comments)(file)
    ]


def _hash_comments(file: TextFile) -> Iterator[tuple[int, re.Match[str], int, int]]:
    lines = [line.rstrip() for line in file.text.split("\n")]
    nodes = _Nodes(lines)
    for index, comment in _comments(lines):
        first, last = nodes.covered_by(index)
        yield index + 1, comment, first + 1, last + 1


def added_ignores(old: Iterable[TextFile], new: Iterable[TextFile]) -> Iterator[AddedIgnore]:
    """Those of the new files beyond what the old ones had, wherever that was."""
    had = Counter((ignore.rules, ignore.reason) for file in old for ignore in ignores_in(file))
    for file in new:
        for ignore in ignores_in(file):
            had[ignore.rules, ignore.reason] -= 1
            if had[ignore.rules, ignore.reason] < 0:
                yield AddedIgnore(Location(file.path, ignore.line, ignore.line), ignore.rules, ignore.reason)


def _comments(lines: list[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """The same words inside a string are data."""
    scalar_indent = None
    for index, line in enumerate(lines):
        if scalar_indent is not None and (not line or _indent(line) > scalar_indent):
            continue
        is_comment = line.lstrip().startswith("#")
        opens_scalar = not is_comment and re.match(_OPENS_BLOCK_SCALAR, line)
        scalar_indent = (
            len(line) - len(line.lstrip(" -")) - 2 * (line.lstrip(" -")[:1] in "|>") if opens_scalar else None
        )
        if MARK in line and (comment := re.search(_COMMENT, line)):
            quoted = (quote.span(1) for quote in re.finditer(_OPENS_QUOTE, line))
            if is_comment or not any(start < comment.start() < end for start, end in quoted):
                yield index, comment


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class _Nodes:
    """Where the node that starts on each line ends."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._starts = [i for i, line in enumerate(lines) if line and not line.lstrip().startswith(("#", "{{"))]
        self._ends: dict[int, int] = {}
        self._separators = [index for index in self._starts if lines[index].startswith("---")]
        open_nodes: list[tuple[tuple[int, bool], int]] = []
        for index in self._starts:
            # A list may stand at its key's own indentation.
            depth = _indent(lines[index]), lines[index].split()[0] == "-"
            while open_nodes and open_nodes[-1][0] >= depth:
                self._ends[open_nodes.pop()[1]] = index - 1
            open_nodes.append((depth, index))

    def covered_by(self, comment: int) -> tuple[int, int]:
        """A comment covers the node on its line or the next one; above a document's first key, the document."""
        lines, starts = self._lines, self._starts
        own_line = lines[comment].lstrip().startswith("#") or lines[comment].startswith("---")
        position = bisect_right(starts, comment)
        if not own_line:
            starts_node = starts[position - 1 : position] == [comment]
            return comment, self._ends.get(comment, len(lines)) if starts_node else comment
        while position < len(starts) and lines[starts[position]].startswith("---"):
            position += 1
        if position == len(starts):
            return comment, comment
        node = starts[position]
        is_first = position == 0 or lines[starts[position - 1]].startswith("---")
        if is_first and re.match(r"""["']?\w+["']?\s*:""", lines[node]):
            following = bisect_right(self._separators, node)
            return comment, self._separators[following] if following < len(self._separators) else len(lines)
        return comment, self._ends.get(node, len(lines))
