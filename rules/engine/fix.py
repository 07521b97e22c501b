"""What a rule proposes against its finding, and whether that can harm."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rules.lib.kube.resource import Resource
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.text import Patch

# To the finding's subject, or to any resources of the new tree.
Edits = Sequence[Edit] | Mapping[Resource, Sequence[Edit]]


class Fix(NamedTuple):
    """Made with `safe` or `unsafe`, so that no rule can leave the question open."""

    edits: Edits
    condition: str  # One sentence: what must hold for it to be right. Empty where the files show that it is harmless.
    lines: Patch = ()  # In place of `edits`, for a file that is not YAML.


def safe(edits: Edits = (), *, lines: Patch = ()) -> Fix | None:
    """The files show that whatever ran before still runs."""
    return Fix(edits, "", lines) if edits or lines else None


def unsafe(edits: Edits = (), *, lines: Patch = (), condition: str) -> Fix | None:
    """`condition` is a sentence that starts with "Only if"."""
    return Fix(edits, condition, lines) if edits or lines else None
