"""Finds what is sure to stop an expression from compiling, and a lower bound for the server's estimate of its cost.

It knows the types of fields, literals and the commonest functions. All else has no type and costs nothing, so
it errs only towards silence.
"""

import json
from math import ceil
from typing import NamedTuple

from rules.lib.cel import available
from rules.lib.cel.calls import Uncompilable, check_arguments, check_name
from rules.lib.cel.sizes import STRING, element_of, field_of, kind_of, largest_size
from rules.lib.cel.syntax import Expr, parse
from rules.lib.openapi.schema import Schema, type_of
from rules.lib.openapi.wording import ELIDED

_BOOL, _INT, _NULL = {"type": "boolean"}, {"type": "integer"}, {"type": "null"}
_SCALARS = {"bool", "int", "double", "string"}
_COMPARABLE = _SCALARS | {"bytes", "duration", "timestamp"}
_NEVER_NULL = _SCALARS | {"bytes", "list", "map"}  # To the checker, even with `nullable`.
_ORDERINGS = ("<", "<=", ">", ">=")
_PREDICATES = ("all", "exists", "exists_one", "matches", "contains", "startsWith", "endsWith")
# Types, and the namespaces of types. That of a function is told by the call that follows it.
_TYPES = ("bool", "bytes", "double", "dyn", "int", "list", "map", "null_type", "string", "type", "uint")
_NAMESPACES = ("google", "kubernetes", "net")
_COST_OF_A_TURN = {"all": 3, "exists": 4, "exists_one": 2, "filter": 13, "map": 12}
_SCANS = ("lowerAscii", "upperAscii", "trim", "substring", "split", "replace", "isIP", "ip", "isCIDR", "cidr", "url")


class Estimate(NamedTuple):
    schema: Schema  # Of the result. Empty where it is not known.
    cost: int
    size: int

    @property
    def kind(self) -> str:
        return kind_of(self.schema)


def check(expression: str, variables: dict[str, Schema]) -> Estimate:
    """Raises Uncompilable."""
    tree = parse(expression)
    if tree != ("name", expression, ()) or expression.isidentifier():
        return _estimate(tree, variables)
    # That parser leaves out parts of CEL, so only the real one can tell that the syntax is wrong.
    if available():
        from rules.lib.cel.runtime import has_syntax_error

        if has_syntax_error(expression):
            raise Uncompilable(f"Syntax error: {ELIDED}")
    return _of({}, 0)


def _of(schema: Schema, cost: int) -> Estimate:
    return Estimate(schema, cost, largest_size(schema))


def _estimate(tree: Expr, scope: dict[str, Schema]) -> Estimate:
    if tree.form == "literal":
        value = json.loads(tree.name)
        return Estimate({"type": type_of(value)}, 0, len(value) if isinstance(value, str) else 0)
    if tree.form == "name":
        if tree.name not in scope and tree.name not in (*_TYPES, "optional_type", *_NAMESPACES):
            raise Uncompilable(f"undeclared reference to '{tree.name}' (in container '')")
        return _of(scope.get(tree.name, {}), int(tree.name in scope))
    if tree.form in ("select", "optional-select"):
        return _selection(tree, scope)
    if tree.form == "method":
        return _method(tree, scope)
    parts = [_estimate(part, scope) for part in tree.parts]
    if tree.form == "list":
        return Estimate({}, sum(part.cost for part in parts), len(parts))
    if tree.name == "has" and len(parts) == 1:
        if tree.parts[0].form not in ("select", "optional-select"):
            raise Uncompilable("invalid argument to has() macro")
        return _of(_BOOL, max(parts[0].cost - 1, 0))
    if tree.parts[:1] == (("literal", "0", ()),) and tree.name == "-":
        return _of({}, parts[1].cost)  # Also how a negation is parsed.
    check_name(tree.name)
    return _call(tree, parts)


def _selection(tree: Expr, scope: dict[str, Schema]) -> Estimate:
    owner = _estimate(tree.parts[0], scope)
    field = field_of(owner.schema, tree.name) if owner.kind == "object" else element_of(owner.schema)
    if field is None:
        raise Uncompilable(f"undefined field '{tree.name}'")
    if tree.form == "select" and owner.kind in (*_COMPARABLE, "list"):
        raise Uncompilable(f"type '{ELIDED}' does not support field selection")
    return _of(field, owner.cost + 1) if tree.form == "select" and owner.kind else _of({}, owner.cost)


def _method(tree: Expr, scope: dict[str, Schema]) -> Estimate:
    target, *arguments = tree.parts
    if target.form == "name" and target.name not in scope:
        if tree.name in (*_PREDICATES, "size") and target.name != "sets":
            _estimate(target, scope)
        return _of({}, 0)  # A function in a namespace.
    receiver = _estimate(target, scope)
    check_name(tree.name)
    is_macro = len(arguments) > 1 and arguments[0].form == "name"
    if not is_macro or (tree.name not in _COST_OF_A_TURN and arguments[0].name in scope):
        return _call(tree, [receiver, *(_estimate(argument, scope) for argument in arguments)])
    variables = [argument.name for argument in arguments[:-1] if argument.form == "name"]
    inner: dict[str, Schema] = scope | {variable: {} for variable in variables}
    if tree.name in _COST_OF_A_TURN and len(variables) == 1 and receiver.kind == "list":
        inner[variables[0]] = element_of(receiver.schema)
    steps = sum(_estimate(argument, inner).cost for argument in arguments[len(variables) :])
    turns = receiver.size if tree.name in _COST_OF_A_TURN else 0
    cost = receiver.cost + turns * (steps + _COST_OF_A_TURN.get(tree.name, 0)) + 1
    return _of(_BOOL if tree.name in _PREDICATES else {}, cost)


def _call(tree: Expr, parts: list[Estimate]) -> Estimate:
    name, cost = tree.name, sum(part.cost for part in parts)
    if name == "?:":
        return _of({}, parts[0].cost + max(parts[1].cost, parts[2].cost))
    if name in ("&&", "||"):
        if wrong := next((part.kind for part in parts if part.kind in _COMPARABLE - {"bool"}), None):
            raise Uncompilable(f"expected type 'bool' but found '{wrong}'")
        return _of(_BOOL, cost)
    if len(parts) == 2 and (name == "in" or not name.isidentifier()):
        return _operation(name, parts[0], parts[1], cost)
    check_arguments(tree, parts[0].kind if parts else "")
    size = parts[0].size if parts and parts[0].kind == "string" else 0
    # Written as a function, `matches` is not charged for its pattern.
    if name in ("matches", "find", "findAll") and len(parts) > 1 and tree.form == "method":
        cost += ceil((size + 1) / 10) * ceil(parts[1].size / 4)
    elif name == "contains" and len(parts) > 1:
        cost += ceil(size / 10) * ceil(parts[1].size / 10)
    elif name in _SCANS:
        cost += ceil(size / 10)
    elif name in ("size", "!"):
        cost += 1
    if name in ("lowerAscii", "upperAscii", "trim"):
        return Estimate(STRING, cost, size)
    if name == "split" and len(parts) == 2:
        return Estimate({}, cost, size)
    return _of(_INT if name == "size" else _BOOL if name in (*_PREDICATES, "!") else {}, cost)


def _operation(sign: str, left: Estimate, right: Estimate, cost: int) -> Estimate:
    if sign in ("[]", "[?]"):
        return _of(element_of(left.schema) if sign == "[]" else {}, cost + 1)
    if sign == "in":
        return _of(_BOOL, cost + (right.size if right.kind == "list" else 0))
    kinds = {left.kind, right.kind}
    is_comparison = sign in ("==", "!=", *_ORDERINGS)
    if is_comparison and kinds & _NEVER_NULL and _NULL in (left.schema, right.schema):
        types = ", ".join(ELIDED if side.kind in ("list", "map") else side.kind or "null" for side in (left, right))
        advice = "A rule sees a null field as absent: test it with `has()` on its parent."
        raise Uncompilable(f"found no matching overload for '_{sign}_' applied to '({types})'", advice)
    must_match = _COMPARABLE if is_comparison else _SCALARS
    if len(kinds) == 2 and kinds <= must_match and not (sign in _ORDERINGS and kinds == {"int", "double"}):
        raise Uncompilable(f"found no matching overload for '_{sign}_' applied to '({left.kind}, {right.kind})'")
    if sign in _ORDERINGS and left.kind in ("int", "double"):
        return _of(_BOOL, cost + 1)
    if is_comparison:
        return _of(_BOOL, cost + ceil(min(left.size, right.size) / 10))
    return _of(left.schema, cost + 1) if kinds in ({"int"}, {"double"}) else _of({}, cost)
