"""A few characters that stand for all of Unicode: one for each group that the patterns cannot tell apart."""

import string
from collections.abc import Collection
from functools import cache, lru_cache
from itertools import chain

from rules.lib.openapi.patterns import matches
from rules.lib.patterns import lazy_pattern
from rules.lib.regex.syntax import TooComplex

MAX_UNICODE_CLASSES = 40  # Each costs one pass over all code points.

WORD = "(?:[0-9A-Za-z_])"
NEWLINE = r"(?:\n)"

# Most readable first. Past ASCII, classes written in ASCII only tell apart the two letters that fold to K and S.
_READABLE = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + "-._/:" + string.punctuation + " é"
_BASIC = "".join(dict.fromkeys([*_READABLE, "\n", "\t", *map(chr, range(128)), "\u212a", "\u017f"]))
_BEYOND_ASCII = lazy_pattern(r"[^\x00-\x7f]|\\(?:[pP2-7]|x(?!\{?[0-7][0-9a-fA-F]\}|[0-7][0-9a-fA-F]|\{[0-9a-fA-F]\}))")


def representatives(classes: Collection[str]) -> str:
    """One character for each combination of the classes that occurs, most readable first."""
    wide = [source for source in classes if _BEYOND_ASCII.search(source)]
    if len(wide) > MAX_UNICODE_CLASSES:
        raise TooComplex
    edges = sorted({edge for source in wide for edge in _range_starts(source)})
    groups: dict[tuple[bool, ...], str] = {}
    for char in chain(_BASIC, filter(str.isprintable, edges), edges):
        groups.setdefault(tuple(admits(source, char) for source in classes), char)
    return "".join(groups.values())


def admits(source: str, char: str) -> bool:
    return char in _basic_members(source) if char in _BASIC else bool(matches(source, char))


@lru_cache(maxsize=1024)
def _basic_members(source: str) -> frozenset[str]:
    import re2

    return frozenset(re2.findall(source, _BASIC))


@lru_cache(maxsize=128)
def _range_starts(source: str) -> frozenset[str]:
    """The first character of each run of code points that are all in the class, or all outside it."""
    import re2

    text = _all_code_points()
    offsets = {0, *(offset for run in re2.finditer(f"{source}+".encode(), text) for offset in run.span())}
    # Two characters each, in case the first is one that other classes single out.
    return frozenset(char for offset in offsets for char in text[offset : offset + 8].decode(errors="ignore")[:2])


@cache
def _all_code_points() -> bytes:
    blocks = (range(start, start + 0x80) for start in range(0x80, 0x110000, 0x80) if not 0xD800 <= start < 0xE000)
    return b"".join("".join(map(chr, block)).encode() for block in blocks)
