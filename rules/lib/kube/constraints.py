"""Version constraints as Helm writes them: `^1.2`, `2.x.x`, `>=1.0.0-0 <2 || 3.1 - 3.4`."""

import re
from typing import TYPE_CHECKING

from rules.lib.kube.versions import loose_version
from rules.lib.patterns import lazy_pattern

if TYPE_CHECKING:
    from semver import Version

_LONGEST = 512
_NUMBER = r"([0-9]+|[xX*])"
_TERM = lazy_pattern(
    rf"[\s,]*(!=|>=|=>|<=|=<|~>|[=><~^]|)\s*v?{_NUMBER}(?:\.{_NUMBER})?(?:\.{_NUMBER})?"
    r"(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?(?![^\s,])[\s,]*"
)


def satisfies(version: str, constraint: str) -> bool:
    """False if either cannot be read. A pre-release satisfies only a constraint that names one."""
    parsed = loose_version(version)
    if parsed is None or len(constraint) > _LONGEST:
        return False
    groups = [_terms(group) for group in re.sub(r"(\S+)\s+-\s+(\S+)", r">=\1 <=\2", constraint).split("||")]
    return all(groups) and any(
        all(_holds(parsed, term) for term in group) and (not parsed.prerelease or any(term[5] for term in group))
        for group in groups
    )


def _terms(group: str) -> list[re.Match[str]]:
    terms = list(_TERM.finditer(group))
    return terms if "".join(term[0] for term in terms) == group else []


def _holds(version: "Version", term: re.Match[str]) -> bool:
    from semver import Version

    numbers = []
    for part in term.groups()[1:4]:
        if not (part and part.isdigit()):
            break
        numbers.append(int(part))
    major, minor, patch, *_ = *numbers, 0, 0, 0
    least = Version(major, minor, patch, term[5])

    def shares(count: int) -> bool:
        return version >= least and list(version.to_tuple()[:count]) == numbers[:count]

    is_it = version == least if len(numbers) == 3 else shares(len(numbers))
    match term[1]:
        case "!=":
            return not is_it
        case ">":
            return version > least and not is_it
        case "<":
            return version < least
        case ">=" | "=>":
            return version >= least
        case "<=" | "=<":
            return version < least or is_it
        case "~" | "~>":
            return shares(0 if numbers == [0, 0, 0] else min(2, len(numbers)))
        case "^":
            return shares(next((place + 1 for place, number in enumerate(numbers) if number), len(numbers)))
    return is_it
