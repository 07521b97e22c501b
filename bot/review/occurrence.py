"""A finding together with its rule, its identity and its place."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from bot.review.result import UnsafeFix
from rules.engine.finding import Finding
from rules.engine.registry import Rule
from rules.engine.settings import Standing
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import Resource
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import stable_name
from rules.lib.yaml.text import Location, Patch


class Source(NamedTuple):
    """The line of Go, or of a CSV in `config/`, from which the place of a finding is generated."""

    location: Location  # On the finding's side, unless `is_deleted`.
    is_touched: bool  # Whether the change has its file, so that a comment can stand there.
    covered_at: list[Location]  # The lines of the new tree on which an ignore comment excuses it.
    patch: Callable[[Resource, Sequence[Edit]], Patch]  # What generates the edits to a resource. Empty if nothing does.
    command: str = "make manifests"
    is_deleted: bool = False  # The fault is that this line of the old tree is gone.


class Occurrence:
    def __init__(self, rule: Rule, finding: Finding, snapshot: Snapshot) -> None:
        self.rule = rule
        self.finding = finding
        self.snapshot = snapshot.before if finding.side == "base" and snapshot.before else snapshot
        self.resource = finding.subject if isinstance(finding.subject, Resource) else None
        self.path = finding.subject.path  # The file that declares the subject.
        self.severity = finding.severity or rule.severity
        self.unit = self.snapshot.unit_of(self.resource) if self.resource else None
        self.object = self.resource.identity if self.resource else ("", "")
        self.key = finding.key or (stable_name(self.resource.data, finding.field) if self.resource else "")
        # What makes it the same fault, whatever its file and line.
        self.identity = rule.id, self.object, self.key
        self.batch = (self.resource, finding.grouping.comment_key) if finding.grouping.comment_key else self
        self.standing: Standing = "installed"
        self.source: Source | None = None
        self.fix: Patch = ()
        self.unsafe_fix: UnsafeFix | None = None

    @property
    def edits(self) -> Mapping[Resource, Sequence[Edit]]:
        """What its rule proposes."""
        wanted = self.finding.fix.edits if self.finding.fix else ()
        return wanted if isinstance(wanted, Mapping) else {self.resource: wanted} if self.resource and wanted else {}

    @property
    def fault(self) -> Hashable:
        """What a copy's finding has in common with the original's."""
        grouping = self.finding.grouping
        project = self.snapshot.repository.project(self.path)
        return project, grouping.fault_rule or self.rule.id, grouping.fault_key or (self.object[0], self.key)

    def may_be_named_after(self, source: "Occurrence") -> bool:
        """A render adds a prefix to the name in its source, or has another release's name in place of the chart's."""
        name, own = self.object[1], source.object[1]
        if source.unit and source.unit.kind == "chart":
            from bot.render.helm.setups import RELEASE_NAME

            own = own.removeprefix(RELEASE_NAME).removeprefix("-")
        return name.endswith(own)

    @cached_property
    def location(self) -> Location:
        """In a chart this costs a render, so it is asked for as late as can be."""
        subject, field, cause = self.finding.subject, self.finding.field, self.finding.cause
        if not isinstance(subject, Resource):
            return subject
        if cause and self.snapshot.before:
            from bot.review.causes import cause_of

            return cause_of(cause, subject, field, self.snapshot)
        return subject.origin.locate(field)
