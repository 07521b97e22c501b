"""What a field's description tells its users: that it is deprecated, and which values it takes."""

import re
from collections.abc import Collection

from rules.lib.openapi.schema import Schema
from rules.lib.yaml.fields import string_at

_LONGEST_READ = 4_000
_VALUE = r"""(?:"[\w./+-]+"|'[\w./+-]+'|`[\w./+-]+`|\w+(?:[.+-]\w+)*)(?: \(default\))?"""
_JOINT = r"(?:,? (?:or|and) |[,;|] ?| \| )"
_QUOTES = "\"'`"
# Words that stand in a list of values without being one.
_FILLER = (
    r"an?|and|are|as|but|by|e\.g|empty|etc|for|i\.e|if|in|is|its?|left|nil|not|null|omitted|or|otherwise|see|so|that|"
    r"the|this|to|unset|use|when|where|which|with"
)


def says_deprecated(schema: Schema, name: str) -> bool:
    """Of the field itself, and not of another that it mentions or of one of its values."""
    text = string_at(schema, "description")[:_LONGEST_READ]
    if "deprecated" not in text.lower():
        return False
    if re.match(r"(?is)deprecated\b[^.]*\b(compatibility|instead)\b", text):
        return True
    subject = rf"(?:{re.escape(name)}(?: field)?|it|this(?: field| option| setting| parameter| property)?|the field)"
    as_label = r"(?:^|[.!:] |\n|[(\[*])\s*deprecated(?:\s*(?:[:.,;!)\]*\n-]|$)| (?:in|since|as|use|please|and|field)\b)"
    as_sentence = rf"(?:^|[.!:,] |\n)\s*(?:the )?`?{subject}`? (?:is|are|was|has been) (?:now |being )?deprecated"
    return bool(re.search(f"{as_label}|{as_sentence}", text, re.IGNORECASE) or re.search(r"\bDEPRECATED\b", text))


def values_named(schema: Schema, known: Collection[str]) -> list[str]:
    """The values that it lists together with one of the `known`, or quotes as the default."""
    text = string_at(schema, "description")[:_LONGEST_READ]
    prose = " ".join(text.split())
    bullets = re.findall(rf"(?m)^\s*[-*] ({_VALUE})(?::| - |\s*$)", text)
    lists = [
        bullets,
        *(_items(run, known) for run in re.finditer(rf"(?<![\w.+-]){_VALUE}(?:{_JOINT}{_VALUE})+", prose)),
    ]
    named = [item for items in lists if _lists_values(items, known) for item in items]
    named += re.findall(rf"(?i)\bdefault(?:s to| is| value is|:) (?=[{_QUOTES}])({_VALUE})", prose)
    return list(dict.fromkeys(map(_bare, named)))


def _items(run: re.Match[str], known: Collection[str]) -> list[str]:
    """A list in a sentence runs on into the next clause: in "a or b, depending on", `depending` is no value."""
    items = [item for item in re.split(_JOINT, run[0]) if not re.fullmatch(_FILLER, item.lower())]
    if quoted := [item for item in items if item[0] in _QUOTES]:
        return quoted
    if last := re.search(rf" (?:or|and) {_VALUE}", run[0]):
        items = [item for item in items if item in re.split(_JOINT, run[0][: last.end()])]
    elif run.string[run.end() :][:1] == " ":
        items = items[:-1]
    is_introduced = re.search(r"(?i)(\b(of|are|is|be|either|values?)|[:(]) ?$", run.string[: run.start()][-12:])
    return items if is_introduced or _lists_values(items[:1], known) else items[1:]


def _lists_values(items: list[str], known: Collection[str]) -> bool:
    return any(_bare(item) in known for item in items)


def _bare(item: str) -> str:
    return item.removesuffix(" (default)").strip(_QUOTES)
