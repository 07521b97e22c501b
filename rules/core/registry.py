"""Rules register here, each with its explanation. A module in a family's folder is found by itself."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

import rules
from rules.core.finding import Finding, Severity
from rules.core.snapshot import Snapshot

Check = Callable[[Snapshot], Iterable[Finding]]


class Example(NamedTuple):
    """A file that the rule reports, and the same file mended. The tests run both."""

    wrong: str
    right: str
    path: str = "deploy/app.yaml"
    old: str | None = None  # The file before the change, for a rule that compares.
    beside: Mapping[str, str] = MappingProxyType({})  # Other files that it needs, the same before and after.


class Rule(NamedTuple):
    id: str
    severity: Severity
    summary: str
    what: str
    why: str
    example: Example
    sources: Sequence[str]
    check: Check


_registered: dict[str, Rule] = {}


def rule(
    id: str, severity: Severity, *, summary: str, what: str, why: str, example: Example, sources: Sequence[str]
) -> Callable[[Check], Check]:
    """`summary` is one line, `what` and `why` are Markdown, and `sources` are addresses or Markdown."""

    def register(check: Check) -> Check:
        _registered[id] = Rule(id, severity, summary, what, why, example, sources, check)
        return check

    return register


@cache
def all_rules() -> Mapping[str, Rule]:
    """Imports the modules directly in each family. Code in a folder below loads only when a rule asks for it."""
    for family in pkgutil.iter_modules(rules.__path__, "rules."):
        if family.name != "rules.core":
            for module in pkgutil.iter_modules(importlib.import_module(family.name).__path__, f"{family.name}."):
                if not module.ispkg:
                    importlib.import_module(module.name)
    return dict(sorted(_registered.items()))
