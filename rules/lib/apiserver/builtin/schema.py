"""The fields of the built-in types, loaded a group at a time.

A type is `string`, `bool`, `int32`, `int64`, `number`, `bytes`, `quantity`, `int-or-string`, `time`, `microtime` or
`any`; a struct's name, such as `core/v1.Probe`; or one of these after `[]` for a list or `{}` for a map.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import Any, NamedTuple

from rules.lib.apiserver.builtin.catalogue import load

_NONE: Mapping[str, Any] = MappingProxyType({})


class Struct(NamedTuple):
    fields: Mapping[str, str] = _NONE  # Of all releases.
    required: Sequence[str] = ()
    inline: Sequence[str] = ()  # Structs that are no pointers: the server validates an empty one where they are absent.
    enums: Mapping[str, Sequence[str]] = _NONE
    later_values: Mapping[str, Sequence[str]] = _NONE  # What enums gained after the release that was run.
    keys: Mapping[str, Sequence[str]] = _NONE  # What server-side apply tells a list's items by.
    since: Mapping[str, int] = _NONE  # The first and the last minor release that has a field.
    until: Mapping[str, int] = _NONE

    def has(self, key: str, minor: int) -> bool:
        return key in self.fields and self.since.get(key, 0) <= minor <= self.until.get(key, minor)


def is_struct(type_name: str) -> bool:
    return "/" in type_name and type_name[0] not in "[{"


@cache
def struct(name: str) -> Struct:
    return Struct(**load(name.partition("/")[0])[name])
