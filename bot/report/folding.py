"""A report of a whole repository, folded to a screen or two: by rule, errors first, with notices only counted."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from bot.report.wording import counted, place
from bot.review.result import Report, Reported, Skipped
from rules.lib.severity import SEVERITIES

MOST_LINES = 100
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
    # Each rule has a heading, and an equal share of the other lines for its findings.
    share = max(1, (MOST_LINES - len(closing) - 2) // max(1, len(by_rule)) - 1)
    for (_, rule), findings in sorted(by_rule.items()):
        severity, files = findings[0].severity, len({finding.location.path for finding in findings})
        amount = f": {counted(len(findings), 'finding')} in {counted(files, 'file')}"
        yield [
            (severity, severity),
            ("bold", f" {rule}"),
            ("", amount + (", such as" if len(findings) > share else "")),
        ]
        for finding in findings[:share]:
            yield [("", f"  {place(finding)}: "), ("dim", _cut(finding.message))]
    yield from closing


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
