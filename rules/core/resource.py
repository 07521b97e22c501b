"""Kubernetes objects, and the units in which they are installed."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from rules.core.edits import Edit
from rules.core.fields import FieldPath, string_at
from rules.core.text import Location, Patch


class Origin(Protocol):
    """Where a resource's values were written. The pipeline asks it; rules never do."""

    def locate(self, field: FieldPath) -> Location:
        """The lines that gave a field its value. For an absent field, those of its nearest parent."""

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        """Changes to the source that may carry out the edits, best first. Each is verified before use."""


@runtime_checkable
class Conditional(Protocol):
    """An origin whose source also gives objects that were not rendered."""

    def conditions(self, edits: Sequence[Edit], patch: Patch) -> Iterator[str]:
        """What must hold for one of its patches to be right for those too. Sentences that start with "Only if"."""


class Resource:
    """One object as the cluster would receive it."""

    def __init__(self, data: dict[str, Any], path: str, origin: Origin, written_name: str | None = None) -> None:
        """`path` is the file that declares it; `written_name` its name there, before any prefix."""
        self.data = data
        self.path = path
        self.origin = origin
        self.api_version = string_at(data, "apiVersion")
        self.group, _, self.version = self.api_version.rpartition("/")
        self.kind = string_at(data, "kind")
        self.name = string_at(data, "metadata", "name") or string_at(data, "metadata", "generateName")
        self.namespace = string_at(data, "metadata", "namespace")
        self.written_name = self.name if written_name is None else written_name
        self.is_dormant = False  # In a template that was not rendered. Only `apiVersion` and `kind` are known.

    @property
    def identity(self) -> tuple[str, str]:
        """What makes it the same object in the old and the new tree."""
        if self.kind == "ClusterServiceVersion":
            return self.kind, re.split(r"[.-]v?\d+\.\d", self.written_name, maxsplit=1)[0]
        return self.kind, self.written_name

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} in {self.path}>"


UnitKind = Literal["plain", "bundle", "chart", "kustomization"]
UnitKey = tuple[str, str, str]
Installer = Literal["helm", "kubectl", "argocd", "flux", "olm"]

_INSTALLERS: dict[UnitKind, Installer] = {"chart": "helm", "bundle": "olm"}


class Gap(NamedTuple):
    """Something that was not seen: a remote base, a missing dependency, a file past a limit."""

    path: str
    reason: str


class Failure(NamedTuple):
    """Why a unit did not render, in the tool's words, at the line that the tool names."""

    location: Location
    error: str
    unparsable: bool = False  # The tool ran, but what it wrote is not YAML.


class Unit:
    def __init__(
        self,
        kind: UnitKind,
        path: str,  # Its folder, "" at the root. For a bundle, the folder that holds the CSV.
        resources: Sequence[Resource] = (),
        variant: str = "",  # The extra values file that a chart was rendered with.
        *,
        entry: str = "",  # The `Chart.yaml` or kustomization file that makes the folder a unit.
        inputs: frozenset[str] = frozenset(),  # The files that a kustomization was built from.
        failure: Failure | None = None,
    ) -> None:
        self.kind, self.path, self.variant = kind, path, variant
        self.entry, self.inputs, self.failure = entry, inputs, failure
        self.installer = _INSTALLERS.get(kind, "kubectl")
        self.is_built = False  # Whether helm or kustomize gave its objects. Without them, those are only made out.
        self.resources = list(resources)
        self.gaps: list[Gap] = []
        self.dormant: list[Resource] = []
        self.optional: set[Resource] = set()  # Those of `resources` that its values leave off.
        self.created_once: set[Resource] = set()  # Those in a chart's `crds/`, which Helm never updates or deletes.
        self.repeated_keys: list[tuple[Resource, FieldPath]] = []  # In rendered output.

    @property
    def key(self) -> UnitKey:
        return self.kind, self.path, self.variant

    @property
    def is_whole(self) -> bool:
        """Whether an object that it lacks is absent, and not just unseen. Plain files never show all."""
        return (self.is_built or self.kind == "bundle") and not (self.gaps or self.failure)

    def hides_more_than(self, other: "Unit") -> bool:
        """Whether it may hold, unseen, what the same unit shows on the other side of the change."""
        if (self.failure and not other.failure) or (other.is_built and not self.is_built):
            return True
        return not {gap.reason for gap in self.gaps} <= {gap.reason for gap in other.gaps}
