"""URLs and IP addresses as Go parses them."""

import ipaddress
import re
from typing import NamedTuple

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_BAD_ESCAPE = r"%(?![0-9A-Fa-f]{2})"
_USER = r"[A-Za-z0-9\-._:~!$&'()*+,;=%@]*"
_NOT_IN_HOST = r"[ /?#@\\^`{|}]|%(?!25|[89A-Fa-f][0-9A-Fa-f])"


class Url(NamedTuple):
    scheme: str
    host: str  # With its port.
    path: str
    query: str


def parse_url(text: str) -> Url | None:
    """An absolute URL or an absolute path, as in an HTTP request: `#` has no meaning there."""
    if text == "*":
        return Url("", "", "*", "")
    match = re.fullmatch(r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?([^?]*)\??(.*)", text)
    if match is None or re.search(r"[\x00-\x1f\x7f]", text):
        return None
    scheme, path, query = (match[1] or "").lower(), match[2], match[3]
    if not path.startswith("/"):
        return Url(scheme, "", "", query) if scheme else None
    user = host = ""
    if scheme and path.startswith("//"):
        authority, slash, rest = path[2:].partition("/")
        user, _, host = authority.rpartition("@")
        path = slash + rest
    shape = r"\[.*\](:[0-9]*)?" if host.startswith("[") else r"[^:]*|.*:[0-9]*"
    if not re.fullmatch(shape, host) or re.search(_NOT_IN_HOST, host) or not re.fullmatch(_USER, user):
        return None
    return None if re.search(_BAD_ESCAPE, f"{user}/{path}") else Url(scheme, host, path, query)


def parse_ip(text: str, *, leading_zeros: bool = False) -> Address | None:
    if leading_zeros:
        text = re.sub(r"(?<![0-9A-Fa-f])0+(?=[0-9A-Fa-f])", "", text)
    try:
        return None if "%" in text else ipaddress.ip_address(text)
    except ValueError:
        return None


def parse_cidr(text: str, *, leading_zeros: bool = False) -> tuple[Address, int] | None:
    """The address as written, not masked, and the length of the prefix."""
    written, _, length = text.partition("/")
    address = parse_ip(written, leading_zeros=leading_zeros)
    if address is None or not re.fullmatch(r"0{0,20}[0-9]{1,3}" if leading_zeros else r"0|[1-9][0-9]{0,2}", length):
        return None
    return (address, int(length)) if int(length) <= address.max_prefixlen else None
