"""Kubernetes objects, and where their values were written."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Protocol, TypeVar, cast, runtime_checkable

from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, string_at
from rules.lib.yaml.text import Location, Patch

T = TypeVar("T")


class Printing(tuple[str | int, ...]):
    """The path of a field whose key, quotes or indentation are at fault. A template gives those, and not its values."""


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


@runtime_checkable
class Templated(Protocol):
    """An origin that computes values."""

    def code_behind(self, field: FieldPath) -> str:
        """The template actions that print a field or decide whether it is printed, with the helpers that they use."""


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
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, compute: Callable[[], T]) -> T:
        """For what follows from its data and `key` alone. The rounds that verify patches share unchanged objects."""
        if key not in self._kept:
            self._kept[key] = compute()
        return cast(T, self._kept[key])

    @property
    def identity(self) -> tuple[str, str]:
        """What makes it the same object in the old and the new tree."""
        if self.kind == "ClusterServiceVersion":
            return self.kind, re.split(r"[.-]v?\d+\.\d", self.written_name, maxsplit=1)[0]
        return self.kind, self.written_name

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} in {self.path}>"


def named(resource: Resource) -> str:
    """A resource as messages name it: Deployment `web`."""
    kind = resource.kind if resource.kind.isalnum() else code(resource.kind)
    return f"{kind} {code(resource.name)}" if resource.name else kind
