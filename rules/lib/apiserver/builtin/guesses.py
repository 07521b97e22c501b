"""What was meant by a name that does not exist: another spelling, or the same name at another level."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rules.lib.apiserver.builtin.decoding import Decoded, Misfit
from rules.lib.apiserver.builtin.schema import is_struct, struct
from rules.lib.spelling import letters, slips
from rules.lib.yaml.fields import FieldPath, dig, list_at, mapping_at

_FURTHEST = 4  # Steps from a key to its home. One to a key that is not written counts twice.
_NO_HOMES = ("status", "managedFields", "ownerReferences")


class Guess(NamedTuple):
    field: FieldPath  # Where the value belongs.
    is_moved: bool
    is_sure: bool  # The value fits there, the place is free, and no other is as likely.


def nearest(name: str, known: Iterable[str]) -> str:
    """The one name that is closest, if any is close."""
    most = 0 if len(name) < 2 else 1 if len(name) < 7 else 2
    ranked = sorted((slips(letters(name), letters(other), most), other) for other in set(known))
    is_clear = ranked and ranked[0][0] <= most and (len(ranked) == 1 or ranked[0][0] < ranked[1][0])
    return ranked[0][1] if is_clear else ""


def guess(misfit: Misfit, data: Any, decoded: Decoded) -> Guess | None:
    """For an unknown key of `data`."""
    *parent, key = misfit.field
    schema, minor = struct(misfit.owner), decoded.minor
    respelt = None
    if name := nearest(str(key), (name for name in schema.fields if schema.has(name, minor))):
        is_sure = name not in mapping_at(data, *parent) and _fits(misfit.value, schema.fields[name], minor)
        respelt = Guess((*parent, name), False, is_sure)
    homes = sorted(_homes(misfit, data, decoded), key=lambda home: home[0])
    if not homes or (respelt and respelt.is_sure and homes[0][0] > 1):
        return respelt
    is_tied = len(homes) > 1 and homes[0][0] == homes[1][0]
    return homes[0][1]._replace(is_sure=homes[0][1].is_sure and not is_tied)


def _fits(value: Any, type_name: str, minor: int) -> bool:
    return all(len(misfit.field) > 1 for misfit in Decoded(value, type_name, minor, lambda _: False).misfits)


def _homes(misfit: Misfit, data: Any, decoded: Decoded) -> Iterator[tuple[float, Guess]]:
    key = str(misfit.field[-1])

    def below(name: str, field: FieldPath, cost: float, is_sure: bool) -> Iterator[tuple[float, Guess]]:
        schema, written = struct(name), mapping_at(data, *field)
        if schema.has(key, decoded.minor) and _fits(misfit.value, schema.fields[key], decoded.minor):
            is_free = written.get(key) is None
            yield cost + 2 * (not is_free), Guess((*field, key), True, is_sure and is_free)
        for step, type_name in schema.fields.items():
            if cost >= _FURTHEST or step in _NO_HOMES or misfit.field[: len(field) + 1] == (*field, step):
                continue
            if is_struct(type_name) and isinstance(written.get(step), dict | None):
                # A key with nothing under it has most likely lost what was.
                toll = 2 if step not in written else 1 if written[step] else 0.5
                yield from below(type_name, (*field, step), cost + toll, is_sure)
            elif is_struct(type_name[2:]) and type_name[0] == "[" and (items := list_at(written, step)):
                last = (*field, step, len(items) - 1)
                if isinstance(dig(data, *last), dict):
                    yield from below(type_name[2:], last, cost + 1, is_sure and len(items) == 1)

    above = [misfit.field[:length] for length in reversed(range(len(misfit.field)))]
    for cost, field in enumerate(filter(decoded.structs.__contains__, above)):
        yield from (home for home in below(decoded.structs[field][0], field, cost, True) if home[0] <= _FURTHEST)
