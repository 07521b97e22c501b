"""A Go template's text: its actions, the blocks that they form, and the YAML written between them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from rules.lib.gotemplate.nodes import Chain, Function, Literal
from rules.lib.gotemplate.syntax import ACTION, inside, pipeline_in
from rules.lib.kube.source import SourceFile
from rules.lib.patterns import lazy_pattern

# In masked text, these stand for each character of an action that prints nothing, and of one that prints.
SILENT, PRINTS = "\x01", "\x02"

_KEY = lazy_pattern(r"""(?m)^[ \x01]*+(?:-[ \x01]++)*+(["']?)(\w[\w./-]*+)\1 *:(?![^\s\x01\x02])""")
_OPENERS = ("if", "with", "range", "define", "block")


class Action(NamedTuple):
    start: int
    end: int
    code: str  # Without braces and trim markers; empty for a comment.
    keyword: str  # "if", "end" and so on; empty for all else.
    prints: bool

    @property
    def names(self) -> "Names":
        return _names_in(self.code)


class Names(NamedTuple):
    """What an action refers to."""

    assigned: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()  # Those that it reads or assigns.
    helpers: tuple[str, ...] = ()  # Those that it includes or defines.


@dataclass(eq=False)
class Scope:
    """One branch of an `if`, `with` or `range`, or a `define`, or the whole file."""

    end: int
    parent: "Scope | None" = None
    heads: list[Action] = field(default_factory=list)  # The block's opening action and each `else`.

    def chain(self) -> Iterator["Scope"]:
        """Itself and those around it, without the whole file."""
        scope = self
        while scope.parent:
            yield scope
            scope = scope.parent

    @property
    def defined_name(self) -> str | None:
        """The name of the `define` that it is in."""
        heads = (scope.heads[0] for scope in self.chain())
        return next((_name_in(head) for head in heads if head.keyword in ("define", "block")), None)


class Key(NamedTuple):
    """A mapping key that is written out at the start of a line or a list item."""

    name: str
    start: int  # With its opening quote.
    name_end: int


class Template:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.actions = [_action(match) for match in ACTION.finditer(file.text)]
        self._starts = [action.start for action in self.actions]
        self.definitions: dict[str, tuple[int, int]] = {}  # The offsets of each `define`.
        self._scopes = [Scope(len(file.text))]  # At the start, and after each action.
        for action in self.actions:
            self._scopes.append(self._scope_after(action))

    @cached_property
    def masked(self) -> str:
        """The text with every action blotted out. Offsets and lines stay as they are."""
        text, pieces, position = self.file.text, [], 0
        for action in self.actions:
            blot = PRINTS if action.prints else SILENT
            first, *further = text[action.start : action.end].split("\n")
            pieces += [text[position : action.start], blot * len(first), *(f"\n{SILENT * len(s)}" for s in further)]
            position = action.end
        return "".join(pieces) + text[position:]

    def written_keys(self) -> Iterator[Key]:
        return (Key(key[2], key.start(1), key.end(2)) for key in _KEY.finditer(self.masked))

    def scope_at(self, offset: int) -> Scope:
        return self._scopes[bisect_left(self._starts, offset)]

    def actions_in(self, start: int, end: int) -> list[Action]:
        return self.actions[bisect_left(self._starts, start) : bisect_right(self._starts, end - 1)]

    def actions_over(self, offset: int) -> list[Action]:
        """The one that an offset lies in, if any."""
        index = bisect_right(self._starts, offset)
        return [action for action in self.actions[max(0, index - 1) : index] if offset < action.end]

    def masked_line(self, line: int) -> str:
        return self.masked[self.file.offset_of(line) : self.file.offset_of(line + 1)].rstrip("\r\n")

    def _scope_after(self, action: Action) -> Scope:
        scope, last = self._scopes[-1], len(self.file.text)
        if action.keyword in _OPENERS:
            return Scope(last, scope, [action])
        if scope.parent is None or action.keyword not in ("else", "end"):
            return scope
        scope.end = action.start
        if action.keyword == "else":
            scope.heads.append(action)
            return Scope(last, scope.parent, scope.heads)
        if scope.heads[0].keyword in ("define", "block"):
            self.definitions[_name_in(scope.heads[0])] = scope.heads[0].end, action.start
        return scope.parent


def _action(match: re.Match[str]) -> Action:
    first, last, keyword = inside(match)
    code = "" if keyword == "comment" else match.string[first:last].strip()
    prints = keyword in ("", "template") and not (code.startswith("$") and _names_in(code).assigned)
    return Action(*match.span(), code, "" if keyword in ("comment", "template") else keyword.partition(" ")[0], prints)


@lru_cache(maxsize=16384)
def _names_in(code: str) -> Names:
    if not (pipeline := pipeline_in(code)):
        return Names()
    commands = list(pipeline.all_commands())
    heads = (it.head for command in commands for it in command if isinstance(it, Chain))
    variables = (head for head in heads if isinstance(head, str) and len(head) > 1)
    calls = (it[1:2] for it in commands if isinstance(it[0], Function) and it[0].name in ("include", "template"))
    names = commands[0][:1] if code.startswith("define") else [name for call in calls for name in call]
    helpers = tuple(str(name.value) for name in names if isinstance(name, Literal))
    return Names(pipeline.variables, (*pipeline.variables, *variables), helpers)


def _name_in(head: Action) -> str:
    return next(iter(head.names.helpers), "")
