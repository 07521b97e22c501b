"""Reads the configuration file, and explains a mistake by its line and the nearest valid word."""

import difflib
import json
import re
from collections.abc import Collection
from typing import Any, NoReturn

import msgspec
from msgspec import inspect

from bot.config.model import TopLevel
from bot.config.settings import Config, ConfigError, matcher
from rules.engine.registry import rule_ids
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.yaml.document import Document
from rules.lib.yaml.fields import FieldPath, dotted

MAX_CONFIG_BYTES = 64 * 1024
_PATTERN_LISTS = ("ignore", "paths", "testPaths", "vendorPaths", "examplePaths")
_MODEL = inspect.type_info(TopLevel)


def read_config(content: bytes, source: str) -> Config:
    return _as_config(read_keys(content, source))


def _as_config(keys: dict[str, Any]) -> Config:
    return msgspec.convert(keys, TopLevel).as_config()


def read_keys(content: bytes, source: str) -> dict[str, Any]:
    """What the file sets, checked, and spelt as the model has it."""
    if len(content) > MAX_CONFIG_BYTES:
        raise ConfigError(source, 1, f"larger than the limit of {MAX_CONFIG_BYTES // 1024} KB")
    file = SourceFile(source, content.decode(errors="replace"))
    if "\0" in file.text:
        raise ConfigError(source, 1, "not UTF-8 text")
    if problem := file.parsed.problem:
        raise ConfigError(source, file.line_of(problem.offset), f"not valid YAML: {problem.message}")
    if not file.documents:
        return {}
    if len(file.documents) > 1:
        raise ConfigError(source, file.line_of(file.documents[1].start), "a second document; there must be only one")
    document = file.documents[0]
    for duplicate in document.duplicates:
        raise ConfigError(source, file.line_of(duplicate.last[0]), f"{code(duplicate.key)} is set twice")
    reader = _Reader(file, document)
    keys: dict[str, Any] = reader.value(document.data, _MODEL, ())
    config = _as_config(keys)
    is_target_inherited = config.inherit and "kubernetes" not in keys
    if config.min_kubernetes and config.min_kubernetes > config.kubernetes and not is_target_inherited:
        newest = "{}.{}".format(*config.kubernetes)
        reader.refuse(("minKubernetes",), f"`minKubernetes` is newer than `kubernetes`, which is {newest}")
    return keys


def _nearest(word: object, choices: Collection[str]) -> str:
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(str(word).lower(), by_lower_case, n=1, cutoff=0.5)
    return f"did you mean `{by_lower_case[close[0]]}`?" if close else ""


class _Reader:
    """Checks data against the model's types, and returns it in the spelling that the model has."""

    def __init__(self, file: SourceFile, document: Document) -> None:
        self.file = file
        self.document = document

    def refuse(self, field: FieldPath, problem: str) -> NoReturn:
        raise ConfigError(self.file.path, self.file.line_of(self.document.span(field)[0]), problem)

    def value(self, value: Any, kind: inspect.Type, field: FieldPath) -> Any:
        match kind:
            case inspect.Metadata(type=inner):
                return self.value(value, inner, field)
            case inspect.StructType() if isinstance(value, dict):
                return self._struct(value, kind, field)
            case inspect.DictType(value_type=inner) if isinstance(value, dict):
                name = self._rule_name if field[-1] == "rules" else lambda key, _: key
                return {name(key, field): self.value(item, inner, (*field, key)) for key, item in value.items()}
            case inspect.VarTupleType(item_type=inner) if isinstance(value, list):
                items = [self.value(item, inner, (*field, index)) for index, item in enumerate(value)]
                return self._patterns(items, field) if field[-1] in _PATTERN_LISTS else items
            case inspect.LiteralType(values=choices):
                return self._choice(value, choices, field)
            case inspect.StrType(pattern=str(pattern)):
                return self._version(value, pattern, field)
            case inspect.StrType() if isinstance(value, str):
                return value
            case inspect.BoolType() if isinstance(value, bool):
                return value
        wanted = {inspect.VarTupleType: "a list", inspect.StrType: "text", inspect.BoolType: "`true` or `false`"}
        subject = code(dotted(field)) if field else "the file"
        self.refuse(field, f"{subject} must be {wanted.get(type(kind), 'a mapping')}")

    def _struct(self, value: dict[str, Any], kind: inspect.StructType, field: FieldPath) -> dict[str, Any]:
        known = {member.encode_name: member for member in kind.fields}
        for key in value:
            if key not in known:
                hint = _nearest(key, known) or f"the keys here are {', '.join(known)}"
                self.refuse((*field, key), f"unknown key {code(key)}; {hint}")
        for key, member in known.items():
            if member.required and value.get(key) is None:
                self.refuse(field, f"{code(dotted(field))} needs `{key}`")
        return {key: self.value(v, known[key].type, (*field, key)) for key, v in value.items() if v is not None}

    def _choice(self, value: Any, choices: Collection[Any], field: FieldPath) -> Any:
        if value is False and "off" in choices:
            return "off"
        if isinstance(value, str | bool) and value in choices:
            return value
        words = sorted(choice if isinstance(choice, str) else json.dumps(choice) for choice in choices)
        problem = f"{code(dotted(field))} must be one of {', '.join(words)}"
        if value in words:
            self.refuse(field, f"{problem}, without quotes")
        self.refuse(field, "; ".join(filter(None, (problem, _nearest(value, words)))))

    def _version(self, value: Any, pattern: str, field: FieldPath) -> str:
        if isinstance(value, float):
            # As a number, 1.30 is 1.3.
            value = self.file.text[slice(*self.document.span(field))].split()[-1]
        if not isinstance(value, str) or not re.fullmatch(pattern, value):
            self.refuse(field, f'{code(dotted(field))} must be a version such as "1.34"')
        return value

    def _rule_name(self, key: str, field: FieldPath) -> str:
        name = key.removesuffix("*").removesuffix("/")
        known = {*rule_ids(), *(rule.partition("/")[0] for rule in rule_ids())}
        if name not in known:
            hint = _nearest(key, sorted(known)) or "`manifest-review rules` lists them"
            self.refuse((*field, key), f"unknown rule {code(key)}; {hint}")
        return name

    def _patterns(self, patterns: list[str], field: FieldPath) -> list[str]:
        for index, pattern in enumerate(patterns):
            try:
                matcher((pattern,))
            except (ValueError, re.error):
                self.refuse((*field, index), f"{code(pattern)} is not a valid gitignore pattern")
        return patterns
