"""What following a template records."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rules.lib.gotemplate.nodes import Branch, Tag, Tree
from rules.lib.gotemplate.terms import Path, Term

# named: an expression leads to it, and other reads say what becomes of it. test: only whether it is empty or there, its
# length or its type counts. range: its items are gone through. whole: all of it is printed or given to a function.
# set: the template writes to it.
Use = Literal["named", "test", "range", "whole", "set"]


class Condition(NamedTuple):
    term: Term
    holds: bool  # False in an `else`. For a `range`, true means that the term has items.
    keyword: str  # "if", "with" or "range".
    tree: Tree
    tag: Tag


Conditions = tuple[Condition, ...]  # The outermost first.


@dataclass(eq=False)
class Run:
    """A file, or a helper with one argument. It is followed once, however often it is included."""

    tree: Tree
    helper: str  # Empty for a file.
    dot: Term
    branches: list[tuple[Branch, Conditions]] = field(default_factory=list)
    prints: list["Printed"] = field(default_factory=list)  # In order, without what is only white space.


class Printed(NamedTuple):
    term: Term  # A constant for text.
    start: int
    end: int
    conditions: Conditions


class Read(NamedTuple):
    path: Path
    use: Use
    function: str  # What it is given to. Empty where it is printed, named, or tested by `if` or `with`.
    run: Run
    start: int  # In `run.tree`: the operand that names it, or else the command or action that uses it.
    end: int
    conditions: Conditions  # Those inside its run. `Flow.ways_into` gives the ones around that.


class Called(NamedTuple):
    """A call of a function, such as `fail`, `required`, `tpl` or `semverCompare`."""

    function: str
    arguments: tuple[Term, ...]
    run: Run
    start: int
    end: int
    conditions: Conditions


class Way(NamedTuple):
    """How a place is reached."""

    entry: Run  # The file that it starts in.
    conditions: Conditions
