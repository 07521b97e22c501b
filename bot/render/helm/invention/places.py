"""The branches of a chart's templates, and the values, in which one side differs from the other."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from rules.lib.gotemplate.nodes import Block, Branch, Function, Literal, Node, Operand, Tag, Text, Tree
from rules.lib.gotemplate.terms import Path
from rules.lib.kube.source import SourceFile

_MOST_ALIGNED = 3_000  # Lines. Aligning more takes too long, so they are only counted.


@dataclass(eq=False)
class Place:
    """A branch, a helper or a file, without the branches in it."""

    file: SourceFile
    tree: Tree
    branch: Branch | None
    is_helper: bool
    lines: set[int] = field(default_factory=set)  # The changed ones.
    writing: set[int] = field(default_factory=set)  # Those of them that write YAML.
    tags: list[Tag] = field(default_factory=list)  # The changed ones.

    @property
    def offset(self) -> int:
        return self.branch.head.end if self.branch else -1

    @property
    def key(self) -> tuple[str, int]:
        """The same in each chart that uses its file."""
        return self.file.path, self.offset


def changed_lines(file: SourceFile, other: SourceFile | None) -> set[int]:
    ours, theirs = _lines(file), _lines(other)
    if max(len(ours), len(theirs)) > _MOST_ALIGNED:
        surplus = Counter(ours) - Counter(theirs)
        return {number for number, line in enumerate(ours, 1) if line in surplus}
    return set(range(1, len(ours) + 1)) - kept_lines(file, other).keys()


@lru_cache(maxsize=2)  # The search for side effects asks about one template again and again, from both sides.
def kept_lines(file: SourceFile, other: SourceFile | None) -> Mapping[int, int]:
    """The number that each unchanged line has on the other side."""
    ours, theirs = _lines(file), _lines(other)
    if max(len(ours), len(theirs)) > _MOST_ALIGNED:
        return {}
    blocks = SequenceMatcher(None, ours, theirs, autojunk=len(ours) > 1_000).get_matching_blocks()
    return {here + step + 1: there + step + 1 for here, there, size in blocks for step in range(size)}


def _lines(file: SourceFile | None) -> list[str]:
    return [line.rstrip() for line in file.text.split("\n")] if file else []


def places_in(file: SourceFile, tree: Tree, lines: set[int]) -> Iterator[Place]:
    for body, branch in (tree.body, None), *((each.body, each) for each in tree.definitions.values()):
        yield from _places(Place(file, tree, branch, branch is not None), body, lines)


def _places(place: Place, body: Sequence[Node], changed: set[int]) -> Iterator[Place]:
    file = place.file

    def lines_of(start: int, end: int) -> set[int]:
        return changed.intersection(range(file.line_of(start), file.line_of(max(start, end - 1)) + 1))

    if _only_fails(body):
        return
    inner: list[Place] = []
    for node in body:
        if isinstance(node, Block):
            # A changed condition also decides whether the branches after it are taken.
            heads: set[int] = set()
            for branch in node.branches:
                if (own := lines_of(branch.head.start, branch.head.end)) and not _only_fails(branch.body):
                    place.tags.append(branch.head)
                heads |= own
                around = heads | lines_of(branch.end, branch.end)
                place.lines |= around
                inner += _places(Place(file, place.tree, branch, place.is_helper, around), branch.body, changed)
        elif isinstance(node, Text):
            for line in lines_of(node.start, node.end):
                text = file.text[max(node.start, file.offset_of(line)) : min(node.end, file.offset_of(line + 1))]
                if text.strip() and not file.lines(line).lstrip().startswith("#"):
                    place.writing.add(line)
        elif node.pipeline and (own := lines_of(node.start, node.end)):
            place.tags.append(node)
            place.lines |= own
            place.writing |= set() if node.pipeline.variables else own
    place.lines |= place.writing
    if place.lines or place.tags:
        yield place
    yield from inner


def _only_fails(body: Sequence[Node]) -> bool:
    commands = (it for node in body if isinstance(node, Tag) and node.pipeline for it in node.pipeline.commands)
    return any(map(_fails, commands))


def _fails(command: Sequence[Operand]) -> bool:
    """Older charts write `required "why" nil`."""
    name, last = command[0].name if isinstance(command[0], Function) else "", command[-1]
    return name == "fail" or (name == "required" and isinstance(last, Literal) and last.value in (None, ""))


def changed_values(old: Any, new: Any, path: Path = ()) -> Iterator[Path]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from changed_values(old.get(key), new.get(key), (*path, key))
    elif old != new:
        yield path
