"""What a check run shows of the work behind it: the units that were reviewed, and how their objects change."""

from collections.abc import Sequence

from bot.report.changes import change_blocks, change_totals, unit_name
from bot.report.markdown import code_span, fenced
from bot.report.wording import counted
from bot.review.result import ChangedObject, ReviewedUnit

_LONGEST_LINE = 400
_ROOM_FOR_WORDS = 1500  # The heading, the totals and the fences.


def reviewed_lines(units: Sequence[ReviewedUnit]) -> list[str]:
    return [
        f"{code_span(unit_name(unit.kind, unit.path, unit.variant)[:_LONGEST_LINE])}: {counted(unit.objects, 'object')}"
        + (", not all of it seen" if unit.gaps else "")
        for unit in units
    ]


def rendered_changes(changes: Sequence[ChangedObject], room: int, *, has_gaps: bool = False) -> str:
    """Within `room` bytes. If the fields do not fit, the objects are only named."""
    text, shown = _fitting(changes, room - _ROOM_FOR_WORDS)
    is_whole = shown == len(changes)
    if not is_whole:
        text, shown = _fitting([row._replace(fields=(), has_more=False) for row in changes], room - _ROOM_FOR_WORDS)
    totals = change_totals(changes, has_gaps=has_gaps)
    parts = ["### Rendered changes", f"{totals}.", *([fenced(text, "diff")] if text else [])]
    if not is_whole:
        left_out = "their fields" if shown == len(changes) else f"their fields, nor for {len(changes) - shown} of them"
        parts.append(f"There is no room here for {left_out}. `manifest-review diff --base BRANCH` prints all.")
    return "\n\n".join(parts)


def _fitting(changes: Sequence[ChangedObject], room: int) -> tuple[str, int]:
    kept = []
    for block in change_blocks(changes):
        text = "".join(f"{line[:_LONGEST_LINE]}\n" for line in block)
        room -= len(text.encode())
        if room < 0:
            break
        kept.append(text)
    return "".join(kept), len(kept)
