"""Proves a change harmless, or looks for a resource that it breaks and confirms that with the API server's model."""

import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from rules.lib.apiserver.admission import admit, create
from rules.lib.apiserver.definition import Definition, Version
from rules.lib.apiserver.outcome import Outcome, refusal, unknown_fields
from rules.lib.crd_diff.difference import Difference, Pair
from rules.lib.crd_diff.witness.build import Unbuildable, build
from rules.lib.crd_diff.witness.command import CREATE, write_status
from rules.lib.memo import Memo
from rules.lib.openapi.schema import VALIDATIONS
from rules.lib.severity import Witness
from rules.lib.solver.assignment import OLD_SELF, SELF, Assignment
from rules.lib.solver.backtracking import Backtracker, OutOfSteps
from rules.lib.solver.conditions import frozen
from rules.lib.solver.search import Search
from rules.lib.solver.shape import Shape
from rules.lib.solver.views import Ref
from rules.lib.yaml.fields import FieldPath, dotted, list_at

STEPS_FOR_A_SEARCH = 150_000
STEPS_FOR_A_CRD = 3_000_000
STEPS_FOR_DEFAULTS = 1_000_000  # Besides: each is held against many rules, which must not starve other changes.
STEPS_FOR_A_CONFIRMATION = 500
# Each search and each witness costs as much as the objects on its way are wide. So that many breaks in a wide object
# do not cost the square of its width, those after the first get a small, fixed effort.
MOST_BREAKS_IN_FULL = 100  # One in a very wide object counts as several.
STEPS_FOR_A_LATE_SEARCH = 1_500
WIDEST_FOR_A_LATE_WITNESS = 600
WIDTH_OF_A_RULE = 10  # A field's is 1.
MOST_CANDIDATES = 40
MOST_FIELDS_DROPPED = 20


class Verdict(NamedTuple):
    """Of a change that was not proved harmless."""

    is_certain: bool
    witness: Witness | None = None
    error: str = ""
    update: tuple[dict[str, Any], dict[str, Any]] | None = None  # A resource before and after a refused update.


class Judge:
    """For the changes between two definitions of a CRD, which share their limits on work."""

    def __init__(
        self, old: Definition, new: Definition, converts: Callable[[Definition], bool] | None, memo: Memo | None = None
    ) -> None:
        self._old, self._new = old, new
        self._converts, self._memo = converts, memo or Memo()
        self._steps = {"changes": STEPS_FOR_A_CRD, "defaults": STEPS_FOR_DEFAULTS}
        self._breaks = 0
        self._asked: Counter[Hashable] = Counter()

    def verdict(self, change: Difference, before: Version, after: Version, root: Shape) -> Verdict | None:
        """None where no resource that `before` admits is harmed. `root` is its shape."""
        grounds = self._grounds(change, before, after)
        self._asked[grounds] += 1  # Two branches of an `allOf` may change in the same words.
        key = grounds, self._asked[grounds]
        verdict = self._memo.kept(key, lambda: self._verdict(change, before, after, root))
        if verdict:
            self._breaks += max(1, _width(change.pair) // WIDEST_FOR_A_LATE_WITNESS)
        return verdict

    def _grounds(self, change: Difference, before: Version, after: Version) -> Hashable:
        """What a verdict rests on. It holds for the copies of a CRD too, and while a patch mends another field."""
        old, new = self._old, self._new
        is_local = change.effect != "defaulted" and not change.refused_by
        schema, place = (change.pair.new.schema, change.at) if is_local else (after.schema, ())
        schemas = (
            self._memo.number(old.resource.data["spec"], (Judge, old.name)),
            self._memo.number(schema, (Judge, new.name, after.name, place)),
        )
        # What converts the other versions may differ from copy to copy.
        copy = None if before.storage and after.storage else (new.resource.path, new.has_webhook)
        sides = old.legacy, new.prunes, new.group, new.kind, before.name, after.served, copy, self._converts is None
        what = change.rule, change.label, change.aspect, change.what, change.effect, change.omits
        return Judge, schemas, sides, what, change.at, change.refused_by

    @property
    def _is_late(self) -> bool:
        return self._breaks >= MOST_BREAKS_IN_FULL

    def _verdict(self, change: Difference, before: Version, after: Version, root: Shape) -> Verdict | None:
        if not change.refused_by:
            with self._search(change, root, concrete=False) as search:
                if not any(search.solutions()):
                    return None
        is_spared = self._is_late and (change.is_plain or _width(change.pair) > WIDEST_FOR_A_LATE_WITNESS)
        can_be_shown = before.served and after.served and change.effect != "words"
        if (self._converts or change.refused_by) and can_be_shown and not is_spared:
            old, new = (self._old, self._new) if before.storage and after.storage else self._with_webhooks
            trial = _Trial(change, old, new, before, after)
            with self._search(change, root, concrete=True) as search:
                tried = 0
                for assignment in islice(search.solutions(), MOST_CANDIDATES):
                    if verdict := trial.of(assignment):
                        return verdict
                    tried += 1
                if not (tried or search.assignment.is_partial or change.is_plain):
                    return None
        return None if change.refused_by else Verdict(change.is_plain)

    @cached_property
    def _with_webhooks(self) -> list[Definition]:
        """Without one, the storage version prunes what is written through another."""
        return [
            each._replace(has_webhook=bool(self._converts and self._converts(each))) for each in (self._old, self._new)
        ]

    @contextmanager
    def _search(self, change: Difference, root: Shape, *, concrete: bool) -> Iterator[Search]:
        """The block ends early when the search runs out of steps."""

        def goal(assignment: Assignment) -> bool:
            return assignment.reaches(change.at) and change.breaks(assignment, Ref(change.at, change.pair.new))

        account = "defaults" if change.refused_by else "changes"
        allowed = min(STEPS_FOR_A_LATE_SEARCH if self._is_late else STEPS_FOR_A_SEARCH, self._steps[account])
        backtracker = Backtracker(allowed)
        try:
            with suppress(OutOfSteps):
                yield Search(
                    Assignment(root, backtracker, concrete=concrete), goal, updating=change.effect == "update refused"
                )
        finally:
            self._steps[account] -= allowed - backtracker.steps


def _width(pair: Pair | None) -> int:
    if pair is None:
        return 0
    own = (len(it.properties) + WIDTH_OF_A_RULE * len(list_at(it.schema, VALIDATIONS)) for it in (pair.old, pair.new))
    return max(own) + _width(pair.above)


class _Trial(NamedTuple):
    change: Difference
    old: Definition
    new: Definition
    before: Version
    after: Version

    def of(self, assignment: Assignment) -> Verdict | None:
        """None where the model does not bear the assignment out."""
        without = [(*self.change.at, self.change.omits)] if self.change.omits else []
        try:
            if self.change.effect == "update refused":
                return self._of_update(assignment)
            verdict = self._of_creation(assignment, without)
        except Unbuildable:
            return None
        if not (verdict and verdict.witness):
            return verdict
        for path in islice(_droppable(assignment), MOST_FIELDS_DROPPED):
            with suppress(Unbuildable, OutOfSteps):
                if (smaller := self._of_creation(assignment, [*without, path])) and smaller.witness:
                    verdict, without = smaller, [*without, path]
        return verdict

    def _of_creation(self, assignment: Assignment, without: list[FieldPath]) -> Verdict | None:
        resource = build(assignment, SELF, without)
        assignment.backtracker.spend(STEPS_FOR_A_CONFIRMATION + len(json.dumps(resource)) // 20)
        was = create(self.old, resource, keep_status=True)
        if was.errors or was.pruned or was.lost:
            return None
        now = create(self.new, resource, keep_status=True)
        if was.undecided or (now.undecided and not now.errors):
            return None if assignment.is_guessed else Verdict(is_certain=True)
        if not self._shows(assignment, resource, was, now):
            return None
        error = refusal(resource, now.errors) if now.errors else unknown_fields(now.pruned) if now.pruned else ""
        writes_status = "status" in resource and "status" in self.before.subresources
        command = write_status(resource["status"]) if writes_status else CREATE
        return Verdict(True, Witness(resource, command if error else f"{command} -o yaml"), error)

    def _shows(self, assignment: Assignment, resource: dict[str, Any], was: Outcome, now: Outcome) -> bool:
        if self.change.effect == "defaulted":
            return bool(now.errors) or frozen(was.stored) != frozen(now.stored)
        if self.change.effect == "pruned":
            return bool(now.errors) or not _is_kept(resource, now.stored)
        # Any other change to the CRD may refuse it too, so a guess must be borne out by this change's own error.
        own = (self.change.refused_by or self.change.field)[len(self.after.schema_field) :]
        is_own = any(problem.schema_field[: len(own)] == own for problem in now.errors)
        is_sure = self.change.is_plain or not (assignment.is_guessed or self.change.refused_by)
        return is_own or (bool(now.errors) and is_sure)

    def _of_update(self, assignment: Assignment) -> Verdict | None:
        stored, sent = build(assignment, OLD_SELF), build(assignment, SELF)
        assignment.backtracker.spend(STEPS_FOR_A_CONFIRMATION)
        was = admit(self.before.schema, sent, root=True, old=stored)
        if create(self.old, stored, keep_status=True).errors or was.errors:
            return None
        now = admit(self.after.schema, sent, root=True, old=stored)
        if now.errors and not was.undecided:
            return Verdict(True, error=refusal(sent, now.errors), update=(stored, sent))
        return Verdict(is_certain=True) if now.undecided and not assignment.is_guessed else None


def smallest_resource(old: Definition, version: Version) -> dict[str, Any] | None:
    assignment = Assignment(
        Shape.of(old, version), Backtracker(STEPS_FOR_A_SEARCH if version.served else 0), concrete=True
    )
    with suppress(OutOfSteps):
        for solved in islice(Search(assignment, lambda assignment: True).solutions(), MOST_CANDIDATES):
            with suppress(Unbuildable):
                if create(old, resource := build(solved, SELF)).intact:
                    return resource
    return None


def _droppable(assignment: Assignment) -> Iterator[FieldPath]:
    """Fields that were written only because a rule looks at them, and that a default would fill in."""
    needed = set(assignment.paths(assignment.goal_length))
    for path in assignment.paths():
        if path not in needed and isinstance(path[-1], str) and "default" in assignment.shape(path).schema:
            yield path


def _is_kept(sent: Any, stored: Any) -> bool:
    if isinstance(sent, dict) and isinstance(stored, dict):
        return all(key in stored and _is_kept(value, stored[key]) for key, value in sent.items())
    if isinstance(sent, list) and isinstance(stored, list):
        return len(sent) == len(stored) and all(map(_is_kept, sent, stored))
    return bool(sent == stored)


def first_difference(before: Any, after: Any, field: FieldPath = ()) -> tuple[str, Any, Any]:
    """Where two different resources part, and what each holds there. None stands for nothing."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            if before.get(key) != after.get(key):
                return first_difference(before.get(key), after.get(key), (*field, key))
    return dotted(field), before, after
