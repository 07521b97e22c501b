"""A difference between two schemas that may break something, before it is judged."""

import json
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from rules.lib.quoting import code
from rules.lib.severity import Severity, Side
from rules.lib.solver.assignment import Assignment
from rules.lib.solver.shape import Shape
from rules.lib.solver.views import Ref
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath

MOST_LISTED = 5

# How the break shows in a single resource. "words": it does not.
Effect = Literal["refused", "pruned", "defaulted", "update refused", "words"]


class Difference(NamedTuple):
    rule: str
    label: str  # The field, as users write it.
    aspect: str  # Tells it from other changes to that field.
    pair: "Pair"  # The value that it concerns. For a field that comes or goes, the object that holds it.
    breaks: Callable[[Assignment, Ref], bool]  # Whether that value is harmed.
    field: FieldPath  # In the CRD of `side`.
    what: str  # Follows the label in a sentence.
    consequence: str = "resources that are valid today are refused"
    advice: str = ""
    effect: Effect = "refused"
    is_plain: bool = True  # A break unless proved harmless, with or without a witness.
    side: Side = "head"
    severity: Severity | None = None
    edits: Sequence[Edit] = ()
    marker: str = ""  # In the Go type of a generated CRD.
    source_line: str = ""  # What to write there.
    group: str = ""  # Only the first break of a group is told.
    omits: str = ""  # A field of the value that the witness must leave to its default.
    refused_by: FieldPath = ()  # In the new CRD. If given, it is a break only where that refuses a witness.
    is_as_described: bool = False  # A first enum, of just the values that the description lists.
    stands_alone: bool = False  # Probably a slip, which other changes to the field must not bury.

    @property
    def at(self) -> FieldPath:
        return self.pair.at


class Pair(NamedTuple):
    """One place in a resource, under the old and the new schema."""

    old: Shape
    new: Shape
    at: FieldPath
    label: str = ""
    above: "Pair | None" = None

    def label_of(self, step: str) -> str:
        return f"{self.label}{step}" if step == "[]" or not self.label else f"{self.label}.{step}"

    @property
    def declarations(self) -> str:
        """The group of the changes that give a free-form object here a schema."""
        return f"declared in {self.at}"

    def marker(self, name: str) -> str:
        """A slice of a built-in type is marked on its field. A named type, whose comment shows, has its own markers."""
        is_item = self.label.endswith("[]") and not self.label.endswith(("[][]", "*[]"))
        is_scalar = not {"object", "array"} & set(self.new.kinds)
        is_on_the_slice = is_item and is_scalar and "description" not in self.new.schema
        return f"+kubebuilder:validation:{'items:' * is_on_the_slice}{name}"

    def change(
        self, rule: str, aspect: str, breaks: Callable[[Assignment, Ref], bool], field: FieldPath, what: str
    ) -> Difference:
        return Difference(f"crd/{rule}", self.label, aspect, self, breaks, field, what)


def shown(value: Any) -> str:
    return code(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def listed(values: Sequence[Any]) -> str:
    texts = [shown(value) for value in values[:MOST_LISTED]]
    if len(values) > MOST_LISTED:
        texts.append(f"{len(values) - MOST_LISTED} more")
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)
