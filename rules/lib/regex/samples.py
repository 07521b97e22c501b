"""Strings that read well in an example, and what is known of the formats that the API server checks."""

from collections.abc import Iterator, Sequence

_UUID = "(?i)^[0-9a-f]{8}-?[0-9a-f]{4}-?%s[0-9a-f]{3}-?%s[0-9a-f]{3}-?[0-9a-f]{12}$"

# A pattern that every string of the format matches, and whether no other string does.
FORMAT_PATTERNS = {
    "uuid": (_UUID % ("[0-9a-f]", "[0-9a-f]"), True),
    "uuid3": (_UUID % ("3", "[0-9a-f]"), True),
    "uuid4": (_UUID % ("4", "[89ab]"), True),
    "uuid5": (_UUID % ("5", "[89ab]"), True),
    "bsonobjectid": ("^[0-9a-fA-F]{24}$", True),
    "hexcolor": ("^#?(?:[0-9a-fA-F]{3}){1,2}$", True),
    "date": (r"^\d{4}-\d\d-\d\d$", False),
    "datetime": (r"^\d{4}-\d\d-\d\d[tT]\d\d:\d\d:\d\d", False),
    "ipv4": (r"^[0-9a-fA-F:]*\.[0-9.]{5,}$", False),
    "ipv6": (r"^[0-9a-fA-F]*:[0-9a-fA-F:.]+$", False),
    "cidr": (r"^[0-9a-fA-F:.]{2,}/\d+$", False),
    "mac": (r"^[0-9a-fA-F:.-]{12,59}$", False),
    **dict.fromkeys(("uri", "email", "hostname", "duration"), ("(?s).", False)),
}

# Each takes a number from 1, so that the items of a list can differ.
_BY_FORMAT = {
    **dict.fromkeys(("uuid", "uuid4"), ("123e4567-e89b-42d3-a456-{:012d}",)),
    "uuid3": ("123e4567-e89b-32d3-a456-{:012d}",),
    "uuid5": ("123e4567-e89b-52d3-a456-{:012d}",),
    "bsonobjectid": ("{:024d}",),
    "uri": ("https://example.com/{}", "http://example.com/{}", "/{}"),
    "email": ("user{}@example.com", "a{}@b.c"),
    "hostname": ("host{}.example.com", "a{}"),
    "ipv4": ("192.0.2.{}", "1.1.1.{}"),
    "ipv6": ("2001:db8::{}", "::{}"),
    "cidr": ("10.{}.0.0/16", "2001:db8:{}::/48"),
    "mac": ("02:00:00:00:00:{:02d}",),
    **dict.fromkeys(("isbn", "isbn10"), ("0321751043",)),
    "isbn13": ("9780321751041",),
    "creditcard": ("4111111111111111",),
    "ssn": ("123-45-{:04d}",),
    "hexcolor": ("#{:06d}",),
    "rgbcolor": ("rgb(0,0,{})",),
    "byte": ("ZXhhbXBsZQ==", "{:04d}"),
    "date": ("2{:03d}-01-01",),
    "datetime": ("2{:03d}-01-01T00:00:00Z", "2{:03d}-01-01T00:00:00.5+01:00"),
    "duration": ("{}s", "{}h"),
}
_PLAIN = ("example-{}", "example{}", "example.com/v{}", "https://example.com/{}", "{}s", "{}", "Example{}", "a {}!")


def samples(formats: Sequence[str], least: int, wanted: int) -> Iterator[str]:
    """At least `wanted` of each style, also padded to `least` characters."""
    if not formats:
        yield "example"
    for template in _BY_FORMAT.get(formats[0], ()) if formats else _PLAIN:
        for number in range(1, wanted + 1):
            text = template.format(number)
            yield text.rjust(least, "a")
            if formats and len(text) < least:
                yield text.ljust(least, "a")
