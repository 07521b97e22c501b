"""Keeps the findings that a change introduces: those that no ancestor of their object had."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property

from bot.config import Config
from bot.review.found import Found, run_rules
from bot.review.snapshots import Sides
from bot.review.unknowns import rests_on_unknown
from rules.core.finding import SEVERITIES
from rules.core.registry import Rule, rules_for
from rules.core.snapshot import Snapshot


def introduced(sides: Sides, config: Config) -> list[Found]:
    rules = [it for it in rules_for(sides.new, sides.old) if config.overrides or config.severity(it.id, "error", "")]
    kept = []
    for rule in rules:
        findings = [
            it for it in run_rules([rule], sides.new, config) if not rests_on_unknown(rule.id, it.finding, sides.new)
        ]
        kept += _Past(rule, sides, config).lacking(findings) if findings and sides.old.repository.paths else findings
    return kept


class _Past:
    """What one rule finds in the old tree. It runs there only if a finding has an ancestor to ask about."""

    def __init__(self, rule: Rule, sides: Sides, config: Config) -> None:
        self._rule, self._sides, self._config = rule, sides, config

    def lacking(self, findings: Sequence[Found]) -> list[Found]:
        """An old finding excuses one finding of each descendant: first the one with its very words."""
        used: set[Hashable] = set()
        left = {found: self._namesakes(found) for found in findings}
        for word_for_word in True, False:
            for found, olds in list(left.items()):
                heir = found.resource or found.path
                for old in olds:
                    fits = not word_for_word or old.finding.message == found.finding.message
                    if fits and (heir, old) not in used and _excuses(old, found):
                        used.add((heir, old))
                        del left[found]
                        break
        return [found for found in left if not self._may_be_old(found)]

    def _namesakes(self, found: Found) -> list[Found]:
        """The old findings with its key, on what it descends from."""
        sides, change, declaration = self._sides, self._sides.new.change, (found.path, found.object)
        if found.finding.side == "base":
            return []
        if found.resource and found.unit:
            ancestors = change.ancestors(found.resource)
            if change.follows_precedent(found.resource):
                return (
                    [] if _stops_its_bundle(found) else self._in_precedents.on([it.resource for it in ancestors], found)
                )
            as_context = [("context", it.declaration) for it in ancestors] or [("context", declaration)]
            return self._in_old_tree.on([*(it.resource for it in ancestors), *dict.fromkeys(as_context)], found)
        # A file, or an object that was looked up for context, has no lineage but that of its path.
        if found.path in sides.old.repository.paths:
            return self._in_old_tree.on([declaration], found)
        followed = [(path, found.object) for path in sides.files_before(found.path)]
        moved = self._in_old_tree.on([("gone", found.object)], found)
        return moved + (self._in_precedents.on(followed, found) if followed else [])

    def _may_be_old(self, found: Found) -> bool:
        """Where the old side could not be seen, only a fault on a line that the change wrote is known to be new."""
        if not (found.resource and self._sides.new.change.is_unknown_before(found.resource)):
            return False
        path, line, _ = found.location
        before, after = (side.repository.files([path]) for side in (self._sides.old, self._sides.new))
        return bool(before and after) and after[0].lines(line, line).strip() in before[0].text

    @cached_property
    def _in_old_tree(self) -> "_Index":
        return _Index(run_rules([self._rule], self._sides.old, self._config), self._sides.new)

    @cached_property
    def _in_precedents(self) -> "_Index":
        return _Index(run_rules([self._rule], self._sides.precedents(), self._config), self._sides.new)


class _Index:
    """Old findings by what they are about, under each name that a new one may know that by."""

    def __init__(self, findings: Iterable[Found], new: Snapshot) -> None:
        self._by_subject: defaultdict[Hashable, list[Found]] = defaultdict(list)
        for found in findings:
            declaration = found.path, found.object
            subjects: list[Hashable] = [declaration, found.resource if found.unit else ("context", declaration)]
            if found.path not in new.repository.paths:
                subjects.append(("gone", found.object))
            for subject in subjects:
                self._by_subject[subject, found.key].append(found)

    def on(self, subjects: Iterable[Hashable], found: Found) -> list[Found]:
        return [old for subject in subjects for old in self._by_subject.get((subject, found.key), ())]


def _stops_its_bundle(found: Found) -> bool:
    """A catalog judges each bundle by itself, so what it refuses is told again for the next one."""
    return found.severity == "error" and found.rule.id.startswith("bundle/")


def _excuses(old: Found, new: Found) -> bool:
    if SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity):
        return False
    if not (old.unit and new.unit and old.path == new.path and old.unit.key != new.unit.key):
        return True
    # Two builds of one file may each have a patch, or a values file, of its own that brings the fault.
    return old.location.path == new.location.path or old.location.path not in new.snapshot.repository.paths
