"""The syntax of Kubernetes names. Each function gives the server's complaints."""

import re

_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]"
_ENDS = "must start and end with an alphanumeric character"


def _complaints(text: str, longest: int, pattern: str, rule: str, *examples: str) -> list[str]:
    complaints = [f"must be no more than {longest} characters"] if len(text) > longest else []
    if not re.fullmatch(pattern, text):
        like = " or ".join(f"'{example}', " for example in examples)
        complaints.append(f"{rule} (e.g. {like}regex used for validation is '{pattern}')")
    return complaints


def subdomain(text: str) -> list[str]:
    rule = f"a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and {_ENDS}"
    return _complaints(text, 253, rf"{_LABEL}(\.{_LABEL})*", rule, "example.com")


def label(text: str) -> list[str]:
    if "." in text and not subdomain(text):
        return ["must not contain dots"]
    rule = f"a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and {_ENDS}"
    return _complaints(text, 63, _LABEL, rule, "my-name", "123-abc")


def identifier(text: str) -> list[str]:
    rule = (
        "a DNS-1035 label must consist of lower case alphanumeric characters or '-', "
        "start with an alphabetic character, and end with an alphanumeric character"
    )
    return _complaints(text, 63, "[a-z]([-a-z0-9]*[a-z0-9])?", rule, "my-name", "abc-123")


def kind(text: str) -> list[str]:
    complaints = identifier(text.lower())
    return [f"may have mixed case, but should otherwise match: {','.join(complaints)}"] if complaints else []


def qualified_name(text: str) -> list[str]:
    prefix, slash, name = text.rpartition("/")
    rule = f"must consist of alphanumeric characters, '-', '_' or '.', and {_ENDS}"
    return [
        *(f"prefix part {complaint}" for complaint in (subdomain(prefix) if slash else ())),
        *(f"name part {complaint}" for complaint in _complaints(name, 63, _NAME, rule, "MyName", "my.name", "123-abc")),
    ]


def label_value(text: str) -> list[str]:
    rule = f"a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and {_ENDS}"
    return _complaints(text, 63, f"({_NAME})?", rule, "MyValue", "my_value", "12345")


def as_prefix(text: str) -> str:
    """A prefix such as `generateName` may end with a dash."""
    return text[:-2] + "a" if len(text) > 1 and text.endswith("-") else text
