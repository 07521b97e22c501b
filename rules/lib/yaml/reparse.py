"""Reads a big file quickly, by borrowing each mapping whose text has been read before.

A review reads a CRD of megabytes as it was, as it is, as it would be patched, and in each copy. Within it, types
such as a container are written out many times. Borrowed mappings are the very same objects, so comparing two
versions also skips them at once. The result is that of `parse`, for offsets that are read through `Document.child`.
"""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Mapping
from functools import cache
from typing import Any

from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.document import Map, Parsed, Seq, move, parse, steps_of

SMALLEST_BORROWED = 500
_FARTHEST_MOVE = 128_000  # How far from its expected place a mapping is looked for.
_WIDEST_INDENT = 400
_COMPARED_AT_ONCE = 16_000
_MOST_ALIKE = 4  # How many earlier mappings that open the same way are compared with a later one.
_SCHEMAS = lazy_pattern(r"s:(?:(?<= items:)|(?<= properties:))\r?\n +(?=\w)")  # Starting with a literal is quicker.
_Place = tuple[int, int]  # Where a mapping starts and ends.
_NEXT_LINE = lazy_pattern(r"\r?\n(?:( *)\S|\Z)")


def parse_with_repeats(text: str, smallest: int = SMALLEST_BORROWED) -> Parsed:
    """Reads the `items` or `properties` of a schema once, however often the same text stands for them."""
    earlier: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=_MOST_ALIKE))  # By how they open.
    ends: dict[int, int] = {}
    repeats: dict[_Place, _Place] = {}
    position = 0
    while found := _SCHEMAS.search(text, position):
        position = start = found.end()
        line_start = text.rfind("\n", max(0, found.start() - _WIDEST_INDENT), found.start()) + 1
        if not line_start:
            continue
        key = text[line_start : found.start()]
        indent = len(key) - len(key.lstrip(" -"))
        alike = earlier[text[line_start : start + smallest]]
        for other in alike:
            if other not in ends:
                ends[other] = _block_end(text, other, indent)
            end = start + ends[other] - other
            fits = end - start >= smallest and _ends_block(text, end, indent) and not text[end - 1].isspace()
            if fits and _repeats(text, start, text, (other, ends[other])):
                repeats[start, end], position = (other, ends[other]), end
                break
        else:
            alike.appendleft(start)
    is_worth_it = 5 * sum(end - start for start, end in repeats) > len(text)  # An outline may be read in vain.
    return (_Outline(text, repeats).parsed() if is_worth_it else None) or parse(text)


def _block_end(text: str, start: int, indent: int) -> int:
    """Where the lines end that are indented further than their key."""
    after = _outdented(indent).search(text, start)
    return after.start() - (text[after.start() - 1] == "\r") if after else len(text)


@cache
def _outdented(indent: int) -> re.Pattern[str]:
    return re.compile(rf"\n(?! {{{indent + 1}}}| *\r?\n)")


def _ends_block(text: str, offset: int, indent: int) -> bool:
    """False if a mapping, or a text at its end, may go on after an offset."""
    following = _NEXT_LINE.match(text, offset)
    return following is not None and len(following[1] or "") <= indent


def _repeats(text: str, offset: int, known_text: str, place: _Place) -> bool:
    """Piece by piece, because copying megabytes costs more than comparing them."""
    start, end = place
    pieces = range(start, end, _COMPARED_AT_ONCE)
    return all(text.startswith(known_text[at : min(end, at + _COMPARED_AT_ONCE)], offset + at - start) for at in pieces)


def reparse(text: str, known_text: str, known: Parsed, smallest: int = SMALLEST_BORROWED) -> Parsed:
    """Borrows from a text that resembles this one."""
    finder = _Finder(text, known_text, smallest)
    for document in known.documents:
        if not document.has_anchors and not document.duplicates:
            finder.look_in(document.data)
    return _Outline(text, finder.borrowed).parsed() or parse_with_repeats(text, smallest)


class _Outline:
    """The text with `{}` for each borrowed mapping, which is given as itself or by its earlier place in the text."""

    def __init__(self, text: str, borrowed: Mapping[_Place, Map | _Place]) -> None:
        self._unfilled: dict[int, Map | _Place] = {}  # By the offset of its `{`.
        self._read: dict[_Place, Map] = {}
        self._left_out = [0]  # How many characters are missing after each.
        pieces, position = [], 0
        for (start, end), source in borrowed.items():
            self._unfilled[start - self._left_out[-1]] = source
            pieces += [text[position:start], "{}"]
            self._left_out.append(self._left_out[-1] + end - start - len("{}"))
            position = end
        self._blanks = list(self._unfilled)
        starts = list(borrowed)
        sources = {source for source in borrowed.values() if isinstance(source, tuple)}
        self._stops = sorted([*self._blanks, *(it[0] - self._left_out[bisect_left(starts, it)] for it in sources)])
        self._text = "".join([*pieces, text[position:]])

    def parsed(self) -> Parsed | None:
        """None if nothing is borrowed, or anything is not as it seemed."""
        if not self._unfilled or re.search(r"<<\s*:", self._text):
            return None
        documents = parse(self._text).documents
        if any(document.has_anchors or document.duplicates for document in documents):
            return None
        for document in documents:
            self._fill(document.data)
        placed = [it._replace(start=self._offset(it.start), end=self._offset(it.end)) for it in documents]
        return None if self._unfilled else Parsed(placed)

    def _offset(self, in_outline: int) -> int:
        return in_outline + self._left_out[bisect_left(self._blanks, in_outline)]

    def _fill(self, node: Any) -> None:
        """Puts the borrowed mappings back. Only what leads to one, or to its source, needs its true offsets."""
        if not isinstance(node, Map | Seq):
            return
        is_block = isinstance(node, Map) and not node.flow
        for step in steps_of(node):
            child = node[step]
            if not isinstance(child, Map | Seq):
                continue
            source = self._unfilled.get(child.start) if is_block and isinstance(child, Map) else None
            if (mapping := self._read.get(source) if isinstance(source, tuple) else source) is not None:
                del self._unfilled[child.start]
                node[step] = mapping
            elif bisect_left(self._stops, child.start) < bisect_left(self._stops, child.end):
                self._fill(child)
        move(node, self._offset)
        if isinstance(node, Map) and is_block:
            self._read[node.start, node.end] = node


class _Finder:
    def __init__(self, text: str, known_text: str, smallest: int) -> None:
        self.borrowed: dict[_Place, Map] = {}  # By their places in the new text, in order.
        self._text, self._known_text, self._smallest = text, known_text, smallest
        self._position = self._move = 0

    def look_in(self, node: Any, shift: int = 0) -> None:
        """`shift` leads from the node's offsets to the known text, for a node that was itself borrowed."""
        if not isinstance(node, Map | Seq) or node.flow or (isinstance(node, Map) and node.merged):
            return
        for step in steps_of(node):
            key_start, start, end = node.spans[step]
            child = node[step]
            if end - start >= self._smallest and isinstance(child, Map | Seq):
                is_block_value = isinstance(node, Map) and isinstance(child, Map) and not child.flow
                if not (is_block_value and self._borrow(child, key_start + shift, start + shift)):
                    self.look_in(child, start + shift - child.start)

    def _borrow(self, mapping: Any, key_start: int, start: int) -> bool:
        line_start = self._known_text.rfind("\n", 0, key_start) + 1
        end = start + mapping.end - mapping.start
        at = line_start + self._move
        opening = self._known_text[line_start : min(end, line_start + self._smallest)]
        if at < self._position or not self._text.startswith(opening, at):
            at = self._text.find(opening, max(self._position, at - _FARTHEST_MOVE), at + len(opening) + _FARTHEST_MOVE)
        new_end, indent = at + end - line_start, key_start - line_start
        if at < 0 or (at and self._text[at - 1] != "\n"):
            return False
        if not (_ends_block(self._known_text, end, indent) and _ends_block(self._text, new_end, indent)):
            return False
        if not _repeats(self._text, at, self._known_text, (line_start, end)):
            return False
        self._position, self._move = new_end, at - line_start
        self.borrowed[start + self._move, end + self._move] = mapping
        return True
