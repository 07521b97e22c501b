"""What a review comes to. Plain data, so that it can leave the process that read the files."""

from typing import Any, Literal, NamedTuple

from rules.engine.unit import Gap, UnitKind
from rules.lib.severity import Severity, Side, Witness
from rules.lib.yaml.text import Location, Patch

IDENTITY_DIGITS = 12

Outcome = Literal["not read", "not run", "finding dropped", "severity changed", "patch dropped", "patch unsafe"]
HowChanged = Literal["added", "removed", "changed"]


class UnsafeFix(NamedTuple):
    """A verified patch that the files do not show to be harmless."""

    condition: str  # What must hold for it to be right. Plain text in which backticks mark code.
    edits: Patch


class Reported(NamedTuple):
    """A new finding, placed in a file. `message` and `advice` are plain text in which backticks mark code."""

    rule: str
    severity: Severity
    location: Location  # All the lines of the field, which may be many. On the base side, in the old file.
    side: Side
    kind: str  # Of the object; empty where there is none.
    name: str
    message: str
    # Hexadecimal, unique in its report, the same from push to push. The first `IDENTITY_DIGITS` stand for
    # the rule, object and field, and so also outlast a move to another file.
    fingerprint: str
    error: str = ""  # Word for word what users would see.
    advice: str = ""
    source_line: str = ""  # The line to put in the source of a generated file.
    fix: Patch = ()  # Verified, and safe.
    unsafe_fix: UnsafeFix | None = None  # Never beside `fix`.
    witness: Witness | None = None
    excerpt: str = ""  # The first lines of the location.
    fails: bool = False  # Whether it is at or above `failOn` for its path.
    substance: str = ""  # A digest of its values. Unlike the fingerprint, it changes when they do.
    values: dict[str, Any] | None = None  # A chart's, beyond its defaults, under which the fault shows.
    command: str = ""  # It renders the chart with those.


class Comment(NamedTuple):
    """Findings that are told together. It stands where its first finding does."""

    findings: tuple[Reported, ...]  # Each with its own message, gravest first.
    copies: tuple[Reported, ...] = ()  # The same faults in other places, only listed.
    fix: Patch = ()  # One patch for all of `findings` that have a fix.
    roundup: str = ""  # If it gathers many with one cause: the title under which all but the first are listed.

    @property
    def lead(self) -> Reported:
        return self.findings[0]

    @property
    def is_quiet(self) -> bool:
        """Notices are listed, and not posted."""
        return all(finding.severity == "notice" for finding in self.findings)

    @property
    def unsafe_fixes(self) -> list[UnsafeFix]:
        """Each stands alone, against the file as it is."""
        return list(dict.fromkeys(finding.unsafe_fix for finding in self.findings if finding.unsafe_fix))

    @property
    def unsafe_fix(self) -> UnsafeFix | None:
        return next(iter(self.unsafe_fixes), None)


class Skipped(NamedTuple):
    path: str
    reason: str
    fails: bool = False  # Under `failOnSkipped`.


class AddedIgnore(NamedTuple):
    """An ignore comment that the change adds."""

    location: Location
    rules: tuple[str, ...]
    reason: str


class ReviewedUnit(NamedTuple):
    """A unit of the new tree that the rules were given."""

    kind: UnitKind
    path: str
    variant: str
    objects: int
    gaps: tuple[Gap, ...] = ()


class ChangedField(NamedTuple):
    """Each value is JSON, cut short, and None where the field is absent. A Secret's are never here."""

    path: str
    old: str | None
    new: str | None


class ChangedObject(NamedTuple):
    """An object that differs once rendered."""

    unit: str  # Its folder.
    unit_kind: UnitKind
    variant: str
    kind: str
    namespace: str
    name: str
    change: HowChanged
    fields: tuple[ChangedField, ...] = ()
    has_more: bool = False  # Further fields differ.


class Decision(NamedTuple):
    """Why something is not in the report, or not as its rule gave it."""

    outcome: Outcome
    subject: str  # A file, a rule, or a finding with its place.
    reason: str


class Report(NamedTuple):
    comments: tuple[Comment, ...] = ()  # Gravest first, then by place. Each finding is in exactly one.
    skipped: tuple[Skipped, ...] = ()  # Only what the change touches.
    added_ignores: tuple[AddedIgnore, ...] = ()
    changes_config: bool = False
    config_problem: str = ""  # What is wrong with the configuration file as the change leaves it.
    reviewed: tuple[ReviewedUnit, ...] = ()
    decisions: tuple[Decision, ...] = ()  # Only where the review was asked to explain itself.
    changes: tuple[ChangedObject, ...] | None = None  # None where there is no old tree.
    notes: tuple[str, ...] = ()  # On how far the review looked. Plain text in which backticks mark code.

    @property
    def findings(self) -> list[Reported]:
        findings = [finding for comment in self.comments for finding in (*comment.findings, *comment.copies)]
        return sorted(findings, key=lambda finding: (finding.location, finding.rule))

    @property
    def to_fix(self) -> list[Reported]:
        """What `--fix` may touch. Notices, and so fixtures, are often meant to be as they are."""
        return [finding for finding in self.findings if finding.severity != "notice"]

    @property
    def fails(self) -> bool:
        causes: tuple[Reported | Skipped, ...] = (*self.findings, *self.skipped)
        return bool(self.config_problem) or any(cause.fails for cause in causes)
