"""Keeps the findings that a change introduces: those that no ancestor of their object had."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial

from bot.config import Config
from bot.review.at_home import lowered_at_home
from bot.review.catching_up import ahead_of_sources
from bot.review.consequences import without_consequences
from bot.review.doubts import why_it_may_be_old
from bot.review.invented import charts_own, lacks_hardening, without_echoes
from bot.review.journal import OFF, Journal
from bot.review.occurrence import Occurrence
from bot.review.running import run_rule
from bot.review.shelved import lowered_if_shelved
from bot.review.snapshots import Snapshots
from bot.review.spreading import Spreading
from bot.review.unknowns import rests_on_unknown
from rules.engine.pod_pairing import renamed_parts
from rules.engine.registry import Rule, rules_for
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.apiserver.definition import is_crd
from rules.lib.kube.resource import Resource
from rules.lib.severity import SEVERITIES
from rules.lib.yaml.fields import dig


def introduced(
    snapshots: Snapshots,
    config: Config,
    consult: Callable[[Sequence[Occurrence], Callable[[], list[Occurrence]]], list[Occurrence]],
    selects: Callable[[str], bool] | None = None,
    journal: Journal = OFF,
) -> list[Occurrence]:
    """`consult` records the verdicts on a rule's findings, or recalls them. `selects` narrows the rules, by id."""
    kept = []
    for rule in rules_for(snapshots.new, snapshots.old):
        if selects and not selects(rule.id):
            continue
        if not (config.overrides or config.severity(rule.id, "error", "")):
            journal.pass_over("not run", [rule.id], "the configuration turns it off")
            continue
        if findings := run_rule(rule, snapshots.new, config, journal):
            kept += consult(findings, partial(_judged, rule, findings, snapshots, config, journal))
    return lowered_at_home(lowered_if_shelved(without_consequences(kept, journal), journal), config, journal)


def _judged(
    rule: Rule, findings: list[Occurrence], snapshots: Snapshots, config: Config, journal: Journal
) -> list[Occurrence]:
    unknown = dict.fromkeys(it for it in findings if rests_on_unknown(rule.id, it.finding, snapshots.new))
    journal.note("finding dropped", unknown, "it rests on a value that is encrypted or filled in later")
    findings = without_echoes([it for it in findings if it not in unknown], journal)
    past = _Past(rule, snapshots, config)
    if findings and snapshots.old.repository.paths:
        findings = past.lacking(findings, journal)
        findings = ahead_of_sources(rule, findings, snapshots, config, journal) if findings else []
    return charts_own(findings, past.had_fault, journal)


class _Past:
    """What one rule finds in the old tree. It runs there only if a finding has an ancestor to ask about."""

    def __init__(self, rule: Rule, snapshots: Snapshots, config: Config) -> None:
        self._rule, self._snapshots, self._config = rule, snapshots, config

    def lacking(self, findings: Sequence[Occurrence], journal: Journal) -> list[Occurrence]:
        """An old finding excuses one finding of each descendant: first the one with its very words."""
        used: set[Hashable] = set()
        left = {occurrence: self._namesakes(occurrence) for occurrence in findings}
        for word_for_word in True, False:
            for occurrence, olds in list(left.items()):
                heir = occurrence.resource or occurrence.path, occurrence.key
                for old in olds:
                    fits = not word_for_word or old.finding.message == occurrence.finding.message
                    if fits and (heir, old) not in used and _excuses(old, occurrence):
                        used.add((heir, old))
                        journal.note("finding dropped", [occurrence], "its ancestor in the old tree had it", by=old)
                        del left[occurrence]
                        break
        doubtful = {it: reason for it in left if (reason := why_it_may_be_old(it, self._snapshots))}
        for occurrence, reason in doubtful.items():
            journal.note("finding dropped", [occurrence], reason)
        spreading = Spreading(lambda: self._old_findings)
        spread = dict.fromkeys(it for it in left if it not in doubtful and spreading.explains(it))
        journal.note("finding dropped", spread, "its line had the same fault for another of the chart's pods")
        kept = [occurrence for occurrence in left if occurrence not in doubtful and occurrence not in spread]
        for it in filter(self._replaces_a_lax_pod, kept):
            journal.note("severity changed", [it], "from warning to notice, since a pod that goes lacked it too")
            it.severity = "notice"
        for it in filter(self._joins_a_lax_chart, kept):
            journal.note("severity changed", [it], "from warning to notice, since an old template is only switched on")
            it.severity = "notice"
        return kept

    def _joins_a_lax_chart(self, new: Occurrence) -> bool:
        """The restricted level refused the chart before, so nobody's install starts to fail."""
        change, unit = new.snapshot.change, new.unit
        if not (new.resource and unit and unit.kind == "chart" and lacks_hardening(new)):
            return False
        is_switched_on = new.path not in new.snapshot.touched and change.previous(new.resource) is None
        return is_switched_on and change.previous_unit(unit) in self._units_with_the_fault

    @cached_property
    def _units_with_the_fault(self) -> set[Unit]:
        return {it.unit for it in self._old_findings if it.unit}

    def _replaces_a_lax_pod(self, new: Occurrence) -> bool:
        """A workload that is rewritten as it moves, as for a new scaffold, cannot be told from another one."""
        if not (new.resource and lacks_hardening(new)) or new.snapshot.change.ancestors(new.resource):
            return False
        return new.snapshot.repository.project(new.path) in self._projects_that_lose_the_fault

    @cached_property
    def _projects_that_lose_the_fault(self) -> set[str]:
        new = self._snapshots.new
        gone = {it.resource for it in new.change.removed if not it.descendants and not it.unit.invented}
        olds = (it for it in self._old_findings if it.resource in gone) if gone else ()
        return {new.repository.project(it.path) for it in olds if it.severity != "notice"}

    def had_fault(self, old: Resource) -> bool:
        return any(it.resource is old for it in self._old_findings)

    def _namesakes(self, occurrence: Occurrence) -> list[Occurrence]:
        """The old findings with its key, on what it descends from."""
        snapshots, change = self._snapshots, self._snapshots.new.change
        declaration = occurrence.path, occurrence.object
        if occurrence.finding.side == "base":
            return []
        if occurrence.resource and occurrence.unit:
            ancestors = change.ancestors(occurrence.resource)
            if change.follows_precedent(occurrence.resource):
                if _stops_its_bundle(occurrence):
                    return []
                return self._in_precedents.on([it.resource for it in ancestors], occurrence)
            as_context = [("context", it.declaration) for it in ancestors] or [("context", declaration)]
            subjects = [*(it.resource for it in ancestors), *dict.fromkeys(as_context)]
            if not ancestors and is_crd(occurrence.resource):  # One more copy of an API that is here already.
                subjects.append(("api", occurrence.object))
            return self._in_old_tree.on(subjects, occurrence)
        # A file, or an object that was looked up for context, has no lineage but that of its path.
        if occurrence.path in snapshots.old.repository.paths:
            return self._in_old_tree.on([declaration], occurrence)
        followed = [(path, occurrence.object) for path in snapshots.files_before(occurrence.path)]
        moved = self._in_old_tree.on([("gone", occurrence.object)], occurrence)
        return moved + (self._in_precedents.on(followed, occurrence) if followed else [])

    @cached_property
    def _old_findings(self) -> list[Occurrence]:
        return list(run_rule(self._rule, self._snapshots.old, self._config))

    @cached_property
    def _in_old_tree(self) -> "_Index":
        return _Index(self._old_findings, self._snapshots.new)

    @cached_property
    def _in_precedents(self) -> "_Index":
        return _Index(run_rule(self._rule, self._snapshots.precedents(), self._config), self._snapshots.new)


class _Index:
    """Old findings by what they are about, under each name that a new one may know that by."""

    def __init__(self, findings: Iterable[Occurrence], new: Snapshot) -> None:
        self._by_subject: defaultdict[Hashable, list[Occurrence]] = defaultdict(list)
        for occurrence in findings:
            declaration = occurrence.path, occurrence.object
            subjects: list[Hashable] = [
                declaration,
                occurrence.resource if occurrence.unit else ("context", declaration),
            ]
            if occurrence.path not in new.repository.paths:
                subjects.append(("gone", occurrence.object))
            if occurrence.resource and is_crd(occurrence.resource):
                subjects.append(("api", occurrence.object))
            for subject in subjects:
                self._by_subject[subject, occurrence.key].append(occurrence)
                self._by_subject[subject, _as_refused(occurrence)].append(occurrence)

    def on(self, subjects: Iterable[Hashable], occurrence: Occurrence) -> list[Occurrence]:
        keys = dict.fromkeys((occurrence.key, _key_before(occurrence), *occurrence.finding.older_forms))
        subjects, name = list(subjects), occurrence.resource and occurrence.resource.name
        olds = [old for subject in subjects for key in keys for old in self._by_subject.get((subject, key), ())]
        # A prefix renames an object together with the items that its key names.
        alike = (old for subject in subjects for old in self._by_subject.get((subject, _as_refused(occurrence)), ()))
        return olds + [old for old in alike if old.finding.error and old.resource and old.resource.name != name]


def _as_refused(occurrence: Occurrence) -> Hashable:
    return occurrence.finding.field, occurrence.finding.error


def _key_before(occurrence: Occurrence) -> str:
    """A rule that makes its own key says what that was. A field's name follows a renamed part by itself."""
    finding, resource = occurrence.finding, occurrence.resource
    if finding.key or not resource or not (renamed := occurrence.snapshot.shared(renamed_parts).get(resource)):
        return finding.key_before or occurrence.key
    key = occurrence.key
    return next((old + key.removeprefix(new) for new, old in renamed.items() if key.startswith(new)), key)


def _stops_its_bundle(occurrence: Occurrence) -> bool:
    """A catalog judges each bundle by itself, so what it refuses is told again for the next one."""
    return occurrence.severity == "error" and occurrence.rule.id.startswith("bundle/")


def _excuses(old: Occurrence, new: Occurrence) -> bool:
    if SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity):
        return False
    if not (old.unit and new.unit and old.path == new.path and old.unit.key != new.unit.key) or new.unit.invented:
        return True
    if _is_charts_own(old) and _is_charts_own(new) and old.finding.error == new.finding.error != "":
        return True
    # Two builds of one file may each have a patch, or a values file, of its own that brings the fault.
    return old.location.path == new.location.path or old.location.path not in new.snapshot.repository.paths


def _is_charts_own(occurrence: Occurrence) -> bool:
    """Whether the values that its chart is given are plainly about something else. To be sure would cost a render."""
    unit, keys = occurrence.unit, [step.lower() for step in occurrence.finding.field[-2:] if isinstance(step, str)]
    if not (unit and unit.kind == "chart" and occurrence.resource and keys):
        return False
    value = dig(occurrence.resource.data, *occurrence.finding.field)
    words = keys if isinstance(value, dict | list | None) else [*keys, str(value).lower()]
    return not any(word in given.text.lower() for given in unit.given for word in words)
