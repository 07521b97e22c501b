"""Finds the template line of each key, by rendering again with the key's place written into its name."""

import re
from typing import Any, NamedTuple

from bot.render.helm.chart import Chart, Source
from bot.render.helm.template import Template
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import FieldPath, has_child

MARK = lazy_pattern(r"__mr(\d{1,6})x(\d{1,9})\b")


class Site(NamedTuple):
    """Where a key is written."""

    chart: Chart
    name: str
    offset: int

    @property
    def template(self) -> Template:
        return self.chart.template(self.name)

    def is_in(self, source: Source) -> bool:
        return (self.chart, self.name) == (source.chart, source.name)


class Step(NamedTuple):
    """A value of the marked output. It has a site if its key is written in a template."""

    value: Any
    site: Site | None = None


class Marks:
    """Gives each file of a chart a number, and reads the marks back."""

    def __init__(self, chart: Chart) -> None:
        self._files = [(member, name) for _, member in chart.walk() for name in member.files]
        self._numbers = {file: number for number, file in enumerate(self._files)}

    def marked(self, chart: Chart, name: str, with_helpers: bool) -> str:
        """Without `with_helpers`, only what goes straight to the output: a chart may read its helpers' keys back."""
        file = chart.files[name]
        is_helper_file = name.lower().endswith((".yaml", ".yml", ".tpl")) and "/" in name
        if not (name.startswith("templates/") or (with_helpers and is_helper_file and file.may_hold_manifests)):
            return file.text
        return file.once(_marked, chart.template(name), self._numbers[chart, name], with_helpers)

    def site(self, mark: re.Match[str]) -> Site | None:
        """None for text that only looks like a mark."""
        number, offset = int(mark[1]), int(mark[2])
        if number >= len(self._files):
            return None
        chart, name = self._files[number]
        return Site(chart, name, offset) if offset < len(chart.files[name].text) else None

    def children(self, value: Any, step: str | int) -> list[Step]:
        """A key may be there several times, since marks keep repeated and merged keys apart. The last one counts."""
        found = [Step(value[step])] if has_child(value, step) else []
        if isinstance(value, dict) and isinstance(step, str):
            marks = ((key, MARK.fullmatch(key, len(step))) for key in value if key.startswith(step))
            found += [Step(value[key], self.site(mark)) for key, mark in marks if mark]
        return found

    def follow(self, value: Any, field: FieldPath) -> list[Step]:
        """The values along a path, as far as it goes."""
        if not field:
            return []
        ways = ([child, *self.follow(child.value, field[1:])] for child in reversed(self.children(value, field[0])))
        return max(ways, key=len, default=[])

    def sites_in(self, value: Any) -> list[Site]:
        """Those of a mapping's own keys."""
        marks = map(MARK.search, value) if isinstance(value, dict) else ()
        return [site for mark in marks if mark and (site := self.site(mark))]


def _marked(text: str, template: Template, number: int, with_helpers: bool) -> str:
    pieces, position = [], 0
    for key in template.written_keys():
        if with_helpers or template.scope_at(key.start).defined_name is None:
            pieces += [text[position : key.name_end], f"__mr{number}x{key.start}"]
            position = key.name_end
    return "".join(pieces) + text[position:]
