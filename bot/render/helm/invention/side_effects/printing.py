"""Values that the change prints with less care: without their quotes, or without `indent`."""

import re
from collections.abc import Iterator

from bot.render.helm.invention.model import canonical
from bot.render.helm.invention.side_effects.sides import Side, SideEffect
from rules.engine.invented import Setting
from rules.lib.gotemplate.records import Read

_LONGEST_LEAD = 200
_QUOTED = r"""\bs?quote\b|: +["']\{\{"""
# The care that is lost, what stands before the action, and a text that users do give there and that needs the care.
_NEEDS = (
    (_QUOTED, r"\bhost: +", "*.example.com"),
    (_QUOTED, r"\bschedule: +", "*/5 * * * *"),
    (_QUOTED, r"[ -](value|[A-Z_\d]+|\S+/\S+|\{\{.*\}\}): +", "1234"),
    (r"indent\b|\bto[A-Z]|quote\b|b64enc", r"\|[+-]?\s+", "my-a\nmy-b"),
)


def lost_care(new: Side, old: Side) -> Iterator[SideEffect]:
    olds = _changed_reads(old, new)
    for read, line in _changed_reads(new, old) if olds else ():
        before_action = new.file.text[max(0, read.start - _LONGEST_LEAD) : read.start + 2].rpartition("{{")[0]
        for care, lead, text in _NEEDS:
            had_it = any(it.path == read.path and re.search(care, before) for it, before in olds)
            if had_it and not re.search(care, line) and re.search(rf"{lead}\Z", before_action):
                yield from new.reaching(read.start, Setting("fill", canonical(read.path), text, is_vouched=True))


def _changed_reads(side: Side, other: Side) -> list[tuple[Read, str]]:
    """Each with its line."""
    lines = side.changed(other)
    reads = (it for it in side.model.flow.reads if it.run.tree is side.tree and it.use == "whole" and it.path)
    return [(it, lines[number]) for it in reads if (number := side.file.line_of(it.start)) in lines]
