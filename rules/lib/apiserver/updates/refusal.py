"""A refused update, and the first place where two values differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from rules.lib.kube.placeholders import is_placeholder
from rules.lib.openapi.wording import invalid
from rules.lib.yaml.fields import FieldPath, dig, dotted

IMMUTABLE = "field is immutable"


class Refusal(NamedTuple):
    part: FieldPath  # What may not change.
    field: FieldPath  # The place in it that does.
    old: Any  # What is there, with defaults. None if nothing is.
    new: Any
    text: str  # The server's line.
    unless: str = ""  # What would have to hold on a cluster for it to be accepted there.


def changed(old: Any, new: Any, *part: str, text: str = "", unless: str = "") -> Iterator[Refusal]:
    """At most one, for a part of two objects. What is added or altered goes before what is taken out."""
    found = list(_differences(dig(old, *part), dig(new, *part), part))
    if found:
        field, was, now = next((it for it in found if it[2] is not None), found[0])
        yield Refusal(part, field, was, now, text or refused(new, *part, detail=IMMUTABLE), unless)


def refused(new: Any, *part: str, detail: str) -> str:
    value = dig(new, *part)
    return f"{dotted(part)}: {invalid(value if isinstance(value, str | int) else ..., detail)}"


def _differences(old: Any, new: Any, field: FieldPath) -> Iterator[tuple[FieldPath, Any, Any]]:
    if old == new or _is_unknown(old) or _is_unknown(new):
        return
    if isinstance(new, dict) and new and old is None:
        old = {}
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from _differences(old.get(key), new.get(key), (*field, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*field, index))
    elif isinstance(old, list) and isinstance(new, list) and len(old) < len(new):
        index = next((at for at, item in enumerate(old) if item != new[at]), len(old))
        yield (*field, index), None, new[index]
    else:
        yield field, old, new


def _is_unknown(value: object) -> bool:
    """A script that has a variable in it is still known to differ."""
    return isinstance(value, str) and is_placeholder(value) and (" " not in value or value.startswith(("{{", "${")))
