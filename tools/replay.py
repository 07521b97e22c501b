#!/usr/bin/env python3
"""Shows what the App would have said on the last commits of a local git clone that touch manifests."""

import argparse
import gc
import json
import sys
import time
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bot.config import CONFIG_PATH, Config, parse_config
from bot.errors import UserError
from bot.review.pipeline import review
from bot.review.relevance import may_matter
from bot.review.result import Comment, Report
from bot.trees.git import CommitTree, git, tags_without
from bot.trees.workspace import Cache, Workspace, has_manifest_suffix
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES
from rules.lib.paths import folders_above


class Commit(NamedTuple):
    sha: str
    parent: str
    time: int
    subject: str
    paths: list[str]


def history(clone: Path, ref: str) -> Iterator[Commit]:
    """Newest first along first parents, so that a merge counts as the pull request that it was."""
    log = git(clone, "log", "--first-parent", "--format=%H %ct %P%x00%s", "--end-of-options", ref, "--")
    for line in log.decode(errors="replace").split("\n")[:-1]:
        header, _, subject = line.partition("\0")
        sha, seconds, *parents = header.split()
        if parents:
            changed = git(clone, "diff-tree", "-r", "-z", "--name-only", "--no-renames", parents[0], sha)
            yield Commit(sha, parents[0], int(seconds), subject, changed.decode(errors="replace").split("\0")[:-1])


def touches_manifests(clone: Path, commit: Commit) -> bool:
    paths = [path for path in commit.paths if may_matter(path)]
    for sha in (commit.sha, commit.parent) if paths else ():
        workspace = Workspace(CommitTree(clone, sha), Cache())
        if any(_is_rendered(path, workspace) for path in paths):
            return True
        if any(file.may_hold_manifests for file in workspace.files(filter(has_manifest_suffix, paths))):
            return True
    return False


def _is_rendered(path: str, workspace: Workspace) -> bool:
    """Whether it lies in a chart, or in or under a kustomization other than one at the root."""
    markers = ("Chart.yaml", *KUSTOMIZATION_NAMES)
    above = [f"{folder}/{name}" for folder in folders_above(path) if folder for name in markers]
    return path in markers or any(marker in workspace.paths for marker in (*above, "Chart.yaml"))


def review_commit(clone: Path, commit: Commit, config: Config | None) -> Report:
    old = CommitTree(clone, commit.parent)
    if config is None:
        content = Workspace(old, Cache()).read([CONFIG_PATH]).get(CONFIG_PATH)
        config = parse_config(content) if isinstance(content, bytes) else Config()
    return review(old, CommitTree(clone, commit.sha), config, tags=lambda: tags_without(clone, commit.sha, commit.time))


def replay(clone: Path, commit: Commit, config: Config | None) -> dict[str, Any]:
    report, crash = Report(), None
    started = time.perf_counter()
    gc.disable()  # As in a real review: the collector would scan the parsed files again and again.
    try:
        report = review_commit(clone, commit, config)
    except Exception:  # Counting these is half of the purpose.
        crash = traceback.format_exc()
    finally:
        gc.enable()
    return {
        "commit": commit.sha,
        "subject": commit.subject,
        "seconds": round(time.perf_counter() - started, 3),
        "comments": [_comment(comment) for comment in report.comments],
        "skipped": [{"path": entry.path, "reason": entry.reason} for entry in report.skipped],
        "crash": crash,
    }


def _comment(comment: Comment) -> dict[str, Any]:
    lead = comment.lead
    return {
        "severity": lead.severity,
        "path": lead.location.path,
        "line": lead.location.line,
        "side": lead.side,
        "findings": [
            {"rule": each.rule, "severity": each.severity, "message": each.message} for each in comment.findings
        ],
        "copies": len(comment.copies),
        "has_fix": bool(comment.fix),
        "has_unsafe_fix": bool(comment.unsafe_fix),
    }


def totals(results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    comments = [comment for result in results for comment in result["comments"]]
    findings = [finding for comment in comments for finding in comment["findings"]]
    return {
        "commits": len(results),
        "commits_with_comments": sum(bool(result["comments"]) for result in results),
        "comments": len(comments),
        "findings_by_severity": dict(Counter(finding["severity"] for finding in findings).most_common()),
        "findings_by_rule": dict(Counter(finding["rule"] for finding in findings).most_common()),
        "skipped": sum(len(result["skipped"]) for result in results),
        "crashes": sum(bool(result["crash"]) for result in results),
        "seconds": round(sum(result["seconds"] for result in results), 3),
        "slowest_seconds": max((result["seconds"] for result in results), default=0),
    }


def result_lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"{result['commit'][:10]} {result['subject']} ({result['seconds']:.2f} s)"
    for comment in result["comments"]:
        notes = ["old file"] * (comment["side"] == "base") + ["with a fix"] * comment["has_fix"]
        notes += ["with an unsafe fix"] * comment["has_unsafe_fix"]
        notes += [f"and in {comment['copies']} more places"] * bool(comment["copies"])
        yield "  " + ", ".join([f"{comment['path']}:{comment['line']}", *notes])
        yield from (f"    {each['severity']} {each['rule']}: {each['message']}" for each in comment["findings"])
    yield from (f"  skipped {entry['path']}: {entry['reason']}" for entry in result["skipped"])
    yield from (f"  crash: {line}" for line in (result["crash"] or "").splitlines())


def total_lines(summary: dict[str, Any]) -> Iterator[str]:
    yield ""
    for key, value in summary.items():
        counts = isinstance(value, dict) and (", ".join(f"{count} {name}" for name, count in value.items()) or "none")
        yield f"{key.replace('_', ' ')}: {counts or value}"


def show(lines: Iterable[str]) -> None:
    """Subjects, paths and messages are other people's text, which must not steer the terminal."""
    for line in lines:
        print("".join(character if character.isprintable() else " " for character in line), flush=True)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Exits with 1 if a review crashed.")
    parser.add_argument("clone", type=Path, help="a git clone, which may be bare; it is only read")
    parser.add_argument("count", type=int, nargs="?", default=100, help="how many commits (default: 100)")
    parser.add_argument("--ref", default="HEAD", help="where to start (default: HEAD)")
    parser.add_argument("--config", type=Path, help="use this file instead of each parent commit's configuration")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="json: a line a commit, then totals")
    options = parser.parse_args(arguments)
    if options.count < 1:
        parser.error("count must be at least 1")
    results = []
    try:
        config = parse_config(options.config.read_bytes(), str(options.config)) if options.config else None
        commits = (commit for commit in history(options.clone, options.ref) if touches_manifests(options.clone, commit))
        for commit in islice(commits, options.count):
            results.append(result := replay(options.clone, commit, config))
            show([json.dumps(result)] if options.format == "json" else result_lines(result))
    except (UserError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    summary = totals(results)
    show([json.dumps({"totals": summary})] if options.format == "json" else total_lines(summary))
    return 1 if summary["crashes"] else 0


if __name__ == "__main__":
    sys.exit(main())
