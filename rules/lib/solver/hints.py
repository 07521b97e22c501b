"""Values worth trying for a field that a CEL rule hands to a function."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from rules.lib.cel.syntax import Expr, literals, parse, subtrees
from rules.lib.cel.tokens import spellings
from rules.lib.openapi.schema import rules_of
from rules.lib.solver.assignment import KEY, Assignment
from rules.lib.solver.conditions import NUMBERS, kind_of
from rules.lib.yaml.fields import FieldPath

MOST_OLD_RULES = 4

_PROBES = (
    *(0, -1, 10, 100, 1000, 100_000, 2**31, -1.5, 1000.5),
    *("", "A", " ", "/", "a.b", "a/b", "a,a", " a", "-", "0", "0s", "1ms", "1h", "9999h", "1Gi", "1000Ti", "1.2.3"),
    *("192.0.2.1", "2001:db8::1", "10.0.0.0/8", "https://example.com", "http://example.com", "a" * 64, "a" * 254),
)
_PROBES_BY_FUNCTION = {
    "cidr": ("2001:db8::/32", "::/0", "0.0.0.0/0", "192.0.2.1/32", "192.0.2.1/24", "2001:db8::1/128"),
    "ip": ("127.0.0.1", "::1", "0.0.0.0", "::", "169.254.0.1", "224.0.0.1", "2001:DB8::1"),
    "url": ("ftp://example.com", "https://example.com:8443/a?b=c", "https://example.org/a", "/a"),
    "quantity": ("1m", "-1", "1.5"),
    "semver": ("0.0.0", "1.0.0-rc.1", "999.0.0"),
}


def hints(assignment: Assignment, rule: Expr, path: FieldPath) -> Iterator[Any]:
    """A value that the old rules admit and `rule` refuses lies near a constant of one or the other."""
    rules = [rule, *islice(_old_rules(assignment, path), MOST_OLD_RULES)]
    for tree in rules:
        for constant in literals(tree):
            yield from _near(constant)
    yield from _PROBES
    named = {part.name.lower().removeprefix("is") for tree in rules for part in subtrees(tree)}
    for function, probes in _PROBES_BY_FUNCTION.items():
        yield from probes if function in named else ()


def _old_rules(assignment: Assignment, path: FieldPath) -> Iterator[Expr]:
    """Those of the assignment's own schema that may read the path, nearest first."""
    for end in range(len(path), 0, -1):
        below = [step for step in path[end:] if isinstance(step, str) and step != KEY]
        for _, rule in rules_of(assignment.shape(path[:end]).schema):
            tree = parse(rule["rule"])
            if not below or set(spellings(below[-1])) & {part.name for part in subtrees(tree)}:
                yield tree


def _near(constant: Any) -> Iterator[Any]:
    if kind_of(constant) in NUMBERS:
        yield from (constant, constant + 1, constant - 1)
        yield from ("a" * length for length in range(300) if abs(length - constant) <= 1)
    elif isinstance(constant, str):
        yield constant
        if measure := re.fullmatch(r"([0-9]{1,18})([A-Za-z]{0,2})", constant):
            yield from (f"{int(measure[1]) + step}{measure[2]}" for step in (1, -1))
        yield from (f"1{constant}", f"{constant}1s", f"a{constant}a", constant.upper())
