"""CEL validation rules. The runtime is loaded only when a rule has to be evaluated."""

from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

from rules.lib.cel.tokens import escape, is_transition
from rules.lib.openapi.schema import ABSENT, Schema
from rules.lib.yaml.fields import string_at

__all__ = ["Result", "applies", "available", "escape", "evaluate", "is_transition", "runs_on_creation"]


class Result(NamedTuple):
    holds: bool | None  # None: undecided.
    detail: str = ""  # Why it is undecided, or the error that ended it, such as reading an absent field.
    message: str = ""  # The server's, for a rule that gave false.


def available() -> bool:
    """There are platforms for which the runtime has no wheel."""
    return find_spec("cel_expr_python") is not None


def runs_on_creation(rule: Mapping[str, Any]) -> bool:
    return rule.get("optionalOldSelf") is True or not is_transition(rule["rule"])


def applies(rule: dict[str, Any], value: Any, old: Any = ABSENT) -> bool:
    has_old = old is not ABSENT and old is not None
    return value is not None and (has_old or runs_on_creation(rule))


def evaluate(rule: dict[str, Any], schema: Schema, value: Any, old: Any = ABSENT) -> Result:
    """`rule` is an entry of `x-kubernetes-validations` in `schema`, and `value` is valid but for its rules."""
    if not applies(rule, value, old):
        return Result(True)
    if not available():
        return Result(None, "no CEL runtime is installed")
    from rules.lib.cel.runtime import Failed, Undecided, run

    optional_old = rule.get("optionalOldSelf") is True
    message = string_at(rule, "message").strip()
    try:
        holds = run(rule["rule"], schema, value, old, optional_old)
    except Undecided as reason:
        return Result(None, str(reason))
    except Failed as error:
        return Result(False, f"{error} evaluating rule: {message or rule['rule'].strip()}")
    if not isinstance(holds, bool):
        return Result(None, "the rule does not give a boolean")
    if holds:
        return Result(True)
    if expression := string_at(rule, "messageExpression"):
        with suppress(Failed, Undecided):
            computed = run(expression, schema, value, old, optional_old)
            if isinstance(computed, str) and computed.strip() and "\n" not in computed.strip():
                message = computed.strip()
    return Result(False, message=message or f"failed rule: {rule['rule'].strip()}")
