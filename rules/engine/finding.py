"""What a rule yields."""

from typing import Any

from rules.engine.fix import Fix
from rules.lib.kube.resource import Resource
from rules.lib.severity import Severity, Side, Witness
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location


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
        fix: Fix | None = None,  # From `safe` or `unsafe`.
        witness: Witness | None = None,
        source_line: str = "",  # For a generated file: the line to put in its source, such as a `+kubebuilder` marker.
        # Findings on one resource with the same batch share a comment and one fix for each tier, whatever their rules.
        batch: str | None = None,
        # The same fault in other places. A generated copy joins the comment of a finding with its topic.
        # Default: the same kind and key, and a name that differs at most by a prefix.
        topic: str | None = None,
        topic_rule: str | None = None,  # The rule whose topic that is, if it is not this one.
        is_copy: bool = False,  # Joins its topic's comment even where the file is not generated.
    ) -> None:
        self.subject, self.field, self.side, self.key, self.severity = subject, field, side, key, severity
        self.message, self.error, self.advice, self.witness = message, error, advice, witness
        self.fix, self.source_line = fix, source_line
        self.batch, self.topic, self.topic_rule, self.is_copy = batch, topic, topic_rule, is_copy

    def but(self, **changes: Any) -> "Finding":
        return Finding(**(vars(self) | changes))
