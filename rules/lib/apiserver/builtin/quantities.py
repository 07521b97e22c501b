"""Amounts such as `500m` and `2Gi`."""

import re
from decimal import Decimal

_FORM = r"([+-]?)([0-9]*)(?:\.([0-9]*))?([eEinumkKMGTP]*[-+]?[0-9]*)"
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = ("Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_LONGEST = 200


def quantity(value: object) -> Decimal | None:
    """The amount, or None if the server would not read one."""
    parts = re.fullmatch(_FORM, _text(value))
    if not parts or not parts[0] or len(parts[0]) > _LONGEST:
        return None
    sign, whole, fraction, suffix = parts.groups("")
    number = Decimal(f"{sign}{whole or 0}.{fraction or 0}")
    if suffix in _BINARY:
        return number * Decimal(1024) ** (_BINARY.index(suffix) + 1)
    if suffix in _DECIMAL:
        return number.scaleb(_DECIMAL[suffix])
    return number.scaleb(int(suffix[1:])) if re.fullmatch(r"[eE][-+]?[0-9]{1,4}", suffix) else None


def quantity_error(value: object) -> str:
    """For what is no quantity."""
    if _text(value) and re.fullmatch(_FORM, _text(value)):
        return "unable to parse quantity's suffix"
    return "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"


def canonical(value: object) -> str:
    """As the server prints one: `0.5` is `500m`, and `1024Mi` is `1Gi`."""
    amount = quantity(value)
    if not amount:
        return "0"
    if _text(value).endswith("i"):
        for power in range(len(_BINARY), 0, -1):
            if (scaled := amount / 1024**power) == scaled.to_integral_value():
                return f"{scaled.to_integral_value():f}{_BINARY[power - 1]}"
    for suffix, power in reversed(_DECIMAL.items()):
        if (scaled := amount.scaleb(-power)) == scaled.to_integral_value():
            return f"{scaled.to_integral_value():f}{suffix}"
    return _text(value)


def _text(value: object) -> str:
    return str(value).strip(" ") if type(value) in (str, int, float) else ""
