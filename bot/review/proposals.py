"""The patches that might mend a batch of findings, before any is verified."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice, tee

from bot.review.given_secrets import repeats_a_secret
from bot.review.hazards import breaks_a_signature, conditions_of_place, edits_of
from bot.review.journal import Journal
from bot.review.occurrence import Occurrence
from bot.review.result import UnsafeFix
from bot.review.secrecy import shows_a_secret
from rules.engine.fix import Fix
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import Resource
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.text import Patch, lines_of

_MOST_CANDIDATES = 4
_MOST_CONDITIONS = 4
_MORE_CONDITIONS = "The like must hold for all else that it changes."


class _Rewrites:
    """Findings that share their edits, as those in several versions of a CRD do, share the work of writing them."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Iterator[Patch]] = {}

    def patches(self, resource: Resource, edits: Sequence[Edit]) -> Iterator[Patch]:
        key = resource, repr(edits)
        self._known[key], own = tee(self._known.get(key) or resource.origin.patches(edits))
        return own


class Proposal:
    """One patch for findings that are mended together."""

    def __init__(
        self, members: list[tuple[Occurrence, Fix]], snapshot: Snapshot, journal: Journal, rewrites: _Rewrites
    ) -> None:
        self.members = [occurrence for occurrence, _ in members]
        self.edits = edits_of(self.members)
        self._fixes = [fix for _, fix in members]
        self._snapshot, self._journal, self._rewrites = snapshot, journal, rewrites
        self._was_refused = False
        self._candidates = islice(filter(self._may_be_offered, self._patches()), _MOST_CANDIDATES)
        self.patch: Patch = next(self._candidates, ())
        if not (self.patch or self._was_refused):
            self.refuse("its edits cannot be written into the lines that the values come from")

    def refuse(self, reason: str, by: Occurrence | None = None) -> None:
        """Notes why the present patch is not offered."""
        self._was_refused = True
        self._journal.note("patch dropped", self.members, reason, by)

    def advance(self) -> None:
        self.patch = next(self._candidates, ())
        vars(self).pop("conditions", None)

    @cached_property
    def conditions(self) -> list[str]:
        """Those of its rules, and of the place where the patch goes."""
        own = (fix.condition for fix in self._fixes if fix.condition)
        return [*own, *(() if self._in_source else conditions_of_place(self._snapshot, self.edits, self.patch))]

    @cached_property
    def _in_source(self) -> Patch:
        """Offered in place of the patch to a generated file, which is verified as what this would generate."""
        source = self.members[0].source
        patch = source.patch(*next(iter(self.edits.items()))) if source and len(self.edits) == 1 else ()
        return patch if _is_exact(patch) else ()

    def offer(self, conditions: Iterable[str]) -> None:
        sentences = list(dict.fromkeys(conditions))
        for sentence in sentences if self._journal else ():
            is_own = any(sentence == fix.condition for fix in self._fixes)
            cause = "its rule" if is_own else "its place" if sentence in self.conditions else "what else it changes"
            self._journal.note("patch unsafe", self.members, f"because of {cause}: {sentence}")
        if len(sentences) > _MOST_CONDITIONS:
            sentences[_MOST_CONDITIONS:] = [_MORE_CONDITIONS]
        for occurrence in self.members:
            if sentences:
                occurrence.unsafe_fix = UnsafeFix(" ".join(sentences), self._in_source or self.patch)
            else:
                occurrence.fix = self._in_source or self.patch

    def claims(self) -> set[Hashable]:
        """What no other patch of a round may touch, or one could be credited with the other's effect."""
        lead = self.members[0]
        claimed: set[Hashable] = {(edit.path, lead.object if edit.path == lead.path else None) for edit in self.patch}
        return claimed | lines_of(self.patch)

    def _patches(self) -> Iterator[Patch]:
        if self._fixes[0].lines or not self.edits:
            yield self._fixes[0].lines
            return
        (first, first_edits), *others = self.edits.items()
        rest = [next(resource.origin.patches(own), ()) for resource, own in others]
        if all(rest):
            for patch in self._rewrites.patches(first, first_edits):
                yield tuple(sorted({*patch, *(edit for other in rest for edit in other)}))

    def _may_be_offered(self, patch: Patch) -> bool:
        if not patch:
            return False
        if not _is_exact(patch):
            self.refuse("it edits a line twice, or one that is not UTF-8")
        elif breaks_a_signature(self._snapshot, patch):
            self.refuse("SOPS signs the file, and would no longer decrypt it")
        elif shows_a_secret(self._snapshot, self.edits, patch):
            self.refuse("it would print a Secret's value")
        elif repeats_a_secret(self._snapshot, patch):
            self.refuse("it would print a password among a chart's values")
        else:
            return True
        return False


def proposals_for(findings: Iterable[Occurrence], snapshot: Snapshot, journal: Journal) -> list[Proposal]:
    """A batch gives one for each tier, so that its safe edits stay clickable. `--fix` leaves notices out."""
    batches: defaultdict[Hashable, list[tuple[Occurrence, Fix]]] = defaultdict(list)
    for occurrence in findings:
        if fix := occurrence.finding.fix:
            batches[occurrence.batch, bool(fix.condition), occurrence.severity == "notice"].append((occurrence, fix))
    rewrites = _Rewrites()
    proposals = (Proposal(members, snapshot, journal, rewrites) for members in batches.values())
    return [proposal for proposal in proposals if proposal.patch]


def _is_exact(patch: Patch) -> bool:
    """No line is edited twice, and none held bytes that are not UTF-8, which could not be written back."""
    line_count = sum(edit.end_line - edit.line + 1 for edit in patch)
    return len(lines_of(patch)) == line_count and not any("\ufffd" in edit.text for edit in patch)
