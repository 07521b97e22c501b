"""Changes to what one value may be: its type, keywords, alternatives and CEL rules."""

import math
from collections.abc import Iterator
from typing import Any

from rules.lib import cel
from rules.lib.apiserver.validation import JUNCTORS, overflows
from rules.lib.cel.syntax import Expr, normal_form, operands
from rules.lib.crd_diff import enums
from rules.lib.crd_diff.difference import Difference, Pair, shown
from rules.lib.openapi.patterns import pattern_error
from rules.lib.openapi.schema import INT_OR_STRING, VALIDATIONS, node, number_at, rules_of
from rules.lib.quoting import code
from rules.lib.solver import cel_rules
from rules.lib.solver.assignment import Assignment
from rules.lib.solver.conditions import EXCLUSIVE, PLAIN_KEYWORDS, fact_of, frozen
from rules.lib.solver.shape import Shape
from rules.lib.solver.validity import conforms, passes, previous
from rules.lib.solver.views import Ref
from rules.lib.yaml.edits import Remove, Set
from rules.lib.yaml.fields import FieldPath, list_at, mappings_at

_ADVICE = (
    "Keep this version as wide as it was, and tighten in a new one. Since Kubernetes 1.30 a stored object may keep "
    "such a value while it is untouched, but it cannot be created again, as in a restore."
)
_WIDER_FORMATS = {"isbn10": "isbn", "isbn13": "isbn"}


def changes(pair: Pair) -> Iterator[Difference]:
    yield from _type(pair)
    if "null" in pair.old.kinds and "null" not in pair.new.kinds:
        yield from _null(pair)
    for keyword in PLAIN_KEYWORDS:
        if keyword in pair.new.schema and _is_new_demand(pair, keyword):
            change = _keyword(pair, keyword)
            yield from enums.changes(pair, change) if keyword == "enum" else [change]
    yield from _alternatives(pair)
    yield from _rules(pair)


def type_name(shape: Shape) -> str:
    return "int-or-string" if shape.schema.get(INT_OR_STRING) is True else str(shape.schema.get("type") or "anything")


def _type(pair: Pair) -> Iterator[Difference]:
    old, new = pair.old, pair.new
    lost = set(old.kinds) - set(new.kinds) - {"null"}
    was_refused = old.field and old.prunes and not old.preserves and type_name(old) == "anything"
    if not lost or was_refused:
        return
    what = f"changes from {code(type_name(old))} to {code(type_name(new))}"
    field = (*new.field, "type")
    change = pair.change(
        "type-changed", "", lambda assignment, ref: assignment.kind(ref.path) in lost, field, what
    )._replace(
        consequence="values that are valid today are refused, and typed clients cannot read those that are stored",
        advice="Add a field of the new type beside it, or change it in a new version with a conversion webhook.",
        marker=pair.marker("Type"),
    )
    if not old.field:
        what = f"could hold anything and is now declared as {code(type_name(new))}"
        change = change._replace(what=what, group=pair._replace(at=pair.at[:-1]).declarations)
    yield change


def _null(pair: Pair) -> Iterator[Difference]:
    field = (*pair.old.field, "nullable")
    change = pair.change(
        "validation-tightened",
        "nullable",
        lambda assignment, ref: assignment.kind(ref.path) == "null",
        field,
        "is no longer nullable",
    )
    change = change._replace(
        consequence="a null is refused" if pair.label.endswith("[]") else "a null is dropped, or replaced by a default",
        advice="Keep `nullable: true`.",
        effect="pruned",
        side="base",
        edits=[Set((*pair.new.field, "nullable"), True)] if pair.new.field else (),
        marker="+nullable",
    )
    is_needed = pair.label.endswith("[]") or bool(pair.above and pair.at[-1] in pair.above.new.required)
    if pair.old.field:
        yield change if is_needed else change._replace(severity="warning")  # Nothing is refused.
    elif pair.above and pair.above.old.prunes and set(pair.old.kinds) <= {*pair.new.kinds, "null"}:
        yield change._replace(
            field=pair.new.field,
            side="head",
            what="could hold anything and now has a schema that is not nullable",
            advice="Add `nullable: true`.",
            group=pair.above.declarations,
        )


def _has_new_defaults(pair: Pair) -> bool:
    """A field that now fills itself in can upset a keyword that has not changed."""
    added = (schema for name, schema in pair.new.properties.items() if name not in pair.old.properties)
    return any("default" in node(schema) for schema in added)


def _is_new_demand(pair: Pair, keyword: str) -> bool:
    if keyword == "pattern" and pattern_error(str(pair.old.schema.get(keyword, ""))):
        return False  # The old CRD was never installed.
    was, now = fact_of(pair.old.schema, keyword), fact_of(pair.new.schema, keyword)
    if now is None or (keyword == "maxProperties" and _has_new_defaults(pair)):
        return now is not None
    if keyword == "maximum" and _overflows(pair.old) and _overflows(pair.new):
        return False
    if keyword == "maxItems" and _most_distinct_items(pair.old) <= now[0].argument:
        return False
    if was and keyword == "format" and _WIDER_FORMATS.get(was[0].argument) == now[0].argument:
        return False
    if was and now[0].name == "longer":
        return bool(now[0].argument > was[0].argument if now[1] else now[0].argument < was[0].argument)
    return now != was


def _overflows(shape: Shape) -> bool:
    return "integer" in shape.kinds and overflows(number_at(shape.schema, "maximum") or 0)


def _most_distinct_items(shape: Shape) -> float:
    """A set or map list that is told apart by enums has room for each of their values once."""
    keys = [shape.items] if shape.list_type == "set" else [shape.items.child(key) for key in shape.list_keys]
    return math.prod(len(list_at(key and key.schema, "enum")) or math.inf for key in keys) if keys else math.inf


def _keyword(pair: Pair, keyword: str) -> Difference:
    old, new = pair.old.schema, pair.new.schema
    at = EXCLUSIVE[keyword] if keyword in EXCLUSIVE and old.get(keyword) == new[keyword] else keyword
    what = f"now has {code(f'{at}: {_plain(new.get(at))}')}" + (f" instead of {shown(old[at])}" if at in old else "")
    if keyword == "maxProperties" and old.get(keyword) == new[keyword]:
        what = f"has a new field with a default, which counts towards {code(f'{at}: {_plain(new[at])}')}"
    change = pair.change(
        "validation-tightened",
        keyword,
        lambda assignment, ref: not passes(assignment, ref, new, keyword),
        (*pair.new.field, at),
        what,
    )._replace(
        advice=_ADVICE,
        is_plain=keyword not in ("pattern", "format") and not (keyword.endswith("Length") and "format" in old),
        marker=pair.marker(f"{at[0].upper()}{at[1:]}"),
    )
    if keyword == "maximum" and _overflows(pair.new):
        return change._replace(
            consequence="an API server on x86-64 refuses even the integer 1",
            advice="It holds the bound as a float, which overflows 64 bits. Leave it out: no integer is larger.",
            edits=[Remove((*pair.new.field, key)) for key in (keyword, EXCLUSIVE[keyword]) if key in new],
        )
    return change


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else frozen(value)


def _alternatives(pair: Pair) -> Iterator[Difference]:
    old, new = pair.old.schema, pair.new.schema

    def change(keyword: str, demand: dict[str, Any], field: FieldPath) -> Difference:
        what = f"has a {'changed' if keyword in old else 'new'} `{keyword}`"
        if frozen(old.get(keyword)) == frozen(new[keyword]):
            what = f"has a new field with a default, which its `{keyword}` sees"
        return pair.change(
            "validation-tightened", keyword, lambda assignment, ref: not conforms(assignment, ref, demand), field, what
        )._replace(advice=_ADVICE, is_plain=False)

    for keyword in (keyword for keyword in JUNCTORS if keyword in new):
        known = set() if _has_new_defaults(pair) else set(map(frozen, list_at(old, keyword)))
        if keyword == "allOf":
            for field, branch in mappings_at(new, keyword):
                if frozen(branch) not in known:
                    yield change(keyword, branch, (*pair.new.field, *field))
            continue
        branches = list(map(frozen, list_at(new, keyword)))
        is_wider = keyword == "anyOf" and known and known <= set(branches)
        is_reordered = known and sorted(known) == sorted(branches)
        is_same = frozen(old.get(keyword)) == frozen(new[keyword]) and not _has_new_defaults(pair)
        if not (is_wider or is_reordered or is_same):
            yield change(keyword, {keyword: new[keyword]}, (*pair.new.field, keyword))


def _clauses(rule: dict[str, Any]) -> Iterator[tuple[bool, frozenset[Expr]]]:
    """What the rule joins by `&&`, each as what it joins by `||`, and whether it is checked on creation."""
    on_creation = cel.runs_on_creation(rule)
    for part in operands(normal_form(rule["rule"]), "&&"):
        yield on_creation, frozenset(operands(part, "||"))


def _rules(pair: Pair) -> Iterator[Difference]:
    old_rules = [rule for _, rule in rules_of(pair.old.schema)]
    unchanged = {(rule["rule"], rule.get("optionalOldSelf") is True) for rule in old_rules}
    known = None
    for index, rule in rules_of(pair.new.schema):
        if (rule["rule"], rule.get("optionalOldSelf") is True) in unchanged:
            continue
        if _is_immutability(rule) and _was_immutable(pair.above):
            continue
        known = known or {clause for other in old_rules for clause in _clauses(other)}
        if not all(any(was >= now and old <= new for was, old in known) for now, new in _clauses(rule)):
            yield from _rule(pair, index, rule)


def _is_immutability(rule: dict[str, Any]) -> bool:
    return "".join(rule["rule"].split()) in ("self==oldSelf", "oldSelf==self") and not rule.get("optionalOldSelf")


def _was_immutable(pair: Pair | None) -> bool:
    """Whether it, or what holds it, could not change before."""
    if pair is None:
        return False
    return any(_is_immutability(rule) for _, rule in rules_of(pair.old.schema)) or _was_immutable(pair.above)


def _rule(pair: Pair, index: int, rule: dict[str, Any]) -> Iterator[Difference]:
    def refuses_update(assignment: Assignment, ref: Ref) -> bool:
        before = previous(assignment, ref)
        return before is not None and not cel_rules.holds(assignment, rule, ref, before)

    text = " ".join(rule["rule"].split())
    change = pair.change(
        "cel-rule-added",
        text,
        lambda assignment, ref: not cel_rules.holds(assignment, rule, ref),
        (*pair.new.field, VALIDATIONS, index),
        f"must now satisfy {code(text)}",
    )._replace(advice=_ADVICE, is_plain=False, marker=pair.marker("XValidation"))
    yield change
    if cel.is_transition(rule["rule"]):
        yield change._replace(
            breaks=refuses_update,
            effect="update refused",
            consequence="updates that work today are refused",
            advice="Check that no client or controller makes such updates. Ratcheting never applies to `oldSelf`.",
        )
