"""The values of an assignment as one schema sees them: the new schema prunes and defaults in its own way."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from rules.lib.apiserver.admission import admit
from rules.lib.cel.syntax import Unsupported
from rules.lib.openapi.schema import ABSENT
from rules.lib.solver.assignment import KEY, MEMBERS, Assignment
from rules.lib.solver.backtracking import DeadEnd
from rules.lib.solver.conditions import among, frozen
from rules.lib.solver.shape import ANYTHING, MAP_KEY, Shape
from rules.lib.yaml.fields import FieldPath


class Ref(NamedTuple):
    """A value that is present in the assignment, seen through `shape`."""

    path: FieldPath
    shape: Shape


class Member(NamedTuple):
    key: Any  # An index, a declared name, or a `Ref` to the key of an entry.
    value: Any


def field(assignment: Assignment, parent: Ref, name: str) -> Any:
    """A `Ref`, a default that only this schema fills in, or ABSENT."""
    shape = parent.shape.child(name)
    if shape is None:
        return ABSENT
    if assignment.has(parent.path, name) and not _is_defaulted_anew(assignment, parent, name):
        return Ref((*parent.path, name), shape)
    if name not in parent.shape.properties or shape.default is ABSENT:
        return ABSENT
    return admit(shape.schema, shape.default, cel=False).stored


def _is_defaulted_anew(assignment: Assignment, parent: Ref, name: str) -> bool:
    """Whether the assignment holds a default here that this schema does not share."""
    own = assignment.shape(parent.path)
    if own is parent.shape or (was := own.default_of(name)) is ABSENT:
        return False
    now = parent.shape.default_of(name)
    return (now is ABSENT or frozen(now) != frozen(was)) and assignment.is_left_out((*parent.path, name))


def member(assignment: Assignment, parent: Ref, number: int) -> Member | None:
    if not assignment.has(parent.path, number):
        return None
    path = (*parent.path, number)
    if assignment.kind(parent.path) == "array":
        return Member(number, Ref(path, parent.shape.items))
    assignment.has(path, KEY)
    return Member(Ref((*path, KEY), MAP_KEY), Ref(path, parent.shape.entries or ANYTHING))


def declared_members(assignment: Assignment, parent: Ref) -> Iterator[Member]:
    for name in assignment.shape(parent.path).properties if assignment.kind(parent.path) == "object" else ():
        if (value := field(assignment, parent, name)) is not ABSENT:
            yield Member(name, value)


def built_members(assignment: Assignment, parent: Ref) -> Iterator[Member]:
    """The numbered members of a concrete assignment."""
    for number in range(MEMBERS):
        if not (built := member(assignment, parent, number)):
            return
        yield built


def deciding_members(
    assignment: Assignment, parent: Ref, question: Hashable, oddness: Callable[[Member], int], oddest: int = 1
) -> Iterator[Member]:
    """Enough members to tell how odd the oddest of them is, from 0 to `oddest`.

    A proof takes one stand-in, which is that member. So none that the goal has singled out is odder than a stand-in
    of the old schema's, and the reverse.
    """
    yield from declared_members(assignment, parent)
    if assignment.concrete:
        yield from built_members(assignment, parent)
    elif stand_in := member(assignment, parent, number := assignment.stand_in(parent.path, question)):
        ceiling = oddness(stand_in)

        def is_within(number: int) -> bool:
            other = member(assignment, parent, number)
            return not other or oddness(other) <= ceiling

        if ceiling < oddest:
            for path in assignment.paths(assignment.goal_length):
                if path[:-1] == parent.path and isinstance(path[-1], int) and not is_within(path[-1]):
                    raise DeadEnd
            if assignment.goal_length is None:
                assignment.ceilings.append((parent.path, is_within))
        if ceiling and assignment.goal_length is not None:
            _hold_against_the_goal(assignment, parent.path, number)
        yield stand_in


def _hold_against_the_goal(assignment: Assignment, parent: FieldPath, number: int) -> None:
    ceilings, assignment.ceilings = assignment.ceilings, []  # Nested loops would else single out members without end.
    try:
        with suppress(Unsupported):
            if not all(is_within(number) for path, is_within in ceilings if path == parent):
                raise DeadEnd
    except DeadEnd:
        assignment.backtracker.read |= set(range(assignment.goal_length or 0))
        raise
    finally:
        assignment.ceilings = ceilings


def order(assignment: Assignment, left: str, right: str) -> int:
    """Guesses the sign of `left - right`. Values that have no order only differ."""
    if left == right:
        return 0
    if left > right:
        return -order(assignment, right, left)
    return assignment.guess(("order", left, right), (0, -1, 1))


def same(assignment: Assignment, left: Any, right: Any) -> bool:
    """Whether two results of `field` are equal."""
    if not (isinstance(left, Ref) and isinstance(right, Ref)):
        ref, constant = (left, right) if isinstance(left, Ref) else (right, left)
        if not isinstance(ref, Ref):
            return bool(left == right)
        return constant is not ABSENT and assignment.ask(ref.path, among([constant]))
    kind = assignment.kind(left.path)
    if left.path == right.path or kind != assignment.kind(right.path):
        return left.path == right.path
    if not assignment.concrete:
        return order(assignment, repr(left.path), repr(right.path)) == 0
    if kind not in ("object", "array"):
        return assignment.ask(right.path, among([assignment.value(left.path)]))
    names = assignment.shape(left.path).properties if kind == "object" else ()
    if not all(same(assignment, field(assignment, left, name), field(assignment, right, name)) for name in names):
        return False
    ours, theirs = list(built_members(assignment, left)), list(built_members(assignment, right))
    return len(ours) == len(theirs) and all(
        same(assignment, one.key, other.key) and same(assignment, one.value, other.value)
        for one, other in zip(ours, theirs, strict=True)
    )


def has_duplicates(assignment: Assignment, items: Ref, keys: list[str]) -> bool:
    first, second = member(assignment, items, 0), member(assignment, items, 1)
    return bool(first and second and collide(assignment, first.value, second.value, keys))


def collide(assignment: Assignment, left: Ref, right: Ref, keys: list[str]) -> bool:
    """Whether a list with these map keys takes two items for one. A set has no keys."""
    if not keys:
        return same(assignment, left, right)
    return all(same(assignment, field(assignment, left, key), field(assignment, right, key)) for key in keys)
