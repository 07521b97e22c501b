"""Lowers the findings on what a kustomization has commented out, since nobody installs it.

That is done after the old side is asked, so that switching it on again brings back no old fault.
"""

from bot.review.journal import Journal
from bot.review.occurrence import Occurrence
from rules.engine.unit import Unit
from rules.lib.kube.kustomization import kustomizations_above
from rules.lib.kube.repository import Repository
from rules.lib.paths import folders_above


def lowered_if_shelved(findings: list[Occurrence], journal: Journal) -> list[Occurrence]:
    for it in findings:
        if it.severity == "notice" or it.finding.side == "base":
            continue
        repository = it.snapshot.repository
        places = [_place(unit, it.path) for unit in _units_of(it)] or [it.path]
        if all(place and _is_shelved(repository, place) for place in places):
            journal.note("severity changed", [it], f"from {it.severity} to notice, since it is commented out")
            it.severity = "notice"
    return findings


def _units_of(occurrence: Occurrence) -> list[Unit]:
    """A finding about a file concerns every unit that reads it."""
    if occurrence.unit:
        return [occurrence.unit]
    path = occurrence.path
    return [unit for unit in occurrence.snapshot.units if path in unit.inputs or unit.entry == path]


def _place(unit: Unit, path: str) -> str:
    """What a kustomization would list to install it. Users install a chart or a bundle by themselves."""
    return unit.ordered_in or ("" if unit.kind in ("chart", "bundle") else unit.entry or path)


def _is_shelved(repository: Repository, path: str) -> bool:
    holders = {path, *folders_above(path)}
    entries = ((it.folder, entry) for it in kustomizations_above(repository, path) for entry in it.commented_out())
    return any(entry in holders and len(entry) > len(folder) for folder, entry in entries)
