"""How entries of a mapping or list stand in the text, and the splices that add or delete them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.document import Map, Seq
from rules.lib.yaml.edits import EditError
from rules.lib.yaml.emit import Style, indented
from rules.lib.yaml.text import Splice, TextFile

_DASH = lazy_pattern(r"(?:\s|#[^\n]*+|[&!]\S*+)*+-")
_COMMA = lazy_pattern(r"(?:\s|#[^\n]*+)*+,")
_OPENS_BLOCK_SCALAR = lazy_pattern(r"[:-] +[|>]\d?\r?\n")
_REST_OF_LINE = lazy_pattern(r"[ \t]*,?[ \t]*(#[^\n]*)?\r?(\n|\Z)")

# A key and its value; for a list item the key is None.
NewEntry = tuple[str | None, Any]


class Entry(NamedTuple):
    step: str | int
    start: int  # At its key or its dash.
    end: int


class Layout:
    """One mapping or list as it is written. Keys that came by `<<` are not among its entries."""

    def __init__(self, file: TextFile, style: Style, node: Map | Seq) -> None:
        self.file, self.text, self.style, self.flow = file, file.text, style, node.flow
        if isinstance(node, Map):
            own = (Entry(key, span[0], span[2]) for key, span in node.spans.items() if key not in (node.merged or ()))
            self.entries = sorted(own, key=lambda entry: entry.start)
        else:
            self.entries = list(self._items(node))

    def insert_after(self, entry: Entry, new: Sequence[NewEntry]) -> list[Splice]:
        if not self.flow:
            is_last_line = entry.end == len(self.text)
            if is_last_line and isinstance(entry.step, str) and _OPENS_BLOCK_SCALAR.search(self.text, entry.start):
                return [self.insert_before(entry, new)]  # A line end after it would become part of its text.
            return [self._lines_after(entry, self._lines(entry, new))]
        if not self._on_own_lines(entry):
            return [Splice(entry.end, entry.end, ", " + self._joined(entry, new))]
        lines = self._lines(entry, new)
        if _COMMA.match(self.text, entry.end):
            return [self._lines_after(entry, [*lines[:-1], lines[-1] + ","])]
        return [Splice(entry.end, entry.end, ","), self._lines_after(entry, lines)]

    def insert_before(self, entry: Entry, new: Sequence[NewEntry]) -> Splice:
        gap = self.file.newline + self._margin(entry) if not self.flow or self._on_own_lines(entry) else " "
        return Splice(entry.start, entry.start, self._joined(entry, new) + "," * self.flow + gap)

    def replace(self, entry: Entry, new: Sequence[NewEntry], comment: str = "") -> Splice:
        """In a block, the entry's own trailing comment goes with it; `comment` ends the first new line."""
        first, *rest = self._joined(entry, new).split(self.file.newline)
        end = entry.end if self.flow else self.line_end(entry.end)
        return Splice(entry.start, end, self.file.newline.join([first + comment, *rest]))

    def delete(self, doomed: Sequence[Entry]) -> list[Splice]:
        """At least one entry must stay."""
        gone = set(doomed)
        kept = [entry for entry in self.entries if entry not in gone]
        splices = [self._deletion(entry) for entry in doomed]
        first, last = self.entries[0], self.entries[-1]
        if self.flow and last in gone and not _COMMA.match(self.text, last.end):
            comma = self._comma_after(kept[-1])
            splices.append(Splice(comma.start, comma.start + 1, "") if self._on_own_lines(kept[-1]) else comma)
        if not self.flow and first in gone and self._before(first).strip():
            # The dash of a `- key:` line moves to the next entry.
            splices.append(Splice(self._line_start(kept[0].start), kept[0].start, self._before(first)))
        return splices

    def line_end(self, offset: int) -> int:
        """Where the line's text ends, before its line end."""
        end = self.file.offset_of(self.file.line_of(offset) + 1)
        return offset + len(self.text[offset:end].rstrip("\r\n"))

    def _items(self, node: Seq) -> Iterator[Entry]:
        position = node.start
        for index, (start, _, end) in enumerate(node.spans):
            if not node.flow:
                dash = _DASH.match(self.text, position)
                if not dash:
                    raise EditError("cannot find the dash of a list item")
                start = dash.end() - 1
            position = end
            yield Entry(index, start, end)

    def _deletion(self, entry: Entry) -> Splice:
        if self.flow and not self._on_own_lines(entry):
            has_comma = _COMMA.match(self.text, entry.end)
            return Splice(entry.start, self._comma_after(entry).end if has_comma else entry.end, "")
        return Splice(self._line_start(entry.start), self.file.offset_of(self.file.line_of(entry.end) + 1), "")

    def _comma_after(self, entry: Entry) -> Splice:
        """The deletion of the comma and the spaces that follow it."""
        comma = _COMMA.match(self.text, entry.end)
        if not comma:
            raise EditError("cannot find the comma after an entry")
        end = comma.end()
        while self.text[end : end + 1] == " " and self.text[end + 1 : end + 2] != "#":
            end += 1
        return Splice(comma.end() - 1, end, "")

    def _lines(self, beside: Entry, new: Sequence[NewEntry]) -> list[str]:
        if not self.flow:
            lines = [line for entry in new for line in self.style.block_entry(*entry)]
            return indented(lines, len(self._before(beside)))
        text = ",\n".join("\n".join(self.style.flow_entry(*entry, on_own_lines=True)) for entry in new)
        return [self._margin(beside) + line for line in text.split("\n")]

    def _joined(self, beside: Entry, new: Sequence[NewEntry]) -> str:
        """The new entries as text that starts where `beside` does."""
        if self.flow and not self._on_own_lines(beside):
            return ", ".join(self.style.flow_entry(*entry, on_own_lines=False)[0] for entry in new)
        return self.file.newline.join(self._lines(beside, new)).lstrip()

    def _lines_after(self, entry: Entry, lines: list[str]) -> Splice:
        newline = self.file.newline
        end = self.line_end(entry.end)
        if self.text.find("\n", end) < 0:
            return Splice(end, end, "".join(newline + line for line in lines))
        start = self.text.index("\n", end) + 1
        return Splice(start, start, "".join(line + newline for line in lines))

    def _line_start(self, offset: int) -> int:
        return self.file.offset_of(self.file.line_of(offset))

    def _before(self, entry: Entry) -> str:
        return self.text[self._line_start(entry.start) : entry.start]

    def _margin(self, entry: Entry) -> str:
        return re.sub(r"\S", " ", self._before(entry))

    def _on_own_lines(self, entry: Entry) -> bool:
        return bool(_REST_OF_LINE.match(self.text, entry.end)) and not self._before(entry).strip()
