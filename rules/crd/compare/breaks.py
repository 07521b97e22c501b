"""A break, before it is held against the latest release and joined with its copies."""

from collections.abc import Sequence
from typing import NamedTuple

from rules.engine.finding import Finding, Roundup
from rules.lib.apiserver.definition import Definition
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit

LOSING_DATA = ("crd/field-removed", "crd/type-changed")
NAME_BATCH = "name"  # A new plural or group under the old name is also invalid. One comment tells both.


class Break(NamedTuple):
    rule: str
    version: str  # Empty where it concerns the whole CRD.
    label: str  # The field, if it concerns one.
    aspect: str  # Tells it from other breaks of that field.
    finding: Finding
    edits: Sequence[Edit] = ()  # To the new CRD.
    marker: str = ""  # In the Go type of a generated CRD.
    what: str = ""  # The change, in words.
    is_upstream: bool = False  # It lies in one of Kubernetes' own types.
    roundup: Roundup | None = None
    stands_alone: bool = False  # Not told with other breaks of its field.

    @property
    def key(self) -> tuple[str, str, str]:
        return self.version, self.label, self.aspect

    @property
    def topic(self) -> tuple[str, ...]:
        """The same in every version that has the break, and wherever the changed type is embedded again."""
        return self.rule, *self.label.split(".")[-self._telling_steps :], self.aspect, self.what

    @property
    def may_be_shared(self) -> bool:
        """Whether its topic names a type below `spec` or `status`, which other CRDs of the group may embed too."""
        return self.label.count(".") >= self._telling_steps

    @property
    def _telling_steps(self) -> int:
        """A field and the one that holds it. A CEL rule is on the holder itself."""
        return 1 if self.rule == "crd/cel-rule-added" else 2


def api_name(definition: Definition, version: str = "") -> str:
    """As messages name it: Backup `v1`."""
    kind = definition.kind if definition.kind.isalnum() else code(definition.name)
    return f"{kind} {code(version)}" if version else kind
