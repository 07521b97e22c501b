"""Kubernetes objects, and the units in which they are installed."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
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

    @property
    def identity(self) -> tuple[str, str]:
        """What makes it the same object in the old and the new tree."""
        if self.kind == "ClusterServiceVersion":
            return self.kind, re.split(r"[.-]v?\d+\.\d", self.written_name, maxsplit=1)[0]
        return self.kind, self.written_name

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} in {self.path}>"


class Failure(NamedTuple):
    """Why a unit did not render, in the tool's words, at the line that the tool names."""

    location: Location
    error: str
    unparsable: bool = False  # The tool ran, but what it wrote is not YAML.


class Unit:
    """What is installed together."""

    def __init__(
        self,
        kind: Literal["plain", "bundle", "chart", "kustomization"],
        path: str,  # Its folder, "" at the root. For a bundle, the folder that holds the CSV.
        resources: Sequence[Resource] = (),
        variant: str = "",  # The extra values file that a chart was rendered with.
        *,
        inputs: frozenset[str] = frozenset(),  # The files that a kustomization was built from.
        failure: Failure | None = None,
    ) -> None:
        self.kind, self.path, self.variant, self.inputs, self.failure = kind, path, variant, inputs, failure
        self.resources = list(resources)
        # Objects that a chart holds but did not render. Only `apiVersion` and `kind` are known.
        self.dormant: list[Resource] = []
        self.repeated_keys: list[tuple[Resource, FieldPath]] = []  # In rendered output.

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.path, self.variant

    def holding(self, resources: list[Resource]) -> "Unit":
        unit = copy(self)
        unit.resources = resources
        return unit
