"""What a finding is about, beyond its rule, object and field: the values that someone who accepts it has seen."""

import re
from hashlib import sha256

from bot.review.occurrence import Occurrence
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.fields import dig

_DIGITS = 12
_FACT = lazy_pattern(r"`([^`]*)`|\blines? \d+|\b(\d[\d,.]*\d|\d)")
_INDEX = lazy_pattern(r"\[\d+\]")


def substance_of(occurrence: Occurrence) -> str:
    """A digest that moved lines, renamed files, comments, layout and changes to other fields leave alone."""
    return _digest((_value(occurrence), _quoted(occurrence)))[:_DIGITS]


def _value(occurrence: Occurrence) -> object:
    """A message may shorten it, or leave it out."""
    finding = occurrence.finding
    if finding.side == "base":
        return None  # The change cannot alter it, and a rebase may.
    if occurrence.resource:
        return _digest(dig(occurrence.resource.data, *finding.field)) if finding.field else None
    if finding.error:  # Its paths and numbers are places.
        return re.sub(r"\S*/\S*|\d+", "", finding.error)
    files = occurrence.snapshot.repository.files([occurrence.location.path])
    return [file.lines(occurrence.location.line, occurrence.location.end_line).split() for file in files]


def _digest(value: object) -> str:
    """The order of keys and of a list's items does not count, and neither do a schema's descriptions."""
    if isinstance(value, dict):
        entries = (entry for entry in value.items() if not (entry[0] == "description" and isinstance(entry[1], str)))
        value = sorted((ascii(key), _digest(inner)) for key, inner in entries)
    elif isinstance(value, list):
        value = sorted(map(_digest, value))
    return sha256(ascii(value).encode()).hexdigest()


def _quoted(occurrence: Occurrence) -> list[str]:
    """The message's code and numbers, which name what else the fault depends on. Its wording is free to change."""
    repository = occurrence.snapshot.repository
    facts = {_INDEX.sub("", span) or number for span, number in _FACT.findall(occurrence.finding.message)}
    places = {occurrence.unit.path if occurrence.unit else ""}
    return sorted(fact for fact in facts - places if fact and fact not in repository.paths)
