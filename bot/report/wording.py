"""Phrases and listings that several formats share."""

import re
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher
from itertools import groupby

from bot.review.result import Comment, Report, Reported
from rules.lib.severity import SEVERITIES, Witness
from rules.lib.yaml.emit import Style
from rules.lib.yaml.text import LineEdit, Patch, split_lines

MOST_IN_A_ROUNDUP = 4

SHOWN_BY = "It shows with these values"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, texts)))


def totals(report: Report) -> str:
    counts = Counter(finding.severity for finding in report.findings)
    parts = [counted(counts[severity], severity) for severity in SEVERITIES if counts[severity]] or ["no findings"]
    if report.skipped:
        parts.append(f"{counted(len({entry.path for entry in report.skipped}), 'file')} not reviewed")
    return ", ".join(parts)


def place(finding: Reported, edit: LineEdit | None = None) -> str:
    """`path:line`, or the lines that `edit` replaces."""
    if edit:
        return f"{edit.path}:{edit.line}" + (f"-{edit.end_line}" if edit.end_line > edit.line else "")
    return f"{finding.location.path}:{finding.location.line}" + (" (old file)" if finding.side == "base" else "")


def other_places(comment: Comment) -> list[str]:
    """Where the copies of a comment's findings are, or which other objects its line reaches."""
    if comment.roundup:
        return _other_files(comment)

    def label(finding: Reported) -> str:
        return f"{finding.kind} {finding.name}" if finding.location == comment.lead.location else place(finding)

    return [name for name in distinct(map(label, comment.copies)) if name != label(comment.lead)]


def roundup_lines(comment: Comment) -> list[str]:
    """What a roundup says of the findings after its first: a few in brief, and how many more there are."""
    rest = comment.findings[1:]
    lines = [_gist(finding.message) for finding in rest[:MOST_IN_A_ROUNDUP]]
    if more := len(rest) - len(lines):
        lines.append(f"…and {more} more, which `manifest-review check --verbose` lists.")
    return lines


def _gist(message: str) -> str:
    """Up to its consequence, or the end of its first sentence."""
    ends = (found for found in re.finditer(r"`[^`]*`|(, so |\. )", message) if found[1])
    return next((f"{message[: end.start()]}." for end in ends), message)


def _other_files(comment: Comment) -> list[str]:
    return distinct(finding.location.path for finding in (*comment.findings, *comment.copies))[1:]


def full_text(finding: Reported) -> str:
    """All that a finding says, as plain paragraphs."""
    shown_by = finding.command and f"{SHOWN_BY}: {finding.command}"
    return "\n\n".join(filter(None, (finding.message, finding.error, shown_by, finding.advice, finding.source_line)))


def witness_as_yaml(witness: Witness) -> str:
    return "".join(f"{line}\n" for entry in witness.resource.items() for line in Style().block_entry(*entry))


def edit_as_diff(edit: LineEdit) -> list[str]:
    """Lines that start with a space, a minus or a plus, without their ends."""
    old, new = ([line.rstrip("\r\n").lstrip("\ufeff") for line in split_lines(text)] for text in (edit.old, edit.text))
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += [(" " if change == "equal" else "-") + line for line in old[start:end]]
        if change != "equal":
            lines += [f"+{line}" for line in new[new_start:new_end]]
    return lines


def patch_as_diff(patch: Patch) -> str:
    lines = []
    for path, edits in groupby(sorted(patch), key=lambda edit: edit.path):
        name = " ".join(path.splitlines())
        lines += [f"--- a/{name}", f"+++ b/{name}"]
        growth = 0
        for edit in edits:
            removed, added = len(split_lines(edit.old)), len(split_lines(edit.text))
            lines += [f"@@ -{edit.line},{removed} +{edit.line + growth - (not added)},{added} @@", *edit_as_diff(edit)]
            growth += added - removed
    return "".join(f"{line}\n" for line in lines)
