"""`--format json`."""

import json
from typing import Any

from bot.report.wording import full_text
from bot.review.result import Report, Reported


def as_json(report: Report) -> str:
    data: dict[str, Any] = {
        "findings": [_finding(finding) for finding in report.findings],
        "skipped": [{"path": entry.path, "reason": entry.reason} for entry in report.skipped],
    }
    if report.config_problem:
        data["config_problem"] = report.config_problem
    return json.dumps(data, indent=2) + "\n"


def _finding(finding: Reported) -> dict[str, Any]:
    edits = [{"path": it.path, "line": it.line, "end_line": it.end_line, "text": it.text} for it in finding.fix]
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "path": finding.location.path,
        "side": finding.side,
        "line": finding.location.line,
        "end_line": finding.location.end_line,
        "object": {"kind": finding.kind, "name": finding.name},
        "message": full_text(finding),
        "fix": edits or None,
        "witness": finding.witness.resource if finding.witness else None,
        "fingerprint": finding.fingerprint,
    }
