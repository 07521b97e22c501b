"""The rendered diff, for `manifest-review diff` and the check run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.report.text import printable
from bot.report.wording import counted
from bot.review.result import ChangedField, ChangedObject, Report

_SIGNS = {"added": "+", "removed": "-", "changed": "~"}
_COLOURS = {"+": "32", "-": "31", "~": "33", "#": "1"}


def unit_name(kind: str, path: str, variant: str) -> str:
    what = "files in" if kind == "plain" else kind
    return f"{what} {path or '.'}" + (f", with {variant}" if variant else "")


def change_totals(changes: Sequence[ChangedObject], *, has_gaps: bool) -> str:
    if not changes:
        return "Of what could be compared, no rendered object differs" if has_gaps else "No rendered object differs"
    counts = Counter[str](row.change for row in changes)
    parts = [f"{counts[how]} {how}" for how in _SIGNS if counts[how]]
    return f"{counted(len(changes), 'object')}: {', '.join(parts)}"


def change_blocks(changes: Sequence[ChangedObject]) -> Iterator[list[str]]:
    """The lines of each object, the first of a unit after its heading. Each is one line of plain text."""
    for unit, rows in groupby(changes, lambda row: (row.unit_kind, row.unit, row.variant)):
        heading = [f"# {unit_name(*unit)}"]
        for row in rows:
            name = f"{row.namespace}/{row.name}" if row.namespace else row.name
            lines = [*heading, f"{_SIGNS[row.change]} {row.kind} {name}"]
            lines += [line for field in row.fields for line in _field_lines(field)]
            lines += ["      …and more fields"] * row.has_more
            yield list(map(printable, lines))
            heading = []


def _field_lines(field: ChangedField) -> Iterator[str]:
    for sign, value in ("-", field.old), ("+", field.new):
        if value is not None:
            yield f"{sign}     {field.path}: {value}"


def changes_as_text(report: Report, colour: bool) -> str:
    changes = report.changes or ()
    lines = [line for block in change_blocks(changes) for line in block]
    if colour:
        lines = [f"\x1b[{_COLOURS[line[0]]}m{line}\x1b[0m" if line[0] in _COLOURS else line for line in lines]
    lines += [printable(f"not compared {it.path}: {' '.join(it.reason.split())}") for it in report.skipped]
    lines.append(f"{change_totals(changes, has_gaps=bool(report.skipped))}.")
    return "".join(f"{line}\n" for line in lines)
