"""A key or a list item as a template has it, with the lines under it."""

from collections.abc import Iterator
from functools import cached_property

from bot.render.helm.template import PRINTS, SILENT, Action, Scope, Template
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.text import Location

_INDENT_CALL = lazy_pattern(r"\bn?indent\s+(\d{1,3})\b")
_LEAD = lazy_pattern(r"""-|[^:\n]*:""")
_ITEM = lazy_pattern(r"[ \x01]*-(?![^ ])")


class Entry:
    def __init__(self, template: Template, start: int, holds_list: bool, packed_at: Location | None) -> None:
        """`start` is the offset of the key or the dash. A list's items may stand in its key's own column."""
        self.template = template
        self.file = template.file
        self.start = start
        self.holds_list = holds_list
        self.packed_at = packed_at
        self.line = self.file.line_of(start)
        self.line_start = self.file.offset_of(self.line)
        self.column = len(template.masked[self.line_start : start].replace(SILENT, ""))
        self.is_item = template.masked[start] == "-"
        self.scope: Scope = template.scope_at(start)

    @cached_property
    def end_line(self) -> int:
        """With the `end` of each block that opens under it."""
        last = self.line
        for line in range(self.line + 1, self.file.line_of(self.scope.end) + 1):
            indentation = self.indentation_of(line)
            if indentation is None:
                last = line if self._closes_inner_block(line, last) else last
            elif indentation > self.column or (indentation == self.column and self._continues_list(line)):
                last = line
            else:
                break
        return last

    @property
    def end(self) -> int:
        return self.file.offset_of(self.end_line + 1)

    @property
    def location(self) -> Location:
        return self.packed_at or Location(self.file.path, self.line, self.end_line)

    @property
    def actions(self) -> list[Action]:
        return self.template.actions_in(self.start, self.end)

    @property
    def is_whole(self) -> bool:
        """Whether its lines close every block that they open, and no other."""
        return self.template.scope_at(self.line_start) is self.template.scope_at(self.end)

    @property
    def value_span(self) -> tuple[int, int]:
        """What follows the colon or the dash on its first line, without a comment."""
        text = self.template.masked_line(self.line)[self.start - self.line_start :]
        lead = _LEAD.match(text)
        value = text[lead.end() if lead else 0 :].partition(" #")[0]
        end = self.start + (lead.end() if lead else 0) + len(value.rstrip(f" \t{SILENT}"))
        return end - len(value.strip(f" \t{SILENT}")), end

    @property
    def has_inline_value(self) -> bool:
        start, end = self.value_span
        return start < end

    @cached_property
    def snippet(self) -> SourceFile | None:
        """Its text alone as a YAML file, on the same lines and columns, if it holds no action."""
        if self.actions:
            return None
        # With `---` the document starts before the first line's indentation, from which its style is read.
        padding = "---" * (self.line > 1) + "\n" * (self.line - 1) + " " * (self.start - self.line_start)
        snippet = SourceFile(self.file.path, padding + self.file.text[self.start : self.end])
        return snippet if len(snippet.documents) == 1 else None

    def lines_below(self) -> Iterator[tuple[int, int]]:
        """The number and indentation of each line under it that prints something."""
        for line in range(self.line + 1, self.end_line + 1):
            if (indentation := self.indentation_of(line)) is not None:
                yield line, indentation

    @cached_property
    def items(self) -> list["Entry"]:
        """The list items that are written directly under it."""
        below = list(self.lines_below())
        outermost = min((indentation for _, indentation in below), default=0)
        dashes = ((line, _ITEM.match(self.template.masked_line(line))) for line, at in below if at == outermost)
        starts = (self.file.offset_of(line) + dash.end() - 1 for line, dash in dashes if dash)
        return [Entry(self.template, start, False, self.packed_at) for start in starts]

    @property
    def item(self) -> "Entry | None":
        """The list item that starts with this key."""
        dash = self.template.masked.rfind("-", self.line_start, self.start)
        return Entry(self.template, dash, False, self.packed_at) if dash >= 0 else None

    def indentation_of(self, line: int) -> int | None:
        """The column at which a line's output starts. None if it prints no YAML."""
        text = self.template.masked_line(line).replace(SILENT, "")
        content = text.lstrip()
        if not content or content.startswith("#"):
            return None
        if content.startswith(PRINTS):
            actions = self.template.actions_in(self.file.offset_of(line), self.file.offset_of(line + 1))
            if columns := _INDENT_CALL.findall(" ".join(action.code for action in actions)):
                return int(columns[-1])
        return len(text) - len(content)

    def _continues_list(self, line: int) -> bool:
        text = self.template.masked_line(line)
        only_prints = not text.strip(f" {SILENT}{PRINTS}")
        return not self.is_item and (bool(_ITEM.match(text)) or (self.holds_list and only_prints))

    def _closes_inner_block(self, line: int, last: int) -> bool:
        before, after = (self.template.scope_at(self.file.offset_of(number + 1)) for number in (last, line))
        return before is not self.scope and after is self.scope
