"""`--verbose`: what was rendered, and what was decided on the way to the report."""

from collections.abc import Iterator

from bot.report.text import printable
from bot.report.wording import counted
from bot.review.result import Report


def as_account(report: Report) -> str:
    return "".join(f"{printable(line)}\n" for line in _lines(report)) + "\n"


def _lines(report: Report) -> Iterator[str]:
    if not report.reviewed:
        yield "reviewed: nothing, since no manifest, chart or kustomization is new or changed"
    for unit in report.reviewed:
        name = f"{'plain files in' if unit.kind == 'plain' else unit.kind} {unit.path or '.'}"
        yield f"reviewed: {name}{f' with {unit.variant}' if unit.variant else ''}, {counted(unit.objects, 'object')}"
        yield from (f"  not seen: {gap.path}: {' '.join(gap.reason.split())}" for gap in unit.gaps)
    for decision in report.decisions:
        yield f"{decision.outcome}: {decision.subject}"
        yield f"  {decision.reason}"
