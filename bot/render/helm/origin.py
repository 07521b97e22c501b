"""Where a rendered object's values were written. Nothing is rendered again until that is asked."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from bot.render.helm.build import Build, Output
from bot.render.helm.entry import Entry
from bot.render.helm.outline import Outline
from bot.render.helm.template import Action, Template
from bot.render.helm.tracing import Tracer
from bot.render.helm.values import Value
from rules.lib.kube.resource import Printing
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, dig, string_at
from rules.lib.yaml.text import Location, Patch


class Suspects(NamedTuple):
    """What tells the cause of a finding from the other lines that take part in it."""

    touched: frozenset[str]
    before: Build | None  # The same unit on the old side.


class Rendered:
    def __init__(self, build: Build, output: Output, root: FieldPath, suspects: Suspects) -> None:
        """`root` is the object's place in its document."""
        self._build = build
        self._output = output
        self._root = root
        self._suspects = suspects

    @cached_property
    def outline(self) -> Outline:
        return Outline(self._build, self._output)

    @cached_property
    def _tracer(self) -> Tracer:
        return Tracer(self.outline)

    def locate(self, field: FieldPath) -> Location:
        is_about_printing, field = isinstance(field, Printing), (*self._root, *field)
        if self.outline.present(field) == self._root:
            field = (*self._root, "kind")
        present = self.outline.present(field)
        in_template = self._in_template(present)
        if is_about_printing and self.outline.entry(field) and in_template.path in self._suspects.touched:
            return in_template
        if (value := self._tracer.value_of(field)) and (
            present == field or self._is_place_for_absent(value, field, present)
        ):
            return in_template if self._is_bystander(value, field, in_template) else value.location
        switch = self._switch(present) if in_template.path not in self._suspects.touched else None
        return switch.location if switch else in_template

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        from bot.render.helm.patching import candidate_patches

        return candidate_patches(self.outline, self._tracer, self._rooted(edits))

    def conditions(self, edits: Sequence[Edit], patch: Patch) -> Iterator[str]:
        from bot.render.helm.hazards import conditions

        return conditions(self.outline, self._tracer, self._rooted(edits), patch)

    def code_behind(self, field: FieldPath) -> str:
        """A template that prints the same with other values is not rendered again to learn it."""
        output, known = self._output, self._build.helm.chart.memo.setdefault("code behind", {})
        data = dig(output.document.data, *self._root)
        key = output.source_name, string_at(data, "kind"), output.ordinal, field, repr(dig(data, *field))
        if key not in known:
            known[key] = self._code_behind(field)
        return str(known[key])

    def _code_behind(self, field: FieldPath) -> str:
        field = self.outline.present((*self._root, *field))
        along, template = self.outline.along(field), self._output.source.template
        if along:
            mentions = self._tracer.mentions(along[-1][1])
        else:
            mentions = self._build.wording.mentions((template, action) for action in template.actions)
        # A value may be a template itself, which `tpl` renders.
        leaves = (value for word in mentions.words for value in self._tracer.values.leaves.get(word, ()))
        inner = (str(it.data) for it in leaves if "{{" in str(it.data) and not mentions.gaps(it.path)[0])
        return "\n".join([mentions.text, *inner])

    def _rooted(self, edits: Sequence[Edit]) -> list[Edit]:
        return [edit._replace(field=(*self._root, *edit.field)) for edit in edits]

    def _in_template(self, field: FieldPath) -> Location:
        if literal := self.outline.literal(field):
            path, entry = literal
            assert entry.snippet
            document = entry.snippet.documents[0]
            span = document.span((0 if entry.is_item else path[-1], *field[len(path) :]))
            return entry.packed_at or entry.snippet.location(*span)
        if along := self.outline.along(field):
            entry = along[-1][1]
            if printed := self.outline.in_helper(field):
                return printed.file.location(printed.start, printed.end)
            if along[-1][0] == field[:-1] and not entry.packed_at and (paster := self._paster(entry, field[:-1])):
                return entry.file.location(paster.start, paster.end)
            return entry.location
        return self._kind_line()

    def _paster(self, entry: Entry, field: FieldPath) -> Action | None:
        """The one action that adds keys to a mapping whose others are written."""
        columns = {child.column for child in self.outline.children(field) if child.file is entry.file}
        pasters = [it for it in entry.actions if any(re.search(rf"indent {n}\b", it.code) for n in columns)]
        return pasters[0] if len(pasters) == 1 else None

    def _kind_line(self) -> Location:
        """All that can be said of an object that is computed whole."""
        source, kind = self._output.source, re.escape(string_at(self.outline.data, "kind"))
        written = re.search(rf"""(?m)^kind:[ "']*{kind}\b""", source.file.text)
        start = written.start() if written else next((a.start for a in source.template.actions if a.prints), 0)
        return source.at_line(source.file.line_of(start))

    def _is_bystander(self, value: Value, field: FieldPath, in_template: Location) -> bool:
        """Whether a changed template already printed this unchanged value, so that the cause lies in that template."""
        touched, before, entry = *self._suspects, self.outline.entry(field)
        old = before and before.helm.chart.find(self._output.source_name)
        if not (old and entry) or value.layer.file.path in touched or in_template.path not in touched:
            return False
        return entry.file.lines(entry.line) in old.file.text

    def _is_place_for_absent(self, value: Value, field: FieldPath, present: FieldPath) -> bool:
        """A field that both a template and the values could give goes to the file that changed."""
        if not self.outline.entry(present):
            return True
        below_holder = len(field) - len(present) - (field[len(present)] == "securityContext")
        holder = Value(value.layer, value.path[: len(value.path) - below_holder])
        touched = self._suspects.touched
        if not holder.exists:
            return self._output.source.file.path not in touched and holder.path in (self._old_values or ())
        return value.layer.file.path in touched or self._output.source.file.path not in touched

    @cached_property
    def _old_values(self) -> dict[FieldPath, Value] | None:
        """None if the template is new."""
        before = self._suspects.before
        old_source = before and before.helm.chart.find(self._output.source_name)
        return before.values(old_source).nodes if before and old_source else None

    def _switch(self, field: FieldPath) -> Value | None:
        """The changed value that made an unchanged template print a field, or that is a part of its text."""
        old, along = self._old_values, self.outline.along(field)
        if old is None or not along:
            return None
        entry = along[-1][1]
        own = self._tracer.mentions(entry, with_conditions=False)
        is_scalar = not isinstance(dig(self.outline.data, *field), dict | list)
        for mentions in [own] * is_scalar + [
            self._build.wording.mentions([head]) for head in self._own_conditions(entry)
        ]:
            for word in sorted(mentions.words):
                for value in self._tracer.values.leaves.get(word, ()):
                    is_changed = value.path not in old or old[value.path].data != value.data
                    if is_changed and mentions.gaps(value.path) == (0, 0):
                        return value
        return None

    def _own_conditions(self, entry: Entry) -> list[tuple[Template, Action]]:
        """Those around a field but not around the whole object, innermost first."""
        kind = self.outline.entry((*self._root, "kind"))
        shared = set(kind.scope.chain()) if kind else set()
        return [(entry.template, head) for scope in entry.scope.chain() if scope not in shared for head in scope.heads]
