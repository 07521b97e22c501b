"""The functions that Kubernetes adds to CEL.

The runtime takes no new types from Python. A URL, address, quantity, version or format is therefore a string in
a canonical form, which makes `==` and `string()` work. The server has checked the rule's types already.
"""

import ipaddress
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn
from urllib.parse import parse_qs, quote

from rules.lib.kube.versions import strict_version
from rules.lib.openapi import formats, names
from rules.lib.openapi.addresses import Address, Url, parse_cidr, parse_ip, parse_url
from rules.lib.openapi.patterns import find_all
from rules.lib.openapi.wording import ELIDED

FAILURE = "Kubernetes: "  # Marks an error that the server's function gives too.
RENAMED = {"indexOf": "firstPlaceOf", "lastIndexOf": "lastPlaceOf"}  # The runtime has them for strings only.
GIVES_OPTIONAL = ("named", "validate")  # These return a list of one value or none.


def _fail(message: str) -> NoReturn:
    raise ValueError(FAILURE + message)


def _succeeds(function: Callable[..., Any]) -> Callable[..., bool]:
    def succeeds(*arguments: Any) -> bool:
        try:
            function(*arguments)
        except ValueError:
            return False
        return True

    return succeeds


def _extreme(choose: Callable[[list[Any]], Any], items: list[Any]) -> Any:
    return choose(items) if items else _fail(f"{choose.__name__} called on empty list")


def _place(items: list[Any], wanted: Any, choose: Callable[..., int]) -> int:
    return choose((index for index, item in enumerate(items) if item == wanted), default=-1)


def _within(text: str, offset: int) -> int:
    if not 0 <= offset <= len(text):
        raise NotImplementedError("releases differ on an offset outside the string")
    return offset


def _find_all(text: str, pattern: str, most: int = -1) -> list[str]:
    found = find_all(pattern, text)
    if found is None:
        raise NotImplementedError("RE2 cannot compile the pattern")
    return found if most < 0 else found[:most]


def _url(text: str) -> Url:
    """It must be fit for a request, but is then read as a reference: `#` starts a fragment, and `//` a host."""
    implied = "scheme:" if re.match("//(?!/)", text) else ""
    url = parse_url(text) and parse_url(implied + text.partition("#")[0])
    if not url:
        _fail(f"URL parse error during conversion from string: {ELIDED}")
    return url._replace(scheme="") if implied else url


def _host_and_port(text: str) -> tuple[str, str]:
    host = _url(text).host
    match = re.fullmatch(r"(.*):([0-9]*)", host)
    name, port = (match[1], match[2]) if match else (host, "")
    return name.removeprefix("[").removesuffix("]"), port


def _is_plain(address: Address) -> bool:
    return getattr(address, "ipv4_mapped", None) is None


def _ip(text: str) -> Address:
    address = parse_ip(text)
    return address if address is not None and _is_plain(address) else _fail(ELIDED)


def _cidr(text: str) -> tuple[Address, int]:
    cidr = parse_cidr(text)
    return cidr if cidr and _is_plain(cidr[0]) else _fail(f"network address parse error during conversion{ELIDED}")


def _network(text: str) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    return ipaddress.ip_network("{}/{}".format(*_cidr(text)), strict=False)


def _is_link_local_multicast(address: Address) -> bool:
    return int(address) >> 8 == 0xE00000 if address.version == 4 else int(address) >> 112 & 0xFF0F == 0xFF02


def _is_global_unicast(address: Address) -> bool:
    is_local = address.is_unspecified or address.is_loopback or address.is_link_local
    return not (is_local or address.is_multicast or str(address) == "255.255.255.255")


_SUFFIXES = {suffix: Fraction(1000) ** power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)}
_SUFFIXES |= {f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)}


def parse_quantity(text: str) -> str:
    """As a fraction, such as `3/2`."""
    match = re.fullmatch(r"([-+]?)([0-9]*\.?[0-9]*)([numkMGTPE]?|[KMGTPE]i|[eE][-+]?[0-9]+)", text)
    if not text or not match:
        _fail(ELIDED)
    sign, digits, suffix = match.groups()
    if not digits.strip(".") or len(digits) > 18 or len(suffix) > 3:
        raise NotImplementedError("an unusual quantity")
    value = Fraction(digits) * (_SUFFIXES[suffix] if suffix in _SUFFIXES else Fraction(10) ** int(suffix[1:]))
    if value >= 2**63 or (value * 10**9).denominator != 1:
        raise NotImplementedError("a quantity that the server rounds")
    return str(-value if sign == "-" else value)


def _plain_quantity(text: str) -> str:
    """For a rule that asks whether it is an integer. The server's answer for `1000m` or `1.5Gi` is a quirk."""
    quantity = parse_quantity(text)
    if _is_integer(quantity) and re.search(r"[.num]|[eE]-|[TPE]i", text):
        raise NotImplementedError("a whole quantity that is not written as one")
    return quantity


def _is_integer(quantity: str) -> bool:
    return "/" not in quantity


def _semver(text: str, normalise: bool = False) -> str:
    """Without its build metadata, which takes no part in comparisons."""
    if normalise:
        parts = [re.sub(r"^0+(?=[0-9])", "", part) for part in text.removeprefix("v").split(".", 2)]
        text = ".".join(parts + ["0"] * (3 - len(parts)))
    version = strict_version(text)
    fits = version is not None and max(version.major, version.minor, version.patch) < 2**64
    return text.partition("+")[0] if fits else _fail(ELIDED)


def _rank(value: str) -> Any:
    """Of a quantity or a version: only versions have dots."""
    return strict_version(value) if "." in value else Fraction(value)


def _compare(left: str, right: str) -> int:
    return int(_rank(left) > _rank(right)) - int(_rank(left) < _rank(right))


def _format_check(name: str) -> Callable[[str], list[str]]:
    return lambda text: [] if formats.conforms(name, text) else [ELIDED]


_FORMATS: dict[str, Callable[[str], list[str]]] = {
    "dns1123Label": names.label,
    "dns1123Subdomain": names.subdomain,
    "dns1035Label": names.identifier,
    "qualifiedName": names.qualified_name,
    "dns1123LabelPrefix": lambda text: names.label(names.as_prefix(text)),
    "dns1123SubdomainPrefix": lambda text: names.subdomain(names.as_prefix(text)),
    "dns1035LabelPrefix": lambda text: names.identifier(names.as_prefix(text)),
    "labelValue": names.label_value,
    **{name: _format_check(name) for name in ("uri", "uuid", "byte", "date", "datetime")},
}

# By signature: `receiver.name(arguments)`, with no receiver for a global function, and `::` in a qualified name.
LIBRARY: dict[str, Callable[..., Any]] = {
    "list.isSorted()": lambda items: all(left <= right for left, right in pairwise(items)),
    "list.sum()": sum,
    "list.min()": lambda items: _extreme(min, items),
    "list.max()": lambda items: _extreme(max, items),
    "list.indexOf(any)": lambda items, wanted: _place(items, wanted, min),
    "list.lastIndexOf(any)": lambda items, wanted: _place(items, wanted, max),
    "string.indexOf(string)": lambda text, part: text.find(part),
    "string.indexOf(string, int)": lambda text, part, start: text.find(part, _within(text, start)),
    "string.lastIndexOf(string, int)": lambda text, part, end: text.rfind(part, 0, _within(text, end) + len(part)),
    "string.lastIndexOf(string)": lambda text, part: text.rfind(part),
    "string.find(string)": lambda text, pattern: next(iter(_find_all(text, pattern)), ""),
    "string.findAll(string)": _find_all,
    "string.findAll(string, int)": _find_all,
    ".isURL(string)": lambda text: parse_url(text) is not None,
    ".url(string)": lambda text: _url(text) and text,
    "string.getScheme()": lambda url: _url(url).scheme,
    "string.getHost()": lambda url: _url(url).host,
    "string.getHostname()": lambda url: _host_and_port(url)[0],
    "string.getPort()": lambda url: _host_and_port(url)[1],
    "string.getEscapedPath()": lambda url: quote(_url(url).path, safe="/%!$&'()*+,;=:@[]"),
    "string.getQuery()": lambda url: parse_qs(_url(url).query, keep_blank_values=True),
    ".isIP(string)": _succeeds(_ip),
    ".ip(string)": lambda text: str(_ip(text)),
    ".ip::isCanonical(string)": lambda text: str(_ip(text)) == text,
    "string.family()": lambda ip: _ip(ip).version,
    "string.isUnspecified()": lambda ip: _ip(ip).is_unspecified,
    "string.isLoopback()": lambda ip: _ip(ip).is_loopback,
    "string.isLinkLocalUnicast()": lambda ip: _ip(ip).is_link_local,
    "string.isLinkLocalMulticast()": lambda ip: _is_link_local_multicast(_ip(ip)),
    "string.isGlobalUnicast()": lambda ip: _is_global_unicast(_ip(ip)),
    ".isCIDR(string)": _succeeds(_cidr),
    ".cidr(string)": lambda text: "{}/{}".format(*_cidr(text)),
    "string.ip()": lambda cidr: str(_cidr(cidr)[0]),
    "string.prefixLength()": lambda cidr: _cidr(cidr)[1],
    "string.masked()": lambda cidr: str(_network(cidr)),
    "string.containsIP(string)": lambda cidr, ip: _ip(ip) in _network(cidr),
    "string.containsCIDR(string)": lambda cidr, other: (
        _cidr(other)[0] in _network(cidr) and _cidr(other)[1] >= _cidr(cidr)[1]
    ),
    ".isQuantity(string)": _succeeds(parse_quantity),
    ".quantity(string)": parse_quantity,
    ".plainQuantity(string)": _plain_quantity,
    ".sign(string)": lambda quantity: _compare(quantity, "0"),
    "string.isInteger()": _is_integer,
    "string.asInteger()": lambda quantity: (
        int(quantity) if _is_integer(quantity) else _fail("cannot convert value to integer")
    ),
    "string.asApproximateFloat()": lambda quantity: float(Fraction(quantity)),
    "string.add(any)": lambda left, right: str(Fraction(left) + Fraction(right)),
    "string.sub(any)": lambda left, right: str(Fraction(left) - Fraction(right)),
    "string.compareTo(string)": _compare,
    "string.isGreaterThan(string)": lambda left, right: _compare(left, right) > 0,
    "string.isLessThan(string)": lambda left, right: _compare(left, right) < 0,
    ".isSemver(string)": _succeeds(_semver),
    ".isSemver(string, bool)": _succeeds(_semver),
    ".semver(string)": _semver,
    ".semver(string, bool)": _semver,
    "string.major()": lambda version: _rank(version).major,
    "string.minor()": lambda version: _rank(version).minor,
    "string.patch()": lambda version: _rank(version).patch,
    ".format::named(string)": lambda name: [name] if name in _FORMATS else [],
    **{f".format::{name}()": partial(str, name) for name in _FORMATS},
    "string.validate(string)": lambda name, text: [complaints] if (complaints := _FORMATS[name](text)) else [],
}
