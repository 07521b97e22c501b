"""Reads a big file that resembles one already read, by borrowing the mappings whose text is the same.

A review reads a CRD of megabytes as it was, as it is, as it would be patched, and in each copy.
Borrowed mappings are the very same objects, so comparing two versions also skips them at once.
"""

import re
from bisect import bisect_left
from typing import Any

from rules.core.document import Map, Parsed, Seq, move, parse, steps_of

SMALLEST_BORROWED = 500
_FARTHEST_MOVE = 128_000  # How far from its expected place a mapping is looked for.
_NEXT_LINE = re.compile(r"\r?\n(?:( *)\S|\Z)")


def reparse(text: str, known_text: str, known: Parsed, smallest: int = SMALLEST_BORROWED) -> Parsed:
    """Gives what `parse(text)` gives, for offsets that are read through `Document.child`."""
    finder = _Finder(text, known_text, smallest)
    for document in known.documents:
        if not document.has_anchors and not document.duplicates:
            finder.look_in(document.data)
    if not finder.borrowed:
        return parse(text)
    outline = _Outline(text, finder.borrowed)
    documents = parse(outline.text).documents
    if not re.search(r"<<\s*:", outline.text) and not any(it.has_anchors or it.duplicates for it in documents):
        for document in documents:
            outline.fill(document.data)
        if not outline.unfilled:
            return Parsed([it._replace(start=outline.offset(it.start), end=outline.offset(it.end)) for it in documents])
    return parse(text)


class _Outline:
    """The text with `{}` for each borrowed mapping."""

    def __init__(self, text: str, borrowed: dict[int, Map]) -> None:
        self.unfilled: dict[int, Map] = {}  # By the offset of its `{`.
        self._left_out = [0]  # How many characters are missing after each.
        pieces, position = [], 0
        for start, mapping in borrowed.items():
            self.unfilled[start - self._left_out[-1]] = mapping
            pieces += [text[position:start], "{}"]
            position = start + mapping.end - mapping.start
            self._left_out.append(self._left_out[-1] + position - start - len("{}"))
        self._blanks = list(self.unfilled)
        self.text = "".join([*pieces, text[position:]])

    def offset(self, in_outline: int) -> int:
        return in_outline + self._left_out[bisect_left(self._blanks, in_outline)]

    def fill(self, node: Any) -> None:
        """Puts the borrowed mappings back, and gives the rest its offsets in the whole text."""
        if not isinstance(node, Map | Seq):
            return
        takes_block = isinstance(node, Map) and not node.flow
        for step in steps_of(node):
            if takes_block and isinstance(node[step], Map) and node[step].start in self.unfilled:
                node[step] = self.unfilled.pop(node[step].start)
            else:
                self.fill(node[step])
        move(node, self.offset)


class _Finder:
    def __init__(self, text: str, known_text: str, smallest: int) -> None:
        self.borrowed: dict[int, Map] = {}  # By where each starts in the new text, in order.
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
        lines = self._known_text[line_start:end]
        at = line_start + self._move
        opening = lines[: self._smallest]
        if at < self._position or not self._text.startswith(opening, at):
            at = self._text.find(opening, max(self._position, at - _FARTHEST_MOVE), at + len(opening) + _FARTHEST_MOVE)
        if at < 0 or (at and self._text[at - 1] != "\n") or not self._text.startswith(lines, at):
            return False
        for text, offset in (self._known_text, end), (self._text, at + len(lines)):
            following = _NEXT_LINE.match(text, offset)
            if not following or len(following[1] or "") > key_start - line_start:
                return False  # The mapping, or a text at its end, may go on.
        self._position, self._move = at + len(lines), at - line_start
        self.borrowed[start + self._move] = mapping
        return True
