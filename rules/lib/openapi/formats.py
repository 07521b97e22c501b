"""The string formats that the API server checks. It ignores all others."""

import datetime
import re
from collections.abc import Callable

from rules.lib.openapi.addresses import parse_cidr, parse_ip, parse_url
from rules.lib.openapi.patterns import matches

_SECOND = 10**9
_GO_UNITS = {"ns": 1, "us": 10**3, "µs": 10**3, "μs": 10**3, "ms": 10**6, "s": _SECOND}
_GO_UNITS |= {"m": 60 * _SECOND, "h": 3600 * _SECOND}
_GO_DURATION_PART = r"([0-9]{1,19}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(ns|[uµμm]s|[smh])"
_SPELLED_UNITS = {
    "ns|nano.*": 1,
    "[uµ]s|micro.*": 10**3,
    "ms|milli.*": 10**6,
    "s|sec.*": _SECOND,
    "m|min.*": 60 * _SECOND,
    "hr?|hour.*": 3600 * _SECOND,
    "d|day.*": 86_400 * _SECOND,
    "wk?|week.*": 7 * 86_400 * _SECOND,
}


def nanoseconds(duration: str) -> int | None:
    """Go's `1h30m`, or any text with something like `3 days` in it."""
    if re.fullmatch(rf"[-+]?(0|({_GO_DURATION_PART})+)", duration):
        from fractions import Fraction  # Few schemas have a duration.

        total = sum(int(Fraction(count) * _GO_UNITS[unit]) for count, unit in re.findall(_GO_DURATION_PART, duration))
        if total < 2**63:
            return -total if duration.startswith("-") else total
    found = re.findall(r"(?a)(?<![0-9])([0-9]+)\s*([A-Za-zµ]+)", duration)
    if any(len(count) > 19 or int(count) >= 2**63 for count, _ in found):
        return None
    parts = [
        int(count) * length
        for count, unit in found
        for spellings, length in _SPELLED_UNITS.items()
        if re.fullmatch(spellings, unit.lower())
    ]
    return sum(parts) if parts else None


def _is_date(text: str) -> bool:
    if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        return False
    try:
        return bool(datetime.date.fromisoformat(text.replace("0000-", "0400-")))  # Go has a year 0.
    except ValueError:
        return False


def _is_datetime(text: str) -> bool:
    date, time, *_ = *text.lower().split("t"), ""
    clock = r"([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](.[0-9]+)?(z|[+-][0-9]{2}:[0-9]{2})"
    return _is_date(date) and re.fullmatch(clock, time) is not None


def _is_hostname(text: str) -> bool:
    octets = text.encode(errors="replace")
    if len(octets) > 255 or any(len(label) > 63 for label in octets.split(b".")):
        return False
    sign = r"[0-9\pS\pL]"
    label = rf"{sign}([-0-9\pS\pL]*{sign})?"
    return bool(matches(rf"^({sign}-?{sign}*|({label}\.)+\pL\pL+)$", text))


def _is_email(text: str) -> bool | None:
    """Only the plain forms are decided. Go also takes comments, groups, quoting and encoded words."""
    atom = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~\x80-\U0010ffff-]+"
    address = rf"{atom}(\.{atom})*@{atom}(\.{atom})*"
    if re.fullmatch(rf"{address}|[A-Za-z ]*<{address}>", text):
        return True
    return None if "@" in text and re.search(r'[\s"(:<\[]', text) else False


def _is_isbn(text: str, length: int) -> bool:
    digits = re.sub(r"(?a)[\s-]", "", text)
    if not re.fullmatch("[0-9]{9}[0-9X]" if length == 10 else "[0-9]{13}", digits):
        return False
    weights, modulus = (range(1, 11), 11) if length == 10 else ([1, 3] * 7, 10)
    return sum(w * (10 if d == "X" else int(d)) for w, d in zip(weights, digits, strict=False)) % modulus == 0


def _is_credit_card(text: str) -> bool:
    digits = re.sub("[^0-9]", "", text)
    issuers = r"4\d{12}(\d{3})?|5[1-5]\d{14}|6(011|5\d\d)\d{12}|3[47]\d{13}|3(0[0-5]|[68]\d)\d{11}"
    if not re.fullmatch(rf"{issuers}|(2131|1800|35\d{{3}})\d{{11}}", digits):
        return False
    return sum(sum(divmod(int(d) * (1 + place % 2), 10)) for place, d in enumerate(reversed(digits))) % 10 == 0


def _like(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE) is not None


def _uuid(version: str = "[0-9a-f]", variant: str = "[0-9a-f]") -> Callable[[str], bool]:
    return _like(f"H{{8}}-?H{{4}}-?{version}H{{3}}-?{variant}H{{3}}-?H{{12}}".replace("H", "[0-9a-f]"))


_COLOUR = r"\s*(0|[1-9]\d?|1\d\d|2[0-4]\d|25[0-5])\s*"
_CHECKS: dict[str, Callable[[str], bool | None]] = {
    "bsonobjectid": _like("[0-9a-f]{24}"),
    "uri": lambda text: parse_url(text) is not None,
    "email": _is_email,
    "hostname": _is_hostname,
    "ipv4": lambda text: "." in text and parse_ip(text, leading_zeros=True) is not None,
    "ipv6": lambda text: ":" in text and parse_ip(text) is not None,
    "cidr": lambda text: parse_cidr(text, leading_zeros=True) is not None,
    "mac": _like(
        r"HH([:-])(HH\1){4}((HH\1){2}|(HH\1){14})?HH|(H{4}\.){2}(H{4}\.|(H{4}\.){7})?H{4}".replace("H", "[0-9a-f]")
    ),
    "uuid": _uuid(),
    "uuid3": _uuid("3"),
    "uuid4": _uuid("4", "[89ab]"),
    "uuid5": _uuid("5", "[89ab]"),
    "isbn": lambda text: _is_isbn(text, 10) or _is_isbn(text, 13),
    "isbn10": lambda text: _is_isbn(text, 10),
    "isbn13": lambda text: _is_isbn(text, 13),
    "creditcard": _is_credit_card,
    "ssn": _like(r"\d{3}[- ]\d\d[- ]\d{4}"),
    "hexcolor": _like("#?([0-9a-f]{3}){1,2}"),
    "rgbcolor": _like(rf"(?-i:rgb)\({_COLOUR},{_COLOUR},{_COLOUR}\)"),
    "byte": _like("(B{4})*(BB==|BBB=|B{4})".replace("B", "[a-z0-9+/]")),
    "date": _is_date,
    "duration": lambda text: nanoseconds(text) is not None,
    "datetime": _is_datetime,
}


def canonical(name: str) -> str:
    return name.replace("-", "")


def is_checked(name: str) -> bool:
    return canonical(name) in _CHECKS


def conforms(name: str, text: str) -> bool | None:
    """None where the model cannot tell."""
    return _CHECKS[canonical(name)](text) if is_checked(name) else True
