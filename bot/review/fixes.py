"""Offers a patch only after the patched tree was parsed, rendered and reviewed again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from bot.review.allowance import Allowance
from bot.review.hazards import Bystanders, edits_of, shared_with
from bot.review.journal import OFF, Journal
from bot.review.occurrence import Occurrence
from bot.review.proposals import Proposal, proposals_for
from bot.trees.workspace import Workspace
from rules.engine.snapshot import Snapshot
from rules.lib.yaml.text import LineEdit, Patch, apply_line_edits

# Fixes to different objects are tried together, so a round is one more review however many there are.
MOST_ROUNDS = 24


class Reviewed(NamedTuple):
    snapshot: Snapshot
    introduced: list[Occurrence]


# Reviews the new tree with these files replaced. None if that leaves something unread which was read before.
ReviewWith = Callable[[Mapping[str, bytes]], Reviewed | None]
_Group = list[Proposal]  # With equal patches.
_Subject = tuple[str, tuple[str, str]]  # A file, and an object's kind and name.


def attach_fixes(
    reported: list[Occurrence],
    silenced: set[Occurrence],
    reviewed: Reviewed,
    new: Workspace,
    review_with: ReviewWith,
    journal: Journal = OFF,
) -> None:
    """Gives each reported finding its patch, if that removes it, brings no error and spares what is silenced."""
    pending = []
    for proposal in proposals_for(reported, reviewed.snapshot, journal):
        if _edits_a_library(proposal):
            proposal.refuse("it edits an untouched template of another chart, which has users of its own")
        else:
            pending.append(proposal)
    verifier = _Verifier(reviewed, silenced, new, review_with)
    for _ in range(MOST_ROUNDS):
        if not pending:
            break
        together, pending = _next_round(pending)
        for proposal in verifier.failures(together):
            proposal.advance()
            if proposal.patch:
                pending.append(proposal)
    for proposal in pending:
        proposal.refuse(f"its turn did not come in {MOST_ROUNDS} rounds of verifying")


def _edits_a_library(proposal: Proposal) -> bool:
    """Verifying that would render all of them."""
    unit, touched = proposal.members[0].unit, proposal.members[0].snapshot.touched
    if not (unit and unit.chart and unit.path):
        return False
    outside = (it.path for it in proposal.patch if not it.path.startswith(f"{unit.path}/"))
    return any("/templates/" in path and path not in touched for path in outside)


def _next_round(pending: list[Proposal]) -> tuple[list[_Group], list[Proposal]]:
    """The proposals that can be tried at once, and the rest."""
    groups: dict[Patch, _Group] = {}
    claimed: set[Hashable] = set()
    later = []
    for proposal in sorted(pending, key=lambda it: it.members[0].severity == "notice"):
        if proposal.patch in groups:
            groups[proposal.patch].append(proposal)
        elif claimed.isdisjoint(claims := proposal.claims()):
            groups[proposal.patch] = [proposal]
            claimed |= claims
        else:
            later.append(proposal)
    return list(groups.values()), later


def _tally_key(occurrence: Occurrence) -> Hashable:
    return occurrence.identity, occurrence.path, occurrence.unit and occurrence.unit.key


def _subject(group: _Group) -> _Subject:
    return group[0].members[0].path, group[0].members[0].object


def _halves(groups: list[_Group]) -> list[list[_Group]]:
    return [groups[: len(groups) // 2], groups[len(groups) // 2 :]]


def _conditions(group: _Group) -> list[str]:
    """One patch is as safe as it is for the worst of those that it mends."""
    return [condition for proposal in group for condition in proposal.conditions]


def _offer(group: _Group, *more_conditions: str) -> None:
    conditions = list(dict.fromkeys([*_conditions(group), *more_conditions]))
    for proposal in group:
        proposal.offer(conditions)


def _refused(group: _Group, reason: str, by: Occurrence | None) -> _Group:
    for proposal in group:
        proposal.refuse(reason, by)
    return group


class _Verifier:
    def __init__(self, reviewed: Reviewed, silenced: set[Occurrence], new: Workspace, review_with: ReviewWith) -> None:
        self._reviewed = reviewed
        self._before = Counter(map(_tally_key, reviewed.introduced))
        self._silenced = set(map(_tally_key, silenced))  # Meant to be so, and reached through an anchor or a value.
        # Objects of an old version are not validated. What is found once that is mended was there before.
        retyped = (it for it in reviewed.introduced if it.rule.id.startswith("api/"))
        self._unserved = {(it.path, it.object[1]) for it in retyped}
        self._new = new
        self._review_with = review_with
        self._splits_left = MOST_ROUNDS
        self._allowance = Allowance(reviewed.snapshot)

    def failures(self, groups: list[_Group]) -> list[Proposal]:
        """Tries the patches at once, and gives each finding that is gone its patch."""
        for group in filterfalse(self._has_room, groups):
            _refused(group, "the change was rendered as often as is allowed for patches", None)
        if not (groups := list(filter(self._has_room, groups))):
            return []
        after = self._review_with(files := self._patched(edit for group in groups for edit in group[0].patch))
        self._allowance.spend((after or self._reviewed).snapshot, files)
        findings = after.introduced if after else []
        left = Counter(map(_tally_key, findings))
        errors = (it for it in findings if it.severity == "error" and not self._is_only_revealed(it))
        harmed = {(it.path, it.object): it for it in errors if left[_tally_key(it)] > self._before[_tally_key(it)]}
        if after is None:
            return self._culprits(groups, {}, "with it, a file no longer parses or a unit no longer renders")
        if harmed:
            return self._culprits(groups, harmed, "it brings a new error")
        if not left.keys() >= self._silenced:
            return self._culprits(groups, {}, "it also changes what an ignore comment or the configuration excuses")

        def mends(proposal: Proposal) -> bool:
            return all(
                left[_tally_key(occurrence)] < self._before[_tally_key(occurrence)] for occurrence in proposal.members
            )

        failed = [proposal for group in groups for proposal in group if not mends(proposal)]
        for proposal in failed:
            proposal.refuse("the finding is still there with it")
        sound = [kept for group in groups if (kept := list(filter(mends, group)))]
        return failed + self._sort_into_tiers(sound, after.snapshot, is_alone=len(groups) == 1)

    def _has_room(self, group: _Group) -> bool:
        return self._allowance.has_room(group[0].members[0])

    def _is_only_revealed(self, error: Occurrence) -> bool:
        return error.rule.id == "object/invalid" and (error.path, error.object[1]) in self._unserved

    def _culprits(self, groups: list[_Group], harmed: Mapping[_Subject, Occurrence], harm: str) -> list[Proposal]:
        """A patch is to blame for a new error in its own object. Any other harm is tracked down by halves."""
        if len(groups) == 1:
            return _refused(groups[0], harm, next(iter(harmed.values()), None))
        if not self._splits_left:
            reason = "it was tried with others that did harm, and no round was left to part them"
            return [proposal for group in groups for proposal in _refused(group, reason, None)]
        blamed = [
            proposal
            for group in groups
            if (error := harmed.get(_subject(group)))
            for proposal in _refused(group, harm, error)
        ]
        rest = [group for group in groups if _subject(group) not in harmed]
        return blamed + self._again([rest] if blamed else _halves(rest))

    def _sort_into_tiers(self, groups: list[_Group], patched: Snapshot, is_alone: bool) -> list[Proposal]:
        """Offers the patches. Those that seem safe are tried again, apart, until it is known which reach too far."""
        unsafe = [group for group in groups if _conditions(group)]
        seem_safe = [group for group in groups if not _conditions(group)]
        for group in unsafe:
            _offer(group)
        meant = edits_of(occurrence for group in unsafe for proposal in group for occurrence in proposal.members)
        changed = self._bystanders.changed_in(patched, meant) if seem_safe else []
        if not changed or is_alone or not (self._splits_left and all(map(self._has_room, seem_safe))):
            for group in seem_safe:
                _offer(group, *(shared_with(*bystander) for bystander in changed[:1]))
            return []
        # An anchor reaches no farther than its document, which had one patch in this round.
        in_place = {(it.path, it.identity): shared_with(unit, it) for unit, it in changed if unit.kind == "plain"}
        rest = []
        for group in seem_safe:
            if _subject(group) in in_place:
                _offer(group, in_place[_subject(group)])
            else:
                rest.append(group)
        return self._again([rest] if len(rest) < len(groups) else _halves(rest))

    @cached_property
    def _bystanders(self) -> Bystanders:
        return Bystanders(*self._reviewed)

    def _again(self, parts: list[list[_Group]]) -> list[Proposal]:
        self._splits_left -= 1
        return [proposal for part in parts if part for proposal in self.failures(part)]

    def _patched(self, edits: Iterable[LineEdit]) -> dict[str, bytes]:
        by_path: defaultdict[str, list[LineEdit]] = defaultdict(list)
        for edit in edits:
            by_path[edit.path].append(edit)
        contents = self._new.read(by_path).items()
        return {path: apply_line_edits(data, by_path[path]) for path, data in contents if isinstance(data, bytes)}
