"""Evaluates expressions with cel-expr-python, the CEL project's C++ runtime."""

import re
from functools import cache, lru_cache
from itertools import product
from typing import Any

from cel_expr_python import cel

from rules.lib.cel.library import FAILURE, GIVES_OPTIONAL, LIBRARY, RENAMED
from rules.lib.cel.tokens import tokens
from rules.lib.cel.values import Converter, Undecided, as_expression
from rules.lib.openapi.schema import ABSENT, Schema

__all__ = ["Failed", "Undecided", "has_syntax_error", "run"]

_EXTENSIONS = ("bindings", "lists", "optional", "sets", "strings", "two-var-comprehensions")
_TYPES = {
    "string": [cel.Type.STRING],
    "int": [cel.Type.INT],
    "bool": [cel.Type.BOOL],
    "list": [cel.Type.LIST],
    # The runtime does not dispatch on `dyn`.
    "any": [cel.Type.STRING, cel.Type.INT, cel.Type.DOUBLE, cel.Type.BOOL, cel.Type.BYTES, cel.Type.MAP],
}
# Errors that the server is sure to meet too, with its words for them. Any other leaves the rule undecided.
_FAILURES = {
    r'Key not found in map : "?(.*?)"?$': r"no such key: \1",
    r"Index error: index=(-?\d+)": r"index out of bounds: \1",
    r"divide by zero": "division by zero",
    r"modulus by zero": "modulus by zero",
    r"^OUT_OF_RANGE: integer overflow": "integer overflow",
    r"optional.none\(\) dereference": "optional.none() dereference",
    r"cannot convert string to (int|double)": r"type conversion error from 'string' to '\1'",
    r"String to Duration conversion failed": "type conversion error from 'string' to 'google.protobuf.Duration'",
    rf"{FAILURE}(.*)": r"\1",
}


class Failed(Exception):
    """Evaluation ends in an error, on the server too."""


@cache
def _environment() -> cel.Env:
    overloads: dict[str, list[cel.Overload]] = {}
    for signature, function in LIBRARY.items():
        # `list.indexOf(any)` is called on a list; `.isIP(string)` is global.
        receiver, name, arguments = re.split(r"[.(]", signature.removesuffix(")").replace("::", " "))
        for types in product(*(_TYPES[kind] for kind in f"{receiver} {arguments}".replace(",", "").split())):
            key = f"{signature}{[kind.name() for kind in types]}"
            overload = cel.Overload(key, cel.Type.DYN, types, is_member=bool(receiver), impl=function)
            overloads.setdefault(RENAMED.get(name, name).replace(" ", "."), []).append(overload)
    return cel.NewEnv(
        config=cel.NewEnvConfigFromYaml(f"extensions: [{', '.join(f'{{name: {name}}}' for name in _EXTENSIONS)}]"),
        variables={"data": cel.Type.LIST},
        functions=[cel.FunctionDecl(name, declared) for name, declared in overloads.items()],
    )


def has_syntax_error(expression: str) -> bool:
    try:
        _environment().compile(expression, disable_check=True)
    except RuntimeError as error:
        return "Syntax error" in str(error) or "Illegal escape sequence" in str(error)
    return False


def run(expression: str, schema: Schema, value: Any, old: Any, optional_old: bool) -> Any:
    """Raises Failed or Undecided."""
    words = set(tokens(expression))
    if {"lists", "range"} <= words:
        raise Undecided("the CEL runtime sets no limit on `lists.range`")
    converter = Converter(words)
    result = _run(expression, converter, schema, value, old, optional_old)
    # The server compares sets and keyed lists without regard to order. The runtime cannot.
    may_compare_lists = converter.saw_unordered_list and words & {"==", "!="} and not words & {"[", "[?"}
    if may_compare_lists and result != _run(expression, Converter(words, sort=True), schema, value, old, optional_old):
        raise Undecided("the result depends on the order of a set or a keyed list")
    return result


def _run(expression: str, converter: Converter, schema: Schema, value: Any, old: Any, optional_old: bool) -> Any:
    data: list[Any] = []
    new_self = as_expression(converter.convert(schema, value), data)
    old_self = "optional.none()"
    if old is not ABSENT and old is not None:
        old_self = as_expression(converter.convert(schema, old), data)
        old_self = f"optional.of({old_self})" if optional_old else old_self
    program = _compiled(f"cel.bind(self, {new_self}, cel.bind(oldSelf, {old_self}, ({_adapted(expression)}\n)))")
    if isinstance(program, str):
        raise Undecided(program)
    try:
        result = program.eval(data={"data": data})
        plain = result.plain_value()
    except RuntimeError as error:
        raise Undecided(str(error)) from None
    if result.type() != cel.Type.ERROR:
        return plain
    for pattern, wording in _FAILURES.items():
        if match := re.search(pattern, str(plain)):
            raise Failed(match.expand(wording))
    raise Undecided(str(plain))


@lru_cache(maxsize=1024)
def _adapted(expression: str) -> str:
    """The expression with calls to Kubernetes' functions as the library declares them."""
    words = list(tokens(expression))
    renamed = RENAMED | ({"quantity": "plainQuantity"} if {"isInteger", "asInteger"} & set(words) else {})
    open_calls = []
    for index, word in enumerate(words):
        if word == "(":
            name = words[index - 1]
            open_calls.append(name)
            words[index - 1] = renamed.get(name, name)
        elif word == ")" and open_calls and open_calls.pop() in GIVES_OPTIONAL:
            words[index] = ")[?0]"
    return "".join(words)


@lru_cache(maxsize=1024)
def _compiled(source: str) -> cel.Expression | str:
    """The program, or why there is none."""
    try:
        try:
            return _environment().compile(source)
        except RuntimeError as error:
            # The server lets `<` compare an integer with a double. Only this runtime's checker does not.
            if "undeclared reference" in str(error) or not re.search(r"overload for '_[<>]=?_'", str(error)):
                raise
            return _environment().compile(source, disable_check=True)
    except RuntimeError as error:
        return "the CEL runtime cannot compile it: " + re.sub(r".*<input>:\S+ ", "", str(error).partition("\n")[0])
