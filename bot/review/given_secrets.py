"""Keeps the passwords and tokens among a chart's values out of a report."""

from typing import Any

from bot.review.result import Comment, Report, Reported
from rules.engine.snapshot import Snapshot
from rules.lib.helm.secrets import Secrets, secrets_in
from rules.lib.yaml.text import Patch

_INSTALLERS = ("Application", "ApplicationSet", "HelmRelease", "HelmChart")


def secrets_of(snapshot: Snapshot) -> Secrets:
    """On both sides, and also those for a remote chart."""
    texts: set[str] = set()
    for side in filter(None, (snapshot, snapshot.before)):
        for unit in side.units:
            texts |= unit.secrets
            texts |= secrets_in([it.data.get("spec") for it in unit.resources if it.kind in _INSTALLERS]).texts
    return Secrets(texts)


def repeats_a_secret(snapshot: Snapshot, patch: Patch) -> bool:
    """A patch is printed with the lines that it replaces."""
    secrets = snapshot.shared(secrets_of)
    return any(secrets.hidden_in_prose(text) != text for edit in patch for text in (edit.old, edit.text))


def without_secrets(report: Report, secrets: Secrets) -> Report:
    """An error of helm's, or of a schema, may quote a value."""
    hide = secrets.hidden_in_prose

    def finding(it: Reported) -> Reported:
        excerpt = secrets.hidden(it.excerpt)
        return it._replace(message=hide(it.message), error=hide(it.error), advice=hide(it.advice), excerpt=excerpt)

    def comment(it: Comment) -> Comment:
        return it._replace(findings=tuple(map(finding, it.findings)), copies=tuple(map(finding, it.copies)))

    def with_reasons(entries: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(it._replace(reason=hide(it.reason)) for it in entries)

    return report._replace(
        comments=tuple(map(comment, report.comments)),
        skipped=with_reasons(report.skipped),
        reviewed=tuple(it._replace(gaps=with_reasons(it.gaps)) for it in report.reviewed),
        decisions=tuple(it._replace(subject=hide(it.subject)) for it in with_reasons(report.decisions)),
    )
