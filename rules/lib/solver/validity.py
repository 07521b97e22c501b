"""Evaluates the keywords of a schema in an assignment."""

from collections.abc import Callable, Iterator
from itertools import combinations, islice
from typing import Any

from rules.lib.apiserver.admission import admit
from rules.lib.apiserver.validation import JUNCTORS
from rules.lib.openapi.schema import ABSENT, Schema, node, properties_of, rules_of
from rules.lib.solver import cel_rules, views
from rules.lib.solver.assignment import KEY, OLD_SELF, SELF, Assignment
from rules.lib.solver.conditions import PLAIN_KEYWORDS, fact_of, kinds_of_type
from rules.lib.solver.views import Member, Ref
from rules.lib.yaml.fields import FieldPath, list_at, strings_at


def conforms(assignment: Assignment, value: Any, schema: Schema) -> bool:
    """Whether a result of `views.field` passes a schema of the sort that `oneOf` holds."""
    if not isinstance(value, Ref):
        return value is ABSENT or not admit(schema, value, prunes=False, cel=False).errors
    return all(passes(assignment, value, schema, keyword) for keyword in schema)


def passes(assignment: Assignment, ref: Ref, schema: Schema, keyword: str) -> bool:
    assignment.backtracker.spend(1)
    kind = assignment.kind(ref.path)
    if keyword in PLAIN_KEYWORDS:
        is_new = ref.shape is not assignment.shape(ref.path)
        if kind not in PLAIN_KEYWORDS[keyword] or not (fact := fact_of(schema, keyword, kind, is_new=is_new)):
            return True
        condition, wanted = fact
        if condition.name == "longer":
            return assignment.is_longer(ref.path, condition.argument - _defaults_added(assignment, ref)) == wanted
        return assignment.ask(ref.path, condition) == wanted
    if kind == "null":
        return True
    if keyword in JUNCTORS:
        return _combines(assignment, ref, schema, keyword)
    if keyword == "type":
        return kind in (kinds_of_type(schema[keyword]) or (kind,))
    if keyword == "required" and kind == "object":
        return all(views.field(assignment, ref, name) is not ABSENT for name in strings_at(schema, keyword))
    if keyword == "properties" and kind == "object":
        return all(
            conforms(assignment, views.field(assignment, ref, k), node(v)) for k, v in properties_of(schema).items()
        )
    if keyword == "items" and kind == "array":

        def is_invalid(member: Member) -> bool:
            return not conforms(assignment, member.value, node(schema[keyword]))

        return not any(map(is_invalid, views.deciding_members(assignment, ref, repr(schema[keyword]), is_invalid)))
    return True


def obligations(assignment: Assignment, path: FieldPath, *, updating: bool) -> Iterator[Callable[[], bool]]:
    """What the assignment's own schema demands of a present value, beyond what its decisions already respect."""
    if path[-1] == KEY:
        return
    ref = Ref(path, assignment.shape(path))
    schema = ref.shape.schema
    for keyword in ("minProperties", "maxProperties", *JUNCTORS):
        if keyword in schema:
            yield lambda keyword=keyword: passes(assignment, ref, schema, keyword)  # type: ignore[misc]
    for _, rule in rules_of(schema):
        yield lambda rule=rule: cel_rules.holds(assignment, rule, ref, previous(assignment, ref) if updating else None)  # type: ignore[misc]
    if assignment.concrete:
        yield lambda: _is_complete(assignment, ref)


def previous(assignment: Assignment, ref: Ref) -> Ref | None:
    """The same value before an update. A stand-in has no counterpart that is known."""
    path = (OLD_SELF, *ref.path[1:])
    has_counterpart = ref.path[0] == SELF and not any(isinstance(step, int) and step < 0 for step in path)
    return (
        Ref(path, ref.shape)
        if has_counterpart and assignment.reaches(path) and assignment.kind(path) != "null"
        else None
    )


def _combines(assignment: Assignment, ref: Ref, schema: Schema, keyword: str) -> bool:
    if keyword == "not":
        return not (isinstance(schema[keyword], dict) and conforms(assignment, ref, schema[keyword]))
    branches = list_at(schema, keyword)
    outcomes = (conforms(assignment, ref, node(branch)) for branch in branches)
    if keyword == "allOf" or not branches:
        return all(outcomes)
    return any(outcomes) if keyword == "anyOf" else len(list(islice(filter(None, outcomes), 2))) == 1


def _defaults_added(assignment: Assignment, ref: Ref) -> int:
    """How many more fields this view of an object has than the assignment's own schema fills in."""
    own = assignment.shape(ref.path)
    if own is ref.shape or assignment.kind(ref.path) != "object":
        return 0
    return sum(
        (views.field(assignment, ref, name) is not ABSENT) - assignment.has(ref.path, name)
        if name in own.properties
        else 1
        for name in ref.shape.properties
        if (own.default_of(name) is ABSENT) != (ref.shape.default_of(name) is ABSENT)
    )


def _is_complete(assignment: Assignment, ref: Ref) -> bool:
    """Brings in the required fields and the members, so that their own obligations are met in turn."""
    shape, kind = ref.shape, assignment.kind(ref.path)
    if kind == "object":
        children = ((name, shape.child(name)) for name in shape.required)
        if not all(assignment.has(ref.path, name) for name, child in children if not child or child.default is ABSENT):
            return False
    items = [member.value for member in views.built_members(assignment, ref)]
    if kind != "array" or shape.list_type == "atomic":
        return True
    return not any(views.collide(assignment, one, other, shape.list_keys) for one, other in combinations(items, 2))
