"""A file that may be YAML or JSON."""

from collections.abc import Sequence
from functools import cached_property

from rules.lib.yaml.document import Document, Parsed, parse
from rules.lib.yaml.reparse import parse_with_repeats, reparse
from rules.lib.yaml.text import TextFile

BIG_FILE = 50_000  # Characters.


class YamlFile(TextFile):
    """Any text file. It is parsed as YAML only when that is asked for."""

    def __init__(self, path: str, text: str, relatives: Sequence["YamlFile"] = ()) -> None:
        """`relatives` may resemble it. One that is parsed already makes a big file quicker to parse."""
        super().__init__(path, text)
        self._relatives = relatives
        self._draft: tuple[str, Parsed] | None = None

    @cached_property
    def parsed(self) -> Parsed:
        if len(self.text) < BIG_FILE:
            return parse(self.text)
        for relative in self._relatives:
            if relative._draft and relative._draft[0] == self.text:
                return relative._draft[1]
        for relative in reversed(self._relatives):
            if "parsed" in vars(relative):
                return reparse(self.text, relative.text, relative.parsed)
        return parse_with_repeats(self.text)

    def parse_draft(self, text: str) -> Parsed:
        """The last big draft is kept, since the review that verifies an edit may read the same text again."""
        draft = type(self)(self.path, text, [self])
        if len(text) >= BIG_FILE:
            self._draft = draft.text, draft.parsed
        return draft.parsed

    @property
    def documents(self) -> list[Document]:
        """Those that are not empty. None at all if the file does not parse or is past a limit."""
        return self.parsed.documents
