"""Writes verified patches to the working tree."""

import os
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from bot.errors import UserError
from bot.review.result import Report, Reported
from rules.core.text import LineEdit, Patch, apply_line_edits, lines_of, split_lines


def apply_fixes(root: Path, report: Report) -> list[Reported]:
    """Applies the patches that do not overlap, and returns the findings that they mend."""
    chosen: set[Patch] = set()
    taken: set[tuple[str, int]] = set()
    for finding in report.findings:
        if finding.fix and taken.isdisjoint(lines := lines_of(finding.fix)):
            chosen.add(finding.fix)
            taken |= lines
    by_path: defaultdict[str, list[LineEdit]] = defaultdict(list)
    for edit in (edit for patch in chosen for edit in patch):
        by_path[edit.path].append(edit)
    try:
        patched = {path: _patched(root / path, edits) for path, edits in by_path.items()}
        for path, content in patched.items():
            _replace(root / path, content)
    except OSError as error:
        raise UserError(f"cannot apply a patch: {error}") from None
    return [finding for finding in report.findings if finding.fix in chosen]


def _patched(path: Path, edits: list[LineEdit]) -> bytes:
    content = path.read_bytes()
    lines = split_lines(content.decode(errors="replace"))
    if any("".join(lines[edit.line - 1 : edit.end_line]) != edit.old for edit in edits):
        raise UserError(f"{path} changed while it was being reviewed; nothing was written")
    return apply_line_edits(content, edits)


def _replace(path: Path, content: bytes) -> None:
    """Whatever happens, the file is either wholly old or wholly new."""
    if not content.strip():
        path.unlink()  # All that it held was to be deleted.
        return
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".manifest-review-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
        shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
