"""Versions and ranges as blang/semver 4.0 reads them for OLM. It takes no `v`, `~`, `^`, comma or short version."""

import operator
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from rules.lib.kube.versions import loose_version, strict_version

if TYPE_CHECKING:
    from semver import Version

_COMPARISONS: dict[str, Callable[["Version", "Version"], bool]] = {
    **dict.fromkeys(("", "=", "=="), operator.eq),
    **dict.fromkeys(("!", "!="), operator.ne),
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
# What a comparison with a wildcard comes to. Each bound is its first version, or the first after it.
_WILDCARDS = {
    ">": [(">=", "after")],
    ">=": [(">=", "first")],
    "<": [("<", "first")],
    "<=": [("<", "after")],
    **{sign: [(">=", "first"), ("<", "after")] for sign in ("", "=", "==")},
    **{sign: [("<", "first"), (">=", "after")] for sign in ("!", "!=")},
}


class Bound(NamedTuple):
    sign: str
    version: "Version"


class Range(NamedTuple):
    alternatives: list[list[Bound]]

    def holds(self, version: "Version") -> bool:
        return any(all(_COMPARISONS[sign](version, limit) for sign, limit in bounds) for bounds in self.alternatives)

    def ends_at(self, version: "Version") -> bool:
        """Also where it ends at `1.2.0-0`, before the previews of `1.2.0`."""
        limits = (limit for bounds in self.alternatives for sign, limit in bounds if sign in ("<", "<="))
        return any(limit.finalize_version() == version.finalize_version() for limit in limits)


@lru_cache(maxsize=4096)
def parse_range(text: str) -> Range | None:
    """None for one that OLM refuses."""
    # A space after a sign does not part, and a part of one character is dropped.
    parts = [part for part in re.sub(r"(?<=[<>=]) +", "", text).split(" ") if len(part) > 1]
    alternatives: list[list[Bound]] = [[]]
    for part in parts:
        if part == "||":
            alternatives.append([])
        elif bounds := list(_bounds(part)):
            alternatives[-1] += bounds
        else:
            return None
    return Range(alternatives) if all(alternatives) else None


def _bounds(part: str) -> Iterator[Bound]:
    found = re.fullmatch(r"([^0-9]*)([0-9].*)", part, re.DOTALL)
    if not found or (sign := found[1].strip()) not in _COMPARISONS:
        return
    text = found[2]
    if re.fullmatch(r"[0-9]+(\.[0-9]+|\.x)?\.x", text):
        first = strict_version(".".join([*text.replace("x", "0").split("."), "0"][:3]))
        if first:
            limits = {"first": first, "after": first.bump_major() if text.count(".") == 1 else first.bump_minor()}
            yield from (Bound(plain, limits[which]) for plain, which in _WILDCARDS[sign])
    # Any `x`, as in `1.0.0-next`, is taken for a wildcard, and no version follows such a one.
    elif (version := strict_version(text)) and ("x" not in text or sign in (">=", "<")):
        yield Bound(sign, version)


def respelled_range(text: str) -> str | None:
    """The same range without the `v`, commas and short versions of other dialects, if OLM then takes it."""
    plain = re.sub(r"(?<![\w.-])v(?=[0-9])", "", re.sub(r"\s*(,|&&)\s*|\s+", " ", text.strip()))
    plain = re.sub(r"(?<=[0-9]) ?(?=[<>])", " ", plain)
    plain = re.sub(r"((?:>=|<) ?[0-9]+\.[0-9]+)(?= |$)", r"\1.0", plain)
    return plain if parse_range(plain) else None


def csv_version(value: object) -> "Version | None":
    """A CSV's `spec.version`, which may have a `v` and be short."""
    is_readable = isinstance(value, str) and re.fullmatch(r"v?\d+(\.\d+)?|v?\d+\.\d+\.\d+([-+].+)?", value.strip())
    return loose_version(str(value).strip()) if is_readable else None


def version_in_name(name: str) -> "Version | None":
    """Of `cache.v1.2.0`. That is a custom, and nothing enforces it."""
    found = re.search(r"(?:^|[.-])v?([0-9]+\.[0-9]+\.[0-9]+(?:-.+)?)$", name)
    return loose_version(found[1]) if found else None
