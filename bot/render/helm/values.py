"""The values that a template sees, and the files in which they are written."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from bot.render.helm.chart import Source
from bot.render.helm.setups import Setup
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import Document
from rules.lib.yaml.fields import FieldPath, dig, has_child
from rules.lib.yaml.text import Location


class Layer(NamedTuple):
    """One values file, as one chart sees it."""

    file: SourceFile
    document: Document
    root: FieldPath  # Where that chart's values are in the file.
    packed_at: Location | None
    top: FieldPath = ()  # Where the values start, in a file that holds more.


class Value(NamedTuple):
    """A place in a values file. It may be empty."""

    layer: Layer
    path: FieldPath  # Below `.Values`.

    @property
    def field(self) -> FieldPath:
        return (*self.layer.root, *self.path)

    @property
    def data(self) -> Any:
        return dig(self.layer.document.data, *self.field)

    @property
    def exists(self) -> bool:
        return has_child(dig(self.layer.document.data, *self.field[:-1]), self.field[-1])

    @property
    def location(self) -> Location:
        return self.layer.packed_at or self.layer.file.location(*self.layer.document.span(self.field))

    def below(self, *steps: str | int) -> "Value":
        return Value(self.layer, (*self.path, *steps))

    @property
    def parent(self) -> "Value":
        return Value(self.layer, self.path[:-1])


def last_key(path: FieldPath) -> str:
    return next((step for step in reversed(path) if isinstance(step, str)), "")


class Values:
    def __init__(self, source: Source, setup: Setup) -> None:
        given = [
            Layer(each.file, document, (*each.root, *source.aliases), None, each.root)
            for each in reversed(setup.given)
            for document in reversed(each.documents)
        ]
        own = [
            Layer(file, document, source.aliases[depth:], chart.packed_at)
            for depth, chart in enumerate(source.charts)
            if (file := chart.files.get("values.yaml"))
            for document in reversed(file.documents)
        ]
        # The layer that wins comes first.
        self.layers = [layer for layer in given + own if isinstance(dig(layer.document.data, *layer.top), dict)]

    @cached_property
    def nodes(self) -> dict[FieldPath, Value]:
        """Each path that is written anywhere, in the layer that wins."""
        found: dict[FieldPath, Value] = {}
        # An outer chart's `global` reaches all charts in it, and wins.
        for layer in self.layers:
            _collect(Value(layer._replace(root=layer.top), ("global",)), found)
        for layer in self.layers:
            if isinstance(own := dig(layer.document.data, *layer.root), dict):
                for key in own:
                    _collect(Value(layer, (key,)), found)
        return found

    @cached_property
    def leaves(self) -> dict[str, list[Value]]:
        """Scalars and empty collections, by the last key above them."""
        found = defaultdict(list)
        for path, value in self.nodes.items():
            if not (value.data and isinstance(value.data, dict | list)):
                found[last_key(path)].append(value)
        return dict(found)

    def written_at(self, path: FieldPath) -> Iterator[Value]:
        return (value for layer in self.layers if (value := Value(layer, path)).exists)

    def to_override(self, path: FieldPath) -> Value | None:
        """Where to write a value: in the innermost file that is not in an archive."""
        editable = [layer for layer in self.layers if not layer.packed_at]
        return Value(editable[-1], path) if editable else None


def _collect(value: Value, found: dict[FieldPath, Value]) -> None:
    if not value.exists:
        return
    if value.path in found and found[value.path].data is None:
        del found[value.path]  # Whether `null` deletes a subchart's default depends on helm's version.
    data, winner = value.data, found.setdefault(value.path, value)
    if isinstance(data, dict) and isinstance(winner.data, dict):
        for key in data:
            _collect(value.below(key), found)
    elif isinstance(data, list) and winner is value:  # Lists replace each other whole.
        for index in range(len(data)):
            _collect(value.below(index), found)
