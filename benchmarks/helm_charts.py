"""Measures rendering, mapping back and fixing on real charts: python -m benchmarks.helm_charts CHART_FOLDER...

Mapping is tested by experiment. A rendered scalar is given another value through the first patch that its origin
offers, and the chart is rendered again: the patch must lie on the located lines, and the scalar must change.
"""

import os
import random
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bot.config import Config
from bot.render.helm import render_charts
from bot.render.helm.walking import scalars
from bot.render.rendering import Request
from bot.review.pipeline import review
from bot.trees.memory import MemoryTree
from bot.trees.workspace import Cache, Workspace
from rules.engine.unit import Unit
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import dig, dotted
from rules.lib.yaml.text import apply_line_edits

SCALARS_PER_CHART = 5


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def rendered(files: dict[str, bytes]) -> Unit | None:
    cache = Cache()
    sides = Workspace(MemoryTree({}), cache), Workspace(MemoryTree(files), cache)
    _, new = render_charts(Request(*sides, frozenset(files), Config()))
    is_skipped = any(entry.path.endswith("/values.yaml") for entry in new.skipped)
    return next((unit for unit in new.units if not unit.failure and not is_skipped), None)


def experiments(files: dict[str, bytes], unit: Unit) -> Iterator[str]:
    choices = [
        (index, field, value)
        for index, resource in enumerate(unit.resources)
        if resource.kind != "CustomResourceDefinition"
        for field, value in scalars(resource.data)
        if field[0] in ("spec", "rules")
        and value is not None
        and not {"labels", "matchLabels", "selector"} & set(field)
    ]
    for index, field, old in random.Random(unit.path).sample(choices, min(SCALARS_PER_CHART, len(choices))):
        new = not old if isinstance(old, bool) else f"{old}x" if isinstance(old, str) else old + 1
        origin = unit.resources[index].origin
        location, patch = origin.locate(field), next(origin.patches([Set(field, new)]), ())
        if not patch:
            yield "scalars not patched"
            continue
        after = rendered(files | {patch[0].path: apply_line_edits(files[patch[0].path], patch)})
        is_there = location.path == patch[0].path and location.line <= patch[0].line <= location.end_line
        if is_there and after and any(dig(each.data, *field) == new for each in after.resources[index : index + 1]):
            yield "scalars changed by editing the located line"
        else:
            print(f"not confirmed: {dotted(field)} at {location.path}:{location.line}")
            yield "scalars not confirmed"


def main(folders: list[Path]) -> None:
    counts: Counter[str] = Counter()
    render_times, review_times = [], []
    for folder in folders:
        files = {
            str(path.relative_to(folder.parent)): path.read_bytes() for path in folder.rglob("*") if path.is_file()
        }
        start = cpu_seconds()
        unit = rendered(files)
        render_times.append(cpu_seconds() - start)
        counts["charts that render" if unit else "charts that do not render"] += 1
        if unit:
            start = cpu_seconds()
            findings = review(None, MemoryTree(files), Config()).findings
            review_times.append(cpu_seconds() - start)
            counts.update(
                f"{each.rule} {'with' if each.fix or each.unsafe_fix else 'without'} a verified fix"
                for each in findings
            )
            counts.update(experiments(files, unit))
    for name, count in sorted(counts.items()):
        print(f"{count:5} {name}")
    for name, times in ("one render", render_times), ("a review with fixes", review_times):
        print(f"CPU for {name}: median {statistics.median(times):.2f} s, most {max(times):.2f} s")


if __name__ == "__main__":
    main([Path(argument).resolve() for argument in sys.argv[1:]])
