"""Turns the values that an installer holds into layers for helm, each at the lines that give it."""

import json
import re
from collections.abc import Iterable
from functools import partial, reduce
from typing import Any

from bot.render.helm.walking import nested
from bot.render.installers.orders import Named
from bot.render.installers.views import at, written_parts
from rules.lib.helm.values import Given, laid_over, leaves
from rules.lib.kube.located import Located
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.source import SourceFile, Written
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.document import Parsed, parse
from rules.lib.yaml.edits import EditError
from rules.lib.yaml.fields import dig, mapping_at
from rules.lib.yaml.text import Location

_STEP = lazy_pattern(r"\[(\d{1,3})\]|((?:\\.|[^.\[\\])+)")


class _StandIn(SourceFile):
    """Values that are not written as such, on the line that they come from."""

    def parse_draft(self, text: str) -> Parsed:
        raise EditError("the file does not hold this text")


def merged(layers: Iterable[Given]) -> dict[str, Any]:
    return reduce(partial(laid_over, keeps_null=True), (layer.merged for layer in layers), {})


def from_mapping(values: Located) -> list[Given]:
    wanted = dict(leaves(values.value))
    layers = [
        Given(part.origin.file, part.origin.document, (*part.origin.root, *part.field))
        for part in (written_parts(values) if wanted else ())
        if isinstance(part.origin, Written) and isinstance(part.value, dict)
    ]
    if not (written := dict(leaves(merged(layers)))).keys() <= wanted.keys():
        layers, written = [], {}
    differing = (keys for keys, value in wanted.items() if keys not in written or written[keys] != value)
    return layers + [_pinned(nested({keys: wanted[keys]}), at(values, *keys).location) for keys in differing]


def with_layers(values: Iterable[Named | Given | Located]) -> list[Named | Given]:
    return [layer for it in values for layer in (from_mapping(it) if isinstance(it, Located) else [it])]


def from_text(text: Located) -> list[Given] | None:
    """Of YAML in a string. None if it does not parse."""
    is_whole_file = text.value == text.file.text  # A generator took it in.
    documents, problem = text.file.parsed if is_whole_file else parse(text.value if isinstance(text.value, str) else "")
    if problem or not documents:
        return None if problem else []
    if is_whole_file:
        return [Given(text.file, text.file.documents[0], is_whole_file=True)]
    path, line, end_line = text.location
    # A `|` block with all else blanked out is a values file whose lines are those of the real one.
    block = SourceFile(path, text.file.newline * line + text.file.lines(line + 1, end_line) * (end_line > line))
    if [document.data for document in block.documents] == [documents[0].data]:
        return [Given(block, block.documents[0])]
    return [_pinned(mapping_at(documents[0].data), text.location)]


def from_setting(name: str, value: Any, location: Location, below: Iterable[Given]) -> Given:
    """As `--set NAME=VALUE`, which can reach into a list of the layers below."""
    steps = [int(index) if index else re.sub(r"\\(.)", r"\1", key) for index, key in _STEP.findall(name)][:50]
    first = next((depth for depth, step in enumerate(steps) if isinstance(step, int)), len(steps))
    whole = _with(dig(merged(below), *steps[:first]), steps[first:], value)
    return _pinned(nested({tuple(steps[:first]): whole}) if first else {}, location)


def in_place_of_placeholders(layers: list[Given], defaults: Given) -> list[Given]:
    """The default for each switch or number that is filled in later. As text, it would be true or refused."""
    values = defaults.merged
    unknown = ((keys, dig(values, *keys)) for keys, it in leaves(merged(layers)) if is_placeholder(it))
    return [_pinned(nested({keys: it}), defaults.line(keys)) for keys, it in unknown if isinstance(it, int | float)]


def typed(text: Any) -> Any:
    """What `--set` makes of a value."""
    if not isinstance(text, str):
        return text
    if text.startswith("{") and text.endswith("}") and not text.startswith("{{"):
        return [typed(item) for item in text[1:-1].split(",") if item]
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    return {"true": True, "false": False, "null": None}.get(text.lower(), text)


def _with(old: Any, steps: list[str | int], value: Any) -> Any:
    if not steps:
        return value
    step, new = steps[0], _with(dig(old, steps[0]), steps[1:], value)
    if isinstance(step, str):
        return {**mapping_at(old), step: new}
    items = old if isinstance(old, list) else []
    return [*items[:step], *[None] * (step - len(items)), new, *items[step + 1 :]]


def _pinned(data: Any, location: Location) -> Given:
    file = _StandIn(location.path, "\n" * (location.line - 1) + json.dumps(data, default=str, ensure_ascii=False))
    return Given(file, next(iter(file.documents), None))
