"""Faults of defaults and CEL rules, which the server looks at once a schema is structural."""

from collections.abc import Iterator
from typing import Any

from rules.lib.apiserver.admission import validate
from rules.lib.apiserver.legality.fault import Fault
from rules.lib.apiserver.legality.nodes import Node
from rules.lib.apiserver.pruning import prune
from rules.lib.apiserver.validation import ANY_FORMAT
from rules.lib.cel import is_transition
from rules.lib.cel.calls import Uncompilable
from rules.lib.cel.checker import check
from rules.lib.cel.sizes import REQUEST_BYTES, fewest_bytes, has_type
from rules.lib.openapi.schema import (
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    VALIDATIONS,
    Schema,
    node,
    properties_of,
    rule_field,
)
from rules.lib.openapi.wording import ELIDED, forbidden, invalid, required, unsupported
from rules.lib.yaml.edits import Remove
from rules.lib.yaml.fields import FieldPath, string_at

COST_BUDGET = 10_000_000  # For one expression.
_REASONS = ("FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired")


def meaning_faults(at: Node) -> list[Fault]:
    found = list(_rule_faults(at))
    # The server does not look at defaults under `additionalProperties`.
    if not found and at.schema.get("default") is not None and ".additionalProperties" not in at.path:
        found += _default_faults(at, at.schema["default"])
    return found


def _rule_faults(at: Node) -> Iterator[Fault]:
    rules = [((VALIDATIONS, index), node(entry)) for index, entry in enumerate(at.schema.get(VALIDATIONS) or ())]
    if misworded := [fault for steps, rule in rules for fault in _wording_faults(at, steps, rule)]:
        yield from misworded
    elif rules and not has_type(at.schema):
        complaint = f"Internal error: internal error: failed to construct type information for {VALIDATIONS} rules: "
        advice = "A rule cannot read a value that has no `type`."
        yield at.fault((VALIDATIONS,), complaint + "unable to convert structural schema to CEL declarations", advice)
    else:
        for steps, rule in rules:
            yield from _compilation_faults(at, steps, rule)


def _default_faults(at: Node, default: Any) -> Iterator[Fault]:
    in_metadata = ".properties[metadata]" in at.path  # An embedded resource's metadata is not pruned by its schema.
    if not in_metadata and prune(at.schema, default, root=at.is_resource)[1]:
        yield at.fault(("default",), invalid(default, "must not have unknown fields"))
    schema = _for_a_default(at.schema) | {EMBEDDED: at.is_resource}
    for error in (validate(schema, default, old=default).errors or validate(schema, default).errors)[:1]:
        name, _, complaint = error.text.partition(": ")
        below = "" if name == "<nil>" else name if name.startswith("[") and " in body " not in complaint else f".{name}"
        fault = at.fault(
            ("default",), complaint, "A default must itself be valid, before any default inside it applies."
        )
        yield fault._replace(path=fault.path + below)


def _for_a_default(schema: Schema) -> Schema:
    """In a default the server looks neither for duplicates nor at int-or-string."""
    result = {keyword: value for keyword, value in schema.items() if keyword not in (LIST_TYPE, INT_OR_STRING)}
    result[ANY_FORMAT] = True
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            result[keyword] = _for_a_default(schema[keyword])
    return result | {"properties": {name: _for_a_default(node(value)) for name, value in properties_of(schema).items()}}


def _wording_faults(at: Node, steps: FieldPath, rule: dict[str, Any]) -> Iterator[Fault]:
    expression, message = string_at(rule, "rule").strip(), string_at(rule, "message")
    if not expression:
        yield at.fault((*steps, "rule"), required("rule is not specified"))
    elif message and not message.strip():
        yield at.fault((*steps, "message"), invalid(message, "must be non-empty if specified"))
    elif "\n" in message.strip():
        yield at.fault((*steps, "message"), invalid(message, "must not contain line breaks"))
    elif "\n" in expression and not message:
        yield at.fault((*steps, "message"), required("message must be specified if rule contains line breaks"))
    if rule.get("reason") not in (None, *_REASONS):
        yield at.fault((*steps, "reason"), unsupported(rule["reason"], _REASONS))
    if rule_field(at.schema, field_path := string_at(rule, "fieldPath")) is None:
        yield at.fault((*steps, "fieldPath"), invalid(field_path, "must be a valid path"))


def _compilation_faults(at: Node, steps: FieldPath, rule: dict[str, Any]) -> Iterator[Fault]:
    schema = {**at.schema, EMBEDDED: at.is_resource}
    variables = {"self": schema, "oldSelf": {} if rule.get("optionalOldSelf") else schema}
    for key, result, checking, building in (
        ("rule", "bool", "compilation", "program instantiation"),
        ("messageExpression", "string", "messageExpression compilation", "messageExpression instantiation"),
    ):
        if not (expression := string_at(rule, key)):
            continue
        try:
            estimate = check(expression, variables)
        except Uncompilable as reason:
            opening = f"{building} failed:" if reason.is_checked else f"{checking} failed: ERROR: {ELIDED}"
            yield at.fault((*steps, key), invalid(..., f"{opening} {reason}"), reason.advice)
            return
        if estimate.kind not in ("", result):
            subject = "cel expression" if key == "rule" else key
            yield at.fault((*steps, key), invalid(..., f"{subject} must evaluate to a {result}"))
        elif key == "rule":
            yield from _cost_faults(at, (*steps, key), estimate.cost)
    if not is_transition(rule["rule"]):
        if (flag := rule.get("optionalOldSelf")) is not None:
            field = (*steps, "optionalOldSelf")
            yield at.fault(field, invalid(flag, "may not be set if oldSelf is not used in rule"), "", Remove(field))
    elif at.unkeyed_list:
        detail = f"oldSelf cannot be used on the uncorrelatable portion of the schema within {at.unkeyed_list}"
        advice = "Old and new items can only be paired in a list with `x-kubernetes-list-type: map`."
        yield at.fault((*steps, "rule"), invalid(rule["rule"], detail), advice)


def _cost_faults(at: Node, steps: FieldPath, cost: int) -> Iterator[Fault]:
    cost *= REQUEST_BYTES // (fewest_bytes(at.schema) + 1) if at.most_copies is None else at.most_copies
    if cost > COST_BUDGET:
        factor = "more than 100x" if cost > 100 * COST_BUDGET else ""
        advice = "Add `maxItems`, `maxProperties` and `maxLength` to what the rule reads, and to all that holds it."
        yield at.fault(steps, forbidden(f"estimated rule cost exceeds budget by factor of {factor}{ELIDED}"), advice)
