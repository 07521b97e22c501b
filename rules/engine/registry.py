"""Rules register here, each with its explanation. A module in a family's folder is found by itself."""

import importlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from types import MappingProxyType, ModuleType
from typing import Literal, NamedTuple

import rules
from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.severity import Severity

Check = Callable[[Snapshot], Iterable[Finding]]


class Example(NamedTuple):
    """A file that the rule reports, and the same file mended. The tests run both."""

    wrong: str
    right: str
    path: str = "deploy/app.yaml"
    old: str | None = None  # The file before the change, for a rule that compares.
    beside: Mapping[str, str] = MappingProxyType({})  # Other files that it needs, the same before and after.
    patch: Literal["safe", "unsafe"] | None = None  # The tier of the patch that `wrong` gets.


class Rule(NamedTuple):
    id: str
    severity: Severity
    summary: str
    what: str
    why: str
    example: Example
    sources: Sequence[str]
    check: Check
    patch: str = ""  # When its patch is safe. Empty for a rule that has none.


_registered: dict[str, Rule] = {}


def rule(
    id: str,
    severity: Severity,
    *,
    summary: str,
    what: str,
    why: str,
    example: Example,
    sources: Sequence[str],
    patch: str = "",
) -> Callable[[Check], Check]:
    """`summary` is one line, `what`, `why` and `patch` are Markdown, and `sources` are addresses or Markdown."""

    def register(check: Check) -> Check:
        _registered[id] = Rule(id, severity, summary, what, why, example, sources, check, patch)
        return check

    return register


@cache
def all_rules() -> Mapping[str, Rule]:
    return {rule.id: rule for family in _families() for rule in _rules_of(family)}


def rules_for(*snapshots: Snapshot) -> list[Rule]:
    """Leaves out, and does not import, a family whose `concerns` says that it has nothing to look at in any."""
    families = (it for it in _families() if not hasattr(it, "concerns") or any(map(it.concerns, snapshots)))
    return [rule for family in families for rule in _rules_of(family)]


@cache
def _families() -> list[ModuleType]:
    names = (name for name in _public_names(rules) if name.isidentifier() and name not in ("engine", "lib"))
    return [importlib.import_module(f"rules.{name}") for name in names]


@cache
def _rules_of(family: ModuleType) -> list[Rule]:
    """Imports the modules directly in a family. Code in a folder below loads only when a rule asks for it."""
    for name in _public_names(family):
        if name.endswith(".py"):
            importlib.import_module(f"{family.__name__}.{name.removesuffix('.py')}")
    return [_registered[id] for id in sorted(_registered) if family.__name__ == f"rules.{id.partition('/')[0]}"]


def _public_names(package: ModuleType) -> list[str]:
    return sorted(name for name in os.listdir(package.__path__[0]) if not name.startswith(("_", ".")))
