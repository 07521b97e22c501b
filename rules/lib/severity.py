"""How grave a break is, which side of a change shows it, and what proves it."""

from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "notice"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "notice")
Side = Literal["head", "base"]


class Witness(NamedTuple):
    """A resource that works today and not after the merge, and the command that shows it."""

    resource: dict[str, Any]
    command: str
