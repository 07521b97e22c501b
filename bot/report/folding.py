"""A report of a whole repository, folded to a screen or two: by rule, errors first, with notices only counted."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from bot.report.wording import counted, place
from bot.review.result import Report, Reported, Skipped
from rules.lib.severity import SEVERITIES

MOST_LINES = 100  # A longer report is folded.
MOST_ROWS, COLUMNS = 80, 120  # Two screens, on which long lines wrap.
_ROWS_OF_TOTALS = 2
_MOST_EXAMPLES = 5
_WIDEST = 200
_MOST_NAMED = 6  # Rules with notices, and reasons for not reviewing.

# A line as pieces of text, each with the name of its style.
Line = list[tuple[str, str]]


def folded(report: Report) -> Iterator[Line]:
    by_rule: defaultdict[tuple[int, str], list[Reported]] = defaultdict(list)
    for finding in report.findings:
        if finding.severity != "notice":
            by_rule[SEVERITIES.index(finding.severity), finding.rule].append(finding)
    closing = [*_notices(report), *_skipped(report.skipped)]
    groups = [findings for _, findings in sorted(by_rule.items())]
    room = MOST_ROWS - len(groups) - sum(map(_rows, closing)) - _ROWS_OF_TOTALS
    for findings, shown in zip(groups, _examples(groups, room), strict=True):
        first, files = findings[0], len({finding.location.path for finding in findings})
        amount = f": {counted(len(findings), 'finding')} in {counted(files, 'file')}"
        yield [
            (first.severity, first.severity),
            ("bold", f" {first.rule}"),
            ("", amount + ", such as" * (0 < len(shown) < len(findings))),
        ]
        yield from (_example(finding) for finding in sorted(shown, key=lambda finding: finding.location))
    yield from closing


def _examples(groups: Sequence[Sequence[Reported]], room: int) -> list[list[Reported]]:
    """One for each rule, then further errors, then further warnings. A file's second comes after the others' first."""
    ranked = []
    for index, findings in enumerate(groups):
        for turn, finding in enumerate(_files_in_turn(findings)[:_MOST_EXAMPLES]):
            ranked.append(((turn > 0, SEVERITIES.index(finding.severity), turn), index, finding))
    shown: list[list[Reported]] = [[] for _ in groups]
    for _, index, finding in sorted(ranked, key=lambda entry: entry[0]):
        if (room := room - _rows(_example(finding))) < 0:
            break
        shown[index].append(finding)
    return shown


def _files_in_turn(findings: Sequence[Reported]) -> list[Reported]:
    seen = Counter[str]()

    def turn(finding: Reported) -> int:
        seen[finding.location.path] += 1
        return seen[finding.location.path]

    return sorted(findings, key=turn)


def _example(finding: Reported) -> Line:
    return [("", f"  {place(finding)}: "), ("dim", _cut(finding.message))]


def _rows(line: Line) -> int:
    return math.ceil(sum(len(text) for _, text in line) / COLUMNS)


def _notices(report: Report) -> Iterator[Line]:
    counts = Counter(finding.rule for finding in report.findings if finding.severity == "notice")
    if counts:
        named = ", ".join(f"{count} {rule}" for rule, count in counts.most_common(_MOST_NAMED))
        yield [("notice", counted(counts.total(), "notice")), ("", f": {named}{', …' * (len(counts) > _MOST_NAMED)}")]


def _skipped(entries: Sequence[Skipped]) -> Iterator[Line]:
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for entry in entries:
        by_reason[" ".join(entry.reason.split())].append(entry.path)
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))
    for reason, (path, *others) in commonest[:_MOST_NAMED]:
        more = f" and {counted(len(others), 'other file')}" if others else ""
        yield [("warning", "not reviewed"), ("", f" {path}{more}: {_cut(reason)}")]
    if rest := len(commonest[_MOST_NAMED:]):
        yield [("warning", "not reviewed"), ("", f" for {counted(rest, 'other reason')}")]


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST else text[:_WIDEST] + "…"
