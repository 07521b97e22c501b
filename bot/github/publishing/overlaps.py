"""Makes one comment of those whose suggestions would overlap, since applying one outdates the others.

Two patches to the same lines cannot be joined as text. So the first is applied, the engine is asked
again, and the next patch is taken from its answer: the result is as verified as any other.
"""

from collections.abc import Awaitable, Callable

from bot.github.publishing.placement import overlap, span_of
from bot.github.reading.commits import CommitReader
from bot.memory import hold
from bot.review.result import Comment, Report
from rules.lib.yaml.text import LineEdit, Location, apply_line_edits, split_lines

_MOST_FURTHER_REVIEWS = 6
_MOST_LINES = 100_000  # The server itself patches the file.
_MOST_CONSIDERED = 60  # Later comments have little hope of a place in the review.

Review = Callable[[CommitReader], Awaitable[Report]]


async def merge_overlaps(report: Report, new: CommitReader, review: Review) -> Report:
    comments: list[Comment] = []
    reviews_left = _MOST_FURTHER_REVIEWS
    for comment in report.comments[:_MOST_CONSIDERED]:
        index = next((index for index, earlier in enumerate(comments) if _collide(earlier, comment)), None)
        merged = None
        if index is not None and comments[index].fix == comment.fix:
            merged = _joined(comments[index], comment)
        elif index is not None and reviews_left:
            reviews_left -= 1
            merged = await _merged(comments[index], comment, new, review)
        if index is None or merged is None:
            comments.append(comment)
        else:
            comments[index] = merged
    return report._replace(comments=(*comments, *report.comments[_MOST_CONSIDERED:]))


def _collide(one: Comment, other: Comment) -> bool:
    first, second = span_of(one.fix), span_of(other.fix)
    return bool(first and second and overlap(first, second)) and one.lead.side == other.lead.side == "head"


def _joined(first: Comment, second: Comment) -> Comment:
    return Comment(first.findings + second.findings, first.copies + second.copies, first.fix)


async def _merged(first: Comment, second: Comment, new: CommitReader, review: Review) -> Comment | None:
    path = first.fix[0].path
    original = (await new.read([path]))[path]
    if not isinstance(original, bytes) or original.count(b"\n") > _MOST_LINES:
        return None
    hold("a file that it patches", 2 * len(original))
    patched = apply_line_edits(original, first.fix)
    wanted = {finding.fingerprint for finding in second.findings if finding.fix}
    left = [
        found for found in (await review(await new.with_file(path, patched))).findings if found.fingerprint in wanted
    ]
    patches = {finding.fix for finding in left}
    if len(patches) > 1 or any(not patch or {edit.path for edit in patch} != {path} for patch in patches):
        return None
    patched = apply_line_edits(patched, next(iter(patches), ()))
    edit = _one_edit(original, patched, Location(*first.fix[0][:3]))
    return _joined(first, second)._replace(fix=(edit,))


def _one_edit(original: bytes, patched: bytes, around: Location) -> LineEdit:
    """The lines that differ, and at least those of `around`."""
    old, new = (split_lines(content.decode(errors="replace")) for content in (original, patched))
    start = min(_common_start(old, new), around.line - 1)
    kept = min(_common_start(old[start:][::-1], new[start:][::-1]), len(old) - around.end_line)
    end = len(old) - kept
    return LineEdit(around.path, start + 1, end, "".join(new[start : len(new) - kept]), "".join(old[start:end]))


def _common_start(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(one), len(other)))
