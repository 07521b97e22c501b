"""Whether users can have a set of invented values at all, and whether they can have had it before the change."""

import json
from functools import cached_property

from bot.render.helm.invention.model import Model
from bot.render.helm.invention.state import State
from bot.render.helm.setups import Given, Setup
from rules.engine.invented import Setting
from rules.lib.gotemplate.terms import ANY, overlap
from rules.lib.helm.schema import violations
from rules.lib.kube.source import SourceFile


def is_refused_by_schema(model: Model, setup: Setup, state: State) -> bool:
    """What it says of made-up content does not count: that is never blamed on the chart anyway."""
    if not any(member.chart and member.chart.schema for member in model.usage.members):
        return False
    invented = Given(SourceFile("values.json", json.dumps(dict(setup.further), default=str)))
    fills = [each.path for each in state.settings if each.kind == "fill"]
    found = {it[1:3] for it in violations(model.chart, [*setup.given, invented])}
    found = {it for it in found if not any(len(it[0]) >= len(path) and overlap(it[0], path) for path in fills)}
    return bool(found and found - {it[1:3] for it in violations(model.chart, setup.given)})


class Past:
    def __init__(self, old: Model | None) -> None:
        self._old = old

    def knew(self, setting: Setting) -> bool:
        words = [step for step in setting.path if isinstance(step, str) and step != ANY]
        is_declared = self._old is not None and State(self._old.defaults).at(setting.path) is not None
        # The last two words may have stood under another key.
        is_read = is_declared or all(text in self._text for text in (".".join(words[-2:]), *words[:-2]))
        is_word = setting.kind == "switch" and isinstance(setting.value, str)
        return is_read and not (is_word and not self._knew_word(setting))

    def _knew_word(self, setting: Setting) -> bool:
        """A chart that compares a value knows its own words, and those of Kubernetes, such as `NodePort`."""
        compared = self._old.compared.get(setting.path) if self._old else None
        if compared and not setting.value[:1].isupper():
            return setting.value in compared
        return setting.value in self._text

    @cached_property
    def _text(self) -> str:
        files = (item for _, chart in (self._old.chart.walk() if self._old else ()) for item in chart.files.items())
        return "\n".join(file.text for name, file in files if not name.startswith("crds/"))
