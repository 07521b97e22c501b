"""`--format sarif`: SARIF 2.1.0, as GitHub code scanning reads it."""

import json
import os
from itertools import groupby
from typing import Any
from urllib.parse import quote

from bot import __version__
from bot.report.reference import explanation
from bot.report.wording import full_text
from bot.review.result import Report, Reported
from rules.engine.registry import Rule, rule_named
from rules.lib.yaml.text import BOM, LineEdit

_LEVELS = {"error": "error", "warning": "warning", "notice": "note"}


def as_sarif(report: Report) -> str:
    findings = report.findings
    used = sorted({finding.rule for finding in findings})
    notes = [
        {"level": "warning", "message": _message(f"Not reviewed: {entry.reason}"), "locations": [_location(entry.path)]}
        for entry in report.skipped
    ]
    rules = [_rule(rule_named(rule)) for rule in used]
    run = {
        "tool": {"driver": {"name": "manifest-review", "semanticVersion": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(finding, used.index(finding.rule)) for finding in findings],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "name": rule.id.title().replace("/", "").replace("-", ""),
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.what[:1024]},
        "help": {"text": f"{rule.what}\n\n{rule.why}", "markdown": explanation(rule)},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        "properties": {"tags": ["kubernetes", rule.id.partition("/")[0]], "precision": "high"},
    }


def _result(finding: Reported, rule_index: int) -> dict[str, Any]:
    path, line, end_line = finding.location
    text = full_text(finding)
    if finding.side == "base":
        # Regions count lines in the new file, where these are gone.
        text, line, end_line = f"{text}\n\nLine {line} of the old file.", 1, 1
    result = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": _message(text),
        "locations": [_location(path, region={"startLine": line, "endLine": end_line})],
        # Not `primaryLocationLineHash`: upload-sarif computes that from the file, and warns of each that differs.
        "partialFingerprints": {"manifestReview/v1": finding.fingerprint},
    }
    if finding.fix:
        changes = [
            {"artifactLocation": _artifact(path), "replacements": [_replacement(edit) for edit in edits]}
            for path, edits in groupby(sorted(finding.fix), key=lambda edit: edit.path)
        ]
        result["fixes"] = [{"description": {"text": f"Fix {finding.rule}"}, "artifactChanges": changes}]
    return result


def _replacement(edit: LineEdit) -> dict[str, Any]:
    region = {"startLine": edit.line, "startColumn": 1, "endLine": edit.end_line}
    if edit.old.endswith("\n"):
        region |= {"endLine": edit.end_line + 1, "endColumn": 1}
    return {"deletedRegion": region, "insertedContent": {"text": edit.text.removeprefix(BOM)}}


def _message(text: str) -> dict[str, str]:
    """`[text](target)` would be a link."""
    return {"text": text.replace("](", "]\u200b(")}


def _location(path: str, **more: Any) -> dict[str, Any]:
    return {"physicalLocation": {"artifactLocation": _artifact(path), **more}}


def _artifact(path: str) -> dict[str, str]:
    return {"uri": quote(os.fsencode(path))}
