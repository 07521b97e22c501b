"""The tree of a template. Every `start` and `end` is an offset into its text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Literal(NamedTuple):
    start: int
    end: int
    value: str | int | float | bool | None


class Function(NamedTuple):
    start: int
    end: int
    name: str


class Chain(NamedTuple):
    """`.a.b`, `$x.a` or `(pipeline).a`."""

    start: int
    end: int
    head: "str | Pipeline"  # ".", or a variable with its `$`.
    fields: tuple[str, ...]


Operand = Literal | Function | Chain


class Pipeline(NamedTuple):
    commands: tuple[tuple[Operand, ...], ...]
    variables: tuple[str, ...] = ()
    declares: bool = False  # `:=`, and not `=`.

    def all_commands(self) -> Iterator[tuple[Operand, ...]]:
        """With those in parentheses."""
        for command in self.commands:
            yield command
            for operand in command:
                if isinstance(operand, Chain) and isinstance(operand.head, Pipeline):
                    yield from operand.head.all_commands()


class Text(NamedTuple):
    start: int
    end: int
    printed: str  # What the trim markers on either side leave of it.


class Tag(NamedTuple):
    """One `{{ }}`. A `template` is given as a pipeline that calls a function of that name."""

    start: int
    end: int
    keyword: str  # "if", "else if", "else", "end", "comment" and so on; empty for a plain pipeline.
    pipeline: Pipeline | None
    trims_before: bool
    trims_after: bool


@dataclass(eq=False)
class Branch:
    head: Tag
    end: int  # Where the next `else` or the `end` starts.
    body: list["Node"] = field(default_factory=list)


@dataclass(eq=False)
class Block:
    """An `if`, `with` or `range`, with each of its `else` branches."""

    branches: list[Branch]


Node = Text | Tag | Block


class Problem(NamedTuple):
    offset: int
    message: str


@dataclass(eq=False)
class Tree:
    name: str  # The caller's name for the text, such as a path.
    text: str
    body: list[Node] = field(default_factory=list)
    definitions: dict[str, Branch] = field(default_factory=dict)
    problem: Problem | None = None  # If set, the tree holds only what comes before it.
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)  # What is worked out from it.
