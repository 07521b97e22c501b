"""Offers a fix only after the patched tree was parsed, rendered and reviewed again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

from bot.review.found import Found
from bot.review.result import UnsafeFix
from bot.trees.workspace import Workspace
from rules.core.edits import Edit
from rules.core.resource import Resource
from rules.core.text import LineEdit, Patch, apply_line_edits, lines_of

# Fixes to different objects are tried together, so a round is one more review however many there are.
MOST_ROUNDS = 24
_MOST_CANDIDATES = 4

# Reviews the new tree with these files replaced. None if that leaves something unread which was read before.
ReviewWith = Callable[[Mapping[str, bytes]], list[Found] | None]


class _Proposal:
    """One patch for findings that are mended together."""

    def __init__(self, members: list[Found]) -> None:
        self.members = members
        self._candidates = islice(filter(_is_exact, _candidates(members)), _MOST_CANDIDATES)
        self.patch: Patch = ()
        self.advance()

    def advance(self) -> None:
        self.patch = next(self._candidates, ())

    def accept(self) -> None:
        conditions = dict.fromkeys(filter(None, map(_condition, self.members)))
        for found in self.members:
            if conditions:
                found.unsafe_fix = UnsafeFix(" ".join(conditions), self.patch)
            else:
                found.fix = self.patch

    def claims(self) -> set[Hashable]:
        """What no other patch of a round may touch, or one could be credited with the other's effect."""
        lead = self.members[0]
        claimed: set[Hashable] = {(edit.path, lead.object if edit.path == lead.path else None) for edit in self.patch}
        return claimed | lines_of(self.patch)


def attach_fixes(
    reported: list[Found], silenced: set[Found], introduced: list[Found], new: Workspace, review_with: ReviewWith
) -> None:
    """Gives each reported finding its patch, if that removes it, brings no error and spares what is silenced."""
    batches: defaultdict[Hashable, list[Found]] = defaultdict(list)
    for found in reported:
        if found.finding.edits or found.finding.patch:
            batches[found.batch, bool(_condition(found))].append(found)  # The safe ones stay clickable.
    pending = [proposal for members in batches.values() if (proposal := _Proposal(members)).patch]
    verifier = _Verifier(introduced, silenced, new, review_with)
    for _ in range(MOST_ROUNDS):
        if not pending:
            break
        together, pending = _next_round(pending)
        for proposal in verifier.failures(together):
            proposal.advance()
            if proposal.patch:
                pending.append(proposal)


def _condition(found: Found) -> str:
    return found.finding.fix.condition if found.finding.fix else ""


def _candidates(members: Sequence[Found]) -> Iterator[Patch]:
    if members[0].finding.patch:
        yield members[0].finding.patch
        return
    edits: defaultdict[Resource, list[Edit]] = defaultdict(list)
    for found in members:
        wanted = found.finding.edits
        by_resource = wanted if isinstance(wanted, Mapping) else {found.resource: wanted} if found.resource else {}
        for resource, own in by_resource.items():
            edits[resource] += [edit for edit in own if edit not in edits[resource]]
    (first, first_edits), *others = edits.items()
    rest = [next(resource.origin.patches(own), ()) for resource, own in others]
    if all(rest):
        for patch in first.origin.patches(first_edits):
            yield tuple(sorted({*patch, *(edit for other in rest for edit in other)}))


def _is_exact(patch: Patch) -> bool:
    """No line is edited twice, and none held bytes that are not UTF-8, which could not be written back."""
    line_count = sum(edit.end_line - edit.line + 1 for edit in patch)
    return bool(patch) and len(lines_of(patch)) == line_count and not any("\ufffd" in edit.text for edit in patch)


def _next_round(pending: list[_Proposal]) -> tuple[list[list[_Proposal]], list[_Proposal]]:
    """The proposals that can be tried at once, those with equal patches in one group, and the rest."""
    groups: dict[Patch, list[_Proposal]] = {}
    claimed: set[Hashable] = set()
    later = []
    for proposal in pending:
        if proposal.patch in groups:
            groups[proposal.patch].append(proposal)
        elif claimed.isdisjoint(claims := proposal.claims()):
            groups[proposal.patch] = [proposal]
            claimed |= claims
        else:
            later.append(proposal)
    return list(groups.values()), later


def _tally_key(found: Found) -> Hashable:
    return found.identity, found.path, found.unit and found.unit.key


class _Verifier:
    def __init__(self, introduced: list[Found], silenced: set[Found], new: Workspace, review_with: ReviewWith) -> None:
        self._before = Counter(map(_tally_key, introduced))
        self._silenced = set(map(_tally_key, silenced))  # Meant to be so, and reached through an anchor or a value.
        self._new = new
        self._review_with = review_with
        self._splits_left = MOST_ROUNDS

    def failures(self, groups: list[list[_Proposal]]) -> list[_Proposal]:
        """Tries the patches at once, and gives each finding that is gone its fix."""
        after = self._review_with(self._patched(edit for group in groups for edit in group[0].patch))
        left = Counter(map(_tally_key, after or ()))
        errors = (found for found in after or () if found.severity == "error")
        harmed = {(it.path, it.object) for it in errors if left[_tally_key(it)] > self._before[_tally_key(it)]}
        if after is None or harmed or not left.keys() >= self._silenced:
            return self._culprits(groups, harmed)
        failed = []
        for proposal in (proposal for group in groups for proposal in group):
            if all(left[_tally_key(found)] < self._before[_tally_key(found)] for found in proposal.members):
                proposal.accept()
            else:
                failed.append(proposal)
        return failed

    def _culprits(self, groups: list[list[_Proposal]], harmed: set[tuple[str, tuple[str, str]]]) -> list[_Proposal]:
        """A patch is to blame for a new error in its own object. Any other harm is tracked down by halves."""
        if len(groups) == 1 or not self._splits_left:
            return [proposal for group in groups for proposal in group]
        self._splits_left -= 1
        blamed: list[_Proposal] = []
        rest = []
        for group in groups:
            lead = group[0].members[0]
            if (lead.path, lead.object) in harmed:
                blamed += group
            else:
                rest.append(group)
        parts = [rest] if blamed else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]
        return blamed + [proposal for part in parts if part for proposal in self.failures(part)]

    def _patched(self, edits: Iterable[LineEdit]) -> dict[str, bytes]:
        by_path: defaultdict[str, list[LineEdit]] = defaultdict(list)
        for edit in edits:
            by_path[edit.path].append(edit)
        contents = self._new.read(by_path).items()
        return {path: apply_line_edits(data, by_path[path]) for path, data in contents if isinstance(data, bytes)}
