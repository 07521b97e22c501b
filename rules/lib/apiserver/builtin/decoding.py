"""The server's first step: reading an object strictly into its Go type."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from rules.lib.apiserver.builtin.schema import is_struct, struct
from rules.lib.openapi.wording import ELIDED, go_json, quoted
from rules.lib.yaml.fields import FieldPath, dotted

_BITS = {"int32": 31, "int64": 63, "int-or-string": 31}
_BASE64 = r"(?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_DAY_AND_TIME = r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])T([01]?\d|2[0-3]):[0-5]\d:[0-5]\d"
_TIMES = {"time": r"([.,]\d+)?(Z|[+-]\d\d:\d\d)", "microtime": r"[.,]\d{6}(Z|[+-]\d\d:\d\d)"}
_JSON_TYPES = {str: "string", bool: "bool", int: "number", float: "number"}
_GO_TYPES = {"int-or-string": "int32", "bytes": "[]uint8", "time": "string", "microtime": "string", "number": "float64"}


class Misfit(NamedTuple):
    """A key or value that cannot be read."""

    problem: Literal["unknown", "type", "syntax"]
    field: FieldPath
    value: Any
    type: str  # The one that the value should have. Empty for an unknown key.
    owner: str  # The struct that it is in.


class Decoded:
    """`is_open` tells a value that is filled in later, and so could become anything."""

    def __init__(self, data: Any, type_name: str, minor: int, is_open: Callable[[Any], bool]) -> None:
        self.minor, self._is_open = minor, is_open
        self.misfits: list[Misfit] = []
        self.unread: list[FieldPath] = []  # Values that are left out of `data`: misfits, and open ones.
        self.structs: dict[FieldPath, tuple[str, dict[str, Any]]] = {}  # Each with its type, parents first.
        # Every value has its field's type. A null field is absent, and any other null is its type's zero.
        self.data: dict[str, Any] = self._read(data, type_name, (), type_name)

    def _read(self, value: Any, type_name: str, field: FieldPath, owner: str) -> Any:
        if type_name == "string" and type(value) is str:
            return value
        if type_name[0] == "[":
            if isinstance(value, list):
                return [self._item(item, type_name[2:], (*field, at), owner) for at, item in enumerate(value)]
        elif type_name[0] == "{":
            if isinstance(value, dict) and not self._is_open(value):
                return {key: self._item(item, type_name[2:], (*field, key), owner) for key, item in value.items()}
        elif is_struct(type_name):
            if isinstance(value, dict) and not (field and self._is_open(value)):
                return self._struct(value, type_name, field)
        elif _fits(value, type_name):
            return value
        self.unread.append(field)
        if not self._is_open(value):
            has_syntax = type_name in ("bytes", "quantity", *_TIMES) and isinstance(value, str)
            is_out_of_range = type_name in _BITS and type(value) is int
            problem: Literal["syntax", "type"] = "syntax" if has_syntax or is_out_of_range else "type"
            self.misfits.append(Misfit(problem, field, value, type_name, owner))
        return None

    def _item(self, value: Any, type_name: str, field: FieldPath, owner: str) -> Any:
        if value is None and is_struct(type_name):
            value = {}
        read = None if value is None else self._read(value, type_name, field, owner)
        return _zero(type_name) if read is None else read

    def _struct(self, value: dict[str, Any], name: str, field: FieldPath) -> dict[str, Any]:
        schema = struct(name)
        result: dict[str, Any] = {}
        self.structs[field] = name, result
        for key, item in value.items():
            if schema.has(key, self.minor):
                if item is not None and (read := self._read(item, schema.fields[key], (*field, key), name)) is not None:
                    result[key] = read
            elif not key.isalnum() and self._is_open(key):
                self.unread.append(field)
            else:
                self.misfits.append(Misfit("unknown", (*field, key), item, "", name))
        return result


def _fits(value: Any, type_name: str) -> bool:
    if type_name in _BITS and type(value) is int:
        return -(1 << _BITS[type_name]) <= value < 1 << _BITS[type_name]
    if type_name == "quantity":
        from rules.lib.apiserver.builtin.quantities import quantity

        return quantity(value) is not None
    if type_name == "bytes":
        if isinstance(value, list):
            return all(item is None or (type(item) is int and 0 <= item < 256) for item in value)
        return isinstance(value, str) and bool(re.fullmatch(_BASE64, value.replace("\n", "").replace("\r", "")))
    if type_name in _TIMES:
        return isinstance(value, str) and bool(re.fullmatch(_DAY_AND_TIME + _TIMES[type_name], value))
    kinds = {"bool": (bool,), "number": (int, float), "int-or-string": (str,)}
    return type_name == "any" or type(value) in kinds.get(type_name, ())


def _zero(type_name: str) -> Any:
    if type_name[0] == "[":
        return []
    return {} if type_name[0] == "{" or is_struct(type_name) else "" if type_name in ("string", "bytes") else 0


def decoding_error(misfit: Misfit, structs: dict[FieldPath, tuple[str, dict[str, Any]]]) -> str:
    """What `kubectl apply` prints."""
    value, wanted = misfit.value, misfit.type
    if misfit.problem == "unknown":
        return f"strict decoding error: unknown field {quoted(dotted(misfit.field))}"
    if wanted == "quantity":
        from rules.lib.apiserver.builtin.quantities import quantity_error

        return quantity_error(value)
    if misfit.problem == "syntax" and wanted == "bytes":
        return f"illegal base64 data at input byte {ELIDED}"
    if misfit.problem == "syntax" and wanted in _TIMES:
        return f"parsing time {quoted(value)}{ELIDED}"
    found = _JSON_TYPES.get(type(value)) or ("object" if isinstance(value, dict) else "array")
    found += f" {go_json(value)}" if found == "number" and wanted in _BITS else ""
    # Go names the fields on the way, and no index or key of a map.
    path = ".".join(str(step) for at, step in enumerate(misfit.field) if misfit.field[:at] in structs)
    go_type = _GO_TYPES.get(wanted) or (wanted if "/" not in wanted and wanted[0] != "{" else ELIDED)
    if "string" in wanted and any(step in struct(misfit.owner).enums for step in misfit.field[-2:]):
        go_type = ELIDED  # It has a name of its own.
    return f"cannot unmarshal {found} into Go struct field {ELIDED}{path} of type {go_type}"
