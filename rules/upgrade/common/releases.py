"""What a chart's version and notes say of an upgrade."""

import re

from rules.engine.announcements import added_notes, has_new_major_version
from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.quoting import code

_GIVES_STEPS = r"(?i)immutable|re-?creat|kubectl (delete|apply|replace)|cascade=orphan|take-ownership"


def as_announced(finding: Finding, snapshot: Snapshot, unit: Unit) -> Finding:
    """A new major version tells users to expect a break, and so do steps in the notes."""
    if unit.kind != "chart" or finding.severity not in (None, "error"):
        return finding
    if has_new_major_version(snapshot, unit):
        note = "The chart's new major version announces a break: see that its notes give the steps."
    elif telling := [path for path, text in added_notes(snapshot, unit.path) if re.search(_GIVES_STEPS, text)]:
        note = f"{code(telling[0])} announces a break: see that its steps cover this."
    else:
        return finding
    return finding.but(severity="warning", message=f"{finding.message} {note}")


def unless_reverted(finding: Finding, snapshot: Snapshot, unit: Unit) -> Finding:
    """A change that goes back to the latest release mends the upgrade from there. A cluster's own files have none."""
    if finding.severity == "notice" or unit.ordered_in or unit.kind not in ("chart", "kustomization"):
        return finding
    own = sorted(path for path in snapshot.touched if path in unit.inputs or path.startswith(f"{unit.path}/"))
    now = {file.path: file.text for file in snapshot.repository.files(own)}
    for tag, released in snapshot.releases(unit.entry)[:1] if now else ():
        if now == {file.path: file.text for file in released.files(own)}:
            note = (
                f"This restores {code(tag)}, the latest release: only clusters that run unreleased code are affected."
            )
            return finding.but(severity="notice", message=f"{finding.message} {note}")
    return finding
