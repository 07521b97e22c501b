"""Applies verified patches in memory, and then writes them to the working tree or as a diff."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from pathlib import Path

from bot.errors import UserError
from bot.review.result import Reported
from rules.lib.yaml.text import LineEdit, Patch, apply_line_edits, lines_of, split_lines


class Draft:
    """The files under a root as patches leave them. Nothing is written before `write`."""

    def __init__(self, root: str) -> None:
        self.files: dict[str, bytes] = {}
        self._originals: dict[str, bytes] = {}
        self._root = Path(root)

    def apply(self, findings: Sequence[Reported], *, unsafe: bool) -> int:
        """Applies the patches that do not overlap, and counts the findings that they mend."""
        patches = [finding.fix for finding in findings if finding.fix]
        patches += [finding.unsafe_fix.edits for finding in findings if finding.unsafe_fix and unsafe]
        chosen: set[Patch] = set()
        taken: set[tuple[str, int]] = set()
        for patch in patches:
            if taken.isdisjoint(lines := lines_of(patch)):
                chosen.add(patch)
                taken |= lines
        by_path: defaultdict[str, list[LineEdit]] = defaultdict(list)
        for edit in (edit for patch in chosen for edit in patch):
            by_path[edit.path].append(edit)
        for path, edits in by_path.items():
            self._edit(path, edits)
        return sum(patch in chosen for patch in patches)

    def write(self) -> None:
        for path, original in self._originals.items():
            if self._read(path) != original:
                raise self._changed(path)
        try:
            for path, content in self.files.items():
                _replace(self._root / path, content)
        except OSError as error:
            raise UserError(f"cannot apply a patch: {error}") from None

    def as_diff(self) -> str:
        """As `git apply` reads it. Bytes that are not UTF-8 are surrogates."""
        return "".join(
            line for path in sorted(self.files) for line in _diff(path, self._originals[path], self.files[path])
        )

    def _edit(self, path: str, edits: list[LineEdit]) -> None:
        if path not in self.files:
            self.files[path] = self._originals[path] = self._read(path)
        lines = split_lines(self.files[path].decode(errors="replace"))
        if any("".join(lines[edit.line - 1 : edit.end_line]) != edit.old for edit in edits):
            raise self._changed(path)
        self.files[path] = apply_line_edits(self.files[path], edits)

    def _read(self, path: str) -> bytes:
        try:
            return (self._root / path).read_bytes()
        except OSError as error:
            raise UserError(f"cannot apply a patch: {error}") from None

    def _changed(self, path: str) -> UserError:
        return UserError(f"{self._root / path} changed while it was being reviewed; nothing was written")


def _diff(path: str, old: bytes, new: bytes) -> Iterator[str]:
    is_deleted = not new.strip()
    before, after = (split_lines(it.decode(errors="surrogateescape")) for it in (old, b"" if is_deleted else new))
    for line in unified_diff(before, after, _quoted(f"a/{path}"), "/dev/null" if is_deleted else _quoted(f"b/{path}")):
        yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _quoted(name: str) -> str:
    """As git writes a name that a header cannot hold plainly."""
    if name.isprintable() and not {'"', "\\"}.intersection(name):
        return name
    return (
        '"'
        + "".join(chr(it) if 32 <= it < 127 and it not in b'"\\' else f"\\{it:03o}" for it in os.fsencode(name))
        + '"'
    )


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
