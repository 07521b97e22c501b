"""Ignore comments in Go source, as a marker or as plain text."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from rules.lib.yaml.text import TextFile

_MOST_LINES_ABOVE = 10  # Between a comment and its marker.
_COMMENT = r"\+?manifest-review:[ \t]*ignore\[([^\]]*)\](.*)"


def go_comments(file: TextFile) -> Iterator[tuple[int, re.Match[str], int, int]]:
    """Each with its line, and the first and last that it covers: a field, type or constant, or else the next marker."""
    from rules.lib.go.syntax import parse

    parsed = parse(file)
    spans: dict[int, tuple[int, int]] = {}
    for declaration in parsed.types.values():
        parts = [(declaration.first_line, declaration.location.line, declaration.last_line)]
        parts += [(it.first_line, it.location.end_line, it.location.end_line) for it in declaration.fields]
        for first, last_comment, last in parts:
            spans |= dict.fromkeys(range(first, last_comment + 1), (first, last))
    for _, location, first in (constant for own in parsed.constants.values() for constant in own):
        spans |= dict.fromkeys(range(first, location.line + 1), (first, location.end_line))
    others = (comment for comment in parsed.comments if not re.match(_COMMENT, comment.text))
    markers = {comment.location.line: comment.text for comment in others if comment.text.startswith("+")}
    marker_lines = sorted(markers)
    for text, (_, line, _) in parsed.comments:
        if match := re.match(_COMMENT, text):
            following = marker_lines[(index := bisect_left(marker_lines, line)) : index + 1]
            is_near = following and following[0] - line <= _MOST_LINES_ABOVE
            is_adjacent = is_near and not re.search(r"(?m)^[ \t]*[^/\s]", file.lines(line, following[0]))
            is_for_a_role = is_adjacent and markers[following[0]].startswith("+kubebuilder:rbac:")
            if line in spans and not is_for_a_role:
                yield line, match, *spans[line]
            else:
                yield line, match, line, following[0] if is_adjacent else line


def enclosing_now(old: TextFile, new: TextFile, line: int) -> int | None:
    """The first line of the type that held a line which is gone."""
    from rules.lib.go.syntax import parse

    names = (it.name for it in parse(old).types.values() if it.first_line <= line <= it.last_line)
    declaration = parse(new).types.get(next(names, ""))
    return declaration.location.line if declaration else None
