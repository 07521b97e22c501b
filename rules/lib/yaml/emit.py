"""Writes new values in the style of the document that they go into."""

import json
import re
from typing import Any, NamedTuple

from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.scalars import resolve

_PLAIN = lazy_pattern(r"(?!.*(: | #))(?![\d.:T+_-]+Z?$)(?!\.\.\.)[\w/.(^$][^\n]*(?<![ :])")
_PLAIN_IN_FLOW = lazy_pattern(r"[^,:?\[\]{}]+")


class Style(NamedTuple):
    step: int = 2  # How far a nested mapping is indented.
    dash: int = 0  # How far a list is indented under its key.
    is_json: bool = False
    has_final_newline: bool = True  # Without one, a literal block at the end would lose its own.

    @classmethod
    def of(cls, text: str) -> "Style":
        if nested := re.search(r'\A[\s-]*[{\[]\s*?(?:\n( *))?[{\s]*"', text):
            return cls(len(nested[1] or "") or 2, 0, True)
        mapping = re.search(r"(?m)^( *)\w[^:\n]*:[ \t\r]*\n\1( +)\w", text)
        dash = re.search(r"(?m)^( *)\w[^:\n]*:[ \t\r]*\n\1( *)- ", text)
        step = len(mapping[2]) if mapping else 2
        return cls(step, len(dash[2]) if dash else step)

    def scalar(self, value: Any, quote: str = "", in_flow: bool = False) -> str:
        """`quote` is the first character of the value that this one replaces."""
        if not isinstance(value, str):
            return json.dumps(value)
        if value.isprintable() and not self.is_json and quote != '"':
            if quote == "'":
                return "'" + value.replace("'", "''") + "'"
            if _reads_as_itself(value) and (not in_flow or _PLAIN_IN_FLOW.fullmatch(value)):
                return value
        quoted = json.dumps(value, ensure_ascii=False)
        return re.sub(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda odd: f"\\u{ord(odd[0]):04x}", quoted)

    def flow(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.flow(key)}: {self.flow(item)}" for key, item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.flow, value)) + "]"
        return self.scalar(value, in_flow=True)

    def flow_entry(self, key: str | None, value: Any, on_own_lines: bool) -> list[str]:
        """The lines of a key with its value, or without a key of a list item, between brackets."""
        spread = self.is_json and on_own_lines and isinstance(value, dict | list)
        text = json.dumps(value, indent=self.step) if spread else self.flow(value)
        return (text if key is None else f"{self.flow(key)}: {text}").split("\n")

    def block_entry(self, key: str | None, value: Any) -> list[str]:
        """The lines of a key with its value, or without a key of a list item, not yet indented."""
        lead = "-" if key is None else f"{self.scalar(key)}:"
        if value and isinstance(value, dict | list):
            entries = value.items() if isinstance(value, dict) else ((None, item) for item in value)
            lines = [line for entry in entries for line in self.block_entry(*entry)]
            if key is None:
                return [f"- {lines[0]}", *indented(lines[1:], 2)]
            return [lead, *indented(lines, self.step if isinstance(value, dict) else self.dash)]
        if isinstance(value, str) and self.has_final_newline and _fits_literal_block(value):
            header = "|" if value.endswith("\n") else "|-"
            return [f"{lead} {header}", *indented(value.removesuffix("\n").split("\n"), self.step)]
        return [f"{lead} {self.scalar(value)}"]


def indented(lines: list[str], columns: int) -> list[str]:
    return [" " * columns + line if line else "" for line in lines]


def _reads_as_itself(text: str) -> bool:
    try:
        return bool(_PLAIN.fullmatch(text)) and resolve(text) == text
    except ValueError:
        return False


def _fits_literal_block(text: str) -> bool:
    body = text.removesuffix("\n")
    return "\n" in body and body == body.strip() and body.replace("\n", "").isprintable()
