"""Finds the actions that read a value, in every branch of every template, rendered or not."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property

from bot.render.helm.chart import Chart, Source
from bot.render.helm.template import Action, Template
from bot.render.helm.wording import Wording
from rules.lib.yaml.fields import FieldPath

Use = tuple[Template, Action]

_MOST_MEANINGS = 8  # Of one variable or dot.
_OPERAND = re.compile(r'"[^"\n]*"|(?<![\w.)])(?P<head>\$\w*|(?=\.))(?P<steps>(?:\.\w*)*)(?P<keys>(?:\s+"[\w./-]+")*)')
_BOUND = re.compile(r"(?:(?:else|if|with|range)\s+)*(?:\$\w+\s*,\s*)?(\$\w+)\s*:?=")
_INCLUDED = re.compile(r'\b(?:include|template)\s+"([^"]+)"')
_ANY = "*"  # An item of a `range`.


class Readers:
    def __init__(self, source: Source, wording: Wording) -> None:
        """Paths count from the `.Values` that `source` sees."""
        self._source = source
        self._wording = wording

    def other_than(self, own: Collection[Use], path: FieldPath) -> Template | None:
        """A template that reads the value for something else than what the `own` actions print."""
        for chart, root in self._charts_that_see(path):
            for template in _templates(chart):
                for action, chains in _chains_by_action(template):
                    reads = any(self._reads((template, action), chain, (*root, *path)) for chain in chains)
                    if reads and (other := self._foreign_use((template, action), own, set())):
                        return other
        return None

    def other_caller(self, helper: str) -> Template | None:
        """Where a helper is printed in more than one place, one of them that is not the source, if there is one."""
        seen = set()
        while helper not in seen and len(callers := self._callers[helper]) == 1:
            seen.add(helper)
            helper = callers[0][0].scope_at(callers[0][1].start).defined_name or ""
        templates = [] if helper in seen else [template for template, _ in self._callers[helper]]
        return max(templates, key=lambda template: template is not self._source.template, default=None)

    def _charts_that_see(self, path: FieldPath) -> Iterator[tuple[Chart, FieldPath]]:
        charts, aliases = self._source.charts, self._source.aliases
        if path[0] == "global":
            yield from ((chart, ()) for _, chart in charts[0].walk())
            return
        yield from ((chart, aliases[depth:]) for depth, chart in enumerate(charts))
        yield from ((chart, ()) for chart in charts[-1].subcharts.values() if chart.is_library)

    def _reads(self, use: Use, chain: FieldPath, path: FieldPath) -> bool:
        if not chain or any(step not in (other, _ANY) for step, other in zip(chain, path, strict=False)):
            return False
        if len(chain) >= len(path):
            return True
        # It names a mapping around the value. To test that, or give it a name, reads nothing in it.
        action = use[1]
        if not action.prints and action.keyword != "range":
            return False
        is_handed_on = _INCLUDED.search(action.code) and len(chain) < len(path) - 1
        return not is_handed_on or path[len(chain)] in self._wording.mentions([use]).words

    def _foreign_use(self, use: Use, own: Collection[Use], seen: set[str]) -> Template | None:
        """A helper's action is read wherever the helper is included."""
        template, action = use
        helper = template.scope_at(action.start).defined_name
        if helper is None:
            return None if use in own else template
        if helper in seen:
            return None
        seen.add(helper)
        if use in own:
            return self.other_caller(helper)
        return next(filter(None, (self._foreign_use(caller, own, seen) for caller in self._callers[helper])), None)

    @cached_property
    def _callers(self) -> defaultdict[str, list[Use]]:
        found = defaultdict(list)
        for template in (each for _, chart in self._source.charts[0].walk() for each in _templates(chart)):
            for action in template.actions:
                for name in _INCLUDED.findall(action.code):
                    found[name].append((template, action))
        return found


def _templates(chart: Chart) -> Iterator[Template]:
    """A value can hold a template too, which `tpl` runs."""
    return (chart.template(name) for name in chart.files if name.startswith("templates/") or name == "values.yaml")


def _chains_by_action(template: Template) -> Iterator[tuple[Action, list[FieldPath]]]:
    """The paths below `.Values` that each action names, also through variables and the dot."""
    variables: dict[str, list[FieldPath]] = {}
    dots: dict[Action, list[FieldPath]] = {}
    for action in template.actions:
        heads = (head for scope in template.scope_at(action.start).chain() for head in scope.heads[:1])
        dot = next((dots[head] for head in heads if head in dots), [])
        bound = _BOUND.match(action.code)
        chains = list(_chains(action.code[bound.end() if bound else 0 :], dot, variables))
        yield action, chains
        meanings = [(*chain, _ANY) if action.keyword == "range" else chain for chain in chains[:_MOST_MEANINGS]]
        if bound:
            variables[bound[1]] = meanings
        if action.keyword in ("with", "range"):
            dots[action] = meanings


def _chains(code: str, dot: list[FieldPath], variables: dict[str, list[FieldPath]]) -> Iterator[FieldPath]:
    for operand in _OPERAND.finditer(code):
        if operand["head"] is None:
            continue
        steps = re.findall(r"\w+", operand["steps"])
        if code[: operand.start()].rstrip().endswith(("index", "get", "hasKey")):
            steps += re.findall(r'"([^"]+)"', operand["keys"])
        if "Values" in steps:
            yield tuple(steps[steps.index("Values") + 1 :])
        else:
            yield from ((*root, *steps) for root in (variables.get(operand["head"], ()) if operand["head"] else dot))
