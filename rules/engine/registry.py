"""Rules register here, each with its explanation. A module in a family's folder is found by itself."""

import importlib
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import Literal, NamedTuple

import rules
from rules.engine.finding import Finding
from rules.engine.reads import WORDS, has, is_readable
from rules.engine.snapshot import Snapshot
from rules.lib.severity import Severity

Check = Callable[[Snapshot], Iterable[Finding]]

_MUST_SAY_READS = (
    '{}: a rule needs `reads=["...", ...],` in plain strings, starting a line; shared code belongs in a subfolder'
)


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


class RuleError(Exception):
    """A rule's file is not as docs/adding-a-rule.md says."""


_registered: dict[str, Rule] = {}


def rule(
    id: str,
    severity: Severity,
    *,
    reads: list[str],
    summary: str,
    what: str,
    why: str,
    example: Example,
    sources: Sequence[str],
    patch: str = "",
) -> Callable[[Check], Check]:
    """`reads` holds kinds and the words of `rules.engine.reads`. It runs if either side of a change has one of them.

    `summary` is one line, `what`, `why` and `patch` are Markdown, and `sources` are addresses or Markdown.
    """

    def register(check: Check) -> Check:
        if id not in rule_ids() or check.__module__ != _module_of(id):
            raise RuleError(f"{check.__module__}: the id {id} does not match the rule's folder and file")
        if id in _registered:
            raise RuleError(f"{check.__module__}: the id {id} is taken")
        if reads != _written_reads(id):
            raise RuleError(_MUST_SAY_READS.format(check.__module__))
        _registered[id] = Rule(id, severity, summary, what, why, example, sources, check, patch)
        return check

    return register


def rule_ids() -> Collection[str]:
    """Sorted. Imports no rule."""
    return _files().keys()


def rule_named(id: str) -> Rule:
    if id not in _registered:
        importlib.import_module(_module_of(id))
    if id not in _registered:
        raise RuleError(f"{_module_of(id)} holds no rule; shared code belongs in a subfolder")
    return _registered[id]


@cache
def all_rules() -> Mapping[str, Rule]:
    return {id: rule_named(id) for id in rule_ids()}


def rules_for(*snapshots: Snapshot) -> list[Rule]:
    """Leaves out, and does not import, a rule that has nothing to read in any of them."""
    is_there = cache(lambda what: any(has(snapshot, what) for snapshot in snapshots))
    return [rule_named(id) for id in rule_ids() if any(map(is_there, _written_reads(id)))]


@cache
def _written_reads(id: str) -> list[str]:
    """From the file's text: far cheaper than importing it, with no index to keep current."""
    with open(_files()[id], "rb", buffering=0) as file:
        written = file.read().partition(b"\n    reads=[")[2].partition(b"],")[0]
    reads = written.decode().split('"')[1::2]
    if not reads:
        raise RuleError(_MUST_SAY_READS.format(_module_of(id)))
    if unknown := [what for what in reads if not is_readable(what)]:
        raise RuleError(f"{_module_of(id)}: {unknown[0]!r} is no kind, `files:GLOB` or one of {', '.join(WORDS)}")
    return reads


@cache
def _files() -> dict[str, str]:
    """Every module directly in a family is a rule, and its place gives its id."""
    root = rules.__path__[0]
    families = (name for name in _public_names(root) if name.isidentifier() and name not in ("engine", "lib"))
    files = {
        f"{family}/{name.removesuffix('.py').replace('_', '-')}": f"{root}/{family}/{name}"
        for family in families
        for name in _public_names(f"{root}/{family}")
        if name.endswith(".py")
    }
    return dict(sorted(files.items()))


def _module_of(id: str) -> str:
    return "rules." + id.replace("/", ".").replace("-", "_")


def _public_names(folder: str) -> list[str]:
    return [name for name in os.listdir(folder) if not name.startswith(("_", "."))]
