"""CEL rules that fail on a field which is left out, although they pass where it is false, zero or empty."""

from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from rules.lib import cel
from rules.lib.apiserver.admission import admit
from rules.lib.cel.syntax import Expr, parse, subtrees
from rules.lib.crd_diff.witness.build import Unbuildable, build
from rules.lib.openapi.schema import ABSENT, VALIDATIONS, Schema, rules_of
from rules.lib.solver import cel_rules
from rules.lib.solver.assignment import OLD_SELF, SELF, Assignment
from rules.lib.solver.backtracking import Backtracker, OutOfSteps
from rules.lib.solver.search import Search
from rules.lib.solver.shape import Shape
from rules.lib.solver.views import Ref

STEPS_FOR_A_FIELD = 10_000
MOST_CANDIDATES = 8

_ZEROS: dict[str, Any] = {"boolean": False, "integer": 0, "number": 0, "string": "", "array": [], "object": {}}

Path = tuple[str, ...]


class Unguarded(NamedTuple):
    field: Path  # From the object that has the rule.
    error: str  # The server's, without the place.
    on_update: bool


def unguarded(shape: Shape, index: int, rule: dict[str, Any]) -> Unguarded | None:
    """For one of the rules of an object. The model of the API server confirms both outcomes."""
    tree = parse(rule["rule"])
    tests = (it.parts[0] for it in subtrees(tree) if it[:2] == ("call", "has") and it.parts)
    tested = {_path(shape, test) for test in tests}
    read = sorted({path for it in subtrees(tree) if (path := _path(shape, it))} - tested)
    # Few CRDs require `spec`, yet every resource has one.
    optional = [path for path in read if _is_optional(shape, path) and path != ("spec",)]
    for path in optional:
        if error := _failure(shape, index, path, read):
            return Unguarded(path, error, not cel.runs_on_creation(rule))
    return None


def _path(shape: Shape, tree: Expr) -> Path:
    """The declared field that `self.a.b` or `oldSelf.a.b` names. Empty for anything else."""
    steps: list[str] = []
    while tree.form == "select":
        steps, tree = [tree.name, *steps], tree.parts[0]
    if tree not in (Expr("name", SELF), Expr("name", OLD_SELF)):
        return ()
    for step in steps:
        if step not in shape.properties or not (child := shape.child(step)):
            return ()
        shape = child
    return tuple(steps)


def _at(shape: Shape, path: Path) -> Shape:
    for step in path:
        shape = shape.child(step) or shape
    return shape


def _is_optional(shape: Shape, path: Path) -> bool:
    holder = _at(shape, path[:-1])
    return path[-1] not in holder.required and holder.default_of(path[-1]) is ABSENT


def _failure(shape: Shape, index: int, path: Path, read: list[Path]) -> str:
    rule = shape.schema[VALIDATIONS][index]
    others = [other for at, other in rules_of(shape.schema) if at != index]
    rest = Shape({**shape.schema, VALIDATIONS: others}, shape.field, prunes=shape.prunes)
    subject, holder = Ref((SELF,), shape), (SELF, *path[:-1])
    is_update = not cel.runs_on_creation(rule)

    def fails_without_it(assignment: Assignment) -> bool:
        is_left_out = assignment.reaches(holder) and not assignment.has(holder, path[-1])
        return is_left_out and not cel_rules.holds(assignment, rule, subject, subject if is_update else None)

    def problems(schema: Schema, value: Any) -> list[str]:
        outcome = admit(schema, value, prunes=False, old=value if is_update else ABSENT)
        return [problem.text for problem in (*outcome.errors, *outcome.undecided)]

    search = Search(Assignment(rest, Backtracker(STEPS_FOR_A_FIELD), concrete=True), fails_without_it)
    with suppress(OutOfSteps):
        for assignment in islice(search.solutions(), MOST_CANDIDATES):
            with suppress(Unbuildable):
                value = build(assignment, SELF)
                found = problems(shape.schema, value)
                if len(found) == 1 and (error := found[0].partition(f"no such key: {path[-1]} "))[1]:
                    filled = _with_zeros(shape, value, read)
                    if cel.evaluate(rule, shape.schema, filled, filled if is_update else ABSENT).holds:
                        return error[1] + error[2]
    return ""


def _with_zeros(shape: Shape, value: Any, read: list[Path]) -> Any:
    """As Go sees it: what the rule reads and the value lacks is false, zero or empty."""
    value = admit(shape.schema, value, prunes=False, cel=False).stored
    for path in read:
        value = _filled(value, path, _ZEROS.get(str(_at(shape, path).schema.get("type")), ""))
    return value


def _filled(value: Any, path: Path, zero: Any) -> Any:
    if not (path and isinstance(value, dict)):
        return value
    return {**value, path[0]: _filled(value.get(path[0], zero), path[1:], zero)}
