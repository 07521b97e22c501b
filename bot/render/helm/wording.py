"""What a piece of a template mentions, through its variables and the helpers that it includes.

Templates are not evaluated here. Names only tell apart values that are otherwise equally likely.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from bot.render.helm.chart import Chart
from bot.render.helm.template import Action, Template
from rules.lib.yaml.fields import FieldPath

_MOST_ACTIONS = 400


class Mentions:
    def __init__(self, codes: Iterable[str]) -> None:
        self.text = "\n".join(codes)
        self.words = set(re.findall(r"\w+", self.text)) | set(re.findall(r'"([^"\n]*)"', self.text))
        chains = (chain.split(".") for chain in re.findall(r"\w++(?:\.\w++)+", self.text))
        self._pairs = {pair for chain in chains for pair in pairwise(chain)}

    def gaps(self, path: FieldPath) -> tuple[int, int]:
        """How many keys of a path in the values are never named, and how many not after the key above them."""
        keys = [step for step in path if isinstance(step, str)]
        pairs = pairwise(["Values", *keys])
        return sum(key not in self.words for key in keys), sum(pair not in self._pairs for pair in pairs)


class Wording:
    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self._definitions: dict[str, tuple[Template, int, int]] | None = None
        self._assignments: dict[Template, dict[str, list[Action]]] = {}

    def mentions(self, actions: Iterable[tuple[Template, Action]]) -> Mentions:
        """Of these actions, the variables and helpers that they use, and so on, nearest first."""
        queue = list(dict.fromkeys(actions))[:_MOST_ACTIONS]
        seen = set(queue)
        for template, action in queue:
            if len(queue) >= _MOST_ACTIONS:
                break
            used = [each for each in dict.fromkeys(self._used_by(template, action)) if each not in seen]
            seen.update(used)
            queue += used
        return Mentions(action.code for _, action in queue)

    def included_by(self, actions: Sequence[Action]) -> Iterator[tuple[Template, int, int]]:
        """The helpers that these actions name, each with its offsets."""
        if self._definitions is None:
            # A chart's own helper replaces a subchart's of the same name.
            charts = [chart for _, chart in self._chart.walk()][::-1]
            templates = [
                chart.template(name)
                for chart in charts
                for name, file in chart.files.items()
                if name.startswith("templates/") and re.search(r"\{\{-?\s*(define|block)\b", file.text)
            ]
            self._definitions = {name: (each, *span) for each in templates for name, span in each.definitions.items()}
        names = (name for action in actions for name in action.names.helpers if action.keyword != "define")
        return (self._definitions[name] for name in names if name in self._definitions)

    def _used_by(self, template: Template, action: Action) -> Iterator[tuple[Template, Action]]:
        for variable in action.names.variables:
            for assignment in self._assignments_in(template).get(variable, ()):
                if assignment.start < action.start:
                    yield template, assignment
        for helper, start, end in self.included_by([action]):
            yield from ((helper, inner) for inner in helper.actions_in(start, end))

    def _assignments_in(self, template: Template) -> dict[str, list[Action]]:
        if template not in self._assignments:
            found = self._assignments[template] = defaultdict(list)
            for action in template.actions:
                for variable in action.names.assigned if "=" in action.code else ():
                    found[variable].append(action)
        return self._assignments[template]


def conditions_at(template: Template, offset: int) -> list[tuple[Template, Action]]:
    """The `if`, `with`, `range` and `else` actions of the blocks around a place, innermost first."""
    return [(template, head) for scope in template.scope_at(offset).chain() for head in scope.heads]
