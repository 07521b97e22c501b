"""A template on one side of the change, and what is to be tried for it."""

from collections.abc import Iterator
from typing import NamedTuple

from bot.render.helm.invention.model import Goals, Model
from bot.render.helm.invention.places import Place, changed_lines
from rules.engine.invented import Setting
from rules.lib.gotemplate.nodes import Tree
from rules.lib.gotemplate.records import Way
from rules.lib.kube.source import SourceFile


class SideEffect(NamedTuple):
    place: Place
    entry: str  # The template that shows it.
    goals: Goals
    setting: Setting | None = None


class Side(NamedTuple):
    model: Model
    file: SourceFile
    tree: Tree

    def way_to(self, offset: int) -> Way | None:
        return next(self.model.flow.ways_to(self.tree, offset), None)

    def reaching(self, offset: int, setting: Setting | None = None) -> Iterator[SideEffect]:
        if way := self.way_to(offset):
            place = Place(self.file, self.tree, None, is_helper=False, lines={self.file.line_of(offset)})
            yield SideEffect(place, way.entry.tree.name, self.model.goals(way), setting)

    def changed(self, other: "Side") -> dict[int, str]:
        """The lines that the other side lacks, by number."""
        return {number: self.file.lines(number) for number in sorted(changed_lines(self.file, other.file))}
