"""Flux's `postBuild`: fills in the variables whose values the files show, and leaves the others as placeholders."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.render.installers.views import with_strings
from rules.engine.lifetime import has_mark
from rules.engine.unit import Unit
from rules.lib.kube.located import Located
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.resource import Origin, Resource
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.document import parse
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, dig
from rules.lib.yaml.text import Location, Patch

_VARIABLE = lazy_pattern(r"(?<!\$)\$\{([A-Za-z_]\w*)(?::?[=-]([^${}]*))?\}")
_DISABLED = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}


class Variables(NamedTuple):
    known: Mapping[str, Located]
    is_complete: bool  # No Secret or unseen ConfigMap may hold more, so defaults hold.

    def filled_in(self, resource: Resource, data: Any) -> Any:
        is_off = not (self.known or self.is_complete) or has_mark(resource, _DISABLED)
        return data if is_off else with_strings(data, self._text)

    def fill_in(self, unit: Unit) -> None:
        for index, resource in enumerate(unit.resources):
            if (data := self.filled_in(resource, resource.data)) != resource.data:
                origin = _Substituted(resource.origin, resource.data, self)
                unit.resources[index] = Resource(data, resource.path, origin, resource.written_name)

    def _text(self, text: str) -> Any:
        filled = _VARIABLE.sub(self._value, text) if "${" in text else text
        if filled == text or not _VARIABLE.fullmatch(text) or is_placeholder(filled):
            return filled
        # Flux replaces text in YAML that it wrote without quotes, so the value decides the type.
        documents, problem = parse(f"value: {filled}")
        return text if problem or len(documents) != 1 else dig(documents[0].data, "value")

    def _value(self, variable: re.Match[str]) -> str:
        name, default = variable.groups()
        if name in self.known and (self.known[name].value or default is None):
            return str(self.known[name].value).replace("\n", "")
        return default if default is not None and self.is_complete else variable[0]


class _Substituted(NamedTuple):
    inner: Origin
    written: Any
    variables: Variables

    def locate(self, field: FieldPath) -> Location:
        variable = self._variable(field)
        return variable.location if variable else self.inner.locate(field)

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        """Other objects may share a variable, so neither it nor its use is edited."""
        if not any(self._variable(edit.field) for edit in edits):
            yield from self.inner.patches(edits)

    def _variable(self, field: FieldPath) -> Located | None:
        text = dig(self.written, *field)
        variable = _VARIABLE.fullmatch(text) if isinstance(text, str) else None
        return self.variables.known.get(variable[1]) if variable else None
