"""Turns JSON into what a rule sees: escaped names, and the types that the schema gives."""

import re
from base64 import b64decode
from collections.abc import Collection
from typing import Any, NamedTuple

from rules.lib.cel.tokens import spellings
from rules.lib.openapi.formats import conforms, nanoseconds
from rules.lib.openapi.schema import EMBEDDED, LIST_TYPE, Schema, child, node, type_of
from rules.lib.openapi.wording import go_json
from rules.lib.yaml.fields import string_at


class Undecided(Exception):
    """The model cannot tell what the server would make of the expression."""


class Call(NamedTuple):
    """A timestamp or a duration. The runtime takes neither inside a variable, so the expression must make it."""

    function: str
    text: str


class Converter:
    def __init__(self, words: Collection[str], *, sort: bool = False) -> None:
        """`words` are the expression's. With `sort`, lists whose order has no meaning are sorted."""
        self._words, self._sort = words, sort
        self.saw_unordered_list = False

    def convert(self, schema: Schema, value: Any, is_read: bool = True) -> Any:
        """What the expression never names can only be compared as a part of a whole, and needs no type."""
        if isinstance(value, dict):
            return self._mapping(schema, value, is_read)
        if isinstance(value, list):
            if schema.get("type") == "string":
                raise Undecided("a list stands for a string with a format")
            if len(value) > 1 and schema.get(LIST_TYPE) in ("set", "map"):
                self.saw_unordered_list = True
                value = sorted(value, key=go_json) if self._sort else value
            return [self.convert(node(schema.get("items")), item, is_read) for item in value]
        if isinstance(value, str):
            return _string(string_at(schema, "format") if is_read and schema.get("type") == "string" else "", value)
        if type_of(value) == "number" and schema.get("type") == "integer" and is_read:
            raise Undecided("an integer is written with a fraction")
        is_double = type_of(value) == "number" or (type_of(value), schema.get("type")) == ("integer", "number")
        return float(value) if is_double else value

    def _mapping(self, schema: Schema, value: dict[str, Any], is_read: bool) -> dict[str, Any]:
        if isinstance(schema.get("additionalProperties"), dict):
            return {_string("", k): self.convert(schema["additionalProperties"], v, is_read) for k, v in value.items()}
        result = {}
        for key, item in value.items():
            if item is None:
                continue  # In an object, null counts as absent.
            found = None if key == "metadata" and schema.get(EMBEDDED) is True else child(schema, key)
            for name in spellings(key) or [key]:
                result[name] = self.convert(found[0] if found else {}, item, is_read and name in self._words)
        return result


def _string(format_name: str, text: str) -> Any:
    if "\0" in text or re.search("[\ud800-\udfff]", text):
        raise Undecided("the CEL runtime cannot take this string")
    if format_name not in ("byte", "duration", "date", "date-time"):
        return text
    # The server parses these more strictly for a rule than it does to check the format.
    odd = {"byte": "[+/]", "date-time": r"[tz]|:\d\d:\d\d[^.Z+-]|^0000|T.*T|[+-](2[4-9]|[3-9]\d):|:[6-9]\d$"}
    if not conforms(format_name, text) or re.search(odd.get(format_name, "^0000"), text):
        raise Undecided(f"an unusual {format_name}")
    if format_name == "byte":
        return b64decode(text)
    if format_name == "duration":
        return Call("duration", f"{nanoseconds(text)}ns")
    return Call("timestamp", f"{text}T00:00:00Z" if format_name == "date" else text)


def as_expression(value: Any, data: list[Any]) -> str:
    """An expression that gives the value. What needs no call is appended to `data`, and read from there."""
    if isinstance(value, Call):
        return f"{value.function}({as_expression(value.text, data)})"
    if not _has_call(value):
        data.append(value)
        return f"data[{len(data) - 1}]"
    if isinstance(value, list):
        return f"dyn([{', '.join(as_expression(item, data) for item in value)}])"
    pairs = (f"{as_expression(key, data)}: {as_expression(item, data)}" for key, item in value.items())
    return f"dyn({{{', '.join(pairs)}}})"


def _has_call(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_call, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Call)
