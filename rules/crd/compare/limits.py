"""New floors, ceilings and lengths come by the dozen, so they are told together."""

import re

from rules.engine.finding import Roundup
from rules.lib.apiserver.validation import overflows
from rules.lib.crd_diff.difference import Difference
from rules.lib.openapi.schema import node
from rules.lib.yaml.fields import list_at, string_at

TITLE = "Other limits that get tighter"

_FLOORS = ("minimum", "minLength", "minItems", "minProperties")
_CEILINGS = ("maximum", "maxLength", "maxItems", "maxProperties")
_GENEROUS = {"maximum": 10_000, "maxLength": 253, "maxItems": 64, "maxProperties": 64}
_ONE_OF = r"(\(has\(self\.\w+\)\?1:0\)\+?)++[<=]=1|\[(has\(self\.\w+\),?)++\]\.exists_one\((\w+),\3\)"
_SANITY_CHECK = r"""(self ?== ?(''|"") ?\|\| ?)?is(IP|CIDR|URL|Quantity)\(self\)|self ?>= ?0|self ?!= ?(''|"")"""


def roundup_of(change: Difference) -> Roundup | None:
    """Led by what real values are likeliest to meet: a limit that moves, then a new ceiling, then a new floor."""
    if change.rule != "crd/validation-tightened" or change.edits:
        return None
    if change.aspect in (*_FLOORS, *_CEILINGS):
        return Roundup(TITLE, 0 if change.aspect in change.pair.old.schema else 1 if change.aspect in _CEILINGS else 2)
    return Roundup(TITLE, 3) if change.is_as_described else None


def is_generous(change: Difference) -> bool:
    """A first ceiling that real values seldom reach. Such are added to bound the cost of CEL rules."""
    limit = change.pair.new.schema.get(change.aspect)
    is_first = change.aspect in _GENEROUS and change.aspect not in change.pair.old.schema
    return is_first and isinstance(limit, int) and limit >= _GENEROUS[change.aspect] and not overflows(limit)


def refuses_only_nonsense(change: Difference) -> bool:
    """A first check against what hardly ever worked: a negative number, an empty name, a malformed address."""
    if change.rule == "crd/cel-rule-added":
        return bool(re.fullmatch(_SANITY_CHECK, change.aspect)) or _counts_one_more_choice(change)
    if change.rule == "crd/required-added":  # A `spec` that could be left out, but not left empty.
        return change.label == "spec" and bool(node(change.pair.old.properties.get("spec")).get("required"))
    if change.rule != "crd/validation-tightened" or change.aspect in change.pair.old.schema:
        return False
    schema = change.pair.new.schema
    limit = change.aspect, schema.get(change.aspect)
    if re.search(r"(^|\.)port$|Port$", change.label) and limit in (("minimum", 0), ("minimum", 1), ("maximum", 65535)):
        return True
    return change.is_as_described or (
        limit in (("minimum", 0), ("minLength", 1)) and not schema.get("exclusiveMinimum")
    )


def _counts_one_more_choice(change: Difference) -> bool:
    """A rule that allows one of several fields had left one out. Only that together with another is now refused."""
    olds = (string_at(it, "rule") for it in list_at(change.pair.old.schema, "x-kubernetes-validations"))
    alike = (old for old in olds if ("<=" in old) == ("<=" in change.aspect))
    return any(set() < _choices(old) < _choices(change.aspect) for old in alike)


def _choices(rule: str) -> set[str]:
    is_count = re.fullmatch(_ONE_OF, "".join(rule.split()))
    return set(re.findall(r"self\.(\w+)", rule)) if is_count else set()
