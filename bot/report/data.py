"""`--format json`."""

import json
from typing import Any

from bot.report.wording import full_text
from bot.review.result import ChangedObject, Report, Reported
from rules.lib.yaml.text import Patch


def as_json(report: Report) -> str:
    numbers = {
        finding.fingerprint: number
        for number, comment in enumerate(report.comments, 1)
        for finding in (*comment.findings, *comment.copies)
    }
    data: dict[str, Any] = {
        "findings": [_finding(finding, numbers[finding.fingerprint]) for finding in report.findings],
        "skipped": [{"path": entry.path, "reason": entry.reason} for entry in report.skipped],
        "reviewed": [
            {"kind": unit.kind, "path": unit.path, "variant": unit.variant, "objects": unit.objects}
            for unit in report.reviewed
        ],
    }
    if report.changes is not None:
        data["changes"] = list(map(_change, report.changes))
    if report.notes:
        data["notes"] = report.notes
    if report.config_problem:
        data["config_problem"] = report.config_problem
    return json.dumps(data, indent=2) + "\n"


def _change(row: ChangedObject) -> dict[str, Any]:
    return {
        "unit": row.unit,
        "variant": row.variant,
        "kind": row.kind,
        "namespace": row.namespace,
        "name": row.name,
        "change": row.change,
        "fields": [field._asdict() for field in row.fields],
        "more_fields": row.has_more,
    }


def _edits(patch: Patch) -> list[dict[str, Any]]:
    return [{"path": it.path, "line": it.line, "end_line": it.end_line, "text": it.text} for it in patch]


def _finding(finding: Reported, comment: int) -> dict[str, Any]:
    unsafe = finding.unsafe_fix
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.location.path,
        "side": finding.side,
        "line": finding.location.line,
        "end_line": finding.location.end_line,
        "object": {"kind": finding.kind, "name": finding.name},
        "message": full_text(finding),
        "fix": _edits(finding.fix) or None,
        "unsafe_fix": {"condition": unsafe.condition, "edits": _edits(unsafe.edits)} if unsafe else None,
        "witness": finding.witness.resource if finding.witness else None,
        "values": finding.values,
        "fingerprint": finding.fingerprint,
        "comment": comment,
    }
