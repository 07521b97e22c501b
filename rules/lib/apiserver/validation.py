"""OpenAPI validation with the API server's quirks. It walks the value, so a large schema costs nothing."""

from collections.abc import Iterator
from typing import Any

from rules.lib.apiserver.outcome import Problem
from rules.lib.openapi import formats
from rules.lib.openapi.patterns import matches
from rules.lib.openapi.schema import INT_OR_STRING, Schema, child, entries, node, number_at, properties_of, type_of
from rules.lib.openapi.wording import go_json, invalid, quoted, required, shown, too_long, too_many, unsupported
from rules.lib.yaml.fields import FieldPath, dotted, list_at, string_at, strings_at

# Not a keyword. It marks a schema whose format is not dropped for being unknown, as for the check of a default.
ANY_FORMAT = " any format"
JUNCTORS = ("anyOf", "oneOf", "allOf", "not")


class Validation:
    """Checks a value at `field` against the schema at `schema_field`, and holds what it found."""

    def __init__(self, schema: Schema, value: Any, field: FieldPath = (), schema_field: FieldPath = ()) -> None:
        self.errors: list[Problem] = []
        self.undecided: list[Problem] = []
        self._check(schema, value, field, schema_field)

    def _check(self, schema: Schema, value: Any, field: FieldPath, schema_field: FieldPath) -> None:
        for keyword, text in _own_faults(schema, value, field):
            if text is None:
                reason = f"{dotted(field)}: its {keyword} cannot be evaluated"
                self.undecided.append(Problem(field, reason, (*schema_field, keyword)))
            else:
                self.errors.append(Problem(field, f"{dotted(field) or '<nil>'}: {text}", (*schema_field, keyword)))
        if value is None:
            return
        self._check_junctors(schema, value, field, schema_field)
        for step, item in entries(value):
            if found := child(schema, step):
                self._check(found[0], item, (*field, step), (*schema_field, *found[1]))
        if isinstance(value, dict):
            self.errors += [
                Problem((*field, key), f"{dotted((*field, key))}: {required()}", (*schema_field, "required"))
                for key in strings_at(schema, "required")
                if key not in value
            ]

    def _check_junctors(self, schema: Schema, value: Any, field: FieldPath, schema_field: FieldPath) -> None:
        for junctor in JUNCTORS:
            if junctor not in schema:
                continue
            results = [
                Validation(branch, value, field, (*schema_field, *path)) for path, branch in branches(schema, junctor)
            ]
            sure = sum(not result.errors and not result.undecided for result in results)
            possible = sum(not result.errors for result in results)
            faults = [_junctor_fault(junctor, valid, len(results)) for valid in range(sure, possible + 1)]
            if all(faults):
                if junctor == "allOf":
                    self.errors += [error for result in results for error in result.errors]
                text = invalid("", f"{quoted(dotted(field))} {faults[0]}")
                self.errors.append(Problem(field, f"<nil>: {text}", (*schema_field, junctor)))
            elif any(faults):
                self.undecided += [problem for result in results for problem in result.undecided]


def branches(schema: Schema, junctor: str) -> list[tuple[FieldPath, Schema]]:
    if junctor == "not":
        return [(("not",), schema["not"])] if isinstance(schema.get("not"), dict) else []
    return [((junctor, index), node(branch)) for index, branch in enumerate(list_at(schema, junctor))]


def _junctor_fault(junctor: str, valid: int, total: int) -> str | None:
    if junctor == "anyOf" and total and not valid:
        return "must validate at least one schema (anyOf)"
    if junctor == "oneOf" and total and valid != 1:
        found = f"Found {valid} valid alternatives" if valid else "Found none valid"
        return f"must validate one and only one schema (oneOf). {found}"
    if junctor == "allOf" and valid != total:
        return f"must validate all the schemas (allOf){'' if valid else '. None validated'}"
    return "must not validate the schema (not)" if junctor == "not" and valid else None


# A keyword and the server's complaint; None where the model cannot tell.
_Faults = Iterator[tuple[str, str | None]]


def _own_faults(schema: Schema, value: Any, field: FieldPath) -> _Faults:
    yield from _type_faults(schema, value, field)
    if isinstance(value, str):
        yield from _string_faults(schema, value, field)
    elif isinstance(value, list):
        yield from _size_faults(schema, len(value), field, "Items")
    elif isinstance(value, dict):
        yield from _size_faults(schema, len(value), field, "Properties")
        if schema.get("additionalProperties") is False:
            for key in sorted(value.keys() - properties_of(schema).keys()):
                yield "additionalProperties", invalid(key, f"{dotted(field)}.{key} in body is a forbidden property")
    elif type_of(value) in ("integer", "number"):
        yield from _number_faults(schema, value if type_of(value) == "integer" else float(value), field)
    enum = list_at(schema, "enum")
    if enum and not (value in enum if isinstance(value, str) else any(_is_member(value, each) for each in enum)):
        yield "enum", unsupported(value, enum)


def _in_body(field: FieldPath, value: Any, complaint: str) -> str:
    return invalid(value, f"{dotted(field)} in body {complaint}")


def _not_of_type(field: FieldPath, expected: str, found: str) -> str:
    return _in_body(field, found, f"must be of type {expected}: {quoted(found)}")


def _type_faults(schema: Schema, value: Any, field: FieldPath) -> _Faults:
    expected = "integer,string" if schema.get(INT_OR_STRING) is True else string_at(schema, "type")
    types, found = expected.split(","), type_of(value)
    if found in types or (found == "null" and (not expected or schema.get("nullable") is True)):
        return
    if (found == "integer" and "number" in types) or (found == "number" and "integer" in types and _is_whole(value)):
        return
    name = string_at(schema, "format")
    if found != "null" and (formats.is_checked(name) or name == "password" or (name and ANY_FORMAT in schema)):
        # With a format, a string or a list passes for any type but a number, and nothing else passes for none.
        if found not in ("string", "array"):
            yield "type", _not_of_type(field, name, {"integer": "int64", "number": "float64"}.get(found, ""))
            return
        if "integer" not in types and "number" not in types:
            return
    if expected:
        yield "type", _not_of_type(field, expected, found)


def _is_whole(number: float) -> bool:
    """Within the server's tolerance, which it grants only just above a positive whole number."""
    if not abs(number) < 2**53:
        return False
    return number == int(number) or (number > 1 and (number - int(number)) / (number + int(number)) < 1e-9)


def _string_faults(schema: Schema, text: str, field: FieldPath) -> _Faults:
    longest, shortest = number_at(schema, "maxLength"), number_at(schema, "minLength")
    if longest is not None and len(text) > longest:
        yield "maxLength", too_long(int(longest))
    elif shortest is not None and len(text) < shortest:
        yield "minLength", _in_body(field, text, f"should be at least {shortest} chars long")
    elif (pattern := string_at(schema, "pattern")) and not (matched := matches(pattern, text)):
        yield "pattern", None if matched is None else _in_body(field, text, f"should match '{pattern}'")
    if (name := string_at(schema, "format")) and not (conforming := formats.conforms(name, text)):
        yield "format", None if conforming is None else _not_of_type(field, name, text)


def _size_faults(schema: Schema, size: int, field: FieldPath, of: str) -> _Faults:
    if (fewest := number_at(schema, f"min{of}")) is not None and size < fewest:
        yield f"min{of}", _in_body(field, size, f"should have at least {fewest} {of.lower()}")
    if (most := number_at(schema, f"max{of}")) is not None and size > most:
        yield f"max{of}", too_many(size, int(most))


def _number_faults(schema: Schema, number: float, field: FieldPath) -> _Faults:
    for keyword in ("multipleOf", "minimum", "maximum"):
        if (written := number_at(schema, keyword)) is None:
            continue
        bound = integer_bound(written) if isinstance(number, int) else float(written)
        if keyword != "multipleOf":
            is_exclusive = schema.get(f"exclusive{keyword.title()}") is True
            if (number < bound if keyword == "minimum" else number > bound) or (is_exclusive and number == bound):
                relation = ("greater" if keyword == "minimum" else "less") + (
                    " than" if is_exclusive else " than or equal to"
                )
                yield keyword, _in_body(field, number, f"should be {relation} {shown(bound)}")
        elif bound <= 0:
            yield (
                keyword,
                invalid(bound, f"factor MultipleOf declared for {dotted(field)} must be positive: {shown(bound)}"),
            )
        elif not _is_multiple(number, bound):
            yield keyword, _in_body(field, number, f"should be a multiple of {shown(bound)}")


def overflows(bound: float) -> bool:
    """The server holds every bound as a float, which rounds the largest integers up and out of 64 bits."""
    return bound >= 2**63 - 512


def integer_bound(bound: float) -> int:
    """What an integer is compared with. On x86-64, Go turns a float that does not fit into the least integer."""
    return -(2**63) if overflows(bound) or bound < -(2**63) else int(float(bound))


def _is_multiple(number: float, factor: float) -> bool:
    if isinstance(number, int):
        return number % factor == 0
    return _is_whole(1 / factor * number if factor < 1 else number / factor)


def _is_member(value: Any, member: Any) -> bool:
    """The server converts the value to the member's Go type first. Null equals nothing."""
    match type_of(value), type_of(member):
        case "string", "string":
            return bool(value == member)
        case "integer" | "number", "integer":
            return bool(int(value) == member)
        case "integer" | "number", "number":
            return float(value) == float(member)
        case "integer", "string":
            return len(member) == 1 and ord(member) == value
    return value is not None and go_json(value) == go_json(member)
