"""What a finding is about, beyond its rule, object and field: the values that someone who accepts it has seen."""

import re
from hashlib import sha256

from bot.review.found import Found
from rules.core.fields import dig

_DIGITS = 12
_FACT = re.compile(r"`([^`]*)`|\blines? \d+|\b(\d[\d,.]*\d|\d)")
_INDEX = re.compile(r"\[\d+\]")


def substance_of(found: Found) -> str:
    """A digest that moved lines, renamed files, comments, layout and changes to other fields leave alone."""
    return _digest((_value(found), _quoted(found)))[:_DIGITS]


def _value(found: Found) -> object:
    """A message may shorten it, or leave it out."""
    finding = found.finding
    if finding.side == "base":
        return None  # The change cannot alter it, and a rebase may.
    if found.resource:
        return _digest(dig(found.resource.data, *finding.field)) if finding.field else None
    if finding.error:  # Its paths and numbers are places.
        return re.sub(r"\S*/\S*|\d+", "", finding.error)
    files = found.snapshot.repository.files([found.location.path])
    return [file.lines(found.location.line, found.location.end_line).split() for file in files]


def _digest(value: object) -> str:
    """The order of keys and of a list's items does not count, and neither do a schema's descriptions."""
    if isinstance(value, dict):
        entries = (entry for entry in value.items() if not (entry[0] == "description" and isinstance(entry[1], str)))
        value = sorted((ascii(key), _digest(inner)) for key, inner in entries)
    elif isinstance(value, list):
        value = sorted(map(_digest, value))
    return sha256(ascii(value).encode()).hexdigest()


def _quoted(found: Found) -> list[str]:
    """The message's code and numbers, which name what else the fault depends on. Its wording is free to change."""
    repository = found.snapshot.repository
    facts = {_INDEX.sub("", span) or number for span, number in _FACT.findall(found.finding.message)}
    places = {found.unit.path if found.unit else ""}
    return sorted(fact for fact in facts - places if fact and fact not in repository.paths)
