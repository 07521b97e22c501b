"""The check run's conclusion and text: the one current picture of a pull request."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from bot.config import CONFIG_PATH
from bot.github.api.checks import Verdict
from bot.github.change import Examined
from bot.github.markers import Acceptance
from bot.github.publishing.bodies import comment_totals, section_text
from bot.github.publishing.history import History
from bot.github.publishing.links import Links, rule_explained, to_rule
from bot.github.publishing.work import rendered_changes, reviewed_lines
from bot.report.markdown import LABELS, code_span, prose
from bot.report.wording import counted, distinct, place
from bot.review.result import Comment, Report, Reported
from rules.lib.severity import SEVERITIES

_MOST_BYTES = 64_000  # GitHub allows 65,535 in each of the summary and the text.
_MOST_BYTES_IN_A_LIST = 6_000
_MOST_BYTES_ON_RULES = 14_000
_KEPT_FOR_CHANGES = 10_000
_LONGEST_MESSAGE = 300
_LONGEST_CAUSE = 1500
_RETRY = "To try again, comment `/recheck`, press **Re-run**, or push."
_HOW_TO_ACCEPT = (
    "To let a finding pass, someone with write access replies `/accept REASON` in its thread, "
    "or comments `/accept RULE REASON`."
)


def verdict_of(examined: Examined, history: History, links: Links, unposted: Sequence[Comment], note: str) -> Verdict:
    """`unposted` are the comments that are not on the pull request, and `note` says why."""
    report = examined.report
    told = ([it for it in (*each.findings, *each.copies) if not history.acceptance_of(it)] for each in report.comments)
    comments = sorted((sorted(findings, key=_gravity) for findings in told if findings), key=lambda it: _gravity(it[0]))
    findings = [finding for comment in comments for finding in comment]
    accepted = len(report.comments) - len(comments)
    title = comment_totals([comment[0] for comment in comments], report.skipped).capitalize()
    if accepted:
        title = f"{title.replace('No findings', 'No open findings')}, {accepted} accepted"
    fails = any(finding.fails for finding in findings)
    opening = [*_configuration(examined), note if unposted else ""]
    closing = [
        _listed("Not reviewed", [f"{_path(entry.path)}: {_message(entry.reason)}" for entry in report.skipped]),
        _listed("Accepted", list(_accepted(report, history.acceptance_of))),
        _listed("Changed since it was accepted, and open again", list(_accepted(report, history.lapsed_acceptance_of))),
        _listed("Fixed", [f"{code_span(topic.rule)} in {_path(topic.path)}" for topic in history.fixed()]),
        _listed("Ignore comments that this pull request adds", list(_ignores(report))),
        _listed("Reviewed", reviewed_lines(report.reviewed)),
        *map(_message, report.notes),
        _rules(comments),
        _HOW_TO_ACCEPT if fails else "",
    ]
    room = _MOST_BYTES - sum(len(part.encode()) + 2 for part in opening + closing)
    summary = "\n\n".join(filter(None, [*opening, _table(comments, links, room) or _nothing_found(examined), *closing]))
    text = _details(report, unposted)
    if examined.blocked or report.config_problem:
        return Verdict("failure", "The configuration is invalid", summary, text)
    if fails or any(entry.fails for entry in report.skipped):
        return Verdict("failure", title, summary, text)
    has_doubts = report.skipped or any(finding.severity != "notice" for finding in findings)
    return Verdict("neutral" if has_doubts else "success", title, summary, text)


def failed(cause: str) -> Verdict:
    return Verdict(
        "failure",
        "The review could not be completed",
        f"**Not reviewed**: {_message(cause, _LONGEST_CAUSE)}\n\n{_RETRY}",
    )


def _details(report: Report, unposted: Sequence[Comment]) -> str:
    sections = list(map(section_text, unposted))
    changes = ""
    if report.changes is not None and report.reviewed:
        room = max(_MOST_BYTES - sum(len(section.encode()) + 2 for section in sections), _KEPT_FOR_CHANGES)
        has_gaps = bool(report.skipped) or any(unit.gaps for unit in report.reviewed)
        changes = rendered_changes(report.changes, room, has_gaps=has_gaps)
    comments = _fitted(sections, len(sections), _MOST_BYTES - len(changes.encode()), "\n\n")
    return "\n\n".join(filter(None, [comments, changes]))


def _configuration(examined: Examined) -> Iterator[str]:
    if examined.bad_config:
        yield f"**The configuration in force is invalid**: {_message(examined.bad_config, _LONGEST_CAUSE)}"
    if examined.blocked:
        yield f"Nothing is reviewed until that file is mended. {_RETRY}"
    elif examined.bad_config and examined.ran:
        yield "This pull request changes the configuration, so it was reviewed with the defaults."
    if examined.report.config_problem:
        problem = _message(examined.report.config_problem, _LONGEST_CAUSE)
        yield f"**This pull request leaves the configuration invalid**: {problem}"
    elif examined.report.changes_config:
        yield f"This pull request changes {code_span(CONFIG_PATH)}. That takes effect once it is merged."


def _nothing_found(examined: Examined) -> str:
    if not examined.ran:
        return "" if examined.blocked else "This pull request changes no manifests."
    return "No open findings."


def _gravity(finding: Reported) -> int:
    return SEVERITIES.index(finding.severity)


def _rules_of(findings: Iterable[Reported]) -> list[str]:
    return distinct(finding.rule for finding in findings)


def _rules(comments: Sequence[Sequence[Reported]]) -> str:
    ids = _rules_of(finding for comment in comments for finding in comment)
    explained = _fitted(map(rule_explained, ids), len(ids), _MOST_BYTES_ON_RULES, "\n\n")
    return f"### Rules\n\n{explained}" if ids else ""


def _table(comments: Sequence[Sequence[Reported]], links: Links, room: int) -> str:
    """A row for each comment, of which the open findings are given."""

    def row(findings: Sequence[Reported]) -> str:
        lead, *others = findings
        more = f" With {counted(len(others), 'related finding')}." if others else ""
        rules = " ".join(map(to_rule, _rules_of(findings)))
        cells = LABELS[lead.severity], rules, links.to_line(lead), _message(lead.message) + more
        # In a table, a bar ends the cell even inside a code span.
        return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in cells) + " |"

    header = "| Severity | Rule | Place | Finding |\n|---|---|---|---|\n"
    return header + _fitted(map(row, comments), len(comments), room) if comments else ""


def _accepted(report: Report, acceptance_of: Callable[[Reported], Acceptance | None]) -> Iterator[str]:
    by_acceptance: defaultdict[tuple[str, str], list[Reported]] = defaultdict(list)
    for finding in report.findings:
        if acceptance := acceptance_of(finding):
            by_acceptance[acceptance.by, acceptance.reason].append(finding)
    for (by, reason), (first, *others) in by_acceptance.items():
        more = f" and {counted(len(others), 'other finding')}" if others else ""
        yield f"{code_span(first.rule)} at {_path(place(first))}{more}, by {code_span(by)}: {prose(reason)}"


def _ignores(report: Report) -> Iterator[str]:
    for location, rules, reason in report.added_ignores:
        where, which = _path(f"{location.path}:{location.line}"), code_span(", ".join(rules)[:_LONGEST_MESSAGE])
        yield f"{where} ignores {which}: {_message(reason) or 'no reason given'}"


def _listed(heading: str, items: Sequence[str]) -> str:
    lines = _fitted((f"- {item}" for item in items), len(items), _MOST_BYTES_IN_A_LIST)
    return f"### {heading}\n\n{lines}" if items else ""


def _fitted(pieces: Iterable[str], count: int, room: int, separator: str = "\n") -> str:
    """As many whole pieces as fit in `room` bytes, and how many are left out."""
    kept: list[str] = []
    for piece in pieces:
        room -= len(piece.encode()) + len(separator)
        if room < 0:
            return separator.join(kept) + f"\n\n…and {count - len(kept)} more."
        kept.append(piece)
    return separator.join(kept)


def _path(path: str) -> str:
    return code_span(path if len(path) <= _LONGEST_MESSAGE else "…" + path[-_LONGEST_MESSAGE:])


def _message(message: str, longest: int = _LONGEST_MESSAGE) -> str:
    return prose(message if len(message) <= longest else message[:longest] + "…")
