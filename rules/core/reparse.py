"""Reads a big file that resembles one already read, by borrowing the mappings whose text is the same.

A review reads a CRD of megabytes as it was, as it is, as it would be patched, and in each copy.
Borrowed mappings are the very same objects, so comparing two versions also skips them at once.
"""

import re
from collections.abc import Iterator
from typing import Any

from rules.core.document import Map, Parsed, Seq, parse

SMALLEST_BORROWED = 2_000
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
    # Each borrowed mapping is blanked to an empty one of the same length, which keeps every offset.
    pieces, position = [], 0
    for start, mapping in finder.borrowed.items():
        pieces += [text[position:start], "{".ljust(mapping.end - mapping.start - 1), "}"]
        position = start + mapping.end - mapping.start
    outline = parse("".join([*pieces, text[position:]]))
    plain = [document for document in outline.documents if not document.has_anchors and not document.duplicates]
    blanks = [blank for document in plain for blank in _blanks(document.data, finder.borrowed)]
    if len(blanks) != len(finder.borrowed):
        return parse(text)
    for parent, key in blanks:
        parent[key] = finder.borrowed[parent[key].start]
    return outline


def _blanks(node: Any, borrowed: dict[int, Map]) -> Iterator[tuple[Map, str]]:
    if isinstance(node, Seq) and not node.flow:
        for item in node:
            yield from _blanks(item, borrowed)
    elif isinstance(node, Map) and not node.flow and not node.merged:
        for key, value in node.items():
            if isinstance(value, Map) and value.start in borrowed:
                yield node, key
            else:
                yield from _blanks(value, borrowed)


class _Finder:
    def __init__(self, text: str, known_text: str, smallest: int) -> None:
        self.borrowed: dict[int, Map] = {}  # By where each starts in the new text, in order.
        self._text, self._known_text, self._smallest = text, known_text, smallest
        self._position = self._move = 0

    def look_in(self, node: Any, shift: int = 0) -> None:
        """`shift` leads from the node's offsets to the known text, for a node that was itself borrowed."""
        if not isinstance(node, Map | Seq) or node.flow or (isinstance(node, Map) and node.merged):
            return
        steps: Any = node.keys() if isinstance(node, Map) else range(len(node))
        for step in steps:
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
        if at < self._position or not self._text.startswith(lines, at):
            at = self._text.find(lines, max(self._position, at - _FARTHEST_MOVE), at + len(lines) + _FARTHEST_MOVE)
        if at < 0 or (at and self._text[at - 1] != "\n"):
            return False
        for text, offset in (self._known_text, end), (self._text, at + len(lines)):
            following = _NEXT_LINE.match(text, offset)
            if not following or len(following[1] or "") > key_start - line_start:
                return False  # The mapping, or a text at its end, may go on.
        self._position, self._move = at + len(lines), at - line_start
        self.borrowed[start + self._move] = mapping
        return True
