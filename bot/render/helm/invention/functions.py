"""Those of Helm's functions that conditions are made of, on plain values. One that cannot tell raises ValueError."""

import operator
import re
from collections.abc import Callable
from typing import Any

_KINDS = {dict: "map", list: "slice", str: "string", bool: "bool", int: "float64", float: "float64"}
_TYPES = {dict: "map[string]interface {}", list: "[]interface {}"}
_VERSION = r"v?(\d+)(?:\.(\d+|[x*]))?(?:\.(\d+|[x*]))?(-[\w.-]+)?(?:\+[\w.-]+)?"
_ORDER = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt, "!=": operator.ne}
_LONGEST = 2_000


def printed(value: Any) -> str:
    if isinstance(value, dict | list) or len(str(value)) > _LONGEST:
        raise ValueError
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _text(value: Any) -> str:
    return "<nil>" if value is None else printed(value)


def _number(value: Any) -> float:
    is_number = isinstance(value, int | float) or (isinstance(value, str) and re.fullmatch(r"-?\d+(\.\d+)?", value))
    return float(value) if is_number else 0


def _equal(one: Any, *others: Any) -> bool:
    return any(one == other and isinstance(one, bool) == isinstance(other, bool) for other in others)


def _kind(value: Any) -> str:
    return next((name for kind, name in _KINDS.items() if isinstance(value, kind)), "invalid")


def _type(value: Any) -> str:
    return "<nil>" if value is None else next((it for k, it in _TYPES.items() if isinstance(value, k)), _kind(value))


def _printf(form: str, *arguments: Any) -> str:
    if form == "%T":
        return _type(*arguments)
    if re.search("%[^svd]", form):
        raise ValueError
    return re.sub("%[vd]", "%s", form) % tuple(map(_text, arguments))


def _semver_compare(constraint: str, version: str) -> bool:
    """A version with a suffix meets only constraints that have one too, which is why charts write `-0`."""
    found = re.fullmatch(_VERSION, version)
    if not found or re.search(r"[~^]| - ", constraint):
        raise ValueError

    def meets(sign: str, *wanted: str) -> bool:
        numbers = [int(part) for part in wanted[:3] if part.isdigit()]
        own = [int(part or 0) for part in found.groups()[: len(numbers)]]
        if found[4] and not wanted[3]:
            return False
        return bool(_ORDER.get(sign, operator.eq)((own, True), (numbers, not wanted[3])))

    groups = (re.findall(rf"([<>!]?=?)\s*{_VERSION}", group) for group in constraint.split("||"))
    return any(all(meets(*each) for each in group) for group in groups)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "eq": _equal,
    "ne": lambda one, other: not _equal(one, other),
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "len": len,
    **dict.fromkeys(("int", "int64", "atoi"), lambda value: int(_number(value))),
    "float64": _number,
    "add": lambda *numbers: sum(map(_number, numbers)),
    "sub": lambda one, other: _number(one) - _number(other),
    "add1": lambda number: _number(number) + 1,
    "max": lambda *numbers: max(map(_number, numbers)),
    "min": lambda *numbers: min(map(_number, numbers)),
    "untilStep": lambda *numbers: list(range(*map(int, numbers))[:3]),
    "until": lambda count: list(range(min(int(count), 3))),
    "toString": _text,
    "print": lambda *texts: "".join(texts),
    "printf": _printf,
    "quote": lambda value: "" if value is None else f'"{printed(value)}"',
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "trunc": lambda count, text: text[:count] if count >= 0 else text[count:],
    "trimAll": lambda characters, text: text.strip(characters),
    "title": str.title,
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "replace": lambda old, new, text: printed(text).replace(old, printed(new)[:20]),
    "contains": lambda part, text: part in printed(text),
    "hasPrefix": lambda part, text: text.startswith(part),
    "hasSuffix": lambda part, text: text.endswith(part),
    "splitList": lambda separator, text: text.split(separator),
    "join": lambda separator, items: printed(separator)[:20].join(map(printed, items or ())),
    "list": lambda *items: list(items),
    "dict": lambda *items: dict(zip(items[::2], items[1::2], strict=True)),
    "concat": lambda *lists: [item for items in lists for item in items or ()][:_LONGEST],
    "merge": lambda *mappings: {key: value for it in reversed(mappings) for key, value in (it or {}).items()},
    "deepEqual": _equal,
    "has": lambda item, items: item in (items or ()),
    "hasKey": lambda mapping, key: key in (mapping or ()),
    "keys": lambda *mappings: [key for mapping in mappings for key in mapping or ()],
    "sortAlpha": sorted,
    "kindOf": _kind,
    "kindIs": lambda kind, value: kind == _kind(value),
    "typeOf": _type,
    "typeIs": lambda name, value: name == _type(value),
    "semverCompare": _semver_compare,
}
