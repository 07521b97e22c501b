"""Where in the diff a comment can stand, and whether GitHub can apply its patch from there."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Literal, NamedTuple

from bot.github.reading.diff import Diff, FileDiff, Row
from bot.review.result import Comment, Reported
from rules.lib.yaml.text import BOM, LineEdit, Location, Patch, split_lines

_LONGEST_RANGE = 8  # GitHub shows a comment under the last line of its range.
_MOST_LINES_BETWEEN_EDITS = 12
_LONGEST_SUGGESTION = 12_000


class Anchor(NamedTuple):
    path: str
    side: Literal["LEFT", "RIGHT"]
    line: int
    end_line: int


class Placed(NamedTuple):
    comment: Comment
    anchor: Anchor | None = None  # None where it belongs in the review's body.
    suggestion: LineEdit | None = None


def place_all(comments: Iterable[Comment], diff: Diff) -> list[Placed]:
    """No two suggestions overlap: applying one would outdate the other."""
    placed = []
    taken: list[Location] = []
    for comment in comments:
        anchor = next(filter(None, (_anchor(finding, diff) for finding in comment.findings)), None)
        edit = _suggestion(comment.fix, diff) if comment.lead.side == "head" else None
        span = span_of(comment.fix)
        if edit and span and not any(overlap(span, other) for other in taken):
            taken.append(span)
            placed.append(Placed(comment, Anchor(edit.path, "RIGHT", edit.line, edit.end_line), edit))
        else:
            placed.append(Placed(comment, anchor))
    return placed


def paths_of(comment: Comment) -> set[str]:
    """The files in which it might be placed."""
    return {finding.location.path for finding in comment.findings} | {edit.path for edit in comment.fix}


def span_of(patch: Patch) -> Location | None:
    """The lines that one suggestion for the whole patch would replace, if one can stand for it."""
    if len({edit.path for edit in patch}) != 1:
        return None
    span = Location(patch[0].path, min(edit.line for edit in patch), max(edit.end_line for edit in patch))
    between = span.end_line - span.line + 1 - sum(edit.end_line - edit.line + 1 for edit in patch)
    return span if between <= _MOST_LINES_BETWEEN_EDITS else None


def overlap(one: Location, other: Location) -> bool:
    return one.path == other.path and one.line <= other.end_line and other.line <= one.end_line


def _suggestion(patch: Patch, diff: Diff) -> LineEdit | None:
    span = span_of(patch)
    if span is None:
        return None
    rows = _unbroken_rows(diff.file("head", span.path), span)
    old = [row.text for row in rows]
    lines = list(old)
    for edit in sorted(patch, reverse=True):
        edited = slice(edit.line - span.line, edit.end_line - span.line + 1)
        if list(map(_bare, old[edited])) != list(map(_bare, split_lines(edit.old))):
            return None
        lines[edited] = [edit.text]
    text = "".join(lines)
    # Markdown would turn a lone carriage return into a line end, and drop a NUL.
    if not rows or len(text) > _LONGEST_SUGGESTION or re.search("\r(?!\n)|[\0\ufffd]", text):
        return None
    return LineEdit(*span, text, "".join(old))


def _unbroken_rows(file: FileDiff, span: Location) -> list[Row]:
    """The rows of the span, if they are all in one hunk with no deleted line between them."""
    for hunk in file.hunks:
        inside = [index for index, row in enumerate(hunk) if row.new and span.line <= row.new <= span.end_line]
        if inside and inside[-1] - inside[0] + 1 == len(inside) == span.end_line - span.line + 1:
            return hunk[inside[0] : inside[-1] + 1]
    return []


def _anchor(finding: Reported, diff: Diff) -> Anchor | None:
    """On the changed lines of the finding, or else on one that is shown around a change."""
    location, is_deletion = finding.location, finding.side == "base"
    file = diff.file(finding.side, location.path)
    rows = file.rows(finding.side, location)
    changed = [row.old or row.new or 0 for row in rows if row.old is None or row.new is None]
    if changed:
        run = list(takewhile(lambda pair: pair[0] == pair[1], enumerate(changed, changed[0])))
        last = changed[0] + len(run) - 1 if len(run) <= _LONGEST_RANGE else changed[0]
        return Anchor(file.path, "LEFT" if is_deletion else "RIGHT", changed[0], last)
    # The text diff may blame other lines for a deletion. An unchanged line is always named by its new number.
    return next((Anchor(file.path, "RIGHT", row.new, row.new) for row in rows if row.new), None)


def _bare(line: str) -> str:
    return line.removeprefix(BOM).rstrip("\r\n")
