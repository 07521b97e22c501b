"""The values of a world as one schema sees them: the new schema prunes and defaults in its own way."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from rules.core.fields import FieldPath
from rules.crd.logic.conditions import among, frozen
from rules.crd.logic.shape import ANYTHING, MAP_KEY, Shape
from rules.crd.logic.trail import DeadEnd
from rules.crd.logic.world import KEY, MEMBERS, World
from rules.crd.model.admission import admit
from rules.crd.model.cel.syntax import Unsupported
from rules.crd.model.schema import ABSENT


class Ref(NamedTuple):
    """A value that is present in the world, seen through `shape`."""

    path: FieldPath
    shape: Shape


class Member(NamedTuple):
    key: Any  # An index, a declared name, or a `Ref` to the key of an entry.
    value: Any


def field(world: World, parent: Ref, name: str) -> Any:
    """A `Ref`, a default that only this schema fills in, or ABSENT."""
    shape = parent.shape.child(name)
    if shape is None:
        return ABSENT
    if world.has(parent.path, name) and not _is_defaulted_anew(world, parent, name):
        return Ref((*parent.path, name), shape)
    if name not in parent.shape.properties or shape.default is ABSENT:
        return ABSENT
    return admit(shape.schema, shape.default, cel=False).stored


def _is_defaulted_anew(world: World, parent: Ref, name: str) -> bool:
    """Whether the world holds a default here that this schema does not share."""
    own = world.shape(parent.path)
    if own is parent.shape or (was := own.default_of(name)) is ABSENT:
        return False
    now = parent.shape.default_of(name)
    return (now is ABSENT or frozen(now) != frozen(was)) and world.is_left_out((*parent.path, name))


def member(world: World, parent: Ref, number: int) -> Member | None:
    if not world.has(parent.path, number):
        return None
    path = (*parent.path, number)
    if world.kind(parent.path) == "array":
        return Member(number, Ref(path, parent.shape.items))
    world.has(path, KEY)
    return Member(Ref((*path, KEY), MAP_KEY), Ref(path, parent.shape.entries or ANYTHING))


def declared_members(world: World, parent: Ref) -> Iterator[Member]:
    for name in world.shape(parent.path).properties if world.kind(parent.path) == "object" else ():
        if (value := field(world, parent, name)) is not ABSENT:
            yield Member(name, value)


def built_members(world: World, parent: Ref) -> Iterator[Member]:
    """The numbered members of a concrete world."""
    for number in range(MEMBERS):
        if not (found := member(world, parent, number)):
            return
        yield found


def deciding_members(
    world: World, parent: Ref, question: Hashable, oddness: Callable[[Member], int], oddest: int = 1
) -> Iterator[Member]:
    """Enough members to tell how odd the oddest of them is, from 0 to `oddest`.

    A proof takes one stand-in, which is that member. So none that the goal has singled out is odder than a stand-in
    of the old schema's, and the reverse.
    """
    yield from declared_members(world, parent)
    if world.concrete:
        yield from built_members(world, parent)
    elif stand_in := member(world, parent, number := world.stand_in(parent.path, question)):
        ceiling = oddness(stand_in)

        def is_within(number: int) -> bool:
            other = member(world, parent, number)
            return not other or oddness(other) <= ceiling

        if ceiling < oddest:
            for path in world.paths(world.goal_length):
                if path[:-1] == parent.path and isinstance(path[-1], int) and not is_within(path[-1]):
                    raise DeadEnd
            if world.goal_length is None:
                world.ceilings.append((parent.path, is_within))
        if ceiling and world.goal_length is not None:
            _hold_against_the_goal(world, parent.path, number)
        yield stand_in


def _hold_against_the_goal(world: World, parent: FieldPath, number: int) -> None:
    ceilings, world.ceilings = world.ceilings, []  # Nested loops would else single out members without end.
    try:
        with suppress(Unsupported):
            if not all(is_within(number) for path, is_within in ceilings if path == parent):
                raise DeadEnd
    except DeadEnd:
        world.trail.read |= set(range(world.goal_length or 0))
        raise
    finally:
        world.ceilings = ceilings


def order(world: World, left: str, right: str) -> int:
    """Guesses the sign of `left - right`. Values that have no order only differ."""
    if left == right:
        return 0
    if left > right:
        return -order(world, right, left)
    return world.guess(("order", left, right), (0, -1, 1))


def same(world: World, left: Any, right: Any) -> bool:
    """Whether two results of `field` are equal."""
    if not (isinstance(left, Ref) and isinstance(right, Ref)):
        ref, constant = (left, right) if isinstance(left, Ref) else (right, left)
        if not isinstance(ref, Ref):
            return bool(left == right)
        return constant is not ABSENT and world.ask(ref.path, among([constant]))
    kind = world.kind(left.path)
    if left.path == right.path or kind != world.kind(right.path):
        return left.path == right.path
    if not world.concrete:
        return order(world, repr(left.path), repr(right.path)) == 0
    if kind not in ("object", "array"):
        return world.ask(right.path, among([world.value(left.path)]))
    names = world.shape(left.path).properties if kind == "object" else ()
    if not all(same(world, field(world, left, name), field(world, right, name)) for name in names):
        return False
    ours, theirs = list(built_members(world, left)), list(built_members(world, right))
    return len(ours) == len(theirs) and all(
        same(world, one.key, other.key) and same(world, one.value, other.value)
        for one, other in zip(ours, theirs, strict=True)
    )


def has_duplicates(world: World, items: Ref, keys: list[str]) -> bool:
    first, second = member(world, items, 0), member(world, items, 1)
    return bool(first and second and collide(world, first.value, second.value, keys))


def collide(world: World, left: Ref, right: Ref, keys: list[str]) -> bool:
    """Whether a list with these map keys takes two items for one. A set has no keys."""
    if not keys:
        return same(world, left, right)
    return all(same(world, field(world, left, key), field(world, right, key)) for key in keys)
