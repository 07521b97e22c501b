"""Values, patterns and rules for the generators: ordinary ones, and ones near an edge."""

STRINGS = [
    *("", "a", "A", "ab", "abc", "fast", "Fast", "a-b", "a.b", "a b", "é", "éé€", "a\n", "-a", "7", "42", "٣", "50%"),
    *("1Gi", "500m", "1.2.3", "10.0.0.1", "10.0.0.0/8", "https://a.example/x", "5s", "a,b,c", "abcdefghijklm", "<&>"),
]
NUMBERS = [-2.5, -1, 0, 0.1, 0.3, 0.5, 1, 1.5, 2, 2.5, 4, 7.25, 10, 1e-7, 2500000.5]
JUNK = [None, None, True, 0, 65, -1, 1.5, 2**63, "", "a", [], ["a", "a"], [None], {}, {"x": {"y": 1}}, [{"x": None}]]
PATTERNS = [
    *("^[a-z]+$", "^[a-z]*$", "b", r"^\d+$", r"^\pL+$", "^[[:alpha:]]+$", "^(?i)fast$", r"^a\z", "^.{1,3}$"),
    *(r"^\w+$", r"^\S*$", "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$", "^[0-9]+(%|Gi|m)?$", "^(a|ab|abc)$"),
]

_UUID = "123e4567-e89b-{}2d3-{}456-426614174000"
_UUIDS = [_UUID.format(version, variant) for version in "345" for variant in "a1"]
_UUIDS += [_UUIDS[2].upper(), _UUIDS[2].replace("-", ""), _UUIDS[2][1:], _UUIDS[2] + "\n"]
_ISBNS = ["0321751043", "0-321-75104-3", "0321751044", "080442957X", "080442957x", "978-0321751041", "9780321751042"]
_ADDRESSES = [
    *("10.0.0.1", "010.0.0.1", "0.0.0.0", "256.0.0.1", "1.2.3", "::1", "::", "2001:DB8::1", "::ffff:1.2.3.4"),
    *("fe80::1%eth0", "1::2::3", "00001::", "224.0.0.1", "ff02::1", "169.254.0.1", "127.0.0.1", "255.255.255.255", ""),
]
_TIMES = [
    *("2024-02-29T10:00:00Z", "2024-02-29t10:00:00z", "2023-02-29T10:00:00Z", "2024-01-01T24:00:00Z", "2024-01-01"),
    *("2024-01-01T10:00:00.123+02:00", "2024-01-01T10:00:00", "2024-01-01T10:00:60Z", "2024-01-01 10:00:00Z", ""),
]
FORMATS = {
    "bsonobjectid": ["507f1f77bcf86cd799439011", "507F1F77BCF86CD799439011", "507f", "z" * 24],
    "uri": [
        *("https://a.example/x?y=1&y=2&z#f", "/x", "x", "a:b", "", "*", "http://a b/", "http://a/ b", "//a/b", ":a"),
        *("http://a:80", "http://a:b", "http://[::1]:80/", "http://[::1", "http://u:p@a/", "/%zz", "http://a#f"),
        *("HTTP://A/é", "http://", "a.example:80", "http://a/\n", "http://%41/", "1a://b"),
    ],
    "email": ["a@example.com", "a@b", "Ann <a@b.c>", "a", "a@", "@b", "a..b@c", "a@b@c", "é@b", "", "a,b@c"],
    "hostname": [
        "a",
        "a.example.com",
        "a-b",
        "ab-c",
        "ab-c.de",
        "-a",
        "a.b",
        "a.b1",
        "é.com",
        "a_b",
        "a.com.",
        "a" * 64,
        "",
    ],
    "ipv4": _ADDRESSES,
    "ipv6": _ADDRESSES,
    "cidr": ["10.0.0.0/8", "10.1.2.3/8", "10.0.0.0/33", "010.0.0.0/08", "::/0", "2001:db8::1/64", "10.0.0.0", "::/129"],
    "mac": [
        "00:1a:2B:3c:4d:5e",
        "00-1a-2b-3c-4d-5e",
        "00:1a-2b:3c:4d:5e",
        "001a.2b3c.4d5e",
        "00:" * 7 + "00",
        "00:" * 6 + "00",
    ],
    **dict.fromkeys(("uuid", "uuid3", "uuid4", "uuid5"), _UUIDS),
    **dict.fromkeys(("isbn", "isbn10", "isbn13"), _ISBNS),
    "creditcard": ["4111111111111111", "4111-1111-1111-1111", "4111111111111112", "378282246310005", "0000"],
    "ssn": ["111-22-3333", "111 22 3333", "111223333", "11-22-3333"],
    "hexcolor": ["#fff", "FFFFFF", "#ffff", "#ggg"],
    "rgbcolor": ["rgb(1,2,3)", "rgb( 255, 0 ,10 )", "rgb(256,0,0)", "RGB(1,2,3)", "rgb(01,2,3)"],
    "byte": ["YQ==", "YWI=", "YWJj", "YQ", "", "+/+/", "-_-_", "YQ==\n"],
    "date": ["2024-02-29", "2023-02-29", "2024-2-9", "0000-01-01", "2024-13-01", "20240229"],
    "duration": ["5s", "1h30m", "-1.5h", "0", "5", "1d", "3 days", "2 weeks ago", "1y", "", "P1D", ".5s", "1µs", "s"],
    **dict.fromkeys(("date-time", "datetime"), _TIMES),
    **dict.fromkeys(("password", "url", "int32"), STRINGS),
}

RULES = {
    "string": [
        *("size(self) > 1", "self.startsWith('a')", "self.lowerAscii() == self", "self.matches('^[a-z]*$')"),
        *("self in ['a', 'ab', 'fast']", "self.split(',').size() < 3", "self.find('[0-9]+') == ''", "!isIP(self)"),
        *("!isQuantity(self) || quantity(self).isLessThan(quantity('1Mi'))", "!isURL(self)", "self != 'abc'"),
        "!format.dns1123Label().validate(self).hasValue()",
    ],
    "integer": ["self > 0", "self % 2 == 0", "self <= 5", "self in [1, 2, 3]", "10 / self > 1", "self < 7.5"],
    "number": ["self > 0.5", "self <= 2", "self * 2.0 != 3.0"],
    "int-or-string": ["type(self) == int ? self > 0 : size(self) > 1", "type(self) == string"],
    "integers": ["self.isSorted()", "self.all(x, x >= 0)", "self.sum() < 12", "size(self) != 1", "self[0] < 9"],
}
