"""What becomes of findings in a chart that was rendered with invented values. Asked of every rule's."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from bot.review.journal import Journal
from bot.review.occurrence import Occurrence
from rules.engine.invented import Invented
from rules.engine.unit import Unit
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import Written
from rules.lib.severity import SEVERITIES
from rules.lib.yaml.fields import dig, string_at

MOST_NARROWINGS = 2
_HARDENING = ("security/capabilities", "security/privilege-escalation", "security/run-as-non-root", "security/seccomp")


def without_echoes(findings: Sequence[Occurrence], journal: Journal) -> list[Occurrence]:
    """A fault that also shows without invented values is judged there, where its object has its usual name."""
    invented = dict.fromkeys(it for it in findings if it.unit and it.unit.invented)
    rendered = (it for it in findings if invented and it.resource and not it.resource.is_dormant)
    plain = {_wording(it) for it in rendered if it not in invented}
    echoes = {it for it in invented if _wording(it) in plain}
    journal.note("finding dropped", [it for it in invented if it in echoes], "it also shows without invented values")
    return [it for it in findings if it not in echoes]


def _wording(occurrence: Occurrence) -> Hashable:
    name = occurrence.resource.name if occurrence.resource else ""
    finding = occurrence.finding
    return occurrence.path, occurrence.key, finding.error or finding.message.replace(f"`{name}`", "")


def charts_own(
    findings: Sequence[Occurrence], had_fault: Callable[[Resource], bool], journal: Journal
) -> list[Occurrence]:
    """Without those that invented values are to blame for. One that takes made-up content hits only some users."""
    kept = []
    for it in findings:
        unit = shown_in(it)
        is_of_chart = unit is not None and unit.kind == "chart"
        before = it.snapshot.change.previous(it.resource) if it.resource and is_of_chart else None
        old_unit = it.snapshot.change.previous_unit(unit) if unit and before else None
        if it.resource and unit and is_of_chart and (unit.gaps or (old_unit and old_unit.gaps)):
            from bot.render.helm.unseen_defaults import rests_on_missing_dependency

            if rests_on_missing_dependency(it.rule.id, it.finding, it.resource, before):
                journal.note("finding dropped", [it], "it rests on a dependency that is not in the repository")
                continue
        if it.resource and unit and unit.invented:
            from bot.render.helm.invention.blame import Blame
            from bot.render.helm.invention.made_up import MadeUp

            made_up = it.snapshot.memo.kept((MadeUp, unit), partial(MadeUp, unit.invented))
            # Values with which the old object was refused too are not all that anybody has.
            before = None if before and had_fault(before) else before
            if excuse := Blame(it.rule.id, it.finding, it.resource, made_up, before).excuse():
                journal.note("finding dropped", [it], excuse)
                continue
        is_static = it.resource is not None and isinstance(it.resource.origin, Written)
        if unit and unit.invented and unit.invented.has_content and it.severity == "error" and not is_static:
            journal.note("severity changed", [it], "from error to warning, since it takes a made-up value to show it")
            it.severity = "warning"
        elif unit and lacks_hardening(it) and (unit.invented or _is_only_switched_on(it, unit)):
            journal.note("severity changed", [it], "from warning to notice, since it is off and only lacks a setting")
            it.severity = "notice"
        kept.append(it)
    return kept


def _is_only_switched_on(occurrence: Occurrence, unit: Unit) -> bool:
    """By a values file that the change adds beside a chart, in a template that it leaves alone."""
    snapshot, field = occurrence.snapshot, occurrence.finding.field
    is_new_file = snapshot.before is not None and unit.variant not in snapshot.before.repository.paths
    if not (is_new_file and [it.file.path for it in unit.given] == [unit.variant] and occurrence.resource):
        return False
    container = field[: max((depth for depth, step in enumerate(field, 1) if isinstance(step, int)), default=0)]
    name = string_at(occurrence.resource.data, *container, "name")
    return occurrence.path not in snapshot.touched and not (name and f"name: {name}" in unit.given[0].text)


def lacks_hardening(occurrence: Occurrence) -> bool:
    """What the restricted level asks for and no namespace enforces, where the template wrote nothing against it."""
    if occurrence.rule.id not in _HARDENING or occurrence.severity != "warning" or not occurrence.resource:
        return False
    return isinstance(dig(occurrence.resource.data, *occurrence.finding.field), dict | None)


def narrowed(findings: Sequence[Occurrence]) -> bool:
    """Asks for renders with fewer values, for each fault that so far shows only in a trial. False if none is due."""
    doubtful = [it for it in findings if _is_in_trial(it) and it.severity != "notice"]
    known = {_fault(it) for it in findings if doubtful and not _is_in_trial(it)}
    is_due = False
    for it in sorted(doubtful, key=lambda it: SEVERITIES.index(it.severity)):
        if (invented := _invented(it)) and _fault(it) not in known:
            known.add(_fault(it))
            is_due |= invented.narrow(it.path, it.location)
    return is_due


def worth_placing(findings: Sequence[Occurrence], journal: Journal) -> list[Occurrence]:
    """Finding a line costs renders for each set of values. A trial's findings and a repeated notice are spared them."""
    invented = list(filter(_invented, findings))
    first: dict[Hashable, Occurrence] = {}
    spared = set()
    for it in sorted(invented, key=lambda it: _rank(it, it.unit)):
        if _is_in_trial(it):
            journal.note("finding dropped", [it], "it counts only where one set of invented values shows it alone")
            spared.add(it)
        elif it.severity == "notice" and (known := first.setdefault((it.rule.id, _wording(it)), it)).unit != it.unit:
            journal.note("finding dropped", [it], "it is told once, with the fewest values", by=known)
            spared.add(it)
    return [it for it in findings if it not in spared]


def with_fewest_values(findings: Sequence[Occurrence], journal: Journal) -> list[Occurrence]:
    """One fault under several sets of values is one finding."""
    units = {it: shown_in(it) for it in findings}
    if not any(unit and unit.invented for unit in units.values()):
        return list(findings)
    best: dict[Hashable, Occurrence] = {}
    for it in sorted(findings, key=lambda it: _rank(it, units[it])):
        best.setdefault(_fault(it), it)
    kept = []
    for it in findings:
        first, unit = best[_fault(it)], units[it]
        if units[first] is not unit and ((unit and unit.invented) or (it.resource and it.resource.is_dormant)):
            journal.note("finding dropped", [it], "it is told once, with the fewest values", by=first)
        else:
            kept.append(it)
    return kept


def shown_in(occurrence: Occurrence) -> Unit | None:
    """Its unit; for a render that fails, the one that does so with the fewest values."""
    finding = occurrence.finding
    if occurrence.unit or not finding.error:
        return occurrence.unit
    if occurrence.resource:
        return next((unit for unit in occurrence.snapshot.units if occurrence.resource in unit.untyped), None)
    failing = (
        unit for unit, failure in occurrence.snapshot.new_failures() if failure[:2] == (finding.subject, finding.error)
    )
    return min(failing, key=_invented_count, default=None)


def _rank(occurrence: Occurrence, unit: Unit | None) -> tuple[int, ...]:
    is_dormant = bool(occurrence.resource and occurrence.resource.is_dormant)
    return SEVERITIES.index(occurrence.severity), is_dormant, _invented_count(unit)


def _invented_count(unit: Unit | None) -> int:
    return len(unit.invented.settings) if unit and unit.invented else 0


def _is_in_trial(occurrence: Occurrence) -> bool:
    return bool((invented := _invented(occurrence)) and invented.is_trial)


def _invented(occurrence: Occurrence) -> Invented | None:
    unit = shown_in(occurrence) if occurrence.resource else None
    return unit.invented if unit else None


def _fault(occurrence: Occurrence) -> Hashable:
    """Values may rename an object or move a list's items, but the line that is at fault stays."""
    return occurrence.rule.id, occurrence.path, occurrence.location[:2], occurrence.finding.side
