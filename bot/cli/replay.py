"""`manifest-review replay`: what the App would have said on a clone's last commits."""

import gc
import json
import os
import sys
import time
import traceback
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from tqdm import tqdm

from bot.cli.check import read_config
from bot.config import CONFIG_PATH, Config, ConfigError, parse_config
from bot.errors import MachineTrouble
from bot.report.text import printable
from bot.report.wording import counted
from bot.review.pipeline import review
from bot.review.relevance import may_matter
from bot.review.result import Comment, Report
from bot.trees.git import CommitTree, is_shallow, tags_without
from bot.trees.history import Commit, commits_with_manifests
from bot.trees.workspace import Cache, Workspace
from rules.lib.severity import SEVERITIES

_COLOURS = ("red", "yellow", "green")
_Result = dict[str, Any]


def replay(arguments: Namespace) -> int:
    """The exit status is 1 if a review crashed."""
    clone, as_json = arguments.clone, arguments.format == "json"
    config = read_config(clone, arguments.config) if arguments.config else None
    commits = islice(commits_with_manifests(clone, arguments.ref, may_matter), arguments.count)
    results = []
    for commit in tqdm(commits, total=arguments.count, unit="commit", leave=False, disable=None):
        results.append(result := _replayed(clone, commit, config))
        _show([json.dumps(result)] if as_json else _result_lines(result))
    totals = _totals(results)
    _show([json.dumps({"totals": totals})] if as_json else _total_lines(totals))
    if len(results) < arguments.count:
        print(f"manifest-review: {_why_no_more(clone, bool(results))}", file=sys.stderr)
    return int(bool(totals["crashes"]))


def _why_no_more(clone: str, has_some: bool) -> str:
    if is_shallow(clone):
        return "this clone is shallow; `git fetch --unshallow` brings its earlier commits"
    return f"no {'earlier ' * has_some}commit changes a manifest (the very first has no parent to be compared with)"


def _replayed(clone: str, commit: Commit, config: Config | None) -> _Result:
    report, crash = Report(), None
    started, spent = time.perf_counter(), _cpu_seconds()
    gc.disable()  # As in a real review: the collector would scan the parsed files again and again.
    try:
        report = _review(clone, commit, config)
    except ConfigError as error:
        report = Report(config_problem=str(error))
    except MachineTrouble:
        raise
    except Exception:  # One commit's crash says nothing about the others.
        crash = traceback.format_exc()
    finally:
        seconds, cpu_seconds = time.perf_counter() - started, _cpu_seconds() - spent
        gc.enable()
    has_doubts = report.skipped or any(finding.severity != "notice" for finding in report.findings)
    return {
        "commit": commit.sha,
        "subject": commit.subject,
        "check": "red" if report.fails or crash else "yellow" if has_doubts else "green",
        "seconds": round(seconds, 3),
        "cpu_seconds": round(cpu_seconds, 2),
        "comments": [_comment(comment) for comment in report.comments],
        "skipped": [{"path": entry.path, "reason": entry.reason} for entry in report.skipped],
        "config_problem": report.config_problem or None,
        "crash": crash,
    }


def _cpu_seconds() -> float:
    """With those of helm, kustomize and git."""
    return sum(os.times()[:4])


def _review(clone: str, commit: Commit, config: Config | None) -> Report:
    old = CommitTree(clone, commit.parent)
    if config is None:
        content = Workspace(old, Cache()).read([CONFIG_PATH]).get(CONFIG_PATH)
        config = parse_config(content) if isinstance(content, bytes) else Config()
    return review(old, CommitTree(clone, commit.sha), config, tags=lambda: tags_without(clone, commit.sha, commit.time))


def _comment(comment: Comment) -> _Result:
    lead = comment.lead
    return {
        "severity": lead.severity,
        "path": lead.location.path,
        "line": lead.location.line,
        "side": lead.side,
        "findings": [{"rule": it.rule, "severity": it.severity, "message": it.message} for it in comment.findings],
        "copies": len(comment.copies),
        "has_fix": bool(comment.fix),
        "has_unsafe_fix": bool(comment.unsafe_fix),
    }


def _totals(results: Sequence[_Result]) -> _Result:
    comments = [comment for result in results for comment in result["comments"]]
    findings = [finding for comment in comments for finding in comment["findings"]]
    return {
        "commits": len(results),
        "checks": {colour: sum(result["check"] == colour for result in results) for colour in _COLOURS},
        "commits_with_comments": sum(bool(result["comments"]) for result in results),
        "comments": len(comments),
        "comments_by_severity": {name: sum(it["severity"] == name for it in comments) for name in SEVERITIES},
        "findings_by_severity": dict(Counter(finding["severity"] for finding in findings).most_common()),
        "findings_by_rule": dict(Counter(finding["rule"] for finding in findings).most_common()),
        "skipped": sum(len(result["skipped"]) for result in results),
        "crashes": sum(bool(result["crash"]) for result in results),
        "seconds": round(sum(result["seconds"] for result in results), 3),
        "slowest_seconds": max((result["seconds"] for result in results), default=0),
        "most_cpu_seconds": max((result["cpu_seconds"] for result in results), default=0),
    }


def _result_lines(result: _Result) -> Iterator[str]:
    """Notices are not posted, so they are only counted in the total."""
    yield f"{result['check']:<6} {result['commit'][:10]} {result['subject']}"
    for comment in (it for it in result["comments"] if it["severity"] != "notice"):
        lead, *others = comment["findings"]
        notes = ["old file"] * (comment["side"] == "base") + ["with a patch"] * comment["has_fix"]
        notes += ["with an unsafe patch"] * comment["has_unsafe_fix"]
        notes += [f"with {counted(more, 'related finding')}" for more in [len(others) + comment["copies"]] if more]
        yield "  " + ", ".join([f"{comment['path']}:{comment['line']}", *notes])
        yield f"    {lead['severity']} {lead['rule']}: {lead['message']}"
    yield from (f"  not reviewed {entry['path']}: {entry['reason']}" for entry in result["skipped"])
    yield from [f"  invalid configuration {result['config_problem']}"] * bool(result["config_problem"])
    yield from (f"  crash: {line}" for line in (result["crash"] or "").splitlines())


def _total_lines(totals: _Result) -> Iterator[str]:
    checks = ", ".join(f"{count} {colour}" for colour, count in totals["checks"].items())
    errors, warnings, notices = (counted(count, name) for name, count in totals["comments_by_severity"].items())
    yield ""
    yield f"{counted(totals['commits'], 'commit')} in {totals['seconds']:.0f} s: {checks}."
    yield f"Comments: {errors}, {warnings}. Not posted: {notices}."
    if totals["crashes"]:
        yield f"{counted(totals['crashes'], 'review')} crashed: this is a fault of ours; please report it."


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        tqdm.write(printable(line))
    sys.stdout.flush()
