"""Runs a rule under the configuration."""

from bot.config import Config
from bot.review.journal import OFF, Journal
from bot.review.occurrence import Occurrence
from bot.review.weighing import standing_of_finding, weighed
from rules.engine.registry import Rule
from rules.engine.snapshot import Snapshot


def run_rule(rule: Rule, snapshot: Snapshot, config: Config, journal: Journal = OFF) -> list[Occurrence]:
    """The findings that the configuration leaves on, with the severities that it and their standing give them."""
    kept = []
    for occurrence in (Occurrence(rule, finding, snapshot) for finding in rule.check(snapshot)):
        severity = config.severity(rule.id, occurrence.severity, occurrence.path)
        if not severity:
            journal.note("finding dropped", [occurrence], "the configuration turns the rule off for this file")
            continue
        occurrence.standing = standing_of_finding(occurrence)
        weight = weighed(occurrence, severity, snapshot)
        if not weight.severity:
            journal.note("finding dropped", [occurrence], weight.reason)
            continue
        if journal and weight.severity != occurrence.severity:
            cause = weight.reason if weight.severity != severity else "the configuration says so"
            change = f"from {occurrence.severity} to {weight.severity}, since {cause}"
            journal.note("severity changed", [occurrence], change)
        if occurrence.standing == "upstream" and occurrence.finding.fix:
            journal.note("patch dropped", [occurrence], "its file is another project's, whose next release undoes it")
            occurrence.finding = occurrence.finding.but(fix=None)
        occurrence.severity = weight.severity
        kept.append(occurrence)
    return kept
