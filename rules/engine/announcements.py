"""How a change tells users to expect a break: by a chart's version, or in its notes."""

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.versions import loose_version
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import dig

ANNOUNCES = lazy_pattern(r"(?i)remov|renam|deprecat|breaking|replac|\bmoved?\b|migrat|\bdrop|no longer|instead")
_NOTES = lazy_pattern(r"(?i)(^|/)(Chart\.yaml|NOTES\.txt|(readme|change|upgrad|migrat|release|breaking)[^/]*)$")


def chart_field(snapshot: Snapshot, unit: Unit, key: str) -> str:
    files = snapshot.repository.files([unit.entry]) if unit.kind == "chart" else []
    return next((str(dig(document.data, key) or "") for file in files for document in file.documents), "")


def has_new_major_version(snapshot: Snapshot, unit: Unit) -> bool:
    earlier = snapshot.change.previous_unit(unit)
    old = snapshot.before and earlier and loose_version(chart_field(snapshot.before, earlier, "version"))
    new = loose_version(chart_field(snapshot, unit, "version"))
    return bool(old and new and new.major > old.major)


def added_notes(snapshot: Snapshot, folder: str) -> list[tuple[str, str]]:
    """What the change adds to the notes in a folder, or those of the repository, if that speaks of a break."""
    near = [it for it in snapshot.touched if it.startswith(f"{folder}/".lstrip("/")) or it.count("/") < 2]
    paths = sorted(filter(_NOTES.search, near))
    olds = {file.path: file.text for file in snapshot.before.repository.files(paths)} if snapshot.before else {}
    found = []
    for file in snapshot.repository.files(paths):
        known = set(olds.get(file.path, "").splitlines())
        added = "\n".join(line for line in file.text.splitlines() if line not in known)
        found += [(file.path, added)] if ANNOUNCES.search(added) else []
    return found
