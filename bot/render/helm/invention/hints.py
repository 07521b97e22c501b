"""What a chart says about a value beside its templates: in `values.schema.json`, and in comments."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from textwrap import dedent
from typing import Any

from bot.render.helm.chart import data_of
from bot.render.helm.invention.model import Model
from rules.lib.gotemplate.terms import ANY, Path
from rules.lib.helm.chart import Member
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import parse
from rules.lib.yaml.fields import dig, has_child, list_at, mapping_at, string_at

_TYPES = {"object": dict, "array": list, "string": str, "integer": int, "number": int, "boolean": bool}
_LONGEST_EXAMPLE = 30  # Lines.


class Hints:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.schema = cache(self._schema)

    def _schema(self, path: Path) -> dict[str, Any]:
        use = self._use_of(path)
        root = data_of(use.chart.schema if use.chart else None)
        node = _resolved(root, root)
        for step in path[len(use.scope) :]:
            inner = dig(node, "properties", step) or node.get("items" if "items" in node else "additionalProperties")
            node = _resolved(inner, root)
        return node

    def kind(self, path: Path) -> type | None:
        names = self.schema(path).get("type")
        kinds = (_TYPES.get(str(name)) for name in (names if isinstance(names, list) else [names]))
        return next(filter(None, kinds), None)

    def examples(self, path: Path) -> Iterator[Any]:
        schema = self.schema(path)
        yield from filter(None, [*list_at(schema, "enum"), *list_at(schema, "examples"), schema.get("default")])
        use = self._use_of(path)
        file, inner = _values_file(use), path[len(use.scope) :]
        if file and inner and ANY not in inner and has_child(dig(data_of(file), *inner[:-1]), inner[-1]):
            # The comments below a key may be its neighbours, which templates read beside it.
            beside = {read.path[-1] for read in self._model.reads_near(path) if read.path[:-1] == path[:-1]}
            inside = {read.path[-1] for read in self._model.reads_near(path) if read.path[:-1] == path}
            yield from (it for it in _commented_out(file, inner) if not mapping_at(it).keys() & (beside - inside))

    def is_commented_out(self, path: Path) -> bool:
        """Whether values.yaml offers a key only in a comment."""
        file = _values_file(self._use_of(path))
        return bool(file and re.search(rf"(?m)^\s*#[#\s-]*{re.escape(str(path[-1]))}:", file.text))

    def _use_of(self, path: Path) -> Member:
        uses = (use for use in self._model.usage.members if path[: len(use.scope)] == use.scope)
        return max(uses, key=lambda use: len(use.scope))


def _values_file(member: Member) -> SourceFile | None:
    return member.chart.files.get("values.yaml") if member.chart else None


def _resolved(node: Any, root: Any) -> dict[str, Any]:
    for _ in range(5):
        if (target := string_at(node, "$ref")).startswith("#/"):
            node = dig(root, *target[2:].split("/"))
        elif "type" not in mapping_at(node) and (choices := list_at(node, "anyOf") or list_at(node, "oneOf")):
            node = choices[0]
    return mapping_at(node)


def _commented_out(file: SourceFile, path: Path) -> Iterator[Any]:
    """The YAML in the comment right below a key, or in the one above it that repeats the key."""
    line, key = file.line_of(file.documents[0].span(path)[0]), str(path[-1])

    def comment(numbers: range) -> list[str]:
        lines = takewhile(lambda text: text.lstrip().startswith("#"), (file.lines(number) for number in numbers))
        return [re.sub(r"^\s*#+", "", text) for text in lines]

    below = comment(range(line + 1, min(line + _LONGEST_EXAMPLE, file.line_count) + 1))
    above = comment(range(line - 1, max(line - _LONGEST_EXAMPLE, 0), -1))[::-1]
    repeated = [above[index:] for index, text in enumerate(above) if text.strip().startswith(f"{key}:")]
    for lines in below, *repeated[:1]:
        for document in parse(dedent("".join(lines))).documents[:1]:
            is_repeated = has_child(document.data, key)
            # A sentence with a colon in it is a mapping too.
            is_prose = not is_repeated and any(
                " " in str(it) or str(it)[:1].isupper() for it in mapping_at(document.data)
            )
            if (example := document.data[key] if is_repeated else document.data) and not is_prose:
                yield from [example] * (is_repeated or isinstance(example, dict | list))
