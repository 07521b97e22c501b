"""Breaks that the same change announces."""

import re

from rules.crd.compare.breaks import Break
from rules.crd.compare.consequence import confined
from rules.engine.announcements import ANNOUNCES, added_notes, has_new_major_version
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition
from rules.lib.quoting import code


def as_announced(breaks: list[Break], after: Snapshot, new: Definition) -> list[Break]:
    if all(found.finding.severity in ("warning", "notice") for found in breaks):
        return breaks
    reason = _of_its_chart(after, new)
    notes = added_notes(after, after.repository.project(new.resource.path))
    lines = [(path, line) for path, text in notes for line in text.split("\n") if ANNOUNCES.search(line)]

    def weighed(found: Break) -> Break:
        name = re.escape(found.label.rpartition(".")[2].removesuffix("[]"))
        telling = (f"{code(path)} announces that." for path, line in lines if re.search(rf"[`.]{name}(?![\w.])", line))
        note = next(telling, reason) if name else reason
        return confined(found, note) if note and found.finding.severity != "warning" else found

    return list(map(weighed, breaks))


def _of_its_chart(after: Snapshot, new: Definition) -> str:
    unit = after.unit_of(new.resource)
    is_major = unit is not None and unit.kind == "chart" and has_new_major_version(after, unit)
    return "The chart's new major version announces a break." if is_major else ""
