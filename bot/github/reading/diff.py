"""The lines that GitHub shows of each changed file. Only those can take a comment."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import Any, NamedTuple

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from bot.github.reading.comparison import DIFF
from bot.memory import hold
from rules.lib.severity import Side
from rules.lib.yaml.text import Location

_MOST_LINES_PARSED = 50_000  # At a time. GitHub shows 20,000 of one file.
_BYTES_PER_LINE = 400


class Row(NamedTuple):
    old: int | None  # None for an added line.
    new: int | None  # None for a deleted line.
    text: str


class FileDiff:
    def __init__(self, path: str, hunks: list[list[Row]]) -> None:
        self.path = path  # By which comments name the file, on either side.
        self.hunks = hunks
        self._numbered = {
            "base": [(row.old, row) for hunk in hunks for row in hunk if row.old],
            "head": [(row.new, row) for hunk in hunks for row in hunk if row.new],
        }

    def rows(self, side: Side, location: Location) -> list[Row]:
        """Those of its lines that are shown."""
        numbered = self._numbered[side]
        start, end = (bisect_left(numbered, (line,)) for line in (location.line, location.end_line + 1))
        return [row for _, row in numbered[start:end]]


class Diff:
    def __init__(self, files: Iterable[Any] = ()) -> None:
        """Takes GitHub's entries for changed files."""
        self._entries: dict[tuple[Side, str], Any] = {}
        self._parsed: dict[str, FileDiff] = {}
        self._lines_parsed = 0
        for file in files:
            self._entries["head", file["filename"]] = file
            if file["status"] not in ("added", "copied"):
                self._entries["base", file.get("previous_filename") or file["filename"]] = file

    def file(self, side: Side, path: str) -> FileDiff:
        """It has no hunks if it is unchanged, binary, or too large for GitHub to show."""
        entry = self._entries.get((side, path))
        if entry is None:
            return FileDiff(path, [])
        name = entry["filename"]
        if name not in self._parsed:
            patch = entry.get("patch") or ""
            if (lines := patch.count("\n")) > _MOST_LINES_PARSED:
                return FileDiff(name, [])
            if self._lines_parsed + lines > _MOST_LINES_PARSED:
                self._parsed, self._lines_parsed = {}, 0
            self._lines_parsed += lines
            hold(DIFF, _BYTES_PER_LINE * self._lines_parsed, "parsed")
            self._parsed[name] = FileDiff(name, _hunks(patch))
        return self._parsed[name]


def _hunks(patch: str) -> list[list[Row]]:
    try:
        # unidiff needs a header, and trips over many real names.
        files = PatchSet(f"--- a/f\n+++ b/f\n{patch}\n")
    except UnidiffParseError:
        return []
    return [
        [Row(line.source_line_no, line.target_line_no, line.value) for line in hunk if line.line_type in "+- "]
        for file in files
        for hunk in file
    ]
