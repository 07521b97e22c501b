"""Evaluates a CEL rule in an assignment, deciding only what the rule looks at."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from rules.lib import cel
from rules.lib.cel.syntax import Expr, Unsupported, normal_form
from rules.lib.openapi.schema import ABSENT, Schema, properties_of, schema_at
from rules.lib.solver import views
from rules.lib.solver.assignment import KEY, MEMBERS, OLD_SELF, SELF, Assignment
from rules.lib.solver.cel_operators import Failed, Operators, Term
from rules.lib.solver.conditions import among
from rules.lib.solver.hints import hints
from rules.lib.solver.uniqueness import is_implied_by_keys
from rules.lib.solver.views import Member, Ref

Scope = Mapping[str, Any]

_MACROS = ("all", "exists", "exists_one", "existsOne", "filter", "map")
_NAMESPACES = ("format", "sets", "ip", "cidr", "strings", "math", "lists", "base64")
_TYPES = {"string": "string", "int": "integer", "bool": "boolean", "double": "fraction"}
_TYPED_FORMATS = {"duration": "duration", "date-time": "timestamp", "date": "date", "byte": "bytes"}


class Maybe(NamedTuple):
    """An optional."""

    value: Any = ABSENT


def holds(assignment: Assignment, rule: Mapping[str, Any], subject: Ref, previous: Ref | None = None) -> bool:
    """`previous` is the value before an update."""
    tree = normal_form(rule["rule"])
    is_optional = rule.get("optionalOldSelf") is True
    if assignment.kind(subject.path) == "null" or not (previous or cel.runs_on_creation(rule)):
        return True
    evaluation = _Evaluation(assignment, tree)
    try:
        before = evaluation.typed(previous) if previous else ABSENT
        scope = {SELF: evaluation.typed(subject), OLD_SELF: Maybe(before) if is_optional else before}
        return evaluation.outcome(lambda: evaluation.value(tree, scope)) is True
    except Failed:
        return False
    except Unsupported:
        return assignment.guess((tree, subject.path), (True, False))


class _Evaluation:
    def __init__(self, assignment: Assignment, tree: Expr) -> None:
        self.assignment = assignment
        self.operators = Operators(assignment, lambda path: hints(assignment, tree, path))

    def outcome(self, compute: Callable[[], Any]) -> bool | None:
        """None for an error."""
        try:
            return self.operators.truth(compute())
        except Failed:
            return None

    def typed(self, value: Any) -> Any:
        """CEL sees strings of some formats as durations, times or bytes."""
        return self._formatted(value, value.shape.schema) if isinstance(value, Ref) else value

    def _formatted(self, value: Any, schema: Schema) -> Any:
        if name := _TYPED_FORMATS.get(str(schema.get("format"))):
            if name in ("date", "bytes") and self.assignment.concrete:
                raise Unsupported
            return self.operators.call(name, [value])
        return value

    def value(self, tree: Expr, scope: Scope) -> Any:
        self.assignment.backtracker.spend(1)
        form, name, parts = tree
        if form == "literal":
            return json.loads(name)
        if form == "name":
            if name not in scope and name not in _TYPES:
                raise Unsupported
            return scope.get(name, Term(name))
        if form == "list":
            return [self.value(part, scope) for part in parts]
        if form in ("select", "optional-select"):
            return self._access(self.value(parts[0], scope), name, optional=form != "select", escaped=True)
        return self._call(tree, scope) if form == "call" else self._method(tree, scope)

    def _call(self, tree: Expr, scope: Scope) -> Any:
        _, name, parts = tree
        if name in ("&&", "||"):
            return _decided((self.outcome(lambda p=p: self.value(p, scope)) for p in parts), name == "||")  # type: ignore[misc]
        if name == "?:":
            return self.value(parts[1 if self.operators.truth(self.value(parts[0], scope)) else 2], scope)
        if name == "has" and len(parts) == 1 and parts[0].form == "select":
            target = self.value(parts[0].parts[0], scope)
            return self._access(target, parts[0].name, optional=True, escaped=True).value is not ABSENT
        values = [self.value(part, scope) for part in parts]
        if name == "!":
            return not self.operators.truth(values[0])
        if name in ("[]", "[?]"):
            return self._access(*values, optional=name == "[?]", escaped=False)
        if name == "in":
            return self._contains(values[1], values[0])
        if name == "type" and len(values) == 1 and isinstance(values[0], Ref):
            kind = (
                "fraction" if values[0].shape.schema.get("type") == "number" else self.assignment.kind(values[0].path)
            )
            return Term(next((name for name, other in _TYPES.items() if other == kind), kind))
        if name in ("==", "!=") and all(isinstance(value, Term) and value.text in _TYPES for value in values):
            return (values[0] == values[1]) == (name == "==")
        if name in ("==", "!=") and all(isinstance(value, Maybe) for value in values):
            values = [value.value for value in values]
            if any(value is ABSENT for value in values):
                return (values[0] is values[1]) == (name == "==")
        return self.operators.call(name, values)

    def _method(self, tree: Expr, scope: Scope) -> Any:
        _, name, (receiver, *parts) = tree
        if receiver.form == "name" and receiver.name in _NAMESPACES and receiver.name not in scope:
            return self.operators.call(f"{receiver.name}.{name}", [self.value(part, scope) for part in parts])
        target = self.value(receiver, scope)
        if isinstance(target, Ref) and is_implied_by_keys(self.assignment, tree, target):
            return [] if name == "filter" else name == "all"
        if name in _MACROS and len(parts) in (2, 3) and not (name == "map" and len(parts) == 3):
            return self._macro(name, target, [part.name for part in parts[:-1]], parts[-1], scope)
        if isinstance(target, Maybe):
            if name == "hasValue":
                return target.value is not ABSENT
            if name == "value":
                return _present(target.value)
            if name == "orValue" and parts:
                return self.value(parts[0], scope) if target.value is ABSENT else target.value
            raise Unsupported
        return self.operators.call(name, [target, *(self.value(part, scope) for part in parts)], is_method=True)

    def _access(self, target: Any, key: Any, *, optional: bool, escaped: bool) -> Any:
        if isinstance(target, Maybe):
            return target if target.value is ABSENT else self._access(target.value, key, optional=True, escaped=escaped)
        if isinstance(target, Ref) and isinstance(key, str):
            value = self._field(target, key, escaped)
        elif isinstance(target, Ref) and isinstance(key, Ref) and key.path[-1] == KEY and key.path[:-2] == target.path:
            value = Ref(key.path[:-1], target.shape.entries or key.shape)
        elif isinstance(target, Ref) and isinstance(key, int) and key >= 0:
            # A proof's numbered members are any members, not the first ones.
            is_there = self.assignment.kind(target.path) == "array" and self.assignment.is_longer(target.path, key)
            number = min(key, MEMBERS - 1) if self.assignment.concrete else self.assignment.stand_in(target.path, key)
            value = item.value if is_there and (item := views.member(self.assignment, target, number)) else ABSENT
        elif isinstance(target, dict) and isinstance(key, str):
            value = target.get(key, ABSENT)
        elif optional:
            raise Unsupported
        else:
            return self.operators.term(f"{self.operators.text(target)}[{self.operators.text(key)}]")
        return Maybe(self.typed(value)) if optional else self.typed(_present(value))

    def _field(self, target: Ref, name: str, escaped: bool) -> Any:
        if self.assignment.kind(target.path) != "object":
            raise Failed
        if escaped and "__" in name:
            name = next((declared for declared in target.shape.properties if cel.escape(declared) == name), name)
        value = views.field(self.assignment, target, name)
        if value is not ABSENT and not isinstance(value, Ref):
            return self._typed_default(value, target.shape.properties[name])
        is_null = isinstance(value, Ref) and self.assignment.kind(value.path) == "null"
        return ABSENT if is_null and name in target.shape.properties else value

    def _typed_default(self, value: Any, schema: Schema) -> Any:
        if isinstance(value, dict):
            typed = {key: self._typed_default(item, schema_at(schema, (key,))) for key, item in value.items()}
            return typed | {cel.escape(key): item for key, item in typed.items() if key in properties_of(schema)}
        if isinstance(value, list):
            return [self._typed_default(item, schema_at(schema, (0,))) for item in value]
        return self._formatted(value, schema) if isinstance(value, str) else value

    def _contains(self, collection: Any, wanted: Any) -> Any:
        if isinstance(collection, list):
            if isinstance(wanted, Ref) and all(isinstance(item, str | int | float) for item in collection):
                return self.assignment.ask(wanted.path, among(collection))
            return any(self.operators.compare("==", wanted, item) for item in collection)
        if not isinstance(collection, Ref):
            return self.operators.call("in", [wanted, collection])
        if isinstance(wanted, str) and self.assignment.kind(collection.path) == "object":
            return self._field(collection, wanted, escaped=False) is not ABSENT
        equality = Expr("call", "==", (Expr("name", "item"), Expr("name", "wanted")))
        return self._macro("exists", collection, ["item"], equality, {"wanted": wanted})

    def _macro(self, name: str, target: Any, variables: list[str], body: Expr, scope: Scope) -> Any:
        is_map = isinstance(target, Ref) and self.assignment.kind(target.path) == "object"
        bound = sorted((variable, repr(_without_shapes(value))) for variable, value in scope.items())
        question = f"{name}{_without_shapes(target), variables, body, bound}"

        def element(member: Member) -> Any:
            return member.key if is_map else self.typed(member.value)

        def applied(member: Member) -> Any:
            if len(variables) == 1:
                return self.value(body, {**scope, variables[0]: element(member)})
            index = (
                member.key if is_map or self.assignment.concrete else Term(repr(_without_shapes(member)), whole=True)
            )
            return self.value(body, {**scope, variables[0]: index, variables[1]: self.typed(member.value)})

        def outcome(member: Member) -> bool | None:
            return self.outcome(lambda: applied(member))

        def oddness(member: Member) -> int:
            """An error outweighs an ordinary member. In `all` and `exists`, a decisive one outweighs an error."""
            result = outcome(member)
            return 0 if result is (name == "all") else 1 if result is None and name in ("all", "exists") else 2

        if isinstance(target, list):
            members: Iterable[Member] = [Member(index, item) for index, item in enumerate(target)]
        elif isinstance(target, Ref) and (name != "map" or self.assignment.concrete):
            members = self._members(target, question, oddness, scope)
        elif self.assignment.concrete:
            raise Unsupported
        else:
            return self.operators.term(question)
        if name in ("all", "exists"):
            return _decided(map(outcome, members), name == "exists")
        if name == "map":
            return list(map(applied, members))
        chosen = [element(member) for member in members if self.operators.truth(applied(member))]
        if chosen and isinstance(target, Ref) and not self.assignment.concrete:
            return Term(question)  # A stand-in shows that there are some, but not how many.
        return chosen if name == "filter" else len(chosen) == 1

    def _members(self, target: Ref, question: str, oddness: Callable[[Member], int], scope: Scope) -> Iterable[Member]:
        yield from views.deciding_members(self.assignment, target, question, oddness, oddest=2)
        if self.assignment.concrete and self.assignment.has(target.path, MEMBERS - 1):
            # Further members resemble the last. Inside another loop, which compares them, they count as distinct.
            is_long = self.assignment.is_longer(target.path, MEMBERS) and self.assignment.guess("long", (True,))
            if is_long and scope.keys() == {SELF, OLD_SELF}:
                yield from list(views.built_members(self.assignment, target))[-1:]


def _decided(outcomes: Iterable[bool | None], decisive: bool) -> bool:
    """One decisive outcome settles `&&`, `||`, `all` and `exists`, even after an error."""
    has_failed = False
    for outcome in outcomes:
        if outcome is decisive:
            return decisive
        has_failed |= outcome is None
    if has_failed:
        raise Failed
    return not decisive


def _present(value: Any) -> Any:
    if value is ABSENT:
        raise Failed
    return value


def _without_shapes(value: Any) -> Any:
    """The same for the old and the new schema's view of a value."""
    if isinstance(value, Ref):
        return value.path
    if isinstance(value, tuple | list):
        return [_without_shapes(part) for part in value]
    return ... if value is ABSENT else value
