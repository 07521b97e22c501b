"""Lowers advice that is for other people's clusters, where a repository installs on its own.

That is done after the old side is asked, so that both sides are weighed alike.
"""

from bot.config import Config
from bot.review.invented import lacks_hardening
from bot.review.journal import Journal
from bot.review.occurrence import Occurrence
from rules.engine.standing import is_installed
from rules.engine.upstream import runs_on_own_clusters
from rules.lib.kube.pods import pods_in
from rules.lib.yaml.fields import dig

_HINTS = ("deploy", "stateful", "job")


def lowered_at_home(findings: list[Occurrence], config: Config, journal: Journal) -> list[Occurrence]:
    for it in findings:
        if not (it.unit and it.severity == "warning") or not (lacks_hardening(it) or _lacks_finalizers(it)):
            continue
        if runs_on_own_clusters(it.snapshot, it.unit) and (reason := _why_harmless(it, config)):
            journal.note("severity changed", [it], f"from warning to notice, since {reason}")
            it.severity = "notice"
    return findings


def _lacks_finalizers(occurrence: Occurrence) -> bool:
    return occurrence.rule.id == "rbac/missing-finalizers"


def _why_harmless(occurrence: Occurrence, config: Config) -> str:
    here = config.at(occurrence.path)
    if occurrence.rule.id in here.rules or occurrence.rule.id.partition("/")[0] in here.rules:
        return ""
    if _lacks_finalizers(occurrence):
        may_be_openshift = here.openshift is True or _shows_openshift(occurrence)
        return "" if may_be_openshift else "the repository's own clusters show no sign of OpenShift"
    is_usual = not here.asks_for_level and not _was_set(occurrence) and _runs_lax_pods(occurrence)
    return "the repository's own clusters run such pods already" if is_usual else ""


def _shows_openshift(occurrence: Occurrence) -> bool:
    from rules.lib.openshift.signs import WORDS, holds_sign

    files = occurrence.snapshot.repository.search(WORDS, near=occurrence.path, hints=("openshift", "route", "scc"))
    return any(holds_sign(file, counts_rules=False) for file in files.widened("hinted"))


def _was_set(occurrence: Occurrence) -> bool:
    old = occurrence.snapshot.change.ancestor(occurrence.resource) if occurrence.resource else None
    return old is not None and dig(old.data, *occurrence.finding.field) is not None


def _runs_lax_pods(occurrence: Occurrence) -> bool:
    """Whether an untouched workload has no seccomp profile, without which the restricted level admits none."""
    snapshot = occurrence.snapshot
    files = snapshot.repository.search(["containers:"], near=occurrence.path, hints=_HINTS)
    lax = (it for it in files if it.path not in snapshot.touched and "seccompProfile" not in it.text)
    resources = (resource for file in lax if file.may_hold_manifests for resource in file.resources)
    return any(pod.is_complete and is_installed(snapshot, it) for it in resources for pod in pods_in(it))
