"""Recognises a CEL rule that says the same as a set or a keyed list."""

from rules.lib.cel.sizes import kind_of
from rules.lib.cel.syntax import Expr, normal_form, operands
from rules.lib.cel.tokens import is_transition, spellings
from rules.lib.openapi.schema import ABSENT, rules_of
from rules.lib.solver.assignment import SELF, Assignment
from rules.lib.solver.shape import Shape
from rules.lib.solver.views import Ref

_AT_MOST_ONE = (("==", "1"), ("<=", "1"), ("<", "2"))
_SEVERAL = (("!=", "1"), (">", "1"), (">=", "2"))
_NONE = (("==", "0"), ("<=", "0"), ("<", "1"))


def is_implied_by_keys(assignment: Assignment, tree: Expr, target: Ref) -> bool:
    """Whether `tree`, a search for repeated items in `target`, finds none in any list of the assignment's type."""
    own = assignment.shape(target.path)
    if (
        tree.name not in ("all", "exists", "filter")
        or own.list_type == "atomic"
        or assignment.kind(target.path) != "array"
    ):
        return False
    compared = _compared(tree, own, target.shape)
    return compared is not None and set() < _identity(own) <= compared


def implies_keys(old: Shape, new: Shape) -> bool:
    """Whether a rule on the old list refuses all that the new list takes for duplicates."""
    rules = (rule["rule"] for _, rule in rules_of(old.schema) if not is_transition(rule["rule"]))
    clauses = filter(None, (_search_in(clause) for rule in rules for clause in operands(normal_form(rule), "&&")))
    compared = (_compared(clause, old, new) for clause in clauses if clause.parts[:1] == (Expr("name", SELF),))
    return any(names and names <= _identity(new) for names in compared)


def _search_in(clause: Expr) -> Expr | None:
    """The loop in `all(...)`, `!exists(...)` and `filter(...).size() == 0`."""
    if clause[:2] == ("call", "!") and clause.parts[0][:2] == ("method", "exists"):
        return clause.parts[0]
    return clause if clause[:2] == ("method", "all") else _sized_filter(clause, _NONE)


def _identity(shape: Shape) -> set[str | None]:
    """The fields that tell its items apart. None stands for the whole item."""
    return {None} if shape.list_type == "set" else set(shape.list_keys)


def _compared(tree: Expr, own: Shape, view: Shape) -> set[str | None] | None:
    """The keys in `list.all(a, list.exists_one(b, a.key == b.key))` or its like, in normal form, or None."""
    if tree.form != "method" or len(tree.parts) != 3:
        return None
    items, outer, body = tree.parts
    counted = _counted(body, finds_repeats=tree.name != "all")
    if len(counted) != 3 or counted[0] != items:
        return None
    _, inner, test = counted
    known: dict[frozenset[Expr], str | None] = {
        frozenset(Expr("select", spelling, (item,)) for item in (outer, inner)): name
        for name in own.items.properties
        if _is_always_plain(own.items, view.items, name)
        for spelling in spellings(name)
    }
    if _is_plain(own.items, view.items):
        known[frozenset((outer, inner))] = None
    parts = operands(test, "&&")
    if not all(part[:2] == ("call", "==") and frozenset(part.parts) in known for part in parts):
        return None
    return {known[frozenset(part.parts)] for part in parts}


def _counted(body: Expr, *, finds_repeats: bool) -> tuple[Expr, ...]:
    """The list, variable and test of a loop that must match one item, or several. Every item matches itself."""
    if body[:2] == ("call", "!"):
        return _counted(body.parts[0], finds_repeats=not finds_repeats)
    if body[:2] == ("method", "exists_one"):
        return () if finds_repeats else body.parts
    matches = _sized_filter(body, _SEVERAL if finds_repeats else _AT_MOST_ONE)
    return matches.parts if matches else ()


def _sized_filter(tree: Expr, comparisons: tuple[tuple[str, str], ...]) -> Expr | None:
    """The `filter` whose size is compared in one of these ways."""
    if tree.form != "call" or len(tree.parts) != 2:
        return None
    size, limit = tree.parts
    is_size = size.form in ("call", "method") and size.name == "size" and len(size.parts) == 1
    is_compared = is_size and limit.form == "literal" and (tree.name, limit.name) in comparisons
    return size.parts[0] if is_compared and size.parts[0][:2] == ("method", "filter") else None


def _is_always_plain(own: Shape, view: Shape, name: str) -> bool:
    if "null" in own.kinds or name not in view.properties:
        return False
    default = own.default_of(name)
    is_present = name in own.required if default is ABSENT else default == view.default_of(name)
    return is_present and _is_plain(own.child(name), view.child(name))


def _is_plain(*shapes: Shape | None) -> bool:
    """Whether CEL tells such values apart as the list does. It takes `1m` and `60s` for one duration."""
    return all(
        shape and "null" not in shape.kinds and kind_of(shape.schema) in ("string", "int", "bool") for shape in shapes
    )
