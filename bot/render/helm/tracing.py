"""Traces a rendered field to the place in a values file that it came from, or would come from."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from typing import Any

from bot.render.helm.build import PROBE
from bot.render.helm.entry import Entry
from bot.render.helm.outline import Outline
from bot.render.helm.template import Action, Template
from bot.render.helm.values import Value, Values, last_key
from bot.render.helm.wording import Mentions, conditions_at
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import FieldPath, dig, mapping_at

_MOST_CHILDREN_TRIED = 4
_CONTEXT_REFERENCE = lazy_pattern(r"\.Values((?:\.\w++)+)")


class Tracer:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._build, self._output = outline.build, outline.output
        self._data = outline.data
        self._traced: dict[FieldPath, Value | None] = {}

    @property
    def values(self) -> Values:
        return self._build.values(self._output.source)

    def value_of(self, field: FieldPath) -> Value | None:
        present = self._outline.present(field)
        if self._outline.literal(present):
            return None
        if present and (home := self._trace(present)):
            return home.below(*field[len(present) :])
        if "securityContext" in field:
            context = field[: field.index("securityContext") + 1]
            if not dig(self._data, *context) and (home := self._empty_context(context)):
                return home.below(*field[len(context) :])
        return None

    def mentions(self, entry: Entry, with_conditions: bool = True) -> Mentions:
        """What an entry's own actions name, and the blocks and the `include` that lead to it."""
        own = [(entry.template, action) for action in entry.actions]
        around = [*conditions_at(entry.template, entry.start), *self._calls_of(entry)] if with_conditions else []
        return self._build.wording.mentions([*own, *around])

    def _calls_of(self, entry: Entry) -> Iterator[tuple[Template, Action]]:
        template = self._output.source.template
        if helper := entry.scope.defined_name:
            for call in template.actions:
                if f'"{helper}"' in call.code:
                    yield from ((template, call), *conditions_at(template, call.start))

    def _trace(self, field: FieldPath) -> Value | None:
        if field not in self._traced:
            data = dig(self._data, *field)
            is_branch = data and isinstance(data, dict | list)
            self._traced[field] = self._trace_branch(field, data) if is_branch else self._trace_leaf(field, data)
        return self._traced[field]

    def _trace_branch(self, field: FieldPath, data: Any) -> Value | None:
        """A collection is where its content is."""
        steps = list(data if isinstance(data, dict) else range(len(data)))
        if field[-1] != "securityContext" and any(self._outline.entry((*field, step)) for step in steps[:50]):
            return None
        computed = (step for step in steps if not self._outline.entry((*field, step)))
        for step in islice(computed, _MOST_CHILDREN_TRIED):
            child = self._trace((*field, step))
            if child and len(child.path) > 1 and _common_end(child.path, (step,)):
                return child.parent
        return None

    def _trace_leaf(self, field: FieldPath, data: Any) -> Value | None:
        along = self._outline.along(field)
        path, entry = along[-1] if along else ((), None)
        template = self._output.source.template
        if entry:
            mentions = self.mentions(entry)
        else:
            mentions = self._build.wording.mentions((template, action) for action in template.actions)
        candidates: list[tuple[tuple[int, ...], Value]] = []
        if path != field:
            # The key is computed too, so some of the path is copied from the values.
            for value in self.values.leaves.get(last_key(field), ()):
                copied = min(_common_end(value.path, field), len(field) - len(path))
                named = value.path[: len(value.path) - copied] or value.path[:1]
                is_named = mentions.gaps(named)[0] < sum(isinstance(step, str) for step in named)
                if is_named and (_prints_as(value.data, data) or "{{" in str(value.data)):
                    candidates.append((self._rank(value, field, mentions.gaps(named)), value))
        if not candidates and entry:
            candidates = [
                (self._rank(value, field, mentions.gaps(value.path)), value)
                for key in self._printed_words(entry, mentions)
                for value in self.values.leaves.get(key, ())
                if _prints_as(value.data, data) and (path == field or isinstance(field[-1], int))
                if not mentions.gaps(value.path)[0]
            ]
        if not candidates:
            return None
        best = min(rank for rank, _ in candidates)
        return self._decide([value for rank, value in candidates if rank == best], field)

    def _printed_words(self, entry: Entry, mentions: Mentions) -> list[str]:
        """The names that an entry's own value may come from: a condition around it only counts through the dot."""
        own = self.mentions(entry, with_conditions=False)
        uses_dot = re.search(r"(?<![\w)$\"])\.(?![\w\"])", own.text)
        return sorted(mentions.words if uses_dot else own.words)

    def _rank(self, value: Value, field: FieldPath, gaps: tuple[int, int]) -> tuple[int, ...]:
        """Lowest is best: named in the template, equal, and among the same neighbours."""
        differs = not _prints_as(value.data, dig(self._data, *field))
        neighbours = [value.path[:-depth] for depth in (1, 2, 3) if depth < len(value.path)]
        alike = sum(
            Value(value.layer, path).data == dig(self._data, *field[:-depth])
            for depth, path in enumerate(neighbours, 1)
        )
        return *gaps, differs, -alike

    def _decide(self, tied: list[Value], field: FieldPath) -> Value:
        """Equal values under `a | default b`, or in a loop, are told apart by one more render."""
        in_mappings = [value for value in tied if len(value.path) > 1 and all(isinstance(s, str) for s in value.path)]
        if len(tied) > 1 and in_mappings == tied and all(value.path[-1] == field[-1] for value in tied):
            reached = self._reached([value.parent.path for value in tied], field[:-1])
            tied = [value for value in tied if value.parent.path in reached] or tied
        return min(tied, key=lambda value: (value.path[0] == "global", value.path[-1] != field[-1]))

    def _reached(self, paths: Sequence[FieldPath], field: FieldPath) -> list[FieldPath]:
        """Those of the values' mappings whose keys end up in the mapping at a field."""
        keys = mapping_at(self._build.probed(self._output, paths), *field)
        return [path for index, path in enumerate(paths) if f"{PROBE}{index}" in keys]

    def _empty_context(self, context: FieldPath) -> Value | None:
        """The empty or unwritten mapping in the values that would fill a security context."""
        values = self.values
        texts = (file.text for name, file in self._output.source.chart.files.items() if name.startswith("templates/"))
        read = {tuple(found[1:].split(".")) for text in texts for found in _CONTEXT_REFERENCE.findall(text)}
        unwritten = [path for path in read - values.nodes.keys() if len(path) == 1 or path[:-1] in values.nodes]
        empty = [path for path, value in values.nodes.items() if value.data in ({}, None)]
        paths = [
            path
            for path in (*empty, *sorted(unwritten))
            if all(isinstance(step, str) for step in path)
            if _names_context(path[-1:])
            or (_names_context(path[-2:-1]) and path in values.nodes and values.nodes[path].data == {})
        ]
        reached = self._reached(paths, context) if paths else []
        path = min(reached, key=lambda path: (path[0] == "global", -len(path)), default=None)
        return (values.nodes.get(path) or values.to_override(path)) if path else None


def _names_context(path: FieldPath) -> bool:
    return "securitycontext" in last_key(path).lower()


def _common_end(one: FieldPath, other: FieldPath) -> int:
    """How many steps two paths end in alike. List items may have moved."""
    pairs = zip(reversed(one), reversed(other), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1] or all(isinstance(s, int) for s in pair), pairs)))


def _prints_as(written: Any, rendered: Any) -> bool:
    """Quoting may turn a number or a boolean into a string, and back."""
    if written in (None, "") and rendered in (None, ""):
        return True
    return str(written) == str(rendered) or (isinstance(written, bool) and str(written).lower() == rendered)
