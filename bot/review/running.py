"""Runs a rule under the configuration."""

from bot.config import Config
from bot.review.journal import OFF, Journal
from bot.review.occurrence import Occurrence
from rules.engine.registry import Rule
from rules.engine.snapshot import Snapshot


def run_rule(rule: Rule, snapshot: Snapshot, config: Config, journal: Journal = OFF) -> list[Occurrence]:
    """The findings that the configuration leaves on, with the severities that it gives them."""
    kept = []
    for occurrence in (Occurrence(rule, finding, snapshot) for finding in rule.check(snapshot)):
        severity = config.severity(rule.id, occurrence.severity, occurrence.path)
        if not severity:
            journal.note("finding dropped", [occurrence], "the configuration turns the rule off for this file")
            continue
        is_test = config.is_test(occurrence.path) or bool(occurrence.unit and config.is_test(occurrence.unit.entry))
        severity = "notice" if is_test else severity
        if journal and severity != occurrence.severity:
            cause = "`testPaths` makes it a test fixture" if is_test else "the configuration says so"
            journal.note("severity changed", [occurrence], f"from {occurrence.severity} to {severity}, since {cause}")
        occurrence.severity = severity
        kept.append(occurrence)
    return kept
