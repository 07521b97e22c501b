"""Marker comments, and their arguments as controller-tools reads them."""

import json
import re
from typing import Any, NamedTuple

from rules.lib.yaml.text import Location

_STRING = r'"(?:[^"\\]|\\.)*+"|`[^`]*+`'
_MOST_NESTED = 20


class Marker(NamedTuple):
    text: str  # From after the `+`.
    location: Location

    @property
    def name(self) -> str:
        """Of a marker with one value, or none. `kubebuilder:default:=1` is `kubebuilder:default=1`."""
        return self.text.partition("=")[0].rstrip(": ")

    @property
    def value(self) -> str:
        return self.text.partition("=")[2].strip()

    def arguments(self, name: str) -> dict[str, str] | None:
        """Those of `+name:a=1,b=2`, as written. None for another marker."""
        if self.text != name and not self.text.startswith(f"{name}:"):
            return None
        pairs = (argument.partition("=") for argument in split(self.text[len(name) + 1 :], ","))
        return {key.strip(): value.strip() for key, _, value in pairs}


def split(text: str, separator: str) -> list[str]:
    """At each separator outside strings and braces."""
    pieces, start, depth = [], 0, 0
    for token in re.finditer(rf"{_STRING}|[{{}}{separator}]", text):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[0] == separator and not depth:
            pieces.append(text[start : token.start()].strip())
            start = token.end()
    return [piece for piece in (*pieces, text[start:].strip()) if piece]


def string(text: str) -> str:
    if not re.fullmatch(_STRING, text):
        return text
    try:
        return text[1:-1] if text[0] == "`" else str(json.loads(text, strict=False))
    except ValueError:  # An escape that only Go has.
        return text[1:-1]


def items(text: str) -> list[str]:
    """Of a list, which is written `a;b` or `{a,b}`."""
    return split(text[1:-1], ",") if text.startswith("{") and text.endswith("}") else split(text, ";")


def strings(text: str) -> list[str]:
    return [string(item) for item in items(text)]


def guessed(text: str, depth: int = 0) -> Any:
    """A value of any type, which its spelling tells."""
    if text in ("true", "false"):
        return text == "true"
    if re.fullmatch(r"[-+]?\d{1,30}", text):
        return int(text)
    if re.fullmatch(r"[-+]?\d{0,30}\.\d{1,30}", text):
        return float(text)
    if depth > _MOST_NESTED or not (text.startswith("{") or len(split(text, ";")) > 1):
        return string(text)
    pairs = [split(item, ":") for item in items(text)]
    if all(len(pair) == 2 for pair in pairs):
        return {string(key): guessed(value, depth + 1) for key, value in pairs}
    return [guessed(item, depth + 1) for item in items(text)]


def spelt(value: Any) -> str:
    """The text that `guessed` reads as this value."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{spelt(key)}: {spelt(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "{" + ",".join(map(spelt, value)) + "}"
    is_word = isinstance(value, str) and re.fullmatch(r"[A-Za-z]\w*", value) and value not in ("true", "false")
    return str(value) if is_word else json.dumps(value, ensure_ascii=False)
