"""Tells the refusals that one more value would mend. Invented values are the fewest, and users give all they need."""

import re
from collections.abc import Iterator, Sequence

from bot.render.helm.outline import Outline
from bot.render.helm.template import Action, Template
from rules.engine.finding import Finding
from rules.engine.invented import Setting
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import FieldPath, dig, mapping_at

# The API server's words for a value that is wrong by itself. Any other refusal may be of two fields together.
_ALONE = lazy_pattern(
    r"Required value|Unsupported value|Too (long|many)|regex|regular expression|\bvalid\b|no more than \d|non-negative"
    r"|must (consist|contain|start|not (contain|start))|(between|than|equal to) -?\d|absolute path|failed to create"
)
_RIVALS = lazy_pattern(r"more than (1|one) |\bboth\b|only one|exactly one|mutually exclusive|[Dd]uplicate (value|entr)")
_CHAIN = lazy_pattern(r"(?:\.\w+)+")
_NO_VALUES = ("Release", "Chart", "Capabilities", "Template", "Files")


class Companions:
    def __init__(self, outline: Outline, settings: Sequence[Setting]) -> None:
        self._outline = outline
        self._paths = ["".join(f".{step}" for step in each.path) for each in settings]

    def may_mend(self, finding: Finding) -> bool:
        """Whether two fields clash, and a value that was not invented decides one of them."""
        field, error = self._outline.present(finding.field), finding.error
        if "not declared in schema" in error or "unknown field" in error:
            return any(map(self._names_invented, self._chains(self._printing(("kind",))))) and self._is_optional(field)
        if _RIVALS.search(error):
            return any(map(self._is_optional, self._rivals(field)))
        if _ALONE.search(error):
            return False
        parties = (field, *self._named(field, error))
        return any(self._is_optional(it) or self._is_chosen(it) for it in parties)

    def _rivals(self, field: FieldPath) -> Iterator[FieldPath]:
        """The keys in and beside it, and the items of its list that hold the same."""
        data = self._outline.data
        for holder in field, field[:-1]:
            yield from ((*holder, key) for key in mapping_at(data, *holder))
        if depth := max((depth for depth, step in enumerate(field) if isinstance(step, int)), default=0):
            items = ((*field[:depth], index) for index in range(len(dig(data, *field[:depth]))))
            yield from (item for item in items if dig(data, *item, *field[depth + 1 :]) == dig(data, *field))

    def _named(self, field: FieldPath, error: str) -> Iterator[FieldPath]:
        data = self._outline.data
        keys = {*re.findall(r"\w+", error.partition(": ")[2]), *["type"] * (dig(data, "kind") == "Service")}
        for depth in range(1, len(field) + 1):
            beside = (key for key in mapping_at(data, *field[:depth]) if key in keys)
            yield from ((*field[:depth], key) for key in beside if (key,) != field[depth : depth + 1])

    def _is_optional(self, field: FieldPath) -> bool:
        """Whether it is copied from the values, or has a condition of its own on other values."""
        along = self._outline.along(field)
        if not along or along[-1][0] != field:
            return bool(along) and not self._outline.literal(field)
        entry = along[-1][1]
        scopes = set(entry.scope.chain()).difference(along[-2][1].scope.chain() if along[1:] else ())
        conditions = (self._chains([(entry.template, head) for head in scope.heads]) for scope in scopes)
        return any(chains and not any(map(self._names_invented, chains)) for chains in conditions)

    def _is_chosen(self, field: FieldPath) -> bool:
        """Whether it prints another value. A helper's name for something is the chart's own."""
        actions = [it for it in self._printing(field) if not it[1].names.helpers]
        return not all(map(self._names_invented, self._chains(actions)))

    def _printing(self, field: FieldPath) -> list[tuple[Template, Action]]:
        entry = self._outline.entry(field)
        if not entry or isinstance(dig(self._outline.data, *field), dict | list):
            return []
        return [(entry.template, action) for action in entry.actions if action.prints]

    def _chains(self, actions: list[tuple[Template, Action]]) -> list[str]:
        """The values that they name, as far as each is spelt out: `.service.type`."""
        found = _CHAIN.findall(re.sub(r'"[^"\n]*"', "", self._outline.build.wording.mentions(actions).text))
        return [it.removeprefix(".Values") for it in found if it.split(".")[1] not in _NO_VALUES and it != ".Values"]

    def _names_invented(self, chain: str) -> bool:
        return any(path.endswith(chain) or chain.startswith(f"{path}.") for path in self._paths)
