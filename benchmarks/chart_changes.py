"""Reviews merged changes to chart templates: how many changed lines are reached, what is said, and at what cost.

    python -m benchmarks.chart_changes CLONE... [--commits 25] [--among 400] [--seed 1]

Prints a line of JSON for each commit, then the totals. The review's own account of what it reached is not used:
each set of values that it rendered is rendered again with a probe in every changed branch.
"""

import argparse
import gc
import json
import os
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from bot.config import Config
from bot.render.helm import renderer
from bot.render.helm.chart import Chart
from bot.render.helm.invention.places import Place, changed_lines, places_in
from bot.render.helm.invention.probes import Probes
from bot.render.helm.jobs import Job
from bot.render.helm.program import Helm
from bot.review.pipeline import review
from bot.trees.git import CommitTree, git
from bot.trees.workspace import Cache, Workspace
from rules.lib.gotemplate.syntax import parse

# Some projects generate a chart's own files from a folder that is named `templates` too.
_TEMPLATE = re.compile(r"(^|/)templates/.*(?<!\bvalues)(?<!\bChart)\.(ya?ml|tpl)$")
_MOST_TEMPLATES = 10  # More is a new chart or a rewrite, and no ordinary change.


def ordinary_changes(clone: Path, among: int) -> Iterator[tuple[str, list[str]]]:
    log = git(clone, "log", "--first-parent", "-m", "--no-renames", "--name-status", "--format=%x00%H", f"-{among}")
    for record in log.decode(errors="replace").split("\0")[1:]:
        sha, *rows = filter(None, record.split("\n"))
        templates = [row[2:] for row in rows if _TEMPLATE.search(row[2:]) and row[0] != "D"]
        is_new_chart = any(row[0] == "A" and row.endswith("Chart.yaml") for row in rows)
        if 0 < len(templates) <= _MOST_TEMPLATES and not is_new_chart:
            yield sha, templates


def measure(clone: Path, sha: str, templates: list[str]) -> dict[str, Any]:
    old, new = CommitTree(clone, f"{sha}^"), CommitTree(clone, sha)
    with patch.object(renderer, "add_invented", wraps=renderer.add_invented) as spy:
        gc.disable()  # As in a real review.
        started = sum(os.times()[:4])
        report = review(old, new, Config())
        seconds = sum(os.times()[:4]) - started
        gc.enable()
    request, _, jobs = spy.call_args_list[0].args if spy.called else (None, None, {})
    after, before = request.new if request else Workspace(new, Cache()), Workspace(old, Cache())
    places = [
        place
        for file in after.files(templates)
        for place in places_in(file, parse(file.text), changed_lines(file, before.file(file.path)))
        if place.writing
    ]
    reached = _reached(places, list(jobs.values()))
    lines = {(place.file.path, line) for place in places for line in place.writing}
    missed = lines - {(place.file.path, line) for place in reached for line in place.writing}
    return {
        "commit": f"{clone} {sha[:10]}",
        "lines": len(lines),
        "missed": sorted(missed),
        "renders": len(jobs),
        "seconds": round(seconds, 1),
        "comments": [
            [lead.rule, lead.severity, *lead.location[:2], lead.message, lead.error, lead.command]
            for lead in (comment.lead for comment in report.comments)
            if lead.severity != "notice"
        ],
        "skipped": [entry[:2] for entry in report.skipped],
    }


def _reached(places: list[Place], jobs: list[Job]) -> set[Place]:
    reached: set[Place] = set()
    for job in jobs:
        left = [place for place in places if place not in reached and place.file.path in job.chart.inputs]
        if left and job.build and job.renders and not job.obstacle:
            printed = {source.file for source in (*job.build.plain.values(), *(it.source for it in job.build.outputs))}
            reached.update(place for place in left if not place.branch and place.file in printed)
            probes = Probes(left)
            reached |= probes.reached(probes.run(job.build.helm))
    for job in jobs:
        left = [it for it in places if it.is_helper and it not in reached and it.file.path in job.chart.inputs]
        while left and job.build and job.renders and (place := _first_to_fail(left, job.build.helm)):
            reached.add(place)
            left.remove(place)
    return reached


def _first_to_fail(places: list[Place], helm: Helm) -> Place | None:
    """A probe is mute in a helper that is not given the dot. `fail` is not, but tells of one place only."""

    def text_of(chart: Chart, name: str) -> str:
        text = chart.files[name].text
        for place in sorted((it for it in places if it.file is chart.files[name]), key=lambda it: -it.offset):
            text = f'{text[: place.offset]}{{{{ fail "reached {places.index(place)}." }}}}{text[place.offset :]}'
        return text

    found = re.search(r"reached (\d+)\.", helm.run(text_of).stderr)
    return places[int(found[1])] if found else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=25, help="from each clone")
    parser.add_argument("--among", type=int, default=400, help="how many of its last commits to draw from")
    parser.add_argument("--seed", type=int, default=1)
    arguments, rows = parser.parse_args(), []
    for clone in arguments.clones:
        changes = list(ordinary_changes(clone, arguments.among))
        for change in random.Random(arguments.seed).sample(changes, min(arguments.commits, len(changes))):
            rows.append(measure(clone, *change))
            print(json.dumps(rows[-1]), flush=True)
    lines, missed = sum(row["lines"] for row in rows), sum(len(row["missed"]) for row in rows)
    seconds = sorted(row["seconds"] for row in rows)
    print(
        f"{len(rows)} commits; {lines - missed} of {lines} lines reached; "
        f"{sum(len(row['comments']) for row in rows)} comments; "
        f"CPU median {seconds[len(seconds) // 2]} s, most {seconds[-1]} s"
    )


if __name__ == "__main__":
    main()
