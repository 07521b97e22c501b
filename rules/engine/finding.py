"""What a rule yields."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rules.engine.fix import Fix
from rules.lib.kube.resource import Resource
from rules.lib.severity import Severity, Side, Witness
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location


class Roundup(NamedTuple):
    """Comments with one title become one, across objects. It tells the weightiest in full and lists the rest."""

    title: str  # Heads that list.
    rank: int = 0  # The lowest leads, among the gravest.


class Grouping(NamedTuple):
    """Which findings are told in one comment. It has no part in a fingerprint."""

    # Findings on one resource that agree in it share a comment, and one patch for each tier, whatever their rules.
    comment_key: str | None = None
    # Names the fault alike wherever it is written, so that a copy joins the comment of the original.
    # Default: the same kind and key, and a name that differs at most by a prefix.
    fault_key: str | None = None
    fault_rule: str | None = None  # The rule that reports the original, if it is not this one.
    is_copy: bool = False  # Counts as a copy even where its file is not generated.
    roundup: Roundup | None = None


class Cause(NamedTuple):
    """Moves a finding whose own line is unchanged to the changed line that brings it."""

    places: Sequence[tuple[Resource, FieldPath]] = ()  # Other fields that take part, likeliest first.
    was: str = ""  # Failing those, a line that has a word which is in `now` and not in `was`.
    now: str = ""


_BY_ITSELF = Grouping()


class Finding:
    """`message` and `advice` are plain text in which backticks mark code. Quote users' values with `code`."""

    def __init__(
        self,
        subject: Resource | Location,  # A location where there is no object: a Dockerfile, a file that does not parse.
        field: FieldPath,
        message: str,  # Names the object and what will break.
        *,
        error: str = "",  # Word for word what users would see.
        advice: str = "",  # What to do.
        severity: Severity | None = None,  # Where it differs from the rule's.
        side: Side = "head",  # "base" where the subject is from `snapshot.before`.
        # Tells this fault from the subject's others, across pushes. Default: the field, with list items by name.
        # A finding on a location must have one, and it never holds a line number.
        key: str | None = None,
        key_before: str | None = None,  # What `key` was, if it names a part of the object that the change renames.
        older_forms: Sequence[str] = (),  # Keys under which an ancestor may have had this fault, written otherwise.
        fix: Fix | None = None,  # From `safe` or `unsafe`.
        witness: Witness | None = None,
        source_line: str = "",  # For a generated file: the line to put in its source, such as a `+kubebuilder` marker.
        grouping: Grouping = _BY_ITSELF,
        cause: Cause | None = None,
        # Fields that read wrongly because of it. Other families' findings in them are its consequences, and go untold.
        explains: Sequence[FieldPath] = (),
    ) -> None:
        self.subject, self.field, self.side, self.severity = subject, field, side, severity
        self.message, self.error, self.advice, self.witness = message, error, advice, witness
        self.fix, self.source_line, self.cause = fix, source_line, cause
        self.key, self.key_before, self.grouping = key, key_before, grouping
        self.explains, self.older_forms = explains, older_forms

    def but(self, **changes: Any) -> "Finding":
        return Finding(**(vars(self) | changes))
