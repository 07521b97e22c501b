"""Which parts of a rendered document are written in a template."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from bot.render.helm.build import Build, Output
from bot.render.helm.entry import Entry
from bot.render.helm.key_sites import Site
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import parse
from rules.lib.yaml.fields import FieldPath, dig, has_child


class Stretch(NamedTuple):
    file: SourceFile
    start: int
    end: int


class Outline:
    """The template entries of one document."""

    def __init__(self, build: Build, output: Output) -> None:
        self.build = build
        self.output = output
        self.data = output.document.data
        self._entries: dict[FieldPath, Entry | None] = {}

    @cached_property
    def _marked(self) -> Any:
        return self.build.marked(self.output)

    def present(self, field: FieldPath) -> FieldPath:
        """As much of a path as exists."""
        value = self.data
        for depth, step in enumerate(field):
            if not has_child(value, step):
                return field[:depth]
            value = value[step]
        return field

    def entry(self, field: FieldPath) -> Entry | None:
        """None where the key or item is computed, as by `toYaml`."""
        if field not in self._entries:
            self._entries[field] = self._find(field) if field else None
        return self._entries[field]

    def along(self, field: FieldPath) -> list[tuple[FieldPath, Entry]]:
        """The entries on a path, outermost first."""
        entries = ((field[:depth], self.entry(field[:depth])) for depth in range(1, len(field) + 1))
        return [(path, entry) for path, entry in entries if entry]

    def literal(self, field: FieldPath) -> tuple[FieldPath, Entry] | None:
        """The outermost entry on a path that is plain YAML, with all under it."""
        for path, entry in self.along(field):
            if entry.snippet and list(_values_of(entry.snippet.documents[0].data)) == [dig(self.data, *path)]:
                return path, entry
        return None

    def in_helper(self, field: FieldPath) -> Stretch | None:
        """For `key: {{ include "helper" . }}`, the one place in that helper that spells the value out."""
        entry, value = self.entry(field), dig(self.data, *field)
        if not entry or not isinstance(value, str) or not 3 < len(value) < 200:
            return None
        spelled = re.compile(rf"""(?<![^\s"}}]){re.escape(value)}(?![^\s"{{])""")
        found = [
            Stretch(template.file, *match.span())
            for template, start, end in self.build.wording.included_by(entry.actions)
            if template.file.path in self.build.helm.chart.inputs and not self.output.source.chart.packed_at
            for match in spelled.finditer(template.file.text, start, end)
            if not any(action.keyword for action in template.actions_over(match.start()))
        ]
        return found[0] if len(found) == 1 else None

    def children(self, field: FieldPath) -> list[Entry]:
        """The written keys of a mapping, in order."""
        return [self._entry_at(site) for site in self.build.marks.sites_in(self._marked_at(field))]

    def _marked_at(self, field: FieldPath) -> Any:
        steps = self.build.marks.follow(self._marked, field)
        return (steps[-1].value if steps else self._marked) if len(steps) == len(field) else None

    def _entry_at(self, site: Site, holds_list: bool = False) -> Entry:
        return Entry(site.template, site.offset, holds_list, site.chart.packed_at)

    def _find(self, field: FieldPath) -> Entry | None:
        steps = self.build.marks.follow(self._marked, field)
        if len(steps) < len(field):
            return None
        value = dig(self.data, *field)
        if site := steps[-1].site:
            return self._entry_at(site, isinstance(value, list))
        if isinstance(field[-1], str):
            return None
        if isinstance(value, dict):
            return next((dash for key in self.children(field) if (dash := key.item)), None)
        holder = self.entry(field[:-1])
        return next((item for item in (holder.items if holder else ()) if _reads_as(item, value)), None)


def _values_of(collection: Any) -> Any:
    return collection.values() if isinstance(collection, dict) else collection if isinstance(collection, list) else ()


def _reads_as(item: Entry, value: Any) -> bool:
    start, end = item.value_span
    documents = parse(item.file.text[start:end]).documents
    return not item.actions and bool(documents) and documents[0].data == value
