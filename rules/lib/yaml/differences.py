"""Where two parsed values differ, with list items matched by name where they have one."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from rules.lib.yaml.fields import string_at

MISSING: Any = object()


class Differing(NamedTuple):
    path: str  # `spec.containers[web].image`
    old: Any  # `MISSING` for what is added.
    new: Any


def differences(old: Any, new: Any, path: str = "") -> Iterator[Differing]:
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            step = f".{key}" if key.replace("-", "_").isidentifier() else f'["{key}"]'
            yield from differences(old.get(key, MISSING), new.get(key, MISSING), (path + step).removeprefix("."))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _in_lists(old, new, path)
    else:
        yield Differing(path, old, new)


def _in_lists(old: list[Any], new: list[Any], path: str) -> Iterator[Differing]:
    before, after = ({string_at(item, "name"): item for item in items} for items in (old, new))
    if (len(before), len(after)) == (len(old), len(new)) and "" not in before | after:
        for name in before | after:
            yield from differences(before.get(name, MISSING), after.get(name, MISSING), f"{path}[{name}]")
        kept = [name for name in before if name in after], [name for name in after if name in before]
        if kept[0] != kept[1]:
            yield Differing(f"{path} (order)", *kept)
        return
    start, old, new = without_common_ends(old, new)
    for index, (one, other) in enumerate(zip_longest(old, new, fillvalue=MISSING), start):
        yield from differences(one, other, f"{path}[{index}]")


def without_common_ends(old: list[Any], new: list[Any]) -> tuple[int, list[Any], list[Any]]:
    """How many items both start with, and what lies between those and the items that both end with."""
    start = _common(old, new)
    end = _common(old[start:][::-1], new[start:][::-1])
    return start, old[start : len(old) - end], new[start : len(new) - end]


def _common(one: list[Any], other: list[Any]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (mine, theirs) in pairs if mine != theirs), min(len(one), len(other)))
