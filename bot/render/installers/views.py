"""An object that is put together from several places, read as if it were written in one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from bot.render.kustomize.traced import Traced
from rules.lib.kube.located import Located
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, dig
from rules.lib.yaml.text import Location, Patch


class _Parts:
    """The origin of such an object."""

    def __init__(self, root: Traced) -> None:
        self.root = root

    def source(self, field: FieldPath) -> Located:
        node = self.root
        for depth, step in enumerate(field):
            if (child := node.at(step)) is None:
                return node.located._replace(field=(*node.located.field, *field[depth:]), value=None)
            node = child
        return node.located

    def locate(self, field: FieldPath) -> Location:
        return self.source(field).location

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        sources = [self.source(edit.field) for edit in edits]
        if len({id(source.origin) for source in sources}) == 1:
            moved = [edit._replace(field=source.field) for edit, source in zip(edits, sources, strict=True)]
            yield from sources[0].origin.patches(moved)


class _View(Located):
    def child(self, step: str | int) -> Located:
        assert isinstance(self.origin, _Parts)
        field = (*self.field, step)
        return _View(self.origin, field, dig(self.value, step), self.origin.source(field).file)


def view_of(root: Traced) -> Located:
    return _View(_Parts(root), (), root.value, root.located.file)


def at(located: Located, *steps: str) -> Located:
    """Its value is None if it is not there."""
    for step in steps:
        located = located.child(step)
    return located


def written_parts(located: Located) -> list[Located]:
    """Where a value was first written, and what patches merged into it."""
    if not isinstance(located.origin, _Parts):
        return [located]
    node = located.origin.root.at(*located.field)
    return [part for each in (node.located, *node.merged) for part in written_parts(each)] if node else []


def with_strings(data: Any, replace: Callable[[str], Any]) -> Any:
    if isinstance(data, dict):
        return {key: with_strings(value, replace) for key, value in data.items()}
    if isinstance(data, list):
        return [with_strings(item, replace) for item in data]
    return replace(data) if isinstance(data, str) else data
