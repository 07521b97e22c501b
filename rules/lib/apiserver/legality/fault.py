"""One reason for which the API server refuses a CRD."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath


class Fault(NamedTuple):
    field: FieldPath  # In the CRD, as written.
    path: str  # As the server names that field. Empty where the complaint names it.
    complaint: str
    advice: str = ""
    edits: Sequence[Edit] = ()
    strict_only: bool = False  # Without strict field validation, the field is dropped with a warning.

    @property
    def text(self) -> str:
        return f"{self.path}: {self.complaint}" if self.path else self.complaint
