"""What a chart's version says of an upgrade."""

from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.versions import loose_version
from rules.lib.yaml.fields import dig


def chart_field(snapshot: Snapshot, unit: Unit, key: str) -> str:
    files = snapshot.repository.files([unit.entry]) if unit.kind == "chart" else []
    return next((str(dig(document.data, key) or "") for file in files for document in file.documents), "")


def as_announced(finding: Finding, snapshot: Snapshot, unit: Unit) -> Finding:
    """A new major version tells users to expect a break."""
    old_unit = snapshot.change.previous_unit(unit)
    if not (snapshot.before and old_unit and unit.kind == "chart") or finding.severity not in (None, "error"):
        return finding
    old = loose_version(chart_field(snapshot.before, old_unit, "version"))
    new = loose_version(chart_field(snapshot, unit, "version"))
    if not (old and new and new.major > old.major):
        return finding
    message = f"{finding.message} The chart's new major version announces a break: see that its notes give the steps."
    return finding.but(severity="warning", message=message)
