"""A default that makes an unchanged rule, junctor, size or list type refuse the resources that it fills in."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from rules.lib import cel
from rules.lib.apiserver.admission import admit
from rules.lib.apiserver.validation import JUNCTORS, branches
from rules.lib.cel.syntax import Expr, literals, parse, subtrees
from rules.lib.cel.tokens import spellings
from rules.lib.crd_diff import constraints, lists
from rules.lib.crd_diff.difference import Difference, Pair
from rules.lib.openapi.schema import LIST_TYPE, VALIDATIONS, Schema, node, rules_of
from rules.lib.quoting import code
from rules.lib.solver import cel_rules, views
from rules.lib.solver.assignment import Assignment
from rules.lib.solver.shape import Shape
from rules.lib.solver.validity import conforms, passes
from rules.lib.solver.views import Ref
from rules.lib.yaml.fields import FieldPath


class _Demand(NamedTuple):
    keyword: FieldPath  # In the schema that makes it.
    words: str
    holds: Callable[[Assignment, Ref], bool]


def refusals(pair: Pair, name: str, left_out: Difference) -> Iterator[Difference]:
    """`left_out` is the change to the default of `name`, and holds for the resources that leave that field out."""

    def refusal(field: FieldPath, words: str, fails: Callable[[Assignment], bool]) -> Difference:
        return left_out._replace(
            breaks=lambda assignment, ref: left_out.breaks(assignment, ref) and fails(assignment),
            consequence=f"resources that leave it out can now be refused by {words}",
            effect="refused",
            is_plain=False,
            severity="error",
            refused_by=field,
        )

    # The server checks a default before the defaults inside it apply.
    if (own := pair.new.child(name)) and isinstance(own.default, dict | list):
        for error in admit(own.schema, own.default, prunes=own.prunes).errors[:1]:
            yield refusal((*own.field, *error.schema_field), "its own schema", lambda assignment: True)
    holder: Pair | None = pair
    while holder and holder.new.field:
        demands = list(_demands(holder.new, name, pair.at[len(holder.at) :]))
        # What has itself changed is judged as a change of its own.
        judged = {each.field for each in (*constraints.changes(holder), *lists.changes(holder))} if demands else ()
        for demand in demands:
            if (field := (*holder.new.field, *demand.keyword)) not in judged:
                words = f"{demand.words} of {code(holder.label)}" if holder.label else demand.words
                yield refusal(field, words, _upset(holder, pair, name, demand))
        holder = holder.above


def _demands(shape: Shape, name: str, between: FieldPath) -> Iterator[_Demand]:
    """Those that may depend on a field of the object that lies `between` steps below."""
    schema = shape.schema
    for keyword in (*JUNCTORS, *(() if between else ("minProperties", "maxProperties"))):
        if keyword == "allOf":
            for steps, branch in branches(schema, keyword):
                yield _Demand(steps, "the `allOf`", partial(conforms, schema=branch))
        elif keyword in schema:
            yield _Demand((keyword,), f"the `{keyword}`", partial(passes, schema=schema, keyword=keyword))
    if shape.list_type == "set" or name in shape.list_keys:
        words = "the check for duplicates"
        yield _Demand(
            (LIST_TYPE,), words, lambda assignment, ref: not views.has_duplicates(assignment, ref, shape.list_keys)
        )
    path = [step for step in (*between, name) if isinstance(step, str)]
    for index, rule in rules_of(schema):
        if cel.runs_on_creation(rule) and _may_read(parse(rule["rule"]), path):
            words = f"the rule {code(' '.join(rule['rule'].split()))}"
            yield _Demand((VALIDATIONS, index), words, partial(_holds, rule))


def _holds(rule: dict[str, Any], assignment: Assignment, ref: Ref) -> bool:
    return cel_rules.holds(assignment, rule, ref)


def _may_read(rule: Expr, path: list[str]) -> bool:
    """Whether it names every step to the field, or compares whole values that may hold it."""
    trees = list(subtrees(rule))
    words = {tree.name for tree in trees}.union(literals(rule))
    steps = [{step, *spellings(step)} for step in path]
    holders = {"[]"}.union(*steps[:-1])
    return all(step & words for step in steps) or any(
        tree.name in ("==", "!=", "in") and all(part.form == "name" or part.name in holders for part in tree.parts)
        for tree in trees
    )


def _upset(holder: Pair, pair: Pair, name: str, demand: _Demand) -> Callable[[Assignment], bool]:
    """Another change may fail the demand too. This default is to blame if it tips the new schema or the old one."""
    was, now = (node(shape.properties.get(name)).get("default") for shape in (pair.old, pair.new))

    def fails(assignment: Assignment) -> bool:
        def holds(shape: Shape) -> bool:
            return demand.holds(assignment, Ref(holder.at, shape))

        return not holds(holder.new) and (holds(reverted) or (alone is not None and not holds(alone)))

    reverted = _with_default(holder.new, pair.new, name, was)
    alone = _with_default(holder.old, pair.old, name, now) if name in pair.old.properties else None
    return fails


def _with_default(holder: Shape, parent: Shape, name: str, default: Any) -> Shape:
    def replaced(schema: Schema, steps: FieldPath) -> Any:
        return {**schema, steps[0]: replaced(node(schema.get(str(steps[0]))), steps[1:])} if steps else default

    schema = replaced(holder.schema, (*parent.field[len(holder.field) :], "properties", name, "default"))
    return Shape(schema, holder.field, prunes=holder.prunes, preserves=holder.preserves)
